"""A file that has been found but not opened, and what its name says of it."""

import re
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from rbmcli._data.files.compression import SUFFIXES
from rbmcli._data.files.content import Content

# Names only tell data from strays within a folder or an archive. The content tells the format.
PICTURES_AND_NPY = (
    *(".avif", ".bmp", ".gif", ".heic", ".jp2", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".pnm"),
    *(".dcm", ".jfif", ".ppm", ".tga", ".tif", ".tiff", ".webp", ".npy"),
)
_OTHER_DATA = (
    *(".csv", ".tsv", ".npz", ".mat", ".h5", ".hdf5", ".tar", ".tgz", ".zip"),
    *(".fasta", ".fa", ".a2m", ".a3m", ".sto"),
)
_NEVER_DATA = re.compile(
    r"(readme|licen[cs]e|copying|changelog|citation)(\.txt|\.rst)?|thumbs\.db|desktop\.ini"
    r"|.*\.(md|json|toml|ya?ml|html?|xml|log|out|py|r|m|sh|safetensors|checkpoint|previous|bak)"
)


@dataclass(frozen=True)
class Entry:
    name: str
    path: str  # within its folder or archive
    open: Callable[[], AbstractContextManager[Content]] | None  # None for what is not a file

    @property
    def is_hidden(self) -> bool:
        parts = self.path.split("/")
        return any(part == "__MACOSX" or part.rstrip(".").startswith(".") for part in parts)

    @property
    def is_picture_or_npy(self) -> bool:
        return not self.is_hidden and self._bare_name.endswith(PICTURES_AND_NPY)

    @property
    def is_named_as_data(self) -> bool:
        return self.is_picture_or_npy or self._bare_name.endswith(_OTHER_DATA)

    @property
    def is_named_as_other(self) -> bool:
        return _NEVER_DATA.fullmatch(self._bare_name) is not None

    @property
    def _bare_name(self) -> str:
        name = self.path.rpartition("/")[2].lower()
        return name.rpartition(".")[0] if name.endswith(SUFFIXES) else name


def has_pictures(entries: Iterable[Entry]) -> bool:
    """Whether some are named as pictures or .npy files."""
    return any(entry.is_picture_or_npy for entry in entries)
