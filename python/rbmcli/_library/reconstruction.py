"""Rows as a model restores them: up and down again, or with their missing cells filled in."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.converting import Rows
from rbmcli._library.model import Model
from rbmcli._library.pacing import Pacer
from rbmcli._library.requests import DEFAULT_FILLING_STEPS, ReconstructionRequest
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.text import counted

Cells = NDArray[np.bool_]

# One chain seldom leaves the first completion that it finds, so several vote.
_CHAINS_A_ROW = 8
_CHAINS_AT_ONCE = 512


class Reconstruction:
    def __init__(self, model: Model, request: ReconstructionRequest, run: Run) -> None:
        if request.draw and request.probabilities:
            raise UsageError("give --draw or --probabilities, not both.")
        self._request, self._run = request, run
        machines = model.up_to(request.depth)
        self._stack = core.Stack(machines)
        try:
            self._chains = core.HeldChains(machines, run.seed, run.threads)
        except core.WeightsTooLarge as error:
            raise RbmError(f"cannot run this model: {error}.") from error
        rates = model.base_rates(1)
        groups, self._variables = model.preprocessing.groups, model.preprocessing.variables
        self._rates = groups.noise(0.5) if rates is None else rates[: groups.width]
        self._pacer = Pacer()
        self._announced = False

    def results(self, rows: Iterable[Rows], mask: Cells | None) -> Iterator[tuple[Units, Rows]]:
        """`mask` marks the units that are missing from every row."""
        done = filled = 0
        for piece in rows:
            for part in piece.parts(
                _CHAINS_AT_ONCE // (1 if self._request.draw else _CHAINS_A_ROW)
            ):
                missing = np.zeros(part.units.shape, bool) if part.missing is None else part.missing
                missing = missing if mask is None else missing | mask
                yield (
                    self._restored(part.units.astype(np.float32), missing, done),
                    self._with_kept(part, missing),
                )
                done += len(missing)
                filled += int(missing.any(axis=1).sum())
        if 0 < filled < done and not self._request.only_missing:
            self._run.report.warn(
                f"{counted(done - filled, 'row')} had no missing cell and went up and down, which "
                "may change any cell. --only-missing leaves such rows as they are."
            )

    def _with_kept(self, rows: Rows, missing: Cells) -> Rows:
        """With only the cells that stay as they were, which then keep every digit."""
        if self._variables is None or rows.cells is None:
            return rows
        kept = ~missing & (missing.any(axis=1, keepdims=True) | self._request.only_missing)
        by_column = self._variables.groups.starts[np.argsort(self._variables.order)]
        return rows._replace(cells=np.where(kept[:, by_column], rows.cells, np.nan))

    def _restored(self, levels: Levels, missing: Cells, first_row: int) -> Units:
        numbers = np.arange(first_row, first_row + len(levels))
        gapped = missing.any(axis=1)
        if gapped.any():
            levels[gapped] = self._filled(levels[gapped], missing[gapped], numbers[gapped])
        if not gapped.all() and not self._request.only_missing:
            levels[~gapped] = self._up_and_down(levels[~gapped], numbers[~gapped])
        if self._request.probabilities or self._variables is not None:
            return levels
        return (levels > 0.5).astype(np.uint8)

    def _up_and_down(self, levels: Levels, numbers: NDArray[np.int64]) -> Levels:
        steps = self._request.steps or 1
        if self._request.draw:
            self._start(levels, np.zeros(levels.shape, bool), numbers)
            self._advance(steps, counted=False)
            return self._chains.states()
        for _ in range(steps):
            levels = self._stack.up_and_down(levels, self._run.threads)
        return levels

    def _filled(self, levels: Levels, missing: Cells, numbers: NDArray[np.int64]) -> Levels:
        steps = self._request.steps or DEFAULT_FILLING_STEPS
        start = np.where(missing, self._rates, levels).astype(np.float32)
        if self._request.draw:
            self._start(start, ~missing, numbers)
            self._advance(steps, counted=False)
            return np.where(missing, self._chains.states(), levels)
        chains = numbers[:, None] * _CHAINS_A_ROW + np.arange(_CHAINS_A_ROW)
        self._start(
            start.repeat(_CHAINS_A_ROW, 0), ~missing.repeat(_CHAINS_A_ROW, 0), chains.ravel()
        )
        self._advance(steps // 4, counted=False)
        self._advance(steps - steps // 4, counted=True)
        means = self._chains.means().reshape(len(levels), _CHAINS_A_ROW, -1).mean(axis=1)
        return np.where(missing, means, levels)

    def _start(self, levels: Levels, held: Cells, numbers: NDArray[np.int64]) -> None:
        if not self._announced:
            self._announced = True
            self._run.report.note(f"running chains with seed {self._run.seed}")
        self._chains.start(levels, held.astype(np.float32), numbers.tolist())

    def _advance(self, steps: int, counted: bool) -> None:
        sum(self._pacer.run(steps, lambda amount: self._chains.advance(amount, counted)))
