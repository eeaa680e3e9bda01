"""The members of a tar archive, in stored order, as they arrive. Nothing is extracted."""

import io
import tarfile
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import IO, BinaryIO, Self, cast

from rbmcli._data.files.content import DAMAGE, Content
from rbmcli._data.files.entry import Entry
from rbmcli._system.errors import RbmError

# How far to look for a first picture, before which tables may be only its labels.
_LOOK_AHEAD_FILES = 100
_LOOK_AHEAD_BYTES = 1 << 24


def recognises(head: bytes) -> bool:
    return head[257:263] in (b"ustar\0", b"ustar ") and b"\0" in head[:257]


def entries(archive: Content) -> tuple[Iterator[Entry], bool]:
    """Each can be opened until the next is taken. Also whether pictures or .npy are among them."""
    members = _members(archive)
    held: list[Entry] = []
    size = 0

    def in_order() -> Iterator[Entry]:
        yield from held
        yield from (entry for entry, _ in members)

    for entry, length in members:
        size += length
        if entry.is_picture_or_npy or size > _LOOK_AHEAD_BYTES or len(held) == _LOOK_AHEAD_FILES:
            held.append(entry)
            return in_order(), entry.is_picture_or_npy
        if entry.open is not None:
            with entry.open() as content:
                copy = io.BytesIO(content.read(length))
            entry = replace(entry, open=partial(_opened, archive, entry, copy))
        held.append(entry)
    return in_order(), False


def _opened(archive: Content, entry: Entry, stream: IO[bytes]) -> nullcontext[Content]:
    return nullcontext(Content(entry.name, stream.read, None, archive, entry.path))


def _members(archive: Content) -> Iterator[tuple[Entry, int]]:
    ended = False

    class Header(tarfile.TarInfo):
        """On its own, tarfile takes a damaged or missing header for the end of the archive."""

        @classmethod
        def fromtarfile(cls, tar: tarfile.TarFile) -> Self:
            nonlocal ended
            try:
                header = super().fromtarfile(tar)
            except tarfile.HeaderError as error:
                kind = type(error).__name__
                if kind != "EOFHeaderError" and not (ended and kind == "EmptyHeaderError"):
                    raise archive.damaged(error) from error
                ended = True
                raise
            ended = False
            return header

    stream = cast(BinaryIO, archive)
    try:
        # Zeros end an archive, but another may follow.
        with tarfile.open(
            fileobj=stream, mode="r|", tarinfo=Header, ignore_zeros=True, encoding="utf-8"
        ) as tar:
            while (member := tar.next()) is not None:
                tar.members.clear()  # type: ignore[attr-defined]
                if not member.isdir():
                    yield _entry(archive, tar, member), member.size
    except (*DAMAGE, ValueError, OverflowError, RecursionError) as error:
        raise archive.damaged(error) from error


def _entry(archive: Content, tar: tarfile.TarFile, member: tarfile.TarInfo) -> Entry:
    entry = Entry(f"{archive.name}:{member.name}", member.name, None)
    if (member.islnk() or member.issym()) and entry.is_picture_or_npy:
        raise RbmError(
            f"{entry.name}: is a link, not the file. Make the archive with "
            "`tar --dereference --hard-dereference`."
        )
    stream = tar.extractfile(member) if member.isfile() else None
    return (
        entry if stream is None else replace(entry, open=partial(_opened, archive, entry, stream))
    )
