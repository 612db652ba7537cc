#!/bin/sh
# Usage: wheel.sh ENVIRONMENT
# Checks the package that pip has installed in a virtual environment, from outside the checkout.
set -eu
bin=$(cd "$1" && pwd)/bin
cd /
unset PYTHONPATH
export FERRULE_DEVICE=cpu

"$bin/python" - <<'END'
import importlib.metadata
import importlib.util
import os

import ferrule as fr

assert importlib.util.find_spec("numpy") is None
assert fr.__version__ == importlib.metadata.version("ferrule")
folder = os.path.dirname(fr.__file__)
assert {"py.typed", "_core.pyi"} <= set(os.listdir(folder))

a = fr.asarray([[2.0, 0.0], [0.0, 4.0]])
assert fr.linalg.solve(a, fr.ones(2)).tolist() == [0.5, 0.25]
assert repr(fr.asarray([a[0, 0], 1])) == "Array([2.0, 1.0], dtype=float32)"
twice = fr.Kernel("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
for device in ("cpu", "opencl"):  # The second needs the compiler's helper process.
    assert twice(fr.ones(2, device=device), grid=2)[0].tolist() == [2, 2]
with open("/proc/self/maps") as maps:
    loaded = maps.read()
assert os.path.realpath(f"{folder}/libferrule.so.0") in loaded
assert "scipy_openblas32/lib" in loaded
END
release=$("$bin/python" -c 'from importlib.metadata import version; print(version("scipy-openblas32"))')
"$bin/ferrule" devices | grep -F "OpenBLAS $(echo "$release" | cut -d . -f 1-3)"
