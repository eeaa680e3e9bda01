"""The file of site probabilities q(i) for the random-scan sampler."""

import math

from rbmcli._data.files.paths import NamedFile
from rbmcli._data.tables.lines import decode, whole_lines
from rbmcli._parameters.machine import Machine
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter


def read_site_weights(path: str, machine: Machine, report: Reporter) -> list[float]:
    """One positive number a line, visible sites first, scaled so that the largest is 1."""
    file = NamedFile(path, report)
    name = file.name
    with file.open() as content:
        lines = decode(b"".join(whole_lines(content))).lstrip("\ufeff").splitlines()

    weights = []
    for number, line in enumerate(lines, 1):
        if not (text := line.partition("#")[0].strip().strip('"')):
            continue
        try:
            weight = float(text)
        except ValueError:
            weight = math.nan
        if not 0 < weight < math.inf:
            raise RbmError(
                f"{name}, line {number}: found {text[:40]!r}, but each line must be one number "
                "above 0, such as 0.25."
            )
        weights.append(weight)

    hidden = len(machine.hidden_bias)
    visible = machine.sites - hidden
    if len(weights) != visible + hidden:
        raise RbmError(
            f"{name}: has {len(weights):,} weights, but the machine that is sampled has "
            f"{visible + hidden:,} sites: {visible:,} visible, then {hidden:,} hidden."
        )
    largest = max(weights)
    return [weight / largest for weight in weights]
