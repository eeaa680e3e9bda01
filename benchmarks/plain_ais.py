"""Annealed importance sampling in plain NumPy, as a check on `rbm evaluate`.

It shares nothing with rbm but the model file. As in Salakhutdinov and Murray (2008), the path from
the base rates is straight and the hidden units are summed out of the weights.

    python plain_ais.py MODEL [CHAINS STEPS]
"""

import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

Floats = NDArray[np.float32]


def log_z(model: Path, chains: int = 200, steps: int = 20_000) -> tuple[float, float]:
    """Of the first machine, and its standard error."""
    tensors, random = load_file(model), np.random.default_rng(0)
    weights, a, b, rates = (
        tensors[f"layers.0.{part}"]
        for part in ("weights", "visible_bias", "hidden_bias", "base_rates")
    )
    base = np.log(rates / (1 - rates))

    def draw(fields: Floats) -> Floats:
        on = (1 + np.tanh(fields / 2)) / 2
        return np.asarray(random.random(fields.shape, np.float32) < on, np.float32)

    def softplus(x: Floats) -> Floats:
        return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))))

    visible = draw(np.tile(base, (chains, 1)))
    logs = np.full(chains, softplus(base).sum(dtype=float) + len(b) * np.log(2))
    for before, beta in pairwise(np.linspace(0, 1, steps + 1, dtype=np.float32)):
        fields = visible @ weights + b
        logs += (beta - before) * (visible @ (a - base))
        logs += (softplus(beta * fields) - softplus(before * fields)).sum(axis=1)
        visible = draw(beta * (draw(beta * fields) @ weights.T + a) + (1 - beta) * base)
    relative = np.exp(logs - logs.max())
    error = relative.std(ddof=1) / relative.mean() / np.sqrt(chains)
    return float(logs.max() + np.log(relative.mean())), float(error)


if __name__ == "__main__":
    print("log Z = {:.3f} +- {:.3f}".format(*log_z(Path(sys.argv[1]), *map(int, sys.argv[2:]))))
