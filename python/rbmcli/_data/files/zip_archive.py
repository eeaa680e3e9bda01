"""The members of a zip archive, in stored order. Nothing is extracted."""

import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from rbmcli._data.files.content import DAMAGE, Content, NotData
from rbmcli._data.files.entry import Entry
from rbmcli._system.errors import RbmError

# zipfile also reports damage, passwords and unknown compression with these.
_FAILURES = (*DAMAGE, OSError, OverflowError, RuntimeError, ValueError)
_OFFICE_MEMBERS = {"[Content_Types].xml", "META-INF/manifest.xml"}


def recognises(head: bytes) -> bool:
    return head.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def entries(content: Content) -> list[Entry]:
    try:
        archive = zipfile.ZipFile(content.seekable())
    except _FAILURES as error:
        raise content.damaged(error) from error
    if _OFFICE_MEMBERS & set(archive.namelist()):
        raise NotData(f"{content.name}: is an office document. Save its table as CSV.")
    members = [member for member in archive.infolist() if not member.filename.endswith("/")]
    content.check_claim(sum(member.file_size for member in members))

    @contextmanager
    def opened(member: zipfile.ZipInfo, name: str) -> Iterator[Content]:
        if member.flag_bits & 1:
            raise RbmError(f"{name}: needs a password. Unpack the archive yourself.")
        try:
            stream = archive.open(member)
        except _FAILURES as error:
            raise content.damaged(error) from error
        with stream:
            yield Content(name, stream.read, None, content, _path(member))

    names = (f"{content.name}:{_path(member)}" for member in members)
    return [
        Entry(name, _path(member), partial(opened, member, name))
        for member, name in zip(members, names, strict=True)
    ]


def _path(member: zipfile.ZipInfo) -> str:
    """macOS and Linux store UTF-8 without the flag that says so, and old Windows a backslash."""
    path = member.filename.replace("\\", "/")
    try:
        return path if member.flag_bits & 0x800 else path.encode("cp437").decode()
    except UnicodeError:
        return path
