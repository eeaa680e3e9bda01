"""NumPy's .npz, which is a zip of named arrays; also SciPy's sparse matrices, which use it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content
from rbmcli._data.files.entry import Entry
from rbmcli._data.readers import arrays, npy, sparse
from rbmcli._data.reading import Reading


def recognises(content: Content, entries: Sequence[Entry], reading: Reading) -> bool:
    """A zip of .npy files, one for each row, has the same content: only its name differs."""
    named_arrays = all(entry.path.endswith(".npy") for entry in entries)
    flat = not any("/" in entry.path for entry in entries)
    name = content.name.lower()
    if reading.request.input_format is not None:
        return reading.request.input_format == "npz" and named_arrays
    return named_arrays and (".npz" in name or (flat and not name.endswith(".zip")))


def read(
    content: Content, entries: Sequence[Entry], part: str | None, reading: Reading
) -> Iterator[Block]:
    if part is None and {"data.npy", "format.npy", "shape.npy"} <= {e.path for e in entries}:
        yield from sparse.read_npz(content, reading)
        return
    with member(content, entries, part, "biuf") as chosen:
        yield from npy.read(chosen, reading)


@contextmanager
def member(
    content: Content, entries: Sequence[Entry], part: str | None, kinds: str
) -> Iterator[Content]:
    """The array that `part` names, or the only one whose type is of these kinds."""
    openers = {entry.path.removesuffix(".npy"): entry.open for entry in entries if entry.open}
    shapes = {}
    for name, open_member in openers.items():
        with open_member() as own:
            shape, _, dtype = npy.header(own)
        if name == part or (dtype.kind in kinds and shape) or len(openers) == 1:
            shapes[name] = shape
    with openers[arrays.choose(content, shapes, part)]() as own:
        own.name, own.remarks = content.name, content.remarks
        yield own
