"""The installed rbm as a worker: see worker.py."""

from collections.abc import Callable

import numpy as np

from rbmcli._data.row_set import RowSet
from rbmcli._library.defaults import Size, settle
from rbmcli._library.fitting import Task, start_core
from rbmcli._library.pacing import Pacer
from rbmcli._library.requests import RecipeRequest
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._system.reporter import Reporter
from worker import BATCH, Array, serve


class Ours:
    def __init__(self, arrays: dict[str, Array]) -> None:
        parts = arrays["weights"], arrays["visible_bias"], arrays["hidden_bias"]
        self._machine = Machine(*parts, categories=tuple(map(int, arrays.get("categories", ()))))
        self._rows = arrays["rows"]
        self._run = Run.settle(None, None, Reporter())

    def chains(self, count: int) -> tuple[Callable[[int], object], Callable[[], Array]]:
        sampler = core.StackSampler(
            [self._machine], core.SamplerKind.GIBBS, 1, [], 0, self._run.seed, self._run.threads
        )
        sampler.start(self._rows[:count].astype(np.float32), 0)
        pacer = Pacer()
        return lambda sweeps: sum(pacer.run(sweeps, sampler.advance)), sampler.states

    def gradient(self, k: int) -> Array:
        stack = self._start("cd", k, len(self._rows), updates=1)
        arrays = stack.arrays()
        for part, values in self._machine.parts.items():
            arrays[f"layers.0.{part}"][...] = values
        arrays["visible_offsets"][:] = arrays["hidden_offsets"][:] = 0
        stack.unsupervised_train(1)
        # The mean square is now a thousandth of the gradient's, and the step has its sign.
        signs = np.sign(arrays["layers.0.weights"] - self._machine.weights)
        return np.asarray(signs * np.sqrt(1000 * arrays["mean_squares.weights"]))

    def training(self, k: int, updates: int) -> Callable[[], object]:
        stack = self._start("pcd", k, BATCH, updates)
        return lambda: sum(Pacer().run(updates, stack.unsupervised_train))

    def _start(self, method: str, k: int, batch: int, updates: int) -> "core.StackedRBM":
        hidden = self._machine.weights.shape[1]
        request = RecipeRequest(
            hidden=(hidden,),
            method=method,
            k=k,
            batch_size=batch,
            updates=(updates,),
            weight_decay=(1e-4,),
        )
        packed = np.packbits(self._rows, axis=1, bitorder="little")
        data = RowSet(packed, self._machine.groups)
        return start_core(
            Task(data, redraw=False),
            settle(request, Size(len(data), data.groups, len(data))),
            self._run,
        )


if __name__ == "__main__":
    serve({"rbm": Ours})
