"""Checks that each folder of cpp/ includes only from itself and from those below it."""

import re
from pathlib import Path

# From the top down, as in docs/architecture.md. Those on one level do not use each other.
_LEVELS = ("bindings", "training", "likelihood", "sampling", "model images text", "compute")


def main() -> None:
    level = {name: number for number, names in enumerate(_LEVELS) for name in names.split()}
    faults = [
        f"{path}: includes from {other}/"
        for path in sorted(Path("cpp").rglob("*.?pp"))
        for other in re.findall(r'#include "(\w+)/', path.read_text())
        if other != path.parts[1] and level[other] <= level[path.parts[1]]
    ]
    if faults:
        raise SystemExit("\n".join(faults))


if __name__ == "__main__":
    main()
