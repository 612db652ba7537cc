"""Evaluation, streams, memory, threads and signals."""

import asyncio
import gc
import inspect
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import DEVICE, IS_CPU, IS_FULL, run_python, slow_sum

import ferrule as fr


def test_eval_fuses_and_explain_says_so():
    x = fr.asarray([[1.0, 2.0], [3.0, 5.0]])
    e = fr.exp(x - fr.max(x, axis=-1, keepdims=True))
    p = e / fr.sum(e, axis=-1, keepdims=True)
    launched = fr.stats()["kernels_launched"]
    assert fr.explain(p).startswith(f"1 kernel on {DEVICE.name}")
    assert fr.stats()["kernels_launched"] == launched
    fr.eval({"nested": [(p,)], "other": 3})
    assert fr.stats()["kernels_launched"] == launched + 1
    assert fr.explain(p) == "0 kernels\n"


def test_a_long_explanation_is_whole():
    arrays = [fr.ones(n + 2) + 1 for n in range(100)]
    assert fr.explain(arrays).count("it was asked for") == 100


def test_async_eval_starts_work():
    y = fr.asarray([1.0]) + 1
    launched = fr.stats()["kernels_launched"]
    fr.async_eval(y)
    fr.current_stream().synchronize()
    assert fr.stats()["kernels_launched"] == launched + 1
    assert y.tolist() == [2]


def test_memory_limit():
    gc.collect()
    fr.trim_memory()
    assert fr.stats()["bytes_cached"] == 0
    held = fr.stats()["bytes_in_use"]
    fr.reset_peak_memory()
    fr.set_memory_limit(2 * held + (7 << 20))
    try:
        first, second = (fr.full(held // 4 + (1 << 20), n, dtype=fr.int32) for n in (1, 2))
        fr.eval(first)
        with pytest.raises(fr.OutOfMemoryError, match="limit"):
            fr.eval(second)
        del first
        fr.eval(second)
        assert int(second[-1]) == 2
        assert fr.stats()["bytes_peak"] == held + second.nbytes
    finally:
        fr.set_memory_limit(None)


def test_devices():
    assert fr.Device(DEVICE.name) is fr.Device(DEVICE) is DEVICE
    assert DEVICE in fr.__array_namespace_info__().devices()
    assert DEVICE.info()["memory_bytes"] > 0
    on_host = fr.asarray([1, 2], device="cpu")
    assert (2 * on_host).device is fr.zeros_like(on_host).device is fr.Device("cpu")
    moved = on_host.to_device(DEVICE)
    assert (moved.device, moved.tolist()) == (DEVICE, [1, 2])
    assert fr.ones_like(on_host, device=DEVICE).device is DEVICE
    if not IS_CPU:
        with pytest.raises(ValueError, match=f"add.*cpu and {DEVICE.name}"):
            on_host + moved


def test_streams_nest_and_their_arrays_outlive_them():
    outer, inner = fr.Stream(), fr.Stream("cpu")
    with outer:
        x = fr.asarray([1.0]) + 1
        with inner:
            assert fr.current_stream() is inner
            assert fr.ones(1).device.name == "cpu"
            y = x + 1
        assert fr.current_stream() is outer
    assert fr.current_stream() is DEVICE.default_stream
    del outer, inner
    assert (y.device, y.tolist()) == (DEVICE, [3])


def test_the_current_stream_belongs_to_a_task():
    stream = fr.Stream()

    async def task(mine):
        with mine:
            await asyncio.sleep(0)
            return fr.current_stream()

    async def both():
        return await asyncio.gather(task(stream), task(DEVICE.default_stream), task(stream))

    assert asyncio.run(both()) == [stream, DEVICE.default_stream, stream]


def test_threads_read_an_array_that_another_updates():
    x = fr.zeros(4, dtype=fr.int32)

    def count():
        nonlocal x
        for _ in range(200):
            x += 1
            fr.eval(x)

    def watch():
        return [x.tolist() for _ in range(200)]

    with ThreadPoolExecutor(3) as pool:
        counter, *watchers = [pool.submit(work) for work in (count, watch, watch)]
    counter.result()
    for watcher in watchers:
        seen = watcher.result()
        assert seen == sorted(seen)
        assert all(len(set(row)) == 1 for row in seen)
    assert x.tolist() == [200] * 4


def test_ctrl_c_ends_a_wait_and_the_work_goes_on(slow_rows):
    """test_interrupts.py has every other kind of wait."""
    total = slow_sum(slow_rows)
    main = threading.get_ident()
    # That this thread runs at all shows that the wait has released the GIL.
    timer = threading.Timer(0.02, signal.pthread_kill, (main, signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    start = time.perf_counter()
    try:
        timer.start()
        with pytest.raises(KeyboardInterrupt):
            fr.eval(total)
    finally:
        timer.join()
        signal.signal(signal.SIGINT, previous)
    interrupted = time.perf_counter() - start
    assert int(total) == 4096 * slow_rows
    assert interrupted < (time.perf_counter() - start) / 2


def test_a_signal_handler_may_use_arrays():
    seen, gate = [], fr.UserEvent()

    def handle(*_):
        seen.append(fr.asarray([1], device="cpu").tolist())
        gate.complete()

    with fr.Stream():
        held = fr.asarray([1.0]) + 1
        fr.submit(held, after=gate)
    previous = signal.signal(signal.SIGALRM, handle)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        assert held.tolist() == [2]
    finally:
        signal.signal(signal.SIGALRM, previous)
    assert seen == [[1]]


def test_import_loads_nothing_heavy_and_starts_no_thread():
    source = """
        import os, sys
        before = set(sys.modules)
        import ferrule
        maps = open("/proc/self/maps").read()
        heavy = {"numpy", "typing", "re", "collections", "asyncio"}
        print(sorted((set(sys.modules) - before) & heavy))
        print([name for name in ("openblas", "OpenCL", "libcuda") if name in maps])
        print(len(os.listdir("/proc/self/task")))
    """
    assert run_python(source).split() == ["[]", "[]", "1"]


def test_fork():
    source = """
        import os, ferrule as fr
        x = fr.asarray([1.0]) + 1
        fr.eval(x)
        if os.fork() == 0:
            print((fr.asarray([1], device="cpu") * 2).tolist(), flush=True)
            try:
                print((x + 1).tolist(), flush=True)
            except fr.DeviceError as error:
                print("fork" in str(error), flush=True)
            os._exit(0)
        os.wait()
    """
    assert run_python(source).split() == ["[2]", "[3.0]" if IS_CPU else "True"]


@pytest.mark.parametrize("pause", [0, 0.003, 0.01, 0.03, 0.1, 0.2] if IS_FULL else [0.01])
def test_exit_while_kernels_compile(pause, tmp_path):
    source = f"""
        import time, ferrule as fr
        with fr.Stream():
            x = fr.sin(fr.arange(10**6, dtype=fr.float32) + {pause})
            fr.async_eval(fr.sum(x))
            fr.async_eval(fr.fft.rfft(x))
            fr.async_eval(fr.linalg.qr(x.reshape(-1, 100)))
        time.sleep({pause})
    """
    caches = dict.fromkeys(("FERRULE_CACHE_DIR", "POCL_CACHE_DIR", "CUDA_CACHE_PATH"), tmp_path)
    assert run_python(source, **caches) == ""


def test_exit_after_ctrl_c(slow_rows):
    source = f"""
        import signal, ferrule as fr
        {inspect.getsource(slow_sum).replace(chr(10), chr(10) + " " * 8)}
        fr.eval(slow_sum({slow_rows}))
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_REAL, 0.02)
        try:
            fr.eval(slow_sum({slow_rows}))
        except KeyboardInterrupt:
            print("interrupted")
    """
    assert run_python(source) == "interrupted\n"
