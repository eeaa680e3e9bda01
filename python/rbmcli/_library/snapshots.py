"""The models that `train --snapshots` saves on the way."""

import glob
from collections.abc import Callable, Sequence
from pathlib import Path

from rbmcli._library.model import Model
from rbmcli._native import core
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted, listed

ModelAt = Callable[["core.StackedRBM", int, int], Model]  # the stage and its update


def spaced(count: int, total: int) -> list[int]:
    """Different updates up to the last, in as nearly equal ratios as whole numbers allow."""
    if count > total:
        raise UsageError(f"--snapshots is {count:,}, but the run has {counted(total, 'update')}.")
    points = [1]
    for left in range(count - 1, 0, -1):
        even = round(points[-1] * (total / points[-1]) ** (1 / left))
        points.append(max(even, points[-1] + 1))
    return [*points[:-1], total]


class Snapshots:
    """A watcher. Updates are counted on from one stage to the next."""

    def __init__(self, count: int, out: str, updates: Sequence[int], model_at: ModelAt) -> None:
        self._updates, self._model_at = updates, model_at
        self._stem = stem = out.removesuffix(".safetensors")
        digits = len(str(sum(updates)))
        self.outputs = {
            point: Output(f"{stem}.update-{point:0{digits}}.safetensors", "safetensors")
            for point in spaced(count, sum(updates))
        }

    def warn_of_older(self, report: Reporter) -> None:
        stem = Path(f"{self._stem}.update-")
        own = {Path(output.path) for output in self.outputs.values()}
        found = stem.parent.glob(f"{glob.escape(stem.name)}*.safetensors")
        if older := sorted(str(path) for path in found if path not in own):
            report.warn(f"snapshots of another run will stay beside these: {listed(older)}")

    def stops(self, stage: int) -> list[int]:
        own = (point - sum(self._updates[:stage]) for point in self.outputs)
        return [update for update in own if 0 < update <= self._updates[stage]]

    def look(self, stack: "core.StackedRBM", stage: int, update: int) -> None:
        output = self.outputs[sum(self._updates[:stage]) + update]
        output.write(self._model_at(stack, stage, update).to_bytes())
