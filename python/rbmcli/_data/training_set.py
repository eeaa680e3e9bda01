"""All the rows of a training run, in the form that the core takes."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.block import Block
from rbmcli._data.converting import Converter
from rbmcli._data.deciding import decide
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.survey import Survey
from rbmcli._system.reporter import Reporter

# Raw data up to this size is kept from the survey; more is read a second time.
_KEPT_BYTES = 1 << 29


@dataclass(frozen=True)
class TrainingSet:
    rows: Units  # states are packed eight to a byte, lowest bit first
    preprocessing: Preprocessing

    def __len__(self) -> int:
        return len(self.rows)

    def fingerprint(self) -> str:
        digest = hashlib.sha256(f"{len(self)}x{self.preprocessing.width}".encode())
        digest.update(self.rows.data)
        return f"sha256:{digest.hexdigest()}"

    def spread(self, count: int) -> Levels:
        """Up to `count` rows from all through the set, unpacked."""
        rows = self.rows[:: -(-len(self) // count)]
        if not self.preprocessing.binarization.keeps_levels:
            width = self.preprocessing.width
            rows = np.unpackbits(rows.view(np.uint8), axis=1, count=width, bitorder="little")
        return rows.astype(np.float32)


def survey_all(
    blocks: Iterable[Block], request: PreprocessingRequest, visible: int | None, report: Reporter
) -> tuple[Preprocessing, Iterable[Block]]:
    """Decides from all the rows, and gives the blocks to go through again."""
    survey = Survey(request.shape)
    kept: list[Block] = []
    size = 0
    for block in blocks:
        survey.add(block)
        size += block.values.nbytes
        kept.append(block)
        if size > _KEPT_BYTES and len(kept) > 1:
            kept = kept[-1:]
    whole = sum(block.values.nbytes for block in kept) == size
    return decide(survey, request, report, visible), kept if whole else blocks


def collect(blocks: Iterable[Block], preprocessing: Preprocessing, report: Reporter) -> TrainingSet:
    pieces = (
        rows.units for rows in Converter(preprocessing, report, from_model=False).rows(blocks)
    )
    if not preprocessing.binarization.keeps_levels:
        pieces = (np.packbits(piece.view(np.uint8), axis=1, bitorder="little") for piece in pieces)
    return TrainingSet(np.ascontiguousarray(np.concatenate(list(pieces))), preprocessing)
