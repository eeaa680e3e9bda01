"""Runs chains on a model."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.block import Block
from rbmcli._data.converting import Converter
from rbmcli._library.model import Model
from rbmcli._library.pacing import Pacer
from rbmcli._library.requests import DEFAULT_COUNT, DEFAULT_DENSITY, SamplingRequest
from rbmcli._library.run import Run
from rbmcli._library.site_weights import read_site_weights
from rbmcli._native import core
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.text import counted

# Chains that run together. The number is part of what a seed means.
BATCH = 1024


class Sampling:
    def __init__(
        self, model: Model, request: SamplingRequest, start: Iterable[Block] | None, run: Run
    ) -> None:
        if request.site_weights is not None and request.sampler != "random-scan":
            raise UsageError("--site-weights is for --sampler random-scan.")
        if start is not None and request.density is not None:
            raise UsageError("give --start or --density, not both.")
        self._request = request
        self._run = run
        self._pacer = Pacer()
        machines = model.up_to(request.depth)

        self._starts: Units
        if start is None:
            density = DEFAULT_DENSITY if request.density is None else request.density
            self._starts = np.full((1, model.layers[0]), density, np.float32)
        else:
            pieces = Converter(model.preprocessing, run.report, from_model=True).rows(start)
            self._starts = np.concatenate([piece.units for piece in pieces])
        self.count = request.count or (DEFAULT_COUNT if start is None else len(self._starts))

        sites = sum(machines[-1].weights.shape)
        site_weights = [1.0] * sites
        if request.site_weights is not None:
            site_weights = read_site_weights(request.site_weights, machines[-1], run.report)
        kind = getattr(core.SamplerKind, request.sampler.upper().replace("-", "_"))
        try:
            self._sampler = core.StackSampler(
                machines, kind, request.temperature, site_weights, sites, run.seed, run.threads
            )
        except core.WeightsTooLarge as error:
            raise RbmError(f"cannot sample this model: {error}.") from error
        self.description = (
            f"{request.sampler}, temperature {request.temperature:g}, depth {len(machines)}"
        )

    def rows(self, count: int) -> Iterator[Units]:
        """The last states of `count` chains, or their probabilities, a batch at a time."""
        steps = self._request.steps
        self._announce(count)
        with self._run.report.progress("sampling", count * steps, "steps") as advance:
            for first in range(0, count, BATCH):
                chains = self._start(first, count)
                for taken in self._pacer.run(steps, self._sampler.advance):
                    advance(taken * chains)
                if self._request.probabilities:
                    yield self._sampler.probabilities()
                else:
                    yield self._sampler.states().astype(np.uint8)

    def frames(self, count: int, steps: Sequence[int]) -> dict[int, Levels]:
        """The visible probabilities of up to BATCH chains after each number of steps, rising."""
        self._announce(count)
        self._start(0, count)
        frames = {}
        with self._run.report.progress("sampling", steps[-1], "steps") as advance:
            for done, step in zip([0, *steps], steps, strict=False):
                for taken in self._pacer.run(step - done, self._sampler.advance):
                    advance(taken)
                frames[step] = self._sampler.probabilities()
        return frames

    def _announce(self, count: int) -> None:
        self._run.report.headline(
            f"running {counted(count, 'chain')} for {counted(self._request.steps, 'step')}: "
            f"{self.description}; seed {self._run.seed}"
        )

    def _start(self, first: int, count: int) -> int:
        """Starts the batch from chain `first` on, cycling through the starts. Returns its size."""
        chains = np.arange(first, min(first + BATCH, count))
        self._sampler.start(
            self._starts[chains % len(self._starts)].astype(np.float32), first // BATCH
        )
        return len(chains)
