"""One file for each format, and the choice among them."""

from collections.abc import Iterator

from rbmcli._data.block import Block
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.readers import alignment, hdf5, idx, image, matlab, npy, packed, table
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError

# In the order in which they are asked. What none of them knows is offered to Pillow.
_RECOGNISERS = {
    "npy": npy.recognises,
    "packed": packed.recognises,
    "mat": matlab.recognises,
    "hdf5": hdf5.recognises,
    "idx": idx.recognises,
    "image": image.recognises_as_text,
    "alignment": alignment.recognises,
    "table": table.recognises,
}
_WITH_NAMED_ARRAYS = {"mat": matlab.read, "hdf5": hdf5.read}
_OTHERS = {
    "npy": npy.read,
    "idx": idx.read,
    "image": image.read,
    "alignment": alignment.read,
    "table": table.read,
    "packed": packed.read,
}


def read(content: Content, part: str | None, reading: Reading) -> Iterator[Block]:
    """`part` is the name in `file:name`."""
    format = reading.request.input_format or format_of(content)
    if format in _WITH_NAMED_ARRAYS:
        return _WITH_NAMED_ARRAYS[format](content, part, reading)
    if format not in _OTHERS:
        raise RbmError(f"{content.name}: is not in the {format} format.")
    if part is not None:
        raise RbmError(f"{content.name}: holds no named arrays, so `:{part}` chooses nothing.")
    return _OTHERS[format](content, reading)


def read_picture_or_npy(content: Content, reading: Reading) -> Iterator[Block]:
    format = format_of(content)
    if format not in ("image", "npy"):
        problem = "is damaged, or is not an image or an array" if content.head else "is empty"
        raise NotData(f"{content.name}: {problem}.")
    return _OTHERS[format](content, reading)


def format_of(content: Content) -> str:
    return next((name for name, knows in _RECOGNISERS.items() if knows(content.head)), "image")
