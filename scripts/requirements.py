"""Prints what pyproject.toml requires, one a line, for `build`, `run` or the name of an extra."""

import sys
import tomllib
from pathlib import Path

settings = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())
groups = settings["project"]["optional-dependencies"] | {
    "build": [*settings["build-system"]["requires"], "cmake", "ninja"],
    "run": settings["project"]["dependencies"],
}
print(*(requirement for name in sys.argv[1:] for requirement in groups[name]), sep="\n")
