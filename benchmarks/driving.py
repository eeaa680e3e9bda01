"""The installed command, for the benchmarks that need nothing else of rbm."""

import json
import subprocess
import time
from pathlib import Path
from typing import Any

RECIPES = Path(__file__).resolve().parents[1] / "recipes"


def rbm(work: Path, *arguments: object) -> str:
    """Its output. Warnings go to the terminal."""
    command = ["rbm", *map(str, arguments), "--quiet"]
    return subprocess.run(command, check=True, cwd=work, stdout=subprocess.PIPE, text=True).stdout


def timed(work: Path, *arguments: object) -> tuple[dict[str, Any], float]:
    """Its JSON report, and the seconds that the whole command took."""
    started = time.perf_counter()
    report = json.loads(rbm(work, *arguments, "--json"))
    return report, time.perf_counter() - started
