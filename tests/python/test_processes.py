"""Other processes and interpreters: pools, and importing more than once."""

import importlib.util

import pytest
from support import IS_CPU, IS_SANITIZED, cpu_or_full, run_apart

import ferrule as fr

forks_among_threads = pytest.mark.skipif(IS_SANITIZED, reason="ASan's own locks do not survive it")


def fork_pools():
    import multiprocessing
    import threading

    x, is_done = fr.asarray([1, 2]), threading.Event()

    def compute():
        while not is_done.wait(0.001):
            assert (x + 1).tolist() == [2, 3]

    fr.eval(x + 1)
    thread = threading.Thread(target=compute)
    thread.start()
    for number in range(20):
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert pool.map(abs, [-number, 1]) == [number, 1]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for result in pool.map_async(fr.negative, [x, x + 1]).get(100):
            print(result.tolist(), result.device)
        try:
            print(pool.apply_async(fr.ones, (1,)).get(100).tolist())
        except fr.DeviceError as error:
            print("fork" in str(error))
    is_done.set()
    thread.join()


@forks_among_threads
def test_forked_pools_work_on_the_cpu_and_refuse_a_gpu():
    lines = run_apart(fork_pools).splitlines()
    assert lines == ["[-1, -2] cpu", "[-2, -3] cpu", "[1.0]" if IS_CPU else "True"]


def spawn_pool():
    import multiprocessing

    x = fr.asarray([1, 2]) + 1
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(fr.add, (x, 1))
        print(result.tolist(), result.device is x.device)
        try:
            pool.apply(fr.reshape, (x, 3))
        except fr.ShapeError:
            print("refused")


def test_a_spawned_pool_takes_and_gives_arrays_and_errors():
    assert run_apart(spawn_pool).splitlines() == ["[3, 4] True", "refused"]


def import_afresh():
    import importlib
    import sys

    x = fr.asarray([1.0])
    with fr.Stream():
        assert x.dtype is fr.float32
    for name in [name for name in sys.modules if name.startswith("ferrule")]:
        del sys.modules[name]
    second = importlib.import_module("ferrule")
    assert second is not fr
    for module in (fr, second, importlib.reload(second)):
        assert module.zeros(1, dtype=module.float32).dtype is x.dtype is module.float32
        with module.Stream() as stream:
            assert module.current_stream() is stream
        try:
            module.reshape(x, 3)
        except module.ShapeError:
            print(module.sum(x + 1))


@cpu_or_full
def test_a_second_import_shares_the_firsts_types():
    assert run_apart(import_afresh).split() == ["2.0"] * 3


def import_in_a_sub_interpreter():
    import _testcapi

    attempt = "try: import ferrule\nexcept ImportError as error: print(error, flush=True)"
    assert _testcapi.run_in_subinterp(attempt) == 0
    print(fr.asarray([1, 2]).sum())


@cpu_or_full
@pytest.mark.skipif(not importlib.util.find_spec("_testcapi"), reason="Python has no _testcapi")
def test_a_sub_interpreter_is_refused_and_harms_nothing():
    refusal, total = run_apart(import_in_a_sub_interpreter).splitlines()
    assert "sub-interpreter" in refusal and total == "3"
