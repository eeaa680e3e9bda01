"""A temporary copy of a pipe, for the formats that must seek and for a second pass."""

import io
import tempfile
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO, cast

from rbmcli._system.errors import RbmError

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

ReadSome = Callable[[int], bytes]  # up to so many bytes; none only at the end

STEP_BYTES = 1 << 20


def spooled(name: str, read_some: ReadSome) -> BinaryIO:
    """A stream that seeks. It takes from its source only as far as it is read."""
    return cast(BinaryIO, io.BufferedReader(_Spool(name, read_some)))


class _Spool(io.RawIOBase):
    def __init__(self, name: str, read_some: ReadSome) -> None:
        self._name = name
        self._read_some = read_some
        self._kept = tempfile.SpooledTemporaryFile(max_size=1 << 22)  # noqa: SIM115
        self._size = 0
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        while whence == io.SEEK_END and self._fetch():
            pass
        position = (0, self._position, self._size)[whence] + offset
        if position < 0:
            raise OSError("a seek before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        while self._size <= self._position:
            if not self._fetch():
                return 0
        self._kept.seek(self._position)
        count = self._kept.readinto(buffer)
        self._position += count
        return count

    def close(self) -> None:
        with suppress(OSError):  # a full disk, which has been reported
            self._kept.close()
        super().close()

    def _fetch(self) -> bool:
        data = self._read_some(STEP_BYTES)
        try:
            self._kept.seek(self._size)
            self._kept.write(data)
            self._kept.flush()
        except OSError as error:
            raise RbmError(
                f"{self._name}: cannot keep a temporary copy: {error.strerror}. Set TMPDIR to a "
                "folder with more room."
            ) from error
        self._size += len(data)
        return bool(data)
