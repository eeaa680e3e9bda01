import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from rbmcli._native import instruction_sets

SHARED = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SLURM_ARRAY_TASK_ID", raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def seed():
    """Every test must pass for any seed: set RBM_TEST_SEED to try another."""
    return int(os.environ.get("RBM_TEST_SEED", "1"))


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def every_instruction_set(request, monkeypatch):
    if request.param not in instruction_sets():
        pytest.skip(f"this processor cannot run {request.param}")
    monkeypatch.setenv("RBM_SIMD", request.param)


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return SHARED


@pytest.fixture
def rbm():
    """Runs the installed command. `stdout` is bytes and `stderr` is text."""

    def run(*arguments, status=0, input=None, **options):
        if input is None:
            options.setdefault("stdin", subprocess.DEVNULL)
        options.setdefault("stdout", subprocess.PIPE)
        command = ["rbm", *map(str, arguments)]
        result = subprocess.run(
            command, input=input, stderr=subprocess.PIPE, timeout=600, **options
        )
        result.stderr = result.stderr.decode()
        assert result.returncode == status, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run


@pytest.fixture
def refused(rbm):
    """Runs a command that must fail with one line and no output, and gives the line."""

    def run(*arguments, status=1, **options):
        result = rbm(*arguments, status=status, **options)
        assert not result.stdout
        (line,) = result.stderr.splitlines()
        assert line.startswith("rbm: ")
        return line

    return run
