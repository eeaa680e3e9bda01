"""What is done to the blocks of every format: empty rows, missing cells, and what white is."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, compress

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.block import PIECE_VALUES, Block, joined
from rbmcli._data.grey import luminance, usual_white
from rbmcli._data.reading import Reading
from rbmcli._system.text import counted

# No more than this is held back to decide from.
DECIDING_BYTES = 1 << 29


def settle(blocks: Iterable[Block], reading: Reading, remarks: list[str]) -> Iterator[Block]:
    """For the blocks of one file. The first that comes out holds the rows that decide."""
    rest = _without_empty_rows(blocks, reading, remarks)
    if (first := next(rest, None)) is None:
        return
    if first.is_pictures:
        yield from (_on_scale(page, None) for page in chain([first], rest))
        return
    held, after = first_rows(chain([first], rest), reading.deciding_rows)
    scale = None
    for block in chain(_runs(held), after):
        block = _on_scale(block, scale)
        scale = block.black_and_white
        yield block


def first_rows(blocks: Iterator[Block], rows: int | None) -> tuple[list[Block], Iterator[Block]]:
    """Exactly this many rows, however they arrived, or all for None; and the rest."""
    held: list[Block] = []
    size = 0
    for block in blocks:
        if rows is not None and len(block) >= rows:
            held.append(block.part(0, rows))
            if len(block) == rows:
                return held, blocks
            return held, chain([replace(block.part(rows, len(block)), continues=True)], blocks)
        held.append(block)
        rows = rows and rows - len(block)
        if (size := size + block.values.nbytes) > DECIDING_BYTES:
            break
    return held, blocks


def join_pictures(blocks: Iterable[Block]) -> Iterator[Block]:
    """Joins runs of like pictures, so that later steps work on many at once."""
    run: list[Block] = []
    for block in blocks:
        if run and _kind(run[0]) != _kind(block):
            yield joined(run)
            run.clear()
        run.append(block)
        if not block.is_pictures or len(run) * block.values.size >= PIECE_VALUES:
            yield joined(run)
            run.clear()
    if run:
        yield joined(run)


def _kind(block: Block) -> object:
    values = block.values
    return block.is_pictures, values.shape, values.dtype, block.black_and_white, block.extremes


def _runs(held: list[Block]) -> Iterator[Block]:
    """Arrays that follow each other in one file may differ in shape."""
    while held:
        shape = held[0].values.shape[1:]
        count = next((n for n, b in enumerate(held) if b.values.shape[1:] != shape), len(held))
        run = joined(held[:count])
        del held[:count]
        yield run


def _on_scale(block: Block, scale: tuple[float, float] | None) -> Block:
    """The block in grey, with black and white: the file's, else `scale`, else a guess."""
    if block.black_and_white is None:
        darkest = float(np.fmin.reduce(block.values, axis=None))
        lightest = float(np.fmax.reduce(block.values, axis=None))
        if np.isnan(darkest):
            darkest = lightest = 0
        white = usual_white(darkest, lightest)
        guess = (0, white) if white else (darkest, lightest if lightest > darkest else darkest + 1)
        block = replace(
            block,
            black_and_white=scale or guess,
            extremes=(darkest, lightest),
            continues=scale is not None,
        )
    if block.values.ndim == 4:
        return replace(block, values=luminance(block.values, block.scale[1]))
    return block


def _without_empty_rows(
    blocks: Iterable[Block], reading: Reading, remarks: list[str]
) -> Iterator[Block]:
    """Where missing cells are expected, an empty row between other rows is a row."""
    waiting: list[Block] = []
    skipped = 0
    started = False
    for block in blocks:
        if block.values.dtype.kind == "f" and (infinite := np.isinf(block.values)).any():
            raise block.bad_cell(infinite, "every value must be a finite number.")
        missing = block.missing()
        full: NDArray[np.bool_] = np.ones(len(block), bool)
        if missing is not None and not block.is_pictures:
            full = np.asarray(~missing.reshape(len(block), -1).all(axis=1))
            if block.names and not reading.has_gaps:
                full |= np.array(list(map(bool, block.names)))
        if reading.missing_cells:
            before = np.logical_or.accumulate(full) | started
            after = np.logical_or.accumulate(full[::-1])[::-1]
            if full.any():
                yield from waiting
                waiting, started = [], True
            if (trailing := before & ~after).any():
                waiting.append(_as_placeholder(_only(block, trailing)))
            skipped += int((~before).sum())
            full = before & after
        else:
            if missing is not None and not reading.has_gaps and missing[full].any():
                raise _only(block, full).bad_cell(
                    missing[full], "every cell is needed. `rbm reconstruct` fills them in."
                )
            skipped += int((~full).sum())
        if full.any():
            yield _only(block, full)
    if skipped := skipped + sum(map(len, waiting)):
        remarks.append(f"{counted(skipped, 'empty row')} skipped")


def _only(block: Block, rows: NDArray[np.bool_]) -> Block:
    if rows.all():
        return block
    names, labels = (list(compress(texts, rows)) for texts in (block.names, block.labels))
    return replace(
        block, values=block.values[rows], numbers=block.numbers[rows], names=names, labels=labels
    )


def _as_placeholder(empty: Block) -> Block:
    """Spreadsheets can end in a million empty rows, so these take no memory while they wait."""
    return replace(empty, values=np.broadcast_to(np.nan, empty.values.shape))
