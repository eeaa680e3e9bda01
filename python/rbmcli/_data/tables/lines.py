"""A text file as whole lines of bytes in which ASCII is itself, whatever its encoding."""

import codecs
from collections.abc import Iterator

from rbmcli._data import limits
from rbmcli._data.files.content import Content
from rbmcli._system.errors import RbmError

_STEP_BYTES = 1 << 19


def wide_encoding(head: bytes) -> str | None:
    """UTF-16 or UTF-32, by a byte-order mark or else by the zeros that ASCII has in UTF-16."""
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    for encoding, high in (("utf-16-le", head[1::2]), ("utf-16-be", head[::2])):
        if high.count(0) > 0.8 * len(high) and head.count(0) == high.count(0):
            return encoding
    return None


def decode(text: bytes) -> str:
    """What is not UTF-8 is taken for Windows-1252."""
    try:
        return text.decode()
    except UnicodeDecodeError:
        return text.decode("cp1252", "replace")


def whole_lines(content: Content, limit: int | None = None) -> Iterator[bytes]:
    """As many at a time as have arrived, each with its ending."""
    partial: list[bytes] = []
    size, limit = 0, limit or limits.LINE_BYTES
    for text in _narrow(content):
        # A carriage return at the very end may be half of a line ending.
        cut = max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1
        if cut:
            yield b"".join([*partial, text[:cut]])
            partial, size = [], 0
        partial.append(text[cut:])
        if (size := size + len(text) - cut) > limit:
            raise RbmError(
                f"{content.name}: has a line of over {limit >> 20} MiB, which is the limit."
            )
    if size:
        yield b"".join([*partial, b"\n"])


def _narrow(content: Content) -> Iterator[bytes]:
    parts = iter(lambda: content.read_some(_STEP_BYTES), b"")
    if (encoding := wide_encoding(content.head)) is None:
        yield from parts
        return
    content.remarks.append(encoding.upper()[:6])
    try:
        yield from (text.encode() for text in codecs.iterdecode(parts, encoding))
    except UnicodeError as error:
        raise content.damaged(error) from error
