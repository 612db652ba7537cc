import gc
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


def pytest_collection_finish():
    # Otherwise each collection that a test asks for would go through all of SciPy and pytest.
    gc.freeze()


@pytest.fixture(scope="session")
def slow_rows():
    """So many that slow_sum takes about half a second, once it is as fast as it gets.

    A kernel's first runs are several times slower: they wait for a compiler, or are interpreted
    until it is done. So no time is extrapolated; the size must be slow three times in a row.
    """
    rows, slow_runs = 1024, 0
    while slow_runs < 3:
        start = time.perf_counter()
        fr.eval(slow_sum(rows))
        seconds = time.perf_counter() - start
        if seconds > 0.4:
            slow_runs += 1
        else:
            rows, slow_runs = int(rows * min(0.5 / seconds, 8)), 0
    return rows
