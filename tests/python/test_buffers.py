"""Host memory: copy_into, sharing buffers, pinned buffers; and leases on any device."""

import array
import ctypes
import gc
import weakref

import numpy as np
import pytest
from support import DEVICE, DTYPES, IS_CPU, IS_CUDA, assert_same, eventually, failing_late

import ferrule as fr

SAMPLE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
HAS_HOST_MEMORY = not DEVICE.info()["is_gpu"]
sharing_only = pytest.mark.skipif(not HAS_HOST_MEMORY, reason="the device has its own memory")


@pytest.mark.parametrize("dtype", [*DTYPES, "float16"])
def test_copy_into_takes_every_type(dtype):
    out = np.zeros(SAMPLE.shape, dtype)
    assert fr.copy_into(fr.asarray(SAMPLE.astype(dtype)), out).wait()
    np.testing.assert_array_equal(out, SAMPLE.astype(dtype))


@pytest.mark.parametrize(
    "view",
    [
        lambda whole: whole[1:3, :3, 2:6],
        lambda whole: whole[::2, ::2, ::2],
        lambda whole: whole[:4, :3, :2].T,
        lambda whole: whole[3:1:-1, :3, ::-2],
    ],
)
def test_copy_into_writes_a_view_and_nothing_around_it(view):
    got, want = np.full((2, 4, 6, 8), -1, np.float32)
    view(want)[...] = SAMPLE + 1
    fr.copy_into(fr.asarray(SAMPLE) + 1, view(got)).wait()
    np.testing.assert_array_equal(got, want)


def test_copy_into_takes_other_buffers_and_shapes():
    x = fr.asarray(SAMPLE)
    for plain in (bytearray(96), fr.PinnedBuffer(96), memoryview(bytearray(100))[4:]):
        fr.copy_into(x, plain).wait()
        assert bytes(plain) == SAMPLE.tobytes()
    typed, scalar = array.array("f", [0] * 4), np.zeros((), np.float32)
    events = [fr.copy_into(x[0, 1], typed), fr.copy_into(x[1, 2, 3], scalar)]
    events.append(fr.copy_into(x[:0], np.zeros((0, 3, 4), np.float32)))
    fr.submit(after=events).wait()
    assert typed.tolist() == [4, 5, 6, 7] and scalar == 23


def test_copy_into_keeps_its_destination_until_it_is_done():
    gate, out = fr.UserEvent(), np.zeros(SAMPLE.shape, np.float32)
    view = out[...]
    watch, event = weakref.ref(view), fr.copy_into(fr.asarray(SAMPLE) + 1, view, after=gate)
    del view
    fr.collect()
    assert not event.wait(0.01) and watch() is not None and not out.any()
    gate.complete()
    event.wait()
    assert watch() is None
    np.testing.assert_array_equal(out, SAMPLE + 1)


def test_a_failure_writes_nothing():
    gate, out = fr.UserEvent(), np.full(1, 7)
    gate.fail("no frame")
    for event, error in [
        (fr.copy_into(failing_late(), out), fr.IndexingError),
        (fr.copy_into(fr.asarray([1]), out, after=[gate]), fr.EventError),
    ]:
        with pytest.raises(error):
            event.wait()
    assert out[0] == 7


@pytest.mark.parametrize(
    ("destination", "options", "error", "words"),
    [
        (np.zeros(4), {}, fr.DTypeError, "float32, and the destination float64"),
        (np.zeros(16, np.uint8), {}, fr.DTypeError, "uint8"),
        (np.zeros(4, ">f4"), {}, fr.DTypeError, "big-endian"),
        (np.zeros(4, object), {}, fr.DTypeError, "copy_into: Ferrule has no type"),
        (np.zeros((1, 4), np.float32), {}, fr.ShapeError, r"\(1, 4\)"),
        (bytearray(15), {}, fr.ShapeError, "16 bytes"),
        (bytes(16), {}, fr.ArgumentError, "read-only"),
        (np.zeros(4, "f4,u1")["f0"], {}, fr.ArgumentError, "no multiples"),
        (np.ndarray(4, np.float32, bytearray(4), strides=0), {}, fr.ArgumentError, "apart"),
        (bytearray(16), {"offset": 4}, fr.ArgumentError, "offset"),
        (bytearray(16), {"queue": 1}, fr.ArgumentError, "no queue"),
        (bytearray(16), {"after": [1]}, fr.DTypeError, "an Event"),
        ([0.0] * 4, {}, fr.DTypeError, "not list"),
        (4096, {}, fr.ArgumentError, "cl_mem|not memory"),
        (-1, {}, fr.RangeError, "does not fit"),
    ],
)
def test_a_bad_destination_is_refused_at_once(destination, options, error, words):
    with pytest.raises(error, match=words):
        fr.copy_into(fr.ones(4), destination, **options)


def test_only_an_array_is_copied_or_leased():
    for call in (
        lambda: fr.copy_into(np.ones(1), np.ones(1)),
        lambda: fr.copy_into(fr.ones(1), fr.ones(1)),
        lambda: fr.Lease([1.0]),
    ):
        with pytest.raises(fr.DTypeError, match="Array"):
            call()


@sharing_only
@pytest.mark.parametrize("key", [np.s_[...], np.s_[::-1, 1:, ::-2], np.s_[1, 2, 3, ...], np.s_[:0]])
def test_host_memory_is_shared(key):
    source = np.zeros_like(SAMPLE)
    x = fr.asarray(source[key], copy=False)
    source[...] = SAMPLE  # Against the rules, to show that there was no copy.
    assert x.device is DEVICE
    assert_same(x, SAMPLE[key])


@sharing_only
def test_a_shared_buffer_is_held_until_its_arrays_go():
    source = bytearray(b"\1\2\3")
    y = fr.asarray(source, copy=False) + 1
    with pytest.raises(BufferError):
        source.append(4)
    assert y.tolist() == [2, 3, 4]
    del y
    source.append(4)
    assert fr.asarray(b"\5", copy=False).tolist() == [5]


@pytest.mark.skipif(HAS_HOST_MEMORY, reason="the device has the host's memory")
def test_host_memory_out_of_reach_is_not_shared():
    with pytest.raises(fr.ExchangeError, match="cannot reach"):
        fr.asarray(SAMPLE, copy=False)


def test_sharing_that_would_need_a_conversion_is_refused():
    for source, dtype in [
        (SAMPLE, fr.int32),
        (SAMPLE.astype(">f4"), None),
        (np.zeros(9, np.uint8)[1:].view(np.int32), None),
    ]:
        with pytest.raises(fr.ExchangeError, match="copy"):
            fr.asarray(source, dtype=dtype, copy=False)


def test_a_pinned_buffer_lives_as_long_as_its_views():
    gc.collect()
    before = fr.stats()["live_handles"]
    pinned = fr.PinnedBuffer(96, device=DEVICE)
    assert len(pinned) == 96 and repr(pinned) == f"<PinnedBuffer of 96 bytes for {DEVICE}>"
    view = np.frombuffer(pinned, np.float32).reshape(SAMPLE.shape)
    del pinned
    view[...] = SAMPLE
    fr.copy_into(fr.asarray(view) + 1, view).wait()
    np.testing.assert_array_equal(view, SAMPLE + 1)
    if HAS_HOST_MEMORY or IS_CUDA:
        x = fr.asarray(view[1], copy=False)
        view[...] = SAMPLE  # Against the rules, to show that there was no copy.
        view = None
        assert_same(x + 1, SAMPLE[1] + 1)
        del x
    del view
    DEVICE.default_stream.synchronize()
    assert eventually(lambda: fr.collect() == 0) and fr.stats()["live_handles"] == before


@pytest.mark.parametrize("size", [0, -1, 1 << 70, "8", 1 << 60])
def test_a_pinned_buffer_of_no_possible_size_is_refused(size):
    with pytest.raises(fr.Error, match=r"(?i)pinned"):
        fr.PinnedBuffer(size)


def floats_at(lease):
    return np.ctypeslib.as_array((ctypes.c_float * (lease.nbytes // 4)).from_address(lease.memory))


def test_a_lease_outlives_its_array_and_an_update():
    x = fr.asarray(SAMPLE, device="cpu")
    with fr.Lease(x) as whole, fr.Lease(x[1]) as part, fr.Lease(x.mT) as turned:
        assert (whole.offset, whole.nbytes, whole.queue, whole.context) == (0, 96, 0, 0)
        assert part.memory == whole.memory + 48
        x += 1
        fr.eval(x)
        del x
        assert floats_at(whole).tolist() == SAMPLE.ravel().tolist()
        assert floats_at(turned).tolist() == SAMPLE.mT.ravel().tolist()
    whole.release()
    with pytest.raises(fr.ArgumentError, match="released"):
        floats_at(whole)


def test_a_writable_lease_is_of_a_copy():
    x = fr.asarray(SAMPLE, device="cpu")
    with fr.Lease(x, writable=True) as lease:
        floats_at(lease)[:] += 1
        assert floats_at(lease)[-1] == 24
    assert_same(x, SAMPLE)


def test_a_lease_holds_memory_until_it_is_dropped():
    gc.collect()
    DEVICE.default_stream.synchronize()
    before = fr.stats()["live_handles"]
    lease = fr.Lease(fr.asarray(SAMPLE) + 1)
    assert lease.memory and bool(lease.queue) == bool(lease.context) == (not IS_CPU)
    assert fr.stats()["live_handles"] == before + 1
    del lease
    assert fr.stats()["live_handles"] == before
    assert fr.Lease(fr.ones(0)).memory == 0
    with pytest.raises(fr.IndexingError):
        fr.Lease(failing_late())
    with pytest.raises(fr.ArgumentError, match=r"queue|stream"):
        fr.Lease(fr.ones(1), queue=4096)
