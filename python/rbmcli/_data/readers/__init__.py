"""One file for each format. To add one, write it in the shape of Reader and list it here."""

from collections.abc import Iterator
from typing import BinaryIO, Protocol

from rbmcli._data.block import Block
from rbmcli._data.readers import image, npy


class Reader(Protocol):
    # A file with such a name is damaged, not stray, if no reader takes it.
    EXTENSIONS: frozenset[str]

    def read(self, stream: BinaryIO, name: str) -> Iterator[Block] | None:
        """The stream's rows, or None if its content is in another format. The stream can seek."""


READERS: tuple[Reader, ...] = (npy, image)
KNOWN_FORMATS = "an image or a .npy array"
