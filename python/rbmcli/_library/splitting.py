"""`--valid-fraction`: which rows are held out."""

import numpy as np

from rbmcli._data.row_set import RowSet
from rbmcli._library import similarity
from rbmcli._library.run import Run
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted


def hold_out(
    rows: RowSet, fraction: float, identity: float | None, run: Run
) -> tuple[RowSet, RowSet]:
    """The rows to train on, and a random share that is held out. With an `identity`, rows that are
    alike stay on one side."""
    count = round(fraction * len(rows))
    if not 0 < count < len(rows):
        raise RbmError(
            f"--valid-fraction {fraction:g} of {counted(len(rows), 'row')} leaves none to "
            f"{'validate' if count == 0 else 'train'} on."
        )
    # The core's draws vary with the instruction set, and a run that is resumed on another must find
    # the same rows. NumPy keeps the numbers of RandomState fixed.
    chance = np.random.RandomState(np.random.PCG64(run.seed))
    if identity is None:
        held = np.zeros(len(rows), bool)
        held[:count] = True
        chance.shuffle(held)
        return rows.where(~held), rows.where(held)
    held = similarity.whole_clusters(rows, identity, chance.permutation(len(rows)), count, run)
    problem = f"at {identity:.0%} identity the other rows form clusters too large to hold out"
    if not held.any():
        raise RbmError(
            f"--valid-fraction finds no row: {problem}. Give --valid, or a higher --reweight."
        )
    if 2 * held.sum() < count:
        run.report.warn(f"only {counted(int(held.sum()), 'row')} can be held out: {problem}.")
    return rows.where(~held), rows.where(held)
