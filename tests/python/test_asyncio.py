"""ready, and awaiting events, on asyncio's own loop and on uvloop."""

import asyncio
import gc
import os
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import IS_CPU, failing_late, run_python, slow_sum

import ferrule as fr


@pytest.fixture(params=["asyncio", "uvloop"])
def run(request):
    return pytest.importorskip(request.param).run


def test_ready_gives_back_what_it_has_computed(run):
    x = fr.asarray([1.0, 2.0])
    y, tree = x + 1, {"z": [x + 1]}

    async def main():
        assert await fr.ready(y) is y
        first, second = await fr.ready(y, tree)
        assert first is y and second is tree and await fr.ready() == ()
        assert await fr.submit(y) is None

    run(main())
    launched = fr.stats()["kernels_launched"]
    assert y.tolist() == tree["z"][0].tolist() == [2, 3]
    assert fr.stats()["kernels_launched"] == launched


def test_errors_are_raised_at_the_await(run):
    async def main():
        with pytest.raises(fr.IndexingError, match="take"):
            await fr.ready(failing_late())
        with pytest.raises(fr.DTypeError, match="expected arrays"):
            await fr.ready(object())
        gate = fr.UserEvent()
        asyncio.get_running_loop().call_soon(gate.fail, "no frame")
        with pytest.raises(fr.EventError, match="no frame"):
            await gate

    run(main())


async def count_ticks_during(awaitable):
    task, ticks = asyncio.ensure_future(awaitable), 0
    while not task.done():
        await asyncio.sleep(0.001)
        ticks += 1
    await task
    return ticks


def test_the_loop_ticks_during_a_long_kernel(slow_rows):
    total = slow_sum(slow_rows)
    assert asyncio.run(count_ticks_during(fr.ready(total))) > 5
    assert int(total) == 4096 * slow_rows


@pytest.mark.skipif(IS_CPU, reason="the CPU never waits for a compiler")
def test_the_loop_ticks_during_a_compile(tmp_path):
    source = """
        import asyncio, ferrule as fr

        async def main():
            x = fr.asarray([1.0, 2.0])
            task, ticks = asyncio.create_task(fr.ready(fr.erf(fr.tan(x)) ** x)), 0
            while not task.done():
                await asyncio.sleep(0)
                ticks += 1
            print(fr.stats()["kernels_compiled"] > 0, ticks > 20)

        asyncio.run(main())
    """
    caches = {"FERRULE_CACHE_DIR": str(tmp_path), "POCL_CACHE_DIR": str(tmp_path)}
    assert run_python(source, CUDA_CACHE_DISABLE="1", **caches).split() == ["True", "True"]


def test_a_wait_may_be_cancelled_or_time_out_and_the_work_goes_on(run):
    gate, stream, complaints = fr.UserEvent(), fr.Stream(), []
    x = fr.asarray([1.0, 2.0])
    stream.wait(gate)
    with stream:
        y = x + 1

    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, why: complaints.append(why))
        task = asyncio.create_task(fr.ready(y))
        for waited in (fr.ready(y), gate):
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(waited, 0.01)
        gate.complete()
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        await gate
        return await fr.ready(y)

    assert run(main()).tolist() == [2, 3] and complaints == []


def test_waits_that_were_given_up_leave_nothing_behind():
    gate = fr.UserEvent()

    async def objects_after(count):
        for _ in range(count):
            task = asyncio.ensure_future(gate)
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
        gc.collect()
        return len(gc.get_objects())

    async def main():
        before = await objects_after(1)
        return await objects_after(500) - before

    assert asyncio.run(main()) < 100


def test_thousands_of_waits_need_no_thread(run):
    x, gate = fr.asarray([1.0, 2.0]), fr.UserEvent()

    async def main():
        threads = threading.active_count()
        held = asyncio.gather(*(fr.submit(after=gate) for _ in range(1000)))
        results = await asyncio.gather(*(fr.ready(x + i) for i in range(2000)))
        assert not held.done() and threading.active_count() == threads
        gate.complete()
        assert await held == [None] * 1000
        return results

    assert [y.tolist()[0] for y in run(main())] == list(range(1, 2001))


def test_loops_come_and_go_without_a_trace(run):
    x, gate, loops = fr.asarray([1.0, 2.0]), fr.UserEvent(), []

    async def main():
        loops.append(weakref.ref(asyncio.get_running_loop()))
        abandoned = asyncio.ensure_future(gate)
        await fr.ready(x + 1)
        assert not abandoned.done()

    def held():
        return len(os.listdir("/proc/self/fd")), fr.stats()["live_handles"]

    run(main())
    gc.collect()
    before = held()
    for _ in range(30):
        run(main())
    assert held() == before
    gc.collect()
    assert [loop() for loop in loops] == [None] * 31


def test_a_loop_does_not_keep_the_stream_of_its_first_wait(run):
    async def first():
        with fr.Stream() as stream:
            await stream.mark()
        return weakref.ref(stream)

    async def main():
        watch = await asyncio.create_task(first())
        await asyncio.sleep(0)
        return watch()

    assert run(main()) is None


def test_loops_on_several_threads(run):
    gate, together = fr.UserEvent(), threading.Barrier(4, timeout=60)

    async def main(start):
        x = fr.asarray([start, 0.0])
        shared = asyncio.ensure_future(gate)
        for _ in range(50):
            x = await fr.ready(x + 1)
        if together.wait() == 0:
            gate.complete()
        await shared
        return x.tolist()[0]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda start: run(main(start)), range(4))) == [50, 51, 52, 53]


def test_ready_works_in_a_child_forked_inside_a_loop():
    source = """
        import asyncio, os, ferrule as fr

        async def twice(device):
            return (await fr.ready(fr.asarray([1.0, 2.0], device=device) + 1)).tolist()[0]

        async def main():
            await twice(None)
            if os.fork() == 0:
                print(asyncio.run(twice("cpu")), flush=True)
                os._exit(0)
            print(os.wait()[1], await twice(None))

        asyncio.run(main())
    """
    assert run_python(source).split() == ["2.0", "0", "2.0"]
