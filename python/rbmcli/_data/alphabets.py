"""The letters of alignments, which blocks hold as their ASCII codes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.request import ALPHABETS

_NUCLEOTIDE_SHARE = 0.9
_SAME = {"dna": {"U": "T"}, "rna": {"T": "U"}, "protein": {}}


def count_letters(values: NDArray[Any]) -> NDArray[np.intp]:
    return np.bincount(np.nan_to_num(values).astype(np.uint8).ravel(), minlength=256)


def likeliest_alphabet(counts: NDArray[np.intp]) -> str:
    letters = counts[ord("A") : ord("Z") + 1].sum()
    if counts[list(b"ACGTUN")].sum() < _NUCLEOTIDE_SHARE * letters:
        return "protein"
    return "rna" if counts[ord("U")] > counts[ord("T")] else "dna"


def unknown_letters(counts: NDArray[np.intp], alphabet: str) -> dict[str, int]:
    known = {*ALPHABETS[alphabet], *_SAME[alphabet], "\0"}
    return {chr(c): int(counts[c]) for c in np.flatnonzero(counts) if chr(c) not in known}


def letter_numbers(values: NDArray[Any], alphabet: str) -> NDArray[np.float64]:
    """Each one's place in the alphabet. An unknown letter is a gap, and a missing cell is NaN."""
    letters = ALPHABETS[alphabet]
    numbers = np.zeros(256)
    numbers[0] = np.nan
    for letter in (*letters, *_SAME[alphabet]):
        numbers[ord(letter)] = letters.index(_SAME[alphabet].get(letter, letter))
    return np.asarray(numbers[np.nan_to_num(values).astype(np.uint8)])
