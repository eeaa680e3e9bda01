"""The bytes of one file, pipe or member of an archive, read from start to end."""

import io
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import BinaryIO

from rbmcli._data import limits
from rbmcli._data.files.spool import STEP_BYTES, ReadSome, spooled
from rbmcli._system.errors import RbmError, file_error

# What the standard library raises for a damaged archive or compressed stream, besides OSError.
DAMAGE = (EOFError, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, zlib.error)

_HEAD_BYTES = 1024
KNOWN_FORMATS = "an image, an array, a table or an alignment"


class NotData(RbmError):
    """The file is in no format that is read. Within a folder or an archive it may be a stray."""


class Content:
    def __init__(
        self,
        name: str,
        read_some: ReadSome,
        file: BinaryIO | None = None,
        within: "Content | None" = None,
        label: str | None = None,
    ) -> None:
        """`file` is the same bytes, if they can be had in a stream that seeks."""
        self.name = name
        self.label = label or name  # what --names calls it
        self.remarks: list[str] = []  # on what was skipped or decided in reading it
        self._read_some = read_some
        self._file = file
        self.is_pipe = file is None and within is None
        self._outermost: Content = within._outermost if within else self
        self._depth: int = within._depth + 1 if within else 0
        self._bytes_at_depth: list[int] = (
            within._bytes_at_depth if within else [0] * (limits.NESTING + 1)
        )
        if self._depth > limits.NESTING:
            raise RbmError(
                f"{self._outermost.name}: is packed over {limits.NESTING} times, the limit."
            )
        self._unread = b""
        self.head = self._unread = self.read(_HEAD_BYTES)

    def read_some(self, most: int = STEP_BYTES) -> bytes:
        """What can be had without waiting for more; none only at the end."""
        if self._unread:
            data, self._unread = self._unread[:most], self._unread[most:]
            return data
        try:
            data = self._read_some(min(most, STEP_BYTES))
        except (OSError, *DAMAGE) as error:
            raise self.damaged(error) from error
        self._bytes_at_depth[self._depth] += len(data)
        if self._depth:
            self.check_expansion(self._bytes_at_depth[self._depth])
        return data

    def read(self, size: int) -> bytes:
        """Fewer only at the end. Memory follows what is there, not what a header claims."""
        parts = []
        while size > 0 and (part := self.read_some(size)):
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    def put_back(self, data: bytes) -> None:
        self._unread = data + self._unread

    def finish(self) -> None:
        """Reads what is left of packed content, whose checksum comes last."""
        while self._depth and self.read_some():
            pass

    def take_stretch(self, size: int) -> Callable[[int, int], bytes] | None:
        """Moves past the next bytes and gives read(offset, count) on them, if they are there."""
        left = size

        def read_some(most: int) -> bytes:
            nonlocal left
            data = self.read_some(min(most, left)) if left else b""
            left -= len(data)
            return data

        file = self._file or spooled(self.name, read_some)
        start = file.tell() - len(self._unread) if self._file else 0
        if file.seek(0, io.SEEK_END) < start + size:
            return None
        self._unread = b"" if self._file else self._unread

        def read(offset: int, count: int) -> bytes:
            file.seek(start + offset)
            data = file.read(count)
            file.seek(start + size)
            return data

        file.seek(start + size)
        return read

    def seekable(self) -> BinaryIO:
        """The content from its start, in place of read(). A pipe's is kept in a temporary file."""
        if self._file is None:
            self._file = spooled(self.name, self.read_some)
        self._file.seek(0)
        return self._file

    def check_claim(self, unpacked: int) -> None:
        """For a seekable format that says how many bytes it will unpack to."""
        assert self._file is not None
        position = self._file.tell()
        size = self._file.seek(0, io.SEEK_END)
        self._file.seek(position)
        if not self._depth:
            self._bytes_at_depth[0] = size
        self.check_expansion(unpacked)

    def check_expansion(self, unpacked: int) -> None:
        if unpacked > max(limits.UNPACKED_BYTES, limits.EXPANSION * self._bytes_at_depth[0]):
            raise RbmError(
                f"{self._outermost.name}: unpacks to over {limits.UNPACKED_BYTES >> 30} GiB and "
                f"over {limits.EXPANSION:,} times its size, which is the limit. If that is meant, "
                "unpack it yourself."
            )

    @contextmanager
    def naming_failures(self) -> Iterator[None]:
        """For a library whose failures on a damaged file are of many kinds."""
        try:
            yield
        except (MemoryError, RbmError):
            raise
        except Exception as error:
            raise self.damaged(error) from error

    def damaged(self, error: Exception) -> RbmError:
        if isinstance(error, OSError) and error.errno is not None:
            return file_error(self.name, "read", error)
        return RbmError(f"{self.name}: is damaged or cut short ({str(error)[:200].rstrip('.')}).")
