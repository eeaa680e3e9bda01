"""Words among the numbers of a table. Each stands as a value that is far below any number."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_UNIT = 2.0**960  # as in cpp/text/row_parser.hpp


def are_words(values: NDArray[Any]) -> NDArray[np.bool_]:
    if values.dtype != np.float64:
        return np.zeros(values.shape, bool)
    return np.asarray(values <= -_UNIT)


class Lexicon:
    """It only grows, so blocks may share one."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self._values: dict[str, float] = {}

    def value_of(self, word: str) -> float:
        if word not in self._values:
            self.words.append(word)
            self._values[word] = -_UNIT * len(self.words)
        return self._values[word]

    def meaning(self, value: float) -> str | float:
        return self.words[int(value / -_UNIT) - 1] if value <= -_UNIT else value

    def adopted(self, values: NDArray[Any], words: Sequence[str]) -> NDArray[Any]:
        """Values that stand for `words` in turn, as they do in this lexicon."""
        if not (cells := are_words(values)).any() or not words:
            return values
        values = values.copy()
        own = np.array([self.value_of(word) for word in words])
        values[cells] = own[(values[cells] / -_UNIT).astype(np.intp) - 1]
        return values
