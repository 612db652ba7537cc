"""Wrong calls of everything, from the generator in misuse/, and the faults that it has found."""

import importlib.util
import os
import sys
import threading

import numpy as np
import pytest
from support import IS_CPU, IS_FULL, run_apart, run_interpreter

import ferrule as fr

# The binding is the same on every device, but for these. Much of the rest would compile kernels.
DEVICE_FACING = (
    *("Device", "Stream", "Event", "UserEvent", "Port", "PinnedBuffer", "Lease", "opencl."),
    *("cuda.", "copy_into", "from_dlpack", "Array.__dlpack", "Array.__cuda"),
)
ROUNDS = {
    "cover": (1, 1),
    "wrong": (4, 40),
    "threads": (1, 4),
    "collector": (1, 8),
    "allocations": (1, 4),
}


@pytest.mark.parametrize("mode", ROUNDS)
def test_only_ordinary_exceptions_and_no_leaks(mode):
    if mode == "allocations" and not importlib.util.find_spec("_testcapi"):
        pytest.skip("this Python has no _testcapi")
    if not (IS_CPU or IS_FULL or mode == "wrong"):
        pytest.skip("needs FERRULE_TEST_LEVEL=full")
    *faults, summary = run_interpreter(
        *("-m", "misuse", mode, str(ROUNDS[mode][IS_FULL]), *(() if IS_CPU else DEVICE_FACING)),
        folder=os.path.dirname(__file__),
        PYTHONPATH=os.pathsep.join(map(os.path.abspath, sys.path)),
    ).splitlines()
    assert faults == []
    assert int(summary.split()[0]) > (1000 if IS_CPU else 100)


class Index:
    """The integer 0, which does something as it is read."""

    def __init__(self, act):
        self.act = act

    def __index__(self):
        self.act()
        return 0


def test_an_operand_outlives_its_update_during_the_call():
    x = fr.asarray([1, 2], device="cpu")
    update = Index(lambda: x.__iadd__(10))
    assert int(fr.sum(x, axis=update)) == 3
    assert fr.concat([x] * 20, axis=update).tolist() == [11, 12] * 20
    assert x.tolist() == [21, 22]


def test_an_operand_outlives_its_update_by_another_thread():
    """Uploading the second operand lets other threads run."""
    x, is_done = fr.zeros(2, device="cpu"), threading.Event()

    def update():
        while not is_done.wait(1e-5):
            x.__imul__(2)

    thread = threading.Thread(target=update)
    thread.start()
    try:
        sums = [x + np.ones(2, np.float32) for _ in range(500)]
    finally:
        is_done.set()
        thread.join()
    assert sums[-1].tolist() == [1, 1]


def test_a_call_within_the_flattening_of_another_does_not_confuse_its_arrays():
    first, second = fr.asarray([1], device="cpu"), fr.asarray([2], device="cpu")
    inner = fr.compile(lambda a, b: a + b)

    class Meddling(type):
        @property
        def _fields(cls):
            inner(second, first)
            return ()

    class Named(tuple, metaclass=Meddling):
        pass

    def update(a, b, named, a_again):
        a += b
        return a_again * 1

    assert fr.compile(update)(first, second, Named(), first).tolist() == first.tolist() == [3]


def test_ctrl_c_in_a_hook_is_not_lost():
    def interrupt(*_):
        raise KeyboardInterrupt

    sized = type("Sized", (), {"__len__": interrupt, "__index__": lambda _: 1})()
    foreign = type("Foreign", (bytearray,), {"__array_interface__": property(interrupt)})()
    for call in (lambda: fr.zeros(sized), lambda: fr.zeros(1) + foreign):
        with pytest.raises(KeyboardInterrupt):
            call()


def refuse_endless_arguments():
    import itertools
    import resource

    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
    x, tree = fr.zeros(2, device="cpu"), 1
    for _ in range(30):
        tree = [tree] * 4
    endless = type("Endless", (list,), {"__iter__": lambda _: itertools.repeat(x)})([x])
    assert fr.concat(endless).shape == (2,)
    fr.eval(endless)
    for call in (
        lambda: fr.zeros((10**6, 10**6, 0)).tolist(),
        lambda: fr.unstack(fr.zeros(10**11)),
        lambda: fr.asarray(tree),
        lambda: fr.asarray([[1], tree]),
        lambda: fr.compile(len)(tree),
        lambda: fr.zeros(range(10**9)),
        lambda: fr.pad(x, range(10**9)),
        lambda: fr.concat(itertools.count(), axis=None),
        lambda: fr.submit(x, after=itertools.count()),
        lambda: fr.load("a.npz", names=itertools.count()),
    ):
        try:
            call()
        except fr.Error as error:
            print(type(error).__name__)


def test_endless_arguments_are_refused_at_once():
    assert run_apart(refuse_endless_arguments, FERRULE_DEVICE="cpu").split() == [
        *["OutOfMemoryError"] * 3,
        "ShapeError",
        *["ArgumentError"] * 3,
        *["DTypeError"] * 3,
    ]


def test_a_data_type_cannot_be_made_to_lie_about_its_size():
    with pytest.raises(AttributeError):
        fr.float32.itemsize = 1
    with pytest.raises(AttributeError):
        fr.float32.__init__("float32", 8, 1)
    assert fr.float32.itemsize == 4


def test_a_damaged_kernel_pickle_is_refused():
    with pytest.raises(TypeError, match="tuple"):
        fr.Kernel.__new__(fr.Kernel).__setstate__(([], (), 0, False))
