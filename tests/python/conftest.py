import os
import time

# SciPy reads this when it is first imported.
os.environ["SCIPY_ARRAY_API"] = "1"
# Several copies of OpenBLAS are loaded, and their idle threads would spin against each other.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import HealthCheck, settings
from support import examples, slow_sum

import ferrule as fr

# Seeded, so that a run repeats. A test asks for another count with @settings(max_examples=...).
settings.register_profile(
    "ferrule",
    max_examples=examples(),
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("ferrule")


@pytest.fixture(scope="session")
def slow_rows():
    """So many that slow_sum takes about half a second."""
    rows = 1024
    while True:
        fr.eval(slow_sum(rows))
        start = time.perf_counter()
        fr.eval(slow_sum(rows))
        seconds = time.perf_counter() - start
        if seconds > 0.05:
            return int(rows * 0.5 / seconds)
        rows *= 8
