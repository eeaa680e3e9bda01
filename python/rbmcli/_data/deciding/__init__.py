"""Settles a preprocessing from what the user asked and what the data is."""

from collections.abc import Iterable

from rbmcli._data.block import Block
from rbmcli._data.deciding.binary import adopt, decide, takes_as_two_toned
from rbmcli._data.deciding.variables import for_variables
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.settling import DECIDING_BYTES
from rbmcli._data.survey import Survey
from rbmcli._system.reporter import Reporter

__all__ = ["adopt", "decide", "decide_from_all", "takes_as_two_toned"]


def decide_from_all(
    blocks: Iterable[Block], request: PreprocessingRequest, visible: int | None, report: Reporter
) -> tuple[Preprocessing, Iterable[Block]]:
    """Also gives the blocks to go through again: those that it kept, or `blocks` if too many."""
    survey = Survey(request.shape)
    kept: list[Block] = []
    size = 0
    for block in blocks:
        survey.add(block)
        size += block.values.nbytes
        kept.append(block)
        if size > DECIDING_BYTES and len(kept) > 1:
            kept = kept[-1:]
    whole = sum(block.values.nbytes for block in kept) == size
    blocks = kept if whole else blocks
    if survey.first_alignment is None and request.units in (None, "binary"):
        return decide(survey, request, report, visible), blocks
    return for_variables(survey, blocks, request, report, visible), blocks
