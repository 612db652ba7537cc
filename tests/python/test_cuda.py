"""ferrule.cuda, with PyTorch's and CuPy's streams and memory."""

import gc
import types
import weakref

import numpy as np
import pytest
from support import DEVICE, IS_CUDA, assert_same, eventually

import ferrule as fr

cuda_only = pytest.mark.skipif(not IS_CUDA, reason="the default device is not CUDA")
SAMPLE = np.arange(24, dtype=np.float32).reshape(4, 6)
SLOW_CYCLES = 200_000_000  # About an eighth of a second.
COUNT = 1 << 16


class Torch:
    """What the tests need of a library, so that each runs with both."""

    def __init__(self):
        self.torch = pytest.importorskip("torch")
        if not self.torch.cuda.is_available():
            pytest.skip("PyTorch has no CUDA")
        self.new_stream, self.enter = self.torch.cuda.Stream, self.torch.cuda.stream
        self.default_stream = self.torch.cuda.default_stream()

    def array(self, values):
        result = self.torch.from_numpy(values.copy()).cuda()
        self.torch.cuda.synchronize()
        return result

    def read(self, array):
        return array.cpu().numpy()

    def sleep(self):
        self.torch.cuda._sleep(SLOW_CYCLES)

    def handle(self, stream):
        return stream.cuda_stream

    def over(self, lease):
        return self.torch.as_tensor(interface_of(lease), device="cuda")


class CuPy:
    def __init__(self):
        self.cupy = pytest.importorskip("cupy")
        self.default_stream = self.cupy.cuda.Stream.null
        source = """extern "C" __global__ void spin(long long cycles)
                    { for (long long start = clock64(); clock64() - start < cycles;); }"""
        self.spin = self.cupy.RawKernel(source, "spin")

    def new_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def enter(self, stream):
        return stream

    def array(self, values):
        result = self.cupy.asarray(values)
        self.cupy.cuda.runtime.deviceSynchronize()
        return result

    def read(self, array):
        return array.get()

    def sleep(self):
        self.spin((1,), (1,), (np.int64(SLOW_CYCLES),))

    def handle(self, stream):
        return stream.ptr

    def over(self, lease):
        return self.cupy.asarray(interface_of(lease))


class Holder:
    """Has the given attributes, and takes weak references."""

    def __init__(self, **attributes):
        vars(self).update(attributes)


def interface_of(lease):
    interface = {"version": 2, "shape": (lease.nbytes // 4,), "typestr": "<f4", "strides": None}
    return Holder(__cuda_array_interface__={**interface, "data": (lease.memory, False)})


def pointer(array):
    return array.__cuda_array_interface__["data"][0]


def is_let_go(watch):
    return eventually(lambda: DEVICE.default_stream.synchronize() or watch() is None)


@pytest.fixture(params=[Torch, CuPy])
def library(request):
    if not IS_CUDA:
        pytest.skip("the default device is not CUDA")
    return request.param()


def test_work_runs_on_an_adopted_stream(library):
    theirs, x = library.new_stream(), fr.asarray(SAMPLE)
    handle = library.handle(theirs)
    protocol = Holder(__cuda_stream__=lambda: (0, handle))
    for given in (theirs, handle, protocol, Holder(__cuda_stream__=(0, handle))):
        with fr.cuda.adopt(given) as stream:
            y = x + 1
        assert stream.device is DEVICE and stream is not DEVICE.default_stream
        with fr.Lease(y) as lease:
            assert lease.queue == handle
        assert_same(y, SAMPLE + 1)
    watch = weakref.ref(given)
    del given, y, stream, protocol
    assert is_let_go(watch)  # Before the library's stream goes.


def test_the_default_stream_is_adopted_as_the_legacy_one(library):
    for given in (library.default_stream, 0, 1):
        with fr.cuda.adopt(given), fr.Lease(fr.asarray(SAMPLE) + 1) as lease:
            assert lease.queue == 1
            assert library.read(library.over(lease)).tolist() == list(range(1, 25))


def test_an_adopted_stream_is_kept_until_its_arrays_go(library):
    theirs = library.new_stream()
    owner = Holder(cuda_stream=library.handle(theirs), stream=theirs)
    watch = weakref.ref(owner)
    with fr.cuda.adopt(owner):
        y = fr.asarray(SAMPLE) + 1
    del owner, theirs
    gc.collect()
    fr.collect()
    assert watch() is not None
    assert_same(y, SAMPLE + 1)
    del y
    assert is_let_go(watch)


# The first round of the tests with two loads the kernels, which may wait for the whole GPU.


@pytest.mark.parametrize("adopts", [False, True])
def test_an_import_follows_the_stream_that_is_named(library, adopts):
    theirs = library.new_stream()
    stream = fr.cuda.adopt(theirs) if adopts else fr.Stream()
    for value in (1, 2):
        array = library.array(np.zeros(COUNT, np.int32))
        with library.enter(theirs):
            library.sleep()
            array += value
        with stream:
            x = fr.cuda.from_pointer(pointer(array), COUNT, fr.int32, owner=array, queue=theirs)
            assert int(fr.sum(x)) == value * COUNT


def test_a_pointer_is_shared_and_its_owner_kept(library):
    owner = Holder(array=library.array(SAMPLE))
    watch, address = weakref.ref(owner), pointer(owner.array)
    x = fr.cuda.from_pointer(address, (4, 6), fr.float32, owner=owner)
    turned = fr.cuda.from_pointer(address + 72, (3, 4), fr.float32, owner, strides=(8, -24))
    del owner
    fr.collect()
    assert watch() is not None and x.device is DEVICE
    assert_same(x + 1, SAMPLE + 1)
    assert_same(turned, SAMPLE[::-1, ::2].T)
    with fr.Lease(x) as lease:
        assert (lease.memory, lease.offset, lease.nbytes) == (address, 0, 96)
    del x, turned
    assert is_let_go(watch)


def test_a_pointer_is_copied(library):
    array = library.array(SAMPLE)
    x = fr.cuda.from_pointer(pointer(array), (4, 6), fr.float32, copy=True)
    array += 1
    assert library.read(array)[0, 0] == 1
    assert_same(x, SAMPLE)


@pytest.mark.parametrize("key", [np.s_[:4, :6], np.s_[1:5, 2:8], np.s_[::2, ::2]])
def test_copy_into_writes_a_view_and_nothing_around_it(library, key):
    want = np.full((8, 12), -1, np.float32)
    got = library.array(want)
    want[key] = SAMPLE + 1
    assert fr.copy_into(fr.asarray(SAMPLE) + 1, got[key]).wait()
    np.testing.assert_array_equal(library.read(got), want)


def test_copy_into_takes_other_types_a_transpose_and_a_pointer(library):
    for dtype in ("bool", "uint8", "int64", "float16", "complex64"):
        got = library.array(np.zeros((6, 4), dtype))
        fr.copy_into(fr.asarray(SAMPLE.astype(dtype)), got.T).wait()
        np.testing.assert_array_equal(library.read(got), SAMPLE.astype(dtype).T)
    got = library.array(np.zeros(5, np.float32))
    fr.copy_into(fr.asarray([1.0, 2.0]), pointer(got), offset=4, strides=(8,)).wait()
    assert library.read(got).tolist() == [0, 1, 0, 2, 0]


def test_copy_into_follows_the_destinations_stream(library):
    theirs = library.new_stream()
    for value in (1, 2):
        got = library.array(np.zeros(COUNT, np.float32))
        with library.enter(theirs):
            library.sleep()
            got += 9
        fr.copy_into(fr.full((COUNT,), float(value)), got, queue=theirs).wait()
        theirs.synchronize()
        assert (library.read(got) == value).all()


def test_a_librarys_kernel_runs_on_a_writable_lease(library):
    x, theirs = fr.asarray(SAMPLE), library.new_stream()
    lease = fr.Lease(x, writable=True, queue=theirs)
    with library.enter(theirs):
        library.sleep()
        view = library.over(lease)
        view *= 2
    y = fr.cuda.from_pointer(lease.memory, (4, 6), fr.float32, owner=lease, queue=theirs)
    del lease, view
    assert_same(y, 2 * SAMPLE)
    assert_same(x, SAMPLE)


@cuda_only
def test_torchs_pinned_memory_is_shared_and_written():
    pinned = Torch().torch.zeros((4, 6)).pin_memory().numpy()
    fr.copy_into(fr.asarray(SAMPLE), pinned).wait()
    x = fr.asarray(pinned[1:], copy=False)
    assert x.device is DEVICE
    assert_same(x + 1, SAMPLE[1:] + 1)


def test_a_bad_destination_is_refused(library):
    array = library.array(SAMPLE)
    readonly = {**array.__cuda_array_interface__, "data": (pointer(array), True)}
    for x, destination, words in [
        (fr.ones((4, 6), dtype=fr.int32), array, "int32"),
        (fr.ones((6, 4)), array, "shape"),
        (fr.ones((4, 6), device="cpu"), array, "cpu"),
        (fr.ones((4, 6)), Holder(__cuda_array_interface__=readonly), "read-only"),
    ]:
        with pytest.raises(fr.Error, match=words):
            fr.copy_into(x, destination)
    np.testing.assert_array_equal(library.read(array), SAMPLE)


@cuda_only
def test_bad_pointers_and_streams_are_refused():
    owner = Holder()
    watch = weakref.ref(owner)
    with fr.Lease(fr.asarray(SAMPLE)) as lease:
        for address, count, words in [
            (0, 1, "NULL"),
            (4096, 1, "not memory"),
            (SAMPLE.ctypes.data, 24, "not memory"),
            (lease.memory, 1 << 40, "bytes"),
        ]:
            with pytest.raises(fr.ArgumentError, match=words):
                fr.cuda.from_pointer(address, count, fr.float32, owner=owner)
    for stream, words in [(4096, "not a CUDA stream"), (2, "thread's own")]:
        with pytest.raises(fr.ArgumentError, match=words):
            fr.cuda.adopt(stream)
    del owner
    assert watch() is None


def test_what_is_no_stream_or_no_cuda_device_is_refused():
    for stream in (None, "stream", types.SimpleNamespace(__cuda_stream__=lambda: (1, 0))):
        with pytest.raises(fr.DTypeError):
            fr.cuda.adopt(stream, "cpu")
    owner = Holder(ptr=0)
    watch = weakref.ref(owner)
    with pytest.raises(fr.ArgumentError, match="not a CUDA device"):
        fr.cuda.adopt(owner, "cpu")
    with pytest.raises(fr.ArgumentError, match="CUDA memory"):
        fr.cuda.from_pointer(4096, 1, fr.float32, owner=owner, device="cpu")
    interface = {"shape": (1,), "typestr": "<f4", "data": (4096, False)}
    with pytest.raises(fr.ArgumentError, match="CUDA memory"):
        fr.copy_into(fr.ones(1, device="cpu"), Holder(__cuda_array_interface__=interface))
    del owner
    assert watch() is None
