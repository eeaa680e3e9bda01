"""The packed rows of `rbm binarize`, as a stream. `train` maps a plain file of them instead."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rbmcli._data import packed
from rbmcli._data.block import PIECE_VALUES, Block
from rbmcli._data.choosing import choose_columns
from rbmcli._data.files.content import Content
from rbmcli._data.reading import Reading
from rbmcli._data.request import ReadingRequest
from rbmcli._data.row_set import Fingerprint, unpacked
from rbmcli._parameters import tensor_file

recognises = tensor_file.recognises


def read(content: Content, reading: Reading) -> Iterator[Block]:
    header = packed.read_header(content.read, content.name, reading.request)
    made_by = header.preprocessing
    by_name = replace(reading, request=ReadingRequest(), label_column=None)
    columns = choose_columns(made_by.width, made_by.column_names, 0, content, by_name)
    fingerprint = Fingerprint(header.rows, made_by.width)
    step = max(1, PIECE_VALUES // made_by.width)
    for first in range(0, header.rows, step):
        count = min(step, header.rows - first)
        data = content.read(count * header.row_bytes)
        fingerprint.add(data)
        last = first + count == header.rows
        if len(data) < count * header.row_bytes or (last and content.read(1)):
            raise packed.wrong_length(content.name, header)
        if last:
            header.require(str(fingerprint), content.name)
        rows = np.frombuffer(data, np.uint8).reshape(count, -1)
        values = unpacked(rows, made_by.width).view(bool)
        yield Block(
            content.name,
            values if columns.is_plain else values[:, columns.values],
            np.arange(first + 1, first + count + 1),
            columns=columns,
            made_by=made_by,
        )
