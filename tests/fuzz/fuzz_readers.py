"""Feeds the readers mutated files. Anything but rows or a clear error fails, as does a hang.

Usage: fuzz_readers.py CORPUS [LIBFUZZER OPTION...]
"""

import gc
import gzip
import inspect
import io
import sys
import tarfile
import tempfile
import warnings
import zipfile
from pathlib import Path

import atheris
import numpy as np
from PIL import Image

from rbmcli._data import packed
from rbmcli._data.binarization import TWO_VALUED, Binarization
from rbmcli._data.columns import Columns
from rbmcli._data.converting import to_rows
from rbmcli._data.deciding import decide_from_all
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.shape import Shape
from rbmcli._data.sources import Sources
from rbmcli._data.tables.names import write_name
from rbmcli._parameters.groups import UnitGroups
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from support.tables import write_table

# A file's first byte chooses among these.
REQUESTS = [
    *[ReadingRequest()] * 3,
    ReadingRequest(header=True, id_columns=1),
    ReadingRequest(header=False, decimal_comma=True),
    ReadingRequest(delimiter="", input_format="table"),
    ReadingRequest(delimiter=" ", columns="2-,V1"),
]
USES = [
    PreprocessingRequest(),
    PreprocessingRequest(threshold=0.5),
    PreprocessingRequest(shape=Shape(2, 2)),
    Preprocessing(4, Binarization(TWO_VALUED)),
    Preprocessing(2, Binarization(TWO_VALUED), columns=Columns(3, [1, 2], [0], ["id", "V0", "V1"])),
]


def read(path, choice):
    request, use = REQUESTS[choice % len(REQUESTS)], USES[choice % len(USES)]
    quiet = Reporter()
    if isinstance(use, PreprocessingRequest):
        sources = Sources([path], Reading.without_model(request, use, None), quiet)
        preprocessing, blocks = decide_from_all(sources, use, None, quiet)
        rows = to_rows(blocks, preprocessing, quiet, from_model=False)
        RowSet.collect(rows, preprocessing.groups)
        return
    sources = Sources([path], use.reading(request, missing_cells=True), quiet)
    for rows in to_rows(sources, use, quiet, from_model=True):
        assert rows.units.shape == (len(list(map(write_name, rows.origin.row_names()))), use.width)


def examples():
    rng = np.random.default_rng(0)
    tables = [write_table(rng.integers(0, 2, (5, 4)), rng)[0] for _ in range(200)]
    array, columns, named, picture, tar, zipped = (io.BytesIO() for _ in range(6))
    np.save(array, rng.random((3, 2, 2)))
    np.save(columns, np.eye(4, dtype=np.int8, order="F")[:, ::-1].copy("F"))
    np.savez(named, x=np.eye(4))
    Image.new("L", (2, 2)).save(picture, "PNG")
    with tarfile.open(fileobj=tar, mode="w") as archive, zipfile.ZipFile(zipped, "w") as other:
        for name, content in (("a.csv", tables[0]), ("é" * 80 + ".png", picture.getvalue())):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
            other.writestr(name, content)
    idx = b"\0\0\x08\x02\0\0\0\x02\0\0\0\x04" + bytes([0, 1] * 4)
    files = [file.getvalue()[:4096] for file in (array, columns, named, tar, zipped)]
    fingerprint = RowSet(np.uint8([[1], [6]]), UnitGroups(4)).fingerprint
    files.append(packed.Header(USES[3], 2, fingerprint).to_bytes() + b"\1\6")
    return [*tables, *[*files, idx, gzip.compress(idx)] * 10]


def main():
    corpus = Path(sys.argv[1])
    corpus.mkdir(parents=True, exist_ok=True)
    for number, content in enumerate(examples()):
        (corpus / f"example-{number}").write_bytes(bytes([number % 256]) + content)
    # Atheris's import hook does not see an editable install.
    for function in filter(inspect.isfunction, gc.get_objects()):
        if "rbmcli" in function.__code__.co_filename and "<locals>" not in function.__qualname__:
            atheris.instrument_func(function)
    warnings.simplefilter("error", RuntimeWarning)
    with tempfile.NamedTemporaryFile() as file:

        def attempt(data):
            Path(file.name).write_bytes(data[1:])
            try:
                read(file.name, data[0] if data else 0)
            except RbmError as error:
                assert file.name in str(error) or "--" in str(error), error  # noqa: PT017

        atheris.Setup(sys.argv, attempt)
        atheris.Fuzz()


if __name__ == "__main__":
    main()
