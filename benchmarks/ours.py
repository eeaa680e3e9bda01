"""The installed rbm as a worker: see worker.py."""

from collections.abc import Callable

import numpy as np

from rbmcli._data.binarization import TWO_VALUED, Binarization
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.training_set import TrainingSet
from rbmcli._library.pacing import Pacer
from rbmcli._library.recipe import settle
from rbmcli._library.requests import RecipeRequest
from rbmcli._library.run import Run
from rbmcli._library.training import start_core
from rbmcli._native import core
from rbmcli._parameters.machine import Machine
from rbmcli._system.reporter import Reporter
from worker import BATCH, Array, serve


class Ours:
    def __init__(self, arrays: dict[str, Array]) -> None:
        self._machine = Machine(*(arrays[part] for part in Machine._fields))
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
        for part, values in self._machine._asdict().items():
            arrays[f"layers.0.{part}"][...] = values
        arrays["visible_offsets"][:] = arrays["hidden_offsets"][:] = 0
        stack.unsupervised_train(1)
        return np.asarray(
            10 * arrays["first_moments.weights"]
        )  # Adam's first moment is a tenth of it

    def training(self, k: int, updates: int) -> Callable[[], object]:
        stack = self._start("pcd", k, BATCH, updates)
        return lambda: sum(Pacer().run(updates, stack.unsupervised_train))

    def _start(self, method: str, k: int, batch: int, updates: int) -> "core.StackedRBM":
        visible, hidden = self._machine.weights.shape
        request = RecipeRequest(
            hidden=(hidden,), method=method, k=k, batch_size=batch, updates=(updates,)
        )
        packed = np.packbits(self._rows, axis=1, bitorder="little")
        data = TrainingSet(packed, Preprocessing(visible, Binarization(TWO_VALUED)))
        return start_core(data, settle(request, len(data), visible), self._run)


if __name__ == "__main__":
    serve({"rbm": Ours})
