"""ferrule.opencl, beside a host program with its own context, queue and buffer."""

import asyncio
import copy
import gc
import os
import pickle
import time
import weakref

import numpy as np
import plain_opencl as cl
import pytest
from support import DEVICE, IS_OPENCL, eventually, run_python

import ferrule as fr

pytestmark = pytest.mark.skipif(not IS_OPENCL, reason="the default device is not OpenCL")


class Host:
    def __init__(self, properties=0):
        self.context = cl.Context(cl.find_device(DEVICE.info()["description"]))
        self.queue = cl.Queue(self.context, properties)
        self.buffer = cl.Buffer(self.context, np.arange(8, dtype=np.float32))
        # PoCL keeps a buffer's last command, and with it a reference to that one's queue.
        self.read()
        self.first_counts = None
        while self.first_counts != self.counts():
            self.first_counts = self.counts()
            time.sleep(0.01)

    def read(self):
        return self.queue.read(self.buffer.int_ptr, 8)

    def counts(self):
        return [one.reference_count for one in (self.buffer, self.queue, self.context)]

    def is_as_it_was(self):
        """A driver's own threads may let go a little late. Ferrule is not called."""
        self.read()
        return eventually(lambda: self.counts() == self.first_counts)

    def array(self, device, **options):
        return fr.opencl.from_buffer(
            self.buffer.int_ptr, (8,), fr.float32, device=device, **options
        )

    def close(self):
        for one in (self.buffer, self.queue, self.context):
            one.release()


@pytest.fixture
def host(request):
    """Every test must give everything back, by reference counting alone."""
    made = Host(getattr(request, "param", 0))
    gc.disable()
    yield made
    gc.enable()
    assert made.is_as_it_was(), (made.counts(), made.first_counts)
    made.close()


@pytest.fixture(scope="module")
def stranger():
    made = Host()
    yield made
    made.close()


@pytest.mark.parametrize("host", [0, cl.OUT_OF_ORDER], indirect=True)
def test_a_program_lends_its_objects_runs_its_own_kernel_and_goes_on(host):
    device = fr.opencl.adopt(host.queue.int_ptr)
    x = host.array(device)
    assert x.device is device and all(np.greater(host.counts()[1:], host.first_counts[1:]))
    with fr.Lease(x + 1, writable=True) as lease:
        assert (lease.queue, lease.context) == (host.queue.int_ptr, host.context.int_ptr)
        host.queue.double(lease.memory, 8, lease.offset)
        assert host.queue.read(lease.memory, 8, lease.offset) == list(range(2, 18, 2))
    del x, device
    assert host.is_as_it_was()
    host.queue.double(host.buffer.int_ptr, 8)
    assert host.read() == list(range(0, 16, 2))


def test_a_writable_lease_comes_back_as_an_array(host):
    device = fr.opencl.adopt(host.queue)
    lease = fr.Lease(host.array(device) + 1, writable=True, queue=host.queue)
    host.queue.double(lease.memory, 8, lease.offset)
    y = fr.opencl.from_buffer(lease.memory, 8, fr.float32, device, offset=lease.offset, owner=lease)
    del lease, device
    assert y.tolist() == list(range(2, 18, 2))


@pytest.mark.parametrize("last", range(5))
def test_whatever_goes_last_detaches(host, last):
    device = fr.opencl.adopt(host.queue)
    watch, x = weakref.ref(device), host.array(device) + 1
    users = [device, x, fr.Stream(device), fr.Lease(x), fr.PinnedBuffer(8, device)]
    kept = users[last]
    del device, x, users
    assert watch() is not None and fr.opencl.adopt(host.queue) is watch()
    del kept
    assert watch() is None and host.is_as_it_was()


def test_an_export_keeps_the_device_attached(host):
    class Exported:
        def __init__(self, x):
            self.capsule, self.place = x.__dlpack__(max_version=(1, 0)), x.__dlpack_device__()

        def __dlpack__(self, **options):
            return self.capsule

        def __dlpack_device__(self):
            return self.place

    x = fr.from_dlpack(Exported(host.array(fr.opencl.adopt(host.queue)) + 1))
    assert x.device is fr.opencl.adopt(host.queue) and x.tolist() == list(range(1, 9))


def test_held_work_hangs_no_finalizer_and_a_later_collection_detaches(host):
    gate = fr.UserEvent()
    event = fr.submit(host.array(fr.opencl.adopt(host.queue)) + 1, after=gate)
    assert not event.done() and host.counts()[0] > host.first_counts[0]
    gate.complete()
    assert eventually(event.done)
    host.read()
    assert eventually(lambda: gc.collect() >= 0 and host.counts() == host.first_counts)


def test_a_name_passes_on_and_a_pickle_does_not_follow_it(host, stranger):
    device = fr.opencl.adopt(host.queue)
    name, x = device.name, host.array(device)
    assert (
        fr.Device(name) is copy.deepcopy(device) is pickle.loads(pickle.dumps(x)).device is device
    )
    assert device not in fr.__array_namespace_info__().devices()
    pickles = pickle.dumps(device), pickle.dumps(x)
    del device, x
    with pytest.raises(fr.DeviceError):
        fr.Device(name)
    other = fr.opencl.adopt(stranger.queue)
    assert other.name == name and fr.Device(name) is other
    assert stranger.array(name).tolist() == list(range(8))
    with pytest.raises(fr.DeviceError, match="has gone"):
        pickle.loads(pickles[0])
    assert pickle.loads(pickles[1]).device is DEVICE


def test_everything_that_takes_a_device_takes_an_adopted_one(host, tmp_path):
    device, values = fr.opencl.adopt(host.queue), np.arange(8, dtype=np.float32)
    fr.save(tmp_path / "x.npy", values)
    with fr.Stream(device) as stream:
        entered = fr.asarray(values)
        assert fr.current_stream() is stream
    arrays = [
        entered,
        fr.asarray(values, device=device.name),
        fr.asarray(values).to_device(device),
        fr.from_dlpack(values, device=device),
        fr.load(tmp_path / "x.npy", device=device),
    ]
    for x in arrays:
        assert x.device is device and asyncio.run(fr.ready(x + 1)).tolist() == list(range(1, 9))
    assert entered.to_device(DEVICE).tolist() == values.tolist()
    draws = [fr.random.bits(fr.random.key(1, device=d), (4,)).tolist() for d in (device, "cpu")]
    assert draws[0] == draws[1]
    assert fr.stats(device)["bytes_in_use"] > 0
    assert fr.current_stream(device) is device.default_stream
    with pytest.raises(fr.ArgumentError, match=device.name):
        entered + fr.ones(8)
    gc.collect()  # asyncio and pytest leave cycles.


def test_a_compiled_function_does_not_keep_the_device(host):
    runs = []
    add = fr.compile(lambda x, *constants: runs.append(None) or x + 1)
    make = fr.compile(lambda: fr.ones(8))
    for attachment in range(2):
        device = fr.opencl.adopt(host.queue)
        for _ in range(2):
            assert add(host.array(device)).tolist() == list(range(1, 9))
        assert len(runs) == 3 * attachment + 1
        with fr.Stream(device) as stream:
            assert make().device is add(host.array(device), device, stream).device is device
            fr.eval(add(fr.ones(8, device="cpu")))
        stream.synchronize()
        del device, stream
        assert host.is_as_it_was()


def test_detaching(host):
    device, errors, add = fr.opencl.adopt(host.queue), [], fr.compile(lambda x: x + 1)
    with fr.Port() as port:
        port.watch_device(device, errors.append)
        y = add(host.array(device))
        with pytest.raises(fr.BusyError, match="arrays"):
            fr.opencl.detach(device)
        fr.async_eval(y + 1)
        del y
        fr.opencl.detach(device)
        assert host.is_as_it_was() and port.dispatch() == 1
    assert isinstance(errors[0], fr.EventError) and "detached" in str(errors[0])
    fr.opencl.detach(device)
    for use in (host.array, fr.Stream, fr.stats, lambda d: d.default_stream):
        with pytest.raises(fr.DeviceError, match="detached"):
            use(device)
    assert fr.opencl.adopt(host.queue) is not device
    with pytest.raises(fr.ArgumentError, match="not adopted"):
        fr.opencl.detach(DEVICE)


@pytest.mark.parametrize(
    ("ownership", "added"), [("retained", 1), ("given", 1), ("borrowed", 0), ("copied", 0)]
)
def test_ownership(host, ownership, added):
    device = fr.opencl.adopt(host.queue)
    if ownership == "given":
        host.buffer.retain()
    x = host.array(device, ownership=ownership)
    if ownership == "copied":
        host.queue.double(host.buffer.int_ptr, 8)
    assert (x + 1).tolist() == list(range(1, 9))
    assert eventually(lambda: host.counts()[0] == host.first_counts[0] + added)
    del x
    assert eventually(lambda: host.counts()[0] == host.first_counts[0])


@pytest.mark.parametrize(
    "changes", [{"shape": 9}, {"shape": "8"}, {"dtype": "x"}, {"offset": -1}, {"device": "cpu"}]
)
def test_a_given_buffer_is_released_even_if_it_is_refused(host, changes):
    arguments = {"shape": 8, "dtype": fr.float32, "device": fr.opencl.adopt(host.queue), **changes}
    host.buffer.retain()
    with pytest.raises(fr.Error):
        fr.opencl.from_buffer(host.buffer.int_ptr, ownership="given", **arguments)
    assert host.counts()[0] == host.first_counts[0]


def test_offsets_and_strides_are_in_bytes(host):
    device = fr.opencl.adopt(host.queue)
    x = fr.opencl.from_buffer(host.buffer, (2, 2), fr.float32, device, offset=20, strides=(-16, 8))
    assert x.tolist() == [[5, 7], [1, 3]]
    with fr.Lease(host.array(device)[2:]) as lease:
        assert (lease.memory, lease.offset, lease.nbytes) == (host.buffer.int_ptr, 8, 24)
    del x
    y = fr.asarray([-1.0, -2.0], device=device)
    fr.copy_into(y, host.buffer, offset=4, strides=[12]).wait()
    fr.copy_into(y, host.buffer.int_ptr, offset=24).wait()
    assert host.read() == [0, -1, 2, 3, -2, 5, -1, -2]


def test_another_queues_work_comes_first(host):
    device, other = fr.opencl.adopt(host.queue), cl.Queue(host.context)
    other.double(host.buffer.int_ptr, 8)
    assert host.array(device, queue=other).tolist() == list(range(0, 16, 2))
    other.double(host.buffer.int_ptr, 8)
    fr.copy_into(fr.ones(8, device=device), host.buffer, queue=other).wait()
    other.finish()
    assert host.read() == [1] * 8
    other.release()


def test_bad_input_is_refused(host, stranger):
    device, junk = fr.opencl.adopt(host.queue), np.zeros(512)
    for number in (0, 1, 4096, junk.ctypes.data, 2**64 - 8):
        with pytest.raises(fr.ArgumentError, match="queue"):
            fr.opencl.adopt(number)
        with pytest.raises(fr.ArgumentError, match=r"cl_mem|NULL"):
            fr.opencl.from_buffer(number, 8, fr.float32, device)
    for other_kind in (host.buffer, host.context):
        with pytest.raises(fr.ArgumentError, match="not a cl_command_queue"):
            fr.opencl.adopt(other_kind)
    for wrong in (None, "queue", 1.5):
        with pytest.raises(fr.DTypeError, match="expected"):
            fr.opencl.adopt(wrong)
        with pytest.raises(fr.DTypeError, match="expected"):
            fr.opencl.detach(wrong)
    sound = {"buffer": host.buffer, "shape": 8, "dtype": fr.float32, "device": device}
    for changes, words in [
        ({"buffer": stranger.buffer}, "another context"),
        ({"device": DEVICE}, "another context"),
        ({"queue": stranger.queue}, "another context"),
        ({"device": "cpu"}, "cpu"),
        ({"shape": 9}, "36 bytes"),
        ({"shape": -1}, "-1"),
        ({"offset": 4}, "offset 4"),
        ({"strides": (-4,)}, "before the buffer"),
        ({"strides": (3,)}, "no multiples"),
        ({"strides": (4, 4)}, "axes"),
        ({"dtype": None}, "a data type"),
        ({"ownership": "stolen"}, "retained, given"),
        ({"ownership": "given"}, "only an integer"),
        ({"buffer": b"1234"}, "an integer"),
    ]:
        with pytest.raises(fr.Error, match=words):
            fr.opencl.from_buffer(**{**sound, **changes})
    for count, destination, words in [(9, host, "36 bytes"), (8, stranger, "another context")]:
        with pytest.raises(fr.ArgumentError, match=words):
            fr.copy_into(fr.ones(count, device=device), destination.buffer)


def test_fork_and_exit_while_attached():
    source = f"""
        import os, sys
        sys.path.append({os.path.dirname(__file__)!r})
        import numpy as np, ferrule as fr, plain_opencl as cl
        context = cl.Context(cl.find_device(fr.Device().info()["description"]))
        queue, buffer = cl.Queue(context), cl.Buffer(context, np.ones(8, np.float32))
        x = fr.opencl.from_buffer(buffer, 8, fr.float32, fr.opencl.adopt(queue))
        lease = fr.Lease(x)
        if os.fork() == 0:
            del x, lease
            fr.collect()
            os._exit(0)
        print(os.wait()[1], (x + 1).tolist()[0])
        fr.async_eval(x + 1)
    """
    assert run_python(source).split() == ["0", "2.0"]
