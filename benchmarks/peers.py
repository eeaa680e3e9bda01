"""scikit-learn, PyTorch and rbms as workers, each at its fastest: see worker.py."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from worker import BATCH, Array, Parameters, serve


class ScikitLearn:
    """Calls the steps behind `gibbs` and `partial_fit`, which skips their checks of the input."""

    def __init__(self, arrays: dict[str, Array]) -> None:
        from sklearn.neural_network import BernoulliRBM

        self._rows = arrays["rows"].astype(np.float32)
        self._random = np.random.default_rng()  # quicker than its own RandomState
        self._new = partial(BernoulliRBM, len(arrays["hidden_bias"]), batch_size=BATCH)
        self._trained = self._new(learning_rate=1)
        self._trained.components_ = np.asfortranarray(arrays["weights"].T)
        self._trained.intercept_visible_ = arrays["visible_bias"]
        self._trained.intercept_hidden_ = arrays["hidden_bias"]

    def chains(self, count: int) -> tuple[Callable[[int], object], Callable[[], Array]]:
        visible = self._rows[:count].copy()

        def sweep(sweeps: int) -> None:
            for _ in range(sweeps):
                hidden = self._trained._sample_hiddens(visible, self._random)
                visible[:] = self._trained._sample_visibles(hidden, self._random)

        return sweep, lambda: visible

    def gradient(self, k: int) -> Array:
        assert k == 1, "scikit-learn has only PCD-1"
        before: Array = self._trained.components_.copy()
        self._trained.h_samples_ = self._trained._sample_hiddens(self._rows, self._random)
        self._trained._fit(self._rows, self._random)
        return np.transpose(self._trained.components_ - before)

    def training(self, k: int, updates: int) -> Callable[[], object]:
        assert k == 1, "scikit-learn has only PCD-1"
        machine = self._new(learning_rate=0.05, n_iter=1)
        machine.fit(self._rows[:BATCH])  # not partial_fit, which would start it in float64

        def run() -> None:
            for update in range(updates):
                first = update * BATCH % (len(self._rows) - BATCH)
                machine._fit(self._rows[first : first + BATCH], self._random)

        return run

    def learning(self, k: int, batch: int) -> tuple[Callable[[Array, float], object], Parameters]:
        assert k == 1, "scikit-learn has only PCD-1"
        machine = self._new(learning_rate=1e-9, n_iter=1, batch_size=batch)
        machine.fit(self._rows[:batch])
        means = self._rows.mean(axis=0).clip(1e-4, 1 - 1e-4)
        machine.intercept_visible_[:] = np.log(means / (1 - means))

        def update(rows: Array, rate: float) -> None:
            machine.learning_rate = rate
            machine._fit(rows, self._random)

        return update, lambda: (
            machine.components_.T,
            machine.intercept_visible_,
            machine.intercept_hidden_,
        )


class PyTorch:
    """Gibbs sweeps written by hand, with fused bias and no allocation."""

    def __init__(self, arrays: dict[str, Array], dtype: str) -> None:
        import torch

        torch.set_grad_enabled(False)
        self._torch = torch
        self._tensors = {
            name: torch.tensor(array).to(getattr(torch, dtype)) for name, array in arrays.items()
        }

    def chains(self, count: int) -> tuple[Callable[[int], object], Callable[[], Array]]:
        torch, tensors = self._torch, self._tensors
        up, down = tensors["weights"], tensors["weights"].T.contiguous()
        visible = tensors["rows"][:count].clone()
        hidden = visible.new_empty(count, up.shape[1])
        halves = [
            (visible, up, tensors["hidden_bias"], hidden, torch.empty_like(hidden)),
            (hidden, down, tensors["visible_bias"], visible, torch.empty_like(visible)),
        ]

        def sweep(sweeps: int) -> None:
            for given, weights, bias, layer, draws in halves * sweeps:
                torch.addmm(bias, given, weights, out=layer).sigmoid_().gt_(draws.uniform_())

        return sweep, lambda: visible.float().numpy()


class Rbms:
    def __init__(self, arrays: dict[str, Array]) -> None:
        import torch

        torch.set_grad_enabled(False)
        self._torch = torch
        self._tensors = {name: torch.tensor(array).float() for name, array in arrays.items()}
        self._is_potts = "categories" in arrays
        self._means = self._tensors["rows"].mean(0)
        self._shape = (len(arrays["categories"]), -1) if self._is_potts else (-1,)
        if self._is_potts:
            self._tensors["rows"] = (
                self._tensors["rows"].unflatten(1, self._shape).argmax(2).float()
            )

    def gradient(self, k: int) -> Array:
        from rbms.training.pcd import fit_batch_pcd

        rows = self._tensors["rows"]
        machine = self._machine(
            *(self._tensors[part] for part in ("weights", "visible_bias", "hidden_bias"))
        )
        machine.normalize_grad = lambda: None
        chains = machine.init_chains(len(rows), start_v=rows)
        fit_batch_pcd((rows, self._torch.ones(len(rows))), chains, machine, k, 1.0, centered=False)
        return np.asarray(machine.weight_matrix.grad.flatten(0, -2))

    def free_energies(self, update: int) -> Array:
        from rbms.io import load_model

        machine = load_model("archive.h5", update, self._torch.device("cpu"), self._torch.float32)[
            0
        ]
        return np.asarray(machine.compute_energy_visibles(self._tensors["rows"]))

    def training(self, k: int, updates: int) -> Callable[[], object]:
        torch, rows = self._torch, self._tensors["rows"]
        update, _ = self.learning(k, BATCH)

        def run() -> None:
            for _ in range(updates):
                update(rows[torch.randint(len(rows), (BATCH,))], 0.01)

        return run

    def learning(self, k: int, batch: int) -> tuple[Callable[[Array, float], object], Parameters]:
        from rbms.training.pcd import fit_batch_pcd

        torch, means = self._torch, self._means
        visible, hidden = self._tensors["weights"].shape
        machine = self._machine(
            0.01 * torch.randn(visible, hidden), means.logit(1e-4), torch.zeros(hidden)
        )
        optimiser = torch.optim.SGD(machine.parameters(), lr=0, maximize=True)
        chains = machine.init_chains(batch)

        def update(rows: Array, rate: float) -> None:
            nonlocal chains
            optimiser.param_groups[0]["lr"] = rate
            optimiser.zero_grad(set_to_none=False)
            weighted = torch.as_tensor(rows), torch.ones(batch)
            chains, _ = fit_batch_pcd(weighted, chains, machine, k, 1.0)
            optimiser.step()

        return update, lambda: tuple(part.numpy() for part in machine.parameters())

    def _machine(self, weights: Any, visible_bias: Any, hidden_bias: Any) -> Any:
        from rbms.bernoulli_bernoulli.classes import BBRBM
        from rbms.potts_bernoulli.classes import PBRBM

        shaped = (part.unflatten(0, self._shape) for part in (weights, visible_bias))
        machine = (PBRBM if self._is_potts else BBRBM)(*shaped, hidden_bias)
        for tensor in machine.parameters():
            tensor.grad = self._torch.zeros_like(tensor)
        return machine


if __name__ == "__main__":
    serve(
        {
            "scikit-learn": ScikitLearn,
            "float32": partial(PyTorch, dtype="float32"),
            "bfloat16": partial(PyTorch, dtype="bfloat16"),
            "rbms": Rbms,
        }
    )
