"""Names in CSV: harmless in a spreadsheet and on a terminal, and the same when read back.

A name that needs it is guarded: it gets a leading apostrophe, and within it control characters are
escaped and backslashes doubled. Only what guarding could have made is undone in reading, so names
from other programs are left as they are.
"""

import re

from rbmcli._data.tables.lines import decode
from rbmcli._system.text import printable

_NEEDS_GUARD = re.compile(r"\s*[-+=@'\uff0b\uff0d\uff1d\uff20]")
# Delimiters, and what our reader would trim or take for a comment.
_NEEDS_QUOTES = re.compile(r'[",;|]|^[\s%\ufeff]|^//|#|\s$')
_ESCAPE = re.compile(r"\\(\\|[nrt]|x[0-9a-f]{2}|u[0-9a-f]{4})")


def write_name(name: str) -> bytes:
    """The name as one field."""
    text = _guarded(name)
    if _NEEDS_QUOTES.search(text):
        text = '"' + text.replace('"', '""') + '"'
    return text.encode()


def read_name(cell: bytes) -> str:
    text = decode(cell)
    if not text.startswith("'"):
        return text
    name = _ESCAPE.sub(lambda match: match[0].encode().decode("unicode_escape"), text[1:])
    return name if _guarded(name) == text else text


def read_names(cells: list[bytes]) -> list[str]:
    """In one go, unless some are guarded or hold a line break."""
    text = b"\n".join(cells)
    if b"'" in text or text.count(b"\n") != len(cells) - 1 or not text.isascii():
        return list(map(read_name, cells))
    return text.decode().split("\n")


def _guarded(name: str) -> str:
    if printable(name) == name and not _NEEDS_GUARD.match(name):
        return name
    return "'" + printable(name.replace("\\", "\\\\"))
