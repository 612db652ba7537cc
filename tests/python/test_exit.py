"""The interpreter's end: daemon threads, atexit handlers and finalizers."""

import pytest
from support import IS_CPU, IS_FULL, run_apart

import ferrule as fr

ACTIVITIES = ("compute", "wait", "compile", "save", "callback", "deleter", "call", "loop")


def exit_while_busy(activities, path, steps):
    """CPython ends each thread with pthread_exit, wherever it next takes the GIL."""
    import itertools
    import threading
    import time

    x = fr.asarray([1, 2])
    fr.save(path, {"x": x})

    class Lent(bytearray):
        def __del__(self):
            time.sleep(0.001)
            x.tolist()

    def compute(step):
        assert (x + step).tolist() == [1 + step, 2 + step]

    def wait(step):
        gate = fr.UserEvent()
        fr.submit(after=gate).wait(None if step == steps else 0)

    def compile(step):
        source = f"kernel void f(global long *y) {{ y[0] = {time.time_ns()}; }}"
        with fr.Stream():
            fr.eval(fr.Kernel(source)(x, grid=1))

    def save(step):
        fr.save(path, {"x": x})

    def callback(step):
        with fr.Port() as port:
            port.watch(fr.submit(x), lambda error: (time.sleep(0.001), x.tolist()))

    def deleter(step):
        fr.eval(fr.asarray(Lent(8), device="cpu", copy=False) + 1)

    def call(step, increment=fr.compile(lambda y, z: y + z)):  # noqa: B008
        fr.eval(increment(x, x))

    def loop(step):
        import asyncio

        asyncio.run(fr.ready(x + step))

    def repeat(activity):
        for step in itertools.count(steps if activity is compile else 0):
            if step == steps:
                under_way.release()
            activity(step)

    under_way, known = threading.Semaphore(0), locals()
    for name in activities:
        threading.Thread(target=repeat, args=(known[name],), daemon=True).start()
    for _ in activities:
        under_way.acquire()


def busy_cases():
    yield from ((ACTIVITIES, steps) for steps in range(1, 4 if IS_CPU else 2))
    if IS_FULL:
        yield from ((ACTIVITIES, steps) for steps in range(4, 20 if IS_CPU else 6))
        yield from (((name,), steps) for name in ACTIVITIES for steps in range(2 if IS_CPU else 1))


@pytest.mark.parametrize(("activities", "steps"), list(busy_cases()))
def test_exit_while_daemon_threads_are_busy(activities, steps, tmp_path):
    path = str(tmp_path / "x.npz")
    assert run_apart(exit_while_busy, activities, path, steps) == ""
    assert fr.load(path)["x"].tolist() == [1, 2]


def use_arrays_at_exit():
    import atexit
    import itertools
    import weakref

    def release_in_every_order():
        for order in itertools.permutations(range(3)):
            stream = fr.Stream()
            with stream:
                owners = [fr.Device(), stream, fr.asarray([1, 2]) + 1]
            del stream
            fr.async_eval(owners[2])
            for i in order:
                owners[i] = None

    class Last:
        """Its finalizer runs after sys.modules has been emptied."""

        def __init__(self):
            self.itself, self.x = self, fr.asarray([1, 2]) + 1
            self.open = fr.Port(), fr.Lease(self.x), fr.UserEvent(), self.x.__dlpack__()

        def __del__(self):
            print("finalizer", fr.add(self.x, [1, 1]), self.x[[0]].dtype)
            try:
                self.x[5]
            except IndexError as error:
                print(type(error).__name__)

    global last
    last = Last()
    str(last.x)
    release_in_every_order()
    pending = last.x + 1
    weakref.finalize(last, lambda: print("finalize", pending.tolist()))
    atexit.register(release_in_every_order)
    atexit.register(lambda: print("atexit", (pending + 1).tolist()))


def test_atexit_handlers_and_finalizers_use_and_release_arrays():
    assert run_apart(use_arrays_at_exit).splitlines() == [
        "atexit [4, 5]",
        "finalize [3, 4]",
        "finalizer [3, 4] ferrule.int64",
        "IndexingError",
    ]
