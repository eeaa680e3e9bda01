"""Runs chains on a model."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.block import Block
from rbmcli._data.converting import to_rows
from rbmcli._data.writers import NamedRows
from rbmcli._library.model import Model
from rbmcli._library.pacing import Pacer
from rbmcli._library.requests import DEFAULT_COUNT, DEFAULT_DENSITY, SamplingRequest
from rbmcli._library.run import Run
from rbmcli._library.samplers import SamplerChoice
from rbmcli._parameters.tensor_file import checksum
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Advance
from rbmcli._system.text import counted, listed, printable

# Chains that run together. The number is part of what a seed means.
BATCH = 1024


class Sampling:
    def __init__(
        self,
        model: Model,
        request: SamplingRequest,
        start: Iterable[Block] | None,
        add_energies: Callable[[NamedRows], None] | None,
        run: Run,
    ) -> None:
        if start is not None and request.density is not None:
            raise UsageError("give --start or --density, not both.")
        groups = model.preprocessing.groups
        if request.density is not None and not groups.binary:
            raise UsageError("--density is for binary units, and this model has none.")
        self._states_type = np.float32 if groups.gaussians else np.uint8
        self._choice = choice = SamplerChoice(model, request, run)
        self.description = choice.description
        self.classes = model.classes if choice.machines[-1].classes else ()
        self._label = None
        if request.label is not None:
            self._label = _class_number(request.label, self.classes, model)
            self.description = f"label {printable(request.label)}, {choice.description}"
        self._request, self._add_energies, self._run = request, add_energies, run
        self._pacer = Pacer(run.ranks, in_step=add_energies is not None)
        self._chains = np.arange(0)  # the numbers of those that are running
        self._step = 0

        self._starts: Units
        if start is None:
            density = DEFAULT_DENSITY if request.density is None else request.density
            self._starts = groups.noise(density)[None]
        else:
            pieces = to_rows(start, model.preprocessing, run.report, from_model=True)
            self._starts = np.concatenate([piece.units for piece in pieces])
        self.count = request.count or (DEFAULT_COUNT if start is None else len(self._starts))
        options = replace(request, start=(), site_weights=None), choice.site_weights
        run.ranks.require_same("model", model.fingerprint)
        run.ranks.require_same("options", lambda: (options, add_energies is None))
        run.ranks.require_same("--start", lambda: checksum({"": self._starts}, {}))
        self._sampler = choice.start_core(label=self._label)

    def rows(self, count: int) -> Iterator[NamedRows]:
        """The states of `count` chains or their probabilities, a batch of chains at a time."""
        steps, every = self._request.steps, self._request.every
        self._announce(count)
        with self._run.report.progress("sampling", count * steps, "steps") as advance:
            for first in range(0, count, BATCH):
                self._start(first, min(BATCH, count - first), first // BATCH)
                for step in range(every, steps + 1, every) if every else [steps]:
                    self._go_to(step, advance)
                    # Each look passes down a stack afresh, and the last is the same in any run.
                    units: NDArray[Any] = (
                        self._sampler.probabilities(steps - step)
                        if self._request.probabilities
                        else self._sampler.states(steps - step).astype(self._states_type)
                    )
                    units = self._run.ranks.completed(units)
                    yield NamedRows(units, counters=self._counters(1) if every else None)
                self._go_to(steps, advance)

    def frames(self, count: int, steps: Sequence[int]) -> dict[int, Levels]:
        """The visible probabilities of up to BATCH chains after each number of steps, rising."""
        self._announce(count)
        with self._run.report.progress("sampling", count * steps[-1], "steps") as advance:
            self._start(0, count, 0)
            return dict(zip(steps, self._looks(steps, advance), strict=True))

    def frames_by_class(self, classes: int, each: int, steps: Sequence[int]) -> dict[int, Levels]:
        """The same for so many chains of each of the first classes in turn, with the label held."""
        self._announce(classes * each)
        looks = []
        with self._run.report.progress("sampling", classes * each * steps[-1], "steps") as advance:
            for label in range(classes):
                self._label, self._sampler = label, self._choice.start_core(label=label)
                self._start(label * each, each, label)
                looks.append(list(self._looks(steps, advance)))
        return dict(zip(steps, map(np.concatenate, zip(*looks, strict=True)), strict=True))

    def _looks(self, steps: Sequence[int], advance: Advance) -> Iterator[Levels]:
        for step in steps:
            self._go_to(step, advance)
            yield self._run.ranks.completed(self._sampler.probabilities())

    def _announce(self, count: int) -> None:
        self._run.report.headline(
            f"running {counted(count, 'chain')} for {counted(self._request.steps, 'step')}: "
            f"{self.description}; seed {self._run.seed}"
        )

    def _start(self, first: int, count: int, batch: int) -> None:
        """Starts the chains from `first` on, cycling through the starts."""
        self._chains, self._step = np.arange(first, first + count), 0
        self._sampler.start(
            self._starts[self._chains % len(self._starts)].astype(np.float32),
            batch,
            self._run.ranks.new_share(),
        )

    def _go_to(self, step: int, advance: Advance) -> None:
        for taken in self._pacer.run(step - self._step, self._take):
            advance(taken * len(self._chains))

    def _take(self, steps: int) -> None:
        self._step += steps
        if self._add_energies is None:
            self._sampler.advance(steps)
        else:
            by_chain = self._run.ranks.completed(self._sampler.trace(steps)[0].T.copy())
            energies = by_chain.T.reshape(-1, 1)
            if self._label is not None:
                top = self._choice.machines[-1]
                energies = energies - top.visible_bias[top.inputs + self._label]
            self._add_energies(NamedRows(energies, counters=self._counters(steps)))

    def _counters(self, steps: int) -> NDArray[np.int64]:
        """Chain and step, for every chain at each of the last so many steps."""
        numbers = np.arange(self._step - steps, self._step) + 1
        return np.stack(np.meshgrid(self._chains, numbers), axis=-1).reshape(-1, 2)


def _class_number(name: str, classes: tuple[str, ...], model: Model) -> int:
    if not model.classes:
        raise UsageError("--label needs a model that was trained with labels, and this has none.")
    if not classes:
        raise UsageError("the label is on the top machine, so --label goes with no lower --depth.")
    if name not in classes:
        near = "".join(f" Did you mean {word!r}?" for word in get_close_matches(name, classes, 1))
        raise UsageError(
            f"--label is {name!r}, but the model's classes are {listed(classes, 12)}.{near}"
        )
    return classes.index(name)
