"""A model as a classifier: its feed-forward network if it has one, else its top machine."""

import numpy as np

from rbmcli._data.binarization import Levels, Units
from rbmcli._data.block import PIECE_VALUES
from rbmcli._data.labels.classes import Numbers
from rbmcli._data.row_set import RowSet
from rbmcli._library.overflow import check_finite
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._parameters import tuned
from rbmcli._parameters.machine import Machine, layer_sizes
from rbmcli._parameters.tensor_file import Tensors


class Classifier:
    def __init__(self, machines: tuple[Machine, ...], tensors: Tensors, run: Run) -> None:
        """`machines` are those in the tensors, and the top one has a label."""
        layers = tuned.network(machines, tensors)
        self._core = core.Network(layers) if layers else core.Stack(tuned.untied(machines, tensors))
        self._run = run
        self.method = "feed-forward network" if layers else "free energy"
        self.rows_at_once = max(1, PIECE_VALUES // max(layer_sizes(machines)))

    def probabilities(self, units: Units) -> Levels:
        found = self._core.classify(units.astype(np.float32), self._run.threads)
        check_finite(found)
        return found

    def likeliest(self, rows: RowSet) -> Numbers:
        found = []
        for first in range(0, len(rows), self.rows_at_once):
            part = rows.take(slice(first, first + self.rows_at_once))
            found.append(self.probabilities(part.levels()).argmax(axis=1))
        return np.concatenate(found).astype(np.int32)

    def error_rate(self, rows: RowSet) -> float:
        """Of rows that all have a label."""
        return float((self.likeliest(rows) != rows.own_labels()).mean())
