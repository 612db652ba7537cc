"""printf, from a kernel to standard output. tests/unit/lang_printf.c covers the formats."""

import numpy as np
import pytest
from kernel_cases import launch
from support import cpu_or_full, run_python

CUT = "[the rest of this launch's printf output was cut]"


def test_each_item_prints_in_its_own_order(capfd):
    source = r"""kernel void show(global int *x) {
        size_t i = get_global_id(0);
        x[i] = printf("%d: %s %.2v2hlf %v3hhd\n", i, "first", (float2)(i, -0.25f), (char3)(-i));
        printf("%d: %ld %g%% %p\n", i, -1L << 40, 0.5, x + i, x[i] += 7);
    }"""
    (x,) = launch(source, np.ones(3, np.int32), grid=3)
    assert x.tolist() == [7, 7, 7]
    lines = capfd.readouterr().out.splitlines()
    assert sorted(lines, key=lambda line: line[0]) == [
        line
        for i in range(3)
        for line in (f"{i}: first {i}.00,-0.25 {-i},{-i},{-i}", f"{i}: {-(2**40)} 0.5% {4 * i:#x}")
    ]


# The log has 2^17 words, and a record takes one more than its values.
@cpu_or_full
@pytest.mark.parametrize("values", [2, 3])
def test_what_does_not_fit_is_cut_and_reported(capfd, values):
    source = f"""kernel void flood(global int *x) {{
        int i = get_global_id(0);
        x[i] = printf("{"%d " * values}\\n" {", i" * values});
    }}"""
    (x,) = launch(source, np.ones(50_000, np.int32), grid=50_000)
    *lines, last = capfd.readouterr().out.splitlines()
    printed = np.flatnonzero(x == 0)
    assert (len(printed), set(x.tolist()), last) == (2**17 // (1 + values), {0, -1}, CUT)
    assert sorted(lines) == sorted(f"{i} " * values for i in printed)


TELL = """
    import os, signal, threading, time
    import ferrule as fr

    tell = fr.Kernel('kernel void f(global int *x) { printf("%20d;", *x); }')

    def print_unawaited(items):
        event = fr.submit(*tell(fr.ones(1, dtype=fr.int32), grid=items))
        while not event.done():
            time.sleep(0.001)
"""


@cpu_or_full
def test_what_nothing_waited_for_is_written_at_exit_by_the_parent_alone():
    source = """
    print_unawaited(1)
    if fr.zeros(1).device == fr.Device("cpu") and os.fork():
        os.wait()
    """
    assert run_python(TELL + source) == f"{1:20};"


@cpu_or_full
def test_a_closed_pipe_does_not_end_the_host():
    source = """
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, 1)
    assert tell(fr.ones(1, dtype=fr.int32), grid=1)[0].tolist() == [1]
    """
    assert run_python(TELL + source) == ""


# As in a notebook. More is printed than a pipe holds, and the reader needs the GIL.
@cpu_or_full
def test_a_python_thread_may_be_what_reads_the_output():
    source = """
    usual, (reader, writer) = os.dup(1), os.pipe()
    os.dup2(writer, 1)
    os.close(writer)
    counter = threading.Thread(target=lambda: print(sum(map(len, open(reader, "rb")))))
    counter.start()
    print_unawaited(10_000)
    print_unawaited(10_000)
    fr.eval(fr.ones(1))
    os.dup2(usual, 1)
    """
    assert run_python(TELL + source) == f"{2 * 10_000 * 21}\n"
