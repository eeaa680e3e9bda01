import os
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "find_tools.sh"


def find_tools(**tools):
    environment = os.environ | {"PYTHON": sys.executable} | tools
    return subprocess.run(["sh", SCRIPT], env=environment, capture_output=True, text=True)


def test_with_every_tool_it_prints_the_python():
    assert find_tools().stdout == f"{sys.executable}\n"


def test_each_missing_tool_is_named():
    result = find_tools(PYTHON="no-python", CXX="no-compiler")
    assert result.returncode != 0
    assert "Python 3.11" in result.stderr
    assert "C++17 compiler" in result.stderr


@pytest.mark.parametrize(("probe", "named"), [("ensurepip", "venv"), ("Python.h", "headers")])
def test_a_python_that_lacks_a_part_is_named(probe, named):
    python = Path("python").resolve()
    python.write_text(f'#!/bin/sh\ncase "$2" in *{probe}*) exit 1;; esac\n')
    python.chmod(0o755)
    result = find_tools(PYTHON=str(python))
    assert result.returncode != 0
    assert named in result.stderr
