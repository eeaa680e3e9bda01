"""NumPy's .npz, which is a zip of named arrays; also SciPy's sparse matrices, which use it."""

from collections.abc import Iterator, Sequence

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
    openers = {entry.path.removesuffix(".npy"): entry.open for entry in entries if entry.open}
    if part is None and {"data", "format", "shape"} <= openers.keys():
        yield from sparse.read_npz(content, reading)
        return
    shapes = {}
    for name, open_member in openers.items():
        with open_member() as member:
            shape, _, dtype = npy.header(member)
        if name == part or (dtype.kind in "biuf" and shape) or len(openers) == 1:
            shapes[name] = shape
    with openers[arrays.choose(content, shapes, part)]() as member:
        member.name, member.remarks = content.name, content.remarks
        yield from npy.read(member, reading)
