"""Programs that have ended other libraries' interpreters. Most run in one of their own."""

import errno
import os

import pytest
from support import IS_CPU, IS_FULL, cpu_or_full, run_apart

import ferrule as fr


def ask_for_a_terabyte():
    x = fr.asarray([1, 2])
    vast = fr.cumulative_sum(fr.broadcast_to(x[0], (1 << 37,)))
    for read in (lambda: int(vast[-1]), lambda: fr.eval(vast, x + 1), vast.tolist):
        try:
            read()
        except MemoryError:
            print((x + 1).tolist())


def test_a_terabyte_in_a_lazy_graph_is_a_memory_error():
    assert run_apart(ask_for_a_terabyte).splitlines() == ["[2, 3]"] * 3


def fail_asynchronously():
    x = fr.asarray([1, 2])
    failing = [fr.linalg.inv(fr.asarray([[1.0, 2.0], [2.0, 4.0]])) for _ in range(2)]
    for index in (2, -3, 1 << 40, -(1 << 63)):
        indices, scattered = fr.asarray([0, index]), x.copy()
        scattered[indices] = 7
        failing += [x[indices], scattered]
    for y in failing:
        fr.async_eval(y)
    del y, failing[0]  # Nobody ever hears of this one.
    fr.current_stream().synchronize()
    for y in failing:
        try:
            y.tolist()
        except fr.Error as error:
            print(type(error).__name__)
    print(x.tolist() == [1, 2] and (x + 1).tolist() == [2, 3])


def test_a_singular_inverse_and_stray_indices_fail_only_their_readers():
    assert run_apart(fail_asynchronously).split() == ["LinAlgError", *["IndexingError"] * 8, "True"]


def read_on_eight_threads(rounds):
    import threading
    from concurrent.futures import ThreadPoolExecutor

    x, together = fr.asarray([1, 2]), threading.Barrier(8)

    def read(y):
        together.wait()
        return y.tolist()

    for step in range(rounds):
        # The thread that records it is gone before it is read.
        with ThreadPoolExecutor(1) as maker:
            y = maker.submit(fr.add, x, step).result()
        launched = fr.stats()["kernels_launched"]
        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(read, [y] * 8)) == [[1 + step, 2 + step]] * 8
        assert fr.stats()["kernels_launched"] <= launched + 1


def test_eight_threads_read_one_unevaluated_array():
    run_apart(read_on_eight_threads, 500 if IS_FULL else 30)


def chain_on_a_small_stack(length):
    import threading

    def chain(x):
        for _ in range(length):
            x = x + 1
        return x

    def drop_while_traced(x):
        chain(x)  # Nothing can start it, so all of it is freed at once.
        return x

    def work():
        x = fr.asarray([0, 7], dtype=fr.int32)
        handles = fr.stats()["live_handles"]
        print(chain(x).tolist())
        chain(x)
        fr.compile(drop_while_traced)(x)
        print(fr.stats()["live_handles"] - handles)

    threading.stack_size(256 << 10)
    threading.Thread(target=work).start()


def test_a_long_chain_is_evaluated_or_dropped_on_a_small_stack():
    length = 1_000_000 if IS_FULL or IS_CPU else 15_000
    lines = run_apart(chain_on_a_small_stack, length).splitlines()
    assert lines == [f"[{length}, {length + 7}]", "0"]


def save_without_room(paths):
    """A limit on files' sizes stands in for a full disk: a write fails part of the way through."""
    import os
    import resource

    large = fr.asarray(os.urandom(1 << 20))
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 16, resource.RLIM_INFINITY))
    for path in paths:
        try:
            fr.save(path, large if path.endswith(".npy") else {"x": large})
        except fr.FileError as error:
            print(error.errno)
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)  # For line counts.


def test_a_save_without_room_leaves_the_old_file(tmp_path):
    paths = [str(tmp_path / f"x.{kind}") for kind in ("npy", "npz", "safetensors")]
    for path in paths:
        with open(path, "wb") as file:
            file.write(b"old")
    assert run_apart(save_without_room, paths).split() == [str(errno.EFBIG)] * 3
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"] * 3


def multiply_in_a_locale():
    import contextlib
    import locale

    for name in ("C.UTF-8", "de_DE.UTF-8"):
        with contextlib.suppress(locale.Error):
            locale.setlocale(locale.LC_ALL, name)
    before = locale.setlocale(locale.LC_ALL)
    scale = fr.Kernel("kernel void scale(global float *x) { x[0] *= 1.5f; }")
    print(scale(fr.asarray([2.0]) * 1.25, grid=1)[0].tolist())
    assert locale.setlocale(locale.LC_ALL) == before


@cpu_or_full
def test_without_a_home_and_in_a_locale():
    homeless = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "FERRULE_CACHE_DIR"), f"{os.devnull}/none")
    assert run_apart(multiply_in_a_locale, **homeless) == "[3.75]\n"


def test_a_small_job_does_not_wait_for_another_threads_stream():
    x, gate = fr.asarray([1, 2]), fr.UserEvent()
    with fr.Stream():
        held = x + 1
        long_job = fr.submit(held, after=gate)
    with fr.Stream():
        assert (x + 2).tolist() == [3, 4]
    fr.trim_memory()
    assert not long_job.done()
    gate.complete()
    assert held.tolist() == [2, 3]


def test_an_array_is_freed_by_the_device_that_made_it():
    x = fr.asarray(bytes(1 << 20))
    device, in_use = x.device, fr.stats()["bytes_in_use"]
    with fr.Stream("cpu"):
        del x
    assert fr.stats(device)["bytes_in_use"] <= in_use - (1 << 20)


@pytest.mark.parametrize("megabyte", [1 << 20 if IS_FULL else 1 << 14])
def test_growing_arrays_do_not_fill_a_memory_limit(megabyte):
    def make(count):
        return fr.asarray(bytes(count * megabyte))

    fr.trim_memory()
    fr.set_memory_limit(fr.stats()["bytes_in_use"] + 256 * megabyte)
    try:
        for count in (*range(10, 101), 200):
            make(count)
        with pytest.raises(MemoryError):
            fr.eval(fr.ones(1 << 38))
        assert make(1).size == megabyte
    finally:
        fr.set_memory_limit(None)
