"""printf, from a kernel to standard output. tests/unit/lang_printf.c covers the formats."""

import numpy as np
import pytest
from kernel_cases import launch
from support import cpu_or_full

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
