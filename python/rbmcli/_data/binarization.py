"""The rules that turn grey levels into 0 (black) and 1 (white)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.grey import WHITE, Grey
from rbmcli._native import core

States = NDArray[np.uint8]
Levels = NDArray[np.float32]  # in [0, 1]
Units = NDArray[np.uint8 | np.float32]  # either

# Data with two values, which is only recoded.
TWO_VALUED = "two-valued"
# Data whose columns each have a kind of unit.
BY_COLUMN = "by-column"
_SAUVOLA_K = 0.2


@dataclass(frozen=True)
class Binarization:
    """A method, with the settings that it uses and None for the others."""

    method: str
    window: int | None = None
    niblack_k: float | None = None
    threshold: float | None = None  # for images a share of white, for tables in their own units

    @property
    def keeps_levels(self) -> bool:
        return self.method in ("none", "sample")

    def __str__(self) -> str:
        match self.method:
            case "niblack":
                return f"Niblack's method (window {self.window}, k {self.niblack_k:g})"
            case "sauvola":
                return f"Sauvola's method (window {self.window})"
            case "otsu":
                return "Otsu's threshold for each image"
            case "threshold":
                return f"a threshold at {self.threshold:g}"
            case "sample":
                return "random draws, with each level as a probability"
            case "none":
                return "none: grey levels are kept"
        return "none: the data is two-valued"

    def apply(self, images: Grey) -> Units:
        if self.keeps_levels:
            return images.astype(np.float32) / np.float32(WHITE)
        if self.window is not None:
            rule, k = core.LocalRule.SAUVOLA, _SAUVOLA_K
            if self.niblack_k is not None:
                rule, k = core.LocalRule.NIBLACK, self.niblack_k
            return core.local_threshold(np.ascontiguousarray(images), rule, self.window, k)
        if self.threshold is not None:
            # Rounding keeps a pixel that is exactly at the threshold off.
            return (images > round(self.threshold * WHITE, 6)).astype(np.uint8)
        return (images > _otsu_thresholds(images)[:, None, None]).astype(np.uint8)


def draw_states(levels: Levels, seed: int, first_row: int) -> States:
    """Each level is a probability. A row's random numbers depend on its number alone."""
    draws = core.uniform_draws(seed, core.Purpose.BINARIZE, [], first_row, *levels.shape)
    return (draws < levels).astype(np.uint8)


def _otsu_thresholds(images: Grey) -> NDArray[np.uint16]:
    """The level that splits each image into the two classes with most variance between them."""
    ordered = np.sort(images.reshape(len(images), -1), axis=1, kind="stable")
    pixels = ordered.shape[1]
    flat = ordered[:, 0] == ordered[:, -1]
    if flat.all():
        return np.full(len(images), WHITE // 2, np.uint16)
    sums = np.cumsum(ordered, axis=1, dtype=np.float64)
    dark = np.arange(1, pixels, dtype=np.float64)
    between = (sums[:, :-1] * pixels - sums[:, -1:] * dark) ** 2 / (dark * (pixels - dark))
    between[ordered[:, :-1] == ordered[:, 1:]] = -1  # equal pixels stay together
    best = ordered[np.arange(len(images)), between.argmax(axis=1)]
    return np.where(flat, np.uint16(WHITE // 2), best)
