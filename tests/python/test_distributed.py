"""Collectives, in one process and under mpirun, and the example that trains with them."""

import inspect
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import scipy.special
from support import cpu_or_full, cpu_or_normal, run_apart

import ferrule as fr
from ferrule import distributed

pytestmark = cpu_or_normal

BUILD = Path(fr._core.__file__).parents[2]
DATA = Path(__file__).parents[2] / "examples" / "data"
TRAINER = BUILD / "examples" / "train_digits"
MODULE = BUILD / "libferrule-mpi.so"

needs_mpi = pytest.mark.skipif(not (MODULE.exists() and shutil.which("mpirun")), reason="needs MPI")
needs_trainer = pytest.mark.skipif(not TRAINER.exists(), reason="needs examples/train_digits")

# For Open MPI: any number of ranks, on this machine alone, also as root.
MPI_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_plm_rsh_agent": "false",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def launch(ranks, *command):
    launcher = ["mpirun", "-n", str(ranks), "--timeout", "300"] if ranks > 1 else []
    done = subprocess.run(
        [*launcher, *command], env={**os.environ, **MPI_SETTINGS}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


PRELUDE = """
import os, sys, time
import ferrule as fr
from ferrule import distributed

def failure_of(x):
    try:
        fr.eval(x)
    except fr.Error as error:
        return f"{type(error).__name__}: {error}"
    raise AssertionError("it did not fail")
"""
failure_of = time = None  # Each rank has these from the prelude.


def on_ranks(ranks, function, *arguments):
    """Calls function(rank, *arguments) on each."""
    source = textwrap.dedent(inspect.getsource(function))
    call = f"{function.__name__}(distributed.rank(), *{arguments!r})\nprint('done', flush=True)"
    assert (
        launch(ranks, sys.executable, "-c", f"{PRELUDE}\n{source}\n{call}").count("done") == ranks
    )


def test_one_rank_needs_no_mpi():
    def alone():
        x, world = fr.asarray([1.0, 2.0]), fr.distributed
        assert (world.rank(), world.size()) == (0, 1)
        for combination in ("sum", "mean", "max", "min"):
            assert world.all_reduce(x, combination).tolist() == [1, 2]
        assert world.all_gather(x).tolist() == [[1, 2]]
        assert world.broadcast(x).tolist() == world.barrier(x).tolist() == [1, 2]
        with open("/proc/self/maps") as mappings:
            assert "libmpi" not in mappings.read()

    run_apart(alone)


def test_refusals():
    with pytest.raises(fr.ArgumentError, match="no rank 1 in a world of 1"):
        distributed.broadcast(fr.ones(2), 1)
    with pytest.raises(fr.DTypeError, match=r"all_reduce: .* not int64"):
        distributed.all_reduce(fr.arange(2), "mean")
    with pytest.raises(fr.ArgumentError, match="'product'"):
        distributed.all_reduce(fr.ones(2), "product")


def test_ranks_without_the_module_do_not_each_work_alone(tmp_path):
    def ask():
        try:
            fr.distributed.size()
        except fr.DeviceError as error:
            print(error)

    (tmp_path / MODULE.name).write_text("not a library")
    library = next(iter([*BUILD.glob("libferrule.so.0"), *BUILD.glob("*/ferrule/libferrule.so.0")]))
    shutil.copy(library, tmp_path)
    said = run_apart(ask, OMPI_COMM_WORLD_SIZE="2", LD_LIBRARY_PATH=str(tmp_path))
    assert "one of 2 ranks" in said
    assert "libopenmpi-dev" in said


@needs_mpi
def test_values():
    def work(rank):
        assert distributed.size() == 3
        x = fr.asarray([[9, 1 + rank], [9, 2 - rank]])[:, 1]
        assert distributed.all_reduce(x).tolist() == [6, 3]
        assert distributed.all_reduce(x * 1.0, "mean").tolist() == [2, 1]
        assert distributed.all_reduce(x, "min").tolist() == [1, 0]
        assert distributed.all_gather(x).tolist() == [[1, 2], [2, 1], [3, 0]]
        assert distributed.broadcast(x, 2).tolist() == [3, 0]
        assert distributed.barrier(fr.arange(1 + rank)).tolist() == list(range(1 + rank))
        assert distributed.all_gather(fr.zeros((0, 2))).shape == (3, 0, 2)
        assert fr.isnan(distributed.all_reduce(fr.nan if rank == 1 else 0.0, "max"))
        assert int(distributed.all_reduce(fr.asarray(100, dtype=fr.int8))) == 300 - 256
        assert float(distributed.all_reduce(fr.asarray(6e4, dtype=fr.float16), "mean")) == 6e4
        assert complex(distributed.all_reduce(rank + 1j, "mean")) == 1 + 1j
        assert distributed.all_gather(rank == 1).tolist() == [False, True, False]

    on_ranks(3, work)


@needs_mpi
@cpu_or_full
def test_transforms():
    def work(rank):
        def gradient(collective):
            return fr.grad(lambda x: fr.sum(collective(x * x)) * (1 + rank))(x).tolist()

        x = fr.asarray([1.0 + rank])
        assert gradient(distributed.all_reduce) == [6 * (1 + rank)]
        assert gradient(distributed.all_gather) == [6 * (1 + rank)]
        assert gradient(lambda x: distributed.broadcast(x, 1)) == [12 * rank]
        assert gradient(lambda x: distributed.all_reduce(x, "max")) == [12 * rank]
        assert fr.jvp(distributed.all_reduce, (x,), (x * 2,))[1].tolist() == [6]
        assert fr.vmap(distributed.all_gather)(fr.arange(3) + 10 * rank).tolist()[2] == [2, 12]
        step = fr.compile(lambda x: distributed.all_reduce(x + 1) * 2 - x)
        for _ in range(20):
            x = fr.clip(step(x), 0, 100)
        assert x.tolist() == [100]

    on_ranks(2, work)


@needs_mpi
def test_a_barrier_waits_for_every_rank(tmp_path):
    def work(rank, path):
        if rank == 1:
            time.sleep(0.3)
            open(path, "w").close()
        fr.eval(distributed.barrier())
        assert os.path.exists(path)

    on_ranks(2, work, str(tmp_path / "arrived"))


def differ_in_size(rank):
    said = failure_of(distributed.all_reduce(fr.ones(2 + rank)) + 1)
    assert said.startswith("CollectiveError: all_reduce: ")
    assert "rank 1 is at a sum of 3 float32" in said
    assert "CollectiveError" in failure_of(distributed.barrier())
    assert fr.sum(fr.ones(3)) == 3


def differ_in_order(rank):
    both = [distributed.all_reduce(fr.ones(2)), distributed.all_reduce(fr.zeros(2))]
    assert "recorded as collective 2" in failure_of(both[rank])


def one_exits(rank):
    if rank == 0:
        assert "rank 1 has exited" in failure_of(distributed.all_gather(fr.ones(2)))


def one_has_a_bad_index(rank, is_started_before):
    gate, x = fr.UserEvent(), fr.ones(2)[fr.asarray([5 * rank])]
    if is_started_before:
        fr.submit(x, after=gate)
    total = distributed.all_reduce(x)
    fr.async_eval(total)
    gate.complete()
    assert ["rank 1 has met an error", "IndexingError"][rank] in failure_of(total)


def one_is_cancelled(rank):
    gate, total = fr.UserEvent(), distributed.all_reduce(fr.ones(2))
    fr.submit(total, after=gate)
    gate.fail("no data") if rank else gate.complete()
    assert ["rank 1 has met an error", "no data"][rank] in failure_of(total)


def a_child_is_no_rank(rank):
    one = fr.ones(1, device="cpu")
    child = os.fork()
    if child == 0:
        sys.exit("child of a fork" not in failure_of(distributed.all_reduce(one)))
    assert os.waitpid(child, 0)[1] == 0
    assert distributed.all_reduce(one).tolist() == [2]


@needs_mpi
@pytest.mark.parametrize(
    "scenario",
    [
        pytest.param((differ_in_size,), marks=cpu_or_full),
        pytest.param((differ_in_order,), marks=cpu_or_full),
        pytest.param((one_exits,), marks=cpu_or_full),
        (one_has_a_bad_index, False),
        (one_has_a_bad_index, True),
        pytest.param((one_is_cancelled,), marks=cpu_or_full),
        pytest.param((a_child_is_no_rank,), marks=cpu_or_full),
    ],
    ids=lambda scenario: scenario[0].__name__,
)
def test_failure_is_an_error_on_the_result(scenario):
    on_ranks(2, *scenario)


def train(ranks, folder):
    path = folder / f"{ranks}.safetensors"
    said = launch(ranks, TRAINER, DATA / "digits.npy", DATA / "digits_labels.npy", path)
    return [float(x) for x in re.findall(r"([\d.]+)% right of 359", said)], path


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    return train(1, tmp_path_factory.mktemp("digits"))


@needs_trainer
@cpu_or_full
def test_the_example_learns_and_python_reads_its_weights(trained):
    accuracies, path = trained
    w = safetensors.numpy.load_file(path)
    held_out = np.asarray(fr.random.permutation(fr.random.key(0), 1797))[:359]
    hidden = np.load(DATA / "digits.npy")[held_out] / 16 @ w["w1"] + w["b1"]
    guesses = np.argmax(hidden * scipy.special.ndtr(hidden) @ w["w2"] + w["b2"], -1)
    accuracy = 100 * np.mean(guesses == np.load(DATA / "digits_labels.npy")[held_out])
    assert len(accuracies) == 30
    assert accuracy >= 95
    assert accuracies[-1] == pytest.approx(accuracy, abs=0.06)


@needs_mpi
@needs_trainer
@cpu_or_full
@pytest.mark.parametrize("ranks", [2, 3])
def test_several_ranks_learn_the_same_weights(trained, ranks, tmp_path):
    accuracies, path = train(ranks, tmp_path)
    assert len(accuracies) == 30
    got, want = fr.load(path), fr.load(trained[1])
    for name in want:
        np.testing.assert_allclose(np.asarray(got[name]), np.asarray(want[name]), rtol=0, atol=1e-4)
