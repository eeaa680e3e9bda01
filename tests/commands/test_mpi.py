import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from interruptions import launched, ranks_of, start, write_rows
from rbmcli._native import instruction_sets

TRAIN = ("train", "rows.npy", "--layers", "auto,30,7", "--k", "2", "--updates", "30")
ENDLESS = (*TRAIN, "--updates", "1000000000", "--threads", "1")


@pytest.fixture(autouse=True)
def _rows(seed):
    write_rows(Path("rows.npy"), seed)


@pytest.fixture
def model(rbm, seed):
    rbm(*TRAIN, "--seed", seed)


def run(command, status=0):
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    result.stderr = result.stderr.decode()
    assert result.returncode == status, result.stderr
    return result


def unlike(first, second, *arguments, status=1):
    """Two ranks, each after its own words for mpiexec."""
    command = ["rbm", *map(str, arguments), "--mpi"]
    return run(["mpiexec", *first, *command, ":", *second, *command], status)


@pytest.mark.parametrize(
    "options",
    [
        ("--valid-fraction", 0.2, "--updates", 2, "--weight-decay", 0.001),
        ("--method", "cd", "--batch-size", 7, "--binarize", "none"),
        ("--method", "tempering", "--chains", 2),
    ],
)
def test_any_number_of_ranks_trains_the_same_file(options):
    command = (*TRAIN, *options, "--out", "-")
    three = run(launched(3, *command, "--threads", 1))
    (headline,) = (line for line in three.stderr.splitlines() if "; seed" in line)
    seed = headline.split("; seed ")[1].split(",")[0]
    for ranks in (1, 2):
        assert run(launched(ranks, *command, "--seed", seed)).stdout == three.stdout


@pytest.mark.usefixtures("model")
@pytest.mark.parametrize(
    "arguments",
    [
        ("sample", "--count", 1026, "--steps", 20, "--every", 10, "--trace", "trace.csv"),
        ("sample", "--sampler", "tempering", "--depth", 1, "--steps", 5, "--format", "gif"),
        ("sample", "--sampler", "random-scan", "--start", "rows.npy", "--steps", 3),
        ("evaluate", "rows.npy", "--json", "--depth", 1, "--steps", 50, "--chains", 25),
    ],
)
def test_any_number_of_ranks_samples_and_evaluates_alike(seed, arguments):
    def outputs(ranks):
        result = run(launched(ranks, *arguments, "--seed", seed, "--threads", 1))
        return result.stdout, result.stderr, [path.read_bytes() for path in Path().glob("*.csv")]

    assert outputs(3) == outputs(1)


def test_ranks_share_an_exact_sum(rbm):
    rbm(*TRAIN, "--layers", "auto,13")
    arguments = ("evaluate", "rows.npy", "--json")
    assert run(launched(3, *arguments)).stdout == rbm(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (("train", "absent.npy"), 1, "absent.npy"),
        (("train", "rows.npy", "--k", 0), 2, "--k"),
        (("train", "rows.npy", "--out", "absent/m"), 1, "cannot write"),
        (("train", "-"), 2, "must be files"),
        (("train", "rows.npy", "--config", "/dev/stdin"), 2, "must be files"),
        (("sample", "--model", "-"), 2, "must be files"),
    ],
)
def test_a_failure_is_told_once(arguments, status, cause):
    (line,) = run(launched(2, *arguments), status).stderr.splitlines()
    assert cause in line


def test_a_rank_with_no_data_or_other_data_ends_them_all():
    Path("other").mkdir()
    here, there = ("-wdir", "."), ("-wdir", "other")
    assert unlike(here, there, *ENDLESS).stderr.startswith("rbm: rank 1: rows.npy")
    np.save("other/rows.npy", np.load("rows.npy")[::-1])
    assert "do not have the same data" in unlike(here, there, *ENDLESS).stderr
    shutil.copy("rows.npy", "other")
    unlike(here, there, *TRAIN, "--log", "log", "--snapshots", 2, status=0)
    assert [path.name for path in Path("other").iterdir()] == ["rows.npy"]


@pytest.mark.skipif(len(instruction_sets()) < 2, reason="this processor has one instruction set")
def test_ranks_use_the_lowest_instruction_set(rbm, monkeypatch):
    options = (*TRAIN, "--seed", 1, "--out", "-")
    mixed = unlike(("-n", "1"), ("-env", "RBM_SIMD", "baseline"), *options, status=0)
    assert "all use baseline" in mixed.stderr
    monkeypatch.setenv("RBM_SIMD", "baseline")
    assert mixed.stdout == rbm(*options).stdout


def test_ranks_that_drift_apart_are_stopped():
    Path("drifting.py").write_text(
        "import os\n"
        "from rbmcli.__main__ import main\n"
        "from rbmcli._library import training\n"
        "def start_core(*given, real=training.start_core):\n"
        "    stack = real(*given)\n"
        "    stack.arrays()['layers.0.weights'][0, 0] += 0.01 * int(os.environ['PMI_RANK'])\n"
        "    return stack\n"
        "training.start_core = start_core\n"
        "main()\n"
    )
    result = run(["mpiexec", "-n", "2", sys.executable, "drifting.py", *ENDLESS, "--mpi"], 1)
    assert "drifted apart" in result.stderr.splitlines()[-1]


@pytest.mark.parametrize("signalled", [False, True])
def test_a_silent_rank_is_not_waited_for_without_end(signalled):
    Path("silent.py").write_text(
        "import os, time\n"
        "from rbmcli.__main__ import main\n"
        "from rbmcli._library import training_job\n"
        "from rbmcli._system import mpi\n"
        f"mpi._SILENCE_SECONDS = {1000 if signalled else 3}\n"
        "if os.environ['PMI_RANK'] == '1':\n"
        "    training_job._train = lambda *_: time.sleep(1000)\n"
        "main()\n"
    )
    with start(["mpiexec", "-n", "2", sys.executable, "silent.py", *ENDLESS, "--mpi"]) as process:
        process.stderr.readline()
        if signalled:
            time.sleep(0.5)
            os.kill(int(next(Path().glob(".rbm*lock")).read_text().split()[1]), signal.SIGTERM)
        said = process.communicate(timeout=60)[1]
    assert process.returncode != 0
    assert ("stopped, and wrote" if signalled else "has not answered") in said
    assert Path("model.safetensors.checkpoint").exists()


@pytest.mark.parametrize("name", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_of_another_mpi_is_refused(refused, monkeypatch, name):
    monkeypatch.setenv(name, "4")
    assert "MPI sees only this task" in refused(*TRAIN, "--mpi", status=2)


def test_the_extra_is_named_where_it_is_missing(refused, monkeypatch):
    Path("mpi4py.py").write_text("raise ImportError('absent')")
    monkeypatch.setenv("PYTHONPATH", ".")
    assert "pip install mpi4py" in refused(*TRAIN, "--mpi")


@pytest.mark.skipif(sys.platform != "linux", reason="ranks are found through /proc")
@pytest.mark.parametrize("target", ["mpiexec", "the last rank"])
def test_a_signal_to_any_of_them_gives_a_checkpoint(target):
    with start(launched(2, *ENDLESS, "--k", 10**9)) as process:
        process.stderr.readline()
        time.sleep(0.1)
        os.kill(process.pid if target == "mpiexec" else ranks_of(process.pid)[-1], signal.SIGTERM)
        said = process.communicate(timeout=30)[1]
    assert "wrote model.safetensors.checkpoint" in said
    assert process.returncode == 128 + signal.SIGTERM
