"""Settles which sampler runs on which machines, and sets it up in the core."""

import numpy as np

from rbmcli._library.model import Model
from rbmcli._library.requests import SamplerRequest
from rbmcli._library.run import Run
from rbmcli._library.site_weights import read_site_weights
from rbmcli._native import core
from rbmcli._system.errors import RbmError, UsageError


class SamplerChoice:
    def __init__(self, model: Model, request: SamplerRequest, run: Run) -> None:
        if request.site_weights is not None and request.sampler != "random-scan":
            raise UsageError("--site-weights is for --sampler random-scan.")
        self._request, self._run = request, run
        self.machines = model.up_to(request.depth)
        top = self.machines[-1]
        if request.sampler == "mean-field" and not model.preprocessing.groups.all_binary:
            raise UsageError("mean-field is the article's iteration, which is for binary units.")
        self.site_weights = [1.0] * top.sites
        if request.site_weights is not None:
            self.site_weights = read_site_weights(request.site_weights, top, run.report)
        if len(self.machines) == 1 and (variables := model.preprocessing.variables):
            self.site_weights[: top.groups.cells] = [
                self.site_weights[at] for at in variables.order
            ]
        rates = model.base_rates(len(self.machines))
        self._base_rates = np.full_like(top.visible_bias, 0.5) if rates is None else rates
        self.description = (
            f"{request.sampler}, temperature {request.temperature:g}, depth {len(self.machines)}"
        )

    def start_core(self, top_only: bool = False, label: int | None = None) -> "core.StackSampler":
        """With a `label`, the top machine is the distribution of its other units given that."""
        *lower, top = self.machines
        weights, rates = self.site_weights, self._base_rates
        if label is not None:
            top = top.given(label)
            cells = top.groups.cells
            weights, rates = weights[:cells] + weights[cells + 1 :], rates[: top.inputs]
        try:
            return core.StackSampler(
                [top] if top_only else [*lower, top],
                getattr(core.SamplerKind, self._request.sampler.upper().replace("-", "_")),
                self._request.temperature,
                weights,
                len(weights),
                self._run.seed,
                self._run.threads,
                rates,
            )
        except core.WeightsTooLarge as error:
            raise RbmError(f"cannot sample this model: {error}.") from error
