"""The readers, without a command around them."""

from pathlib import Path

import numpy as np

from rbmcli._data.block import Block
from rbmcli._data.grey import to_grey
from rbmcli._data.reading import Reading
from rbmcli._data.request import ReadingRequest
from rbmcli._data.settling import settle
from rbmcli._data.sources import Sources
from rbmcli._system.reporter import Reporter


class Listener(Reporter):
    def __init__(self):
        self.notes = []
        self.warnings = []

    def note(self, text):
        self.notes.append(text)

    def warn(self, text):
        self.warnings.append(text)


def read(*paths, report=None, reading=None, any_number=False, **asked):
    reading = reading or Reading(ReadingRequest(**asked), any_number=any_number)
    return list(Sources([str(path) for path in paths], reading, report or Reporter()))


def values(*paths, **options):
    return np.concatenate([block.values for block in read(*paths, **options)])


def row_names(*paths, **options):
    return [name for block in read(*paths, **options) for name in block.row_names()]


def levels(path):
    """From 0 to 255."""
    return np.concatenate([to_grey(block.values, block.scale) for block in read(path)]) / 257


def saved(content, name="t.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def from_array(array):
    (block,) = settle([Block("a", array, np.arange(1, len(array) + 1))], Reading(), [])
    return block
