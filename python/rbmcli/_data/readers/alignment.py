"""Aligned sequences in FASTA, A2M, A3M or Stockholm form. A block holds their letters' codes."""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from rbmcli._data.block import PIECE_VALUES, Block
from rbmcli._data.choosing import choose_columns
from rbmcli._data.files.content import Content
from rbmcli._data.reading import Reading
from rbmcli._data.tables import lines
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted

# A header and then letters. A table whose first name starts with > has a delimiter there.
_FASTA = re.compile(
    rb"\s*([#;][^\r\n]*[\r\n]\s*)*>[^\r\n]*"
    rb"(\Z|[\r\n]\s*(\Z|[>;]|[A-Za-z.*~?-]{2}[^\r\n,;|\t]*\s*([\r\n]|\Z)))"
)
_STOCKHOLM = re.compile(rb"\s*# ?STOCKHOLM")
_MARK = b"\xef\xbb\xbf"
_BLANKS = b" \t\0\x1a"
_STRAY = re.compile(rb"[^A-Za-z.*~?-]")
_INSERTS = f"{string.ascii_lowercase}.".encode()
_AS_MATCHES = bytes.maketrans(_INSERTS + b"~", f"{string.ascii_uppercase}--".encode())
# What HH-suite puts among the sequences of an A3M file.
_ANNOTATIONS = {"ss_pred", "ss_conf", "ss_dssp", "sa_dssp", "aa_pred", "aa_dssp"}
_DECIDING_SEQUENCES = 200

_Lines = Iterator[tuple[int, bytes]]  # each with its number


class _Sequence(NamedTuple):
    line: int
    name: str
    letters: bytes


def recognises(head: bytes) -> bool:
    if encoding := lines.wide_encoding(head):
        head = head.decode(encoding, "ignore").encode()
    head = head.removeprefix(_MARK)
    return bool(_STOCKHOLM.match(head) or _FASTA.match(head))


def read(content: Content, reading: Reading) -> Iterator[Block]:
    texts = chain.from_iterable(text.splitlines() for text in lines.whole_lines(content))
    stripped = (text.removeprefix(_MARK).strip(_BLANKS) for text in texts)
    numbered = (line for line in enumerate(stripped, 1) if line[1])
    start = list(islice(numbered, 1))
    parse = _stockholm if start and _STOCKHOLM.match(start[0][1]) else _fasta
    sequences = _checked(parse(chain(start, numbered), content), content)
    first = list(islice(sequences, _DECIDING_SEQUENCES))
    if not first:
        raise RbmError(f"{content.name}: holds no sequence.")
    dropped, length = _inserts_and_length([sequence.letters for sequence in first], reading)
    columns = choose_columns(length, (), 0, content, reading)
    inserts = 0
    sequences = chain(first, sequences)
    while some := list(islice(sequences, max(1, PIECE_VALUES // length))):
        rows = [sequence.letters.translate(_AS_MATCHES, dropped) for sequence in some]
        for sequence, row in zip(some, rows, strict=True):
            if len(row) != length:
                raise RbmError(
                    f"{content.name}, line {sequence.line}: {sequence.name[:60]!r} has "
                    f"{counted(len(row), 'site')}, but others have {length:,}. The sequences must "
                    "be aligned."
                )
            inserts += len(sequence.letters) - length
        values = np.frombuffer(b"".join(rows), np.uint8).reshape(-1, length)[:, columns.values]
        missing = values == ord("?")
        yield Block(
            content.name,
            np.where(missing, np.float32("nan"), values) if missing.any() else values,
            np.array([sequence.line for sequence in some]),
            names=[sequence.name for sequence in some],
            is_text=True,
            columns=columns,
            is_alignment=True,
            alphabet=reading.request.alphabet,
        )
    if inserts:
        content.remarks.append(f"{counted(inserts, 'insert')} (lower case or .) left out")


def _inserts_and_length(sequences: list[bytes], reading: Reading) -> tuple[bytes, int]:
    """Lower case and dots are inserts, unless the sequences are better aligned with them."""
    whole = Counter(map(len, sequences)).most_common(1)[0]
    matches = [letters.translate(None, _INSERTS) for letters in sequences]
    bare = Counter(map(len, matches)).most_common(1)[0]
    if not bare[0] or not any(map(bytes.isupper, matches)):
        return b"", whole[0]
    # Dots that stand for no insert fill whole columns, unless they are gaps.
    dots = {np.equal(bytearray(letters), ord(".")).tobytes() for letters in sequences}
    may_be_inserts = len(dots) == 1 or not all(letters == letters.upper() for letters in sequences)
    as_inserts = bare[0] in reading.widths, bare[1], may_be_inserts
    if as_inserts > (whole[0] in reading.widths, whole[1], False):
        return _INSERTS, bare[0]
    return b"", whole[0]


def _checked(sequences: Iterable[_Sequence], content: Content) -> Iterator[_Sequence]:
    for line, name, letters in sequences:
        if name in _ANNOTATIONS:
            continue
        where = f"{content.name}, line {line}: {name[:60]!r}"
        if stray := _STRAY.search(letters):
            found = lines.decode(letters[stray.start() : stray.start() + 8])[0]
            raise RbmError(
                f"{where} has {found!r} at place {stray.start() + 1}, which is no letter."
            )
        if not letters:
            raise RbmError(f"{where} has no letters.")
        yield _Sequence(line, name, letters)


def _fasta(numbered: _Lines, content: Content) -> Iterator[_Sequence]:
    """A name ends at the first blank."""
    start, name = 0, ""
    parts: list[bytes] = []
    for number, text in chain(numbered, [(0, b">")]):
        if text.startswith(b">"):
            if start:
                yield _Sequence(start, name, b"".join(parts).translate(None, _BLANKS))
            start, parts = number, []
            name = lines.decode(b"".join(text[1:].split(None, 1)[:1]))
        elif not text.startswith((b";", b"#")):
            if not start:
                raise RbmError(f"{content.name}, line {number}: FASTA must start with a > line.")
            parts.append(text)


def _stockholm(numbered: _Lines, content: Content) -> Iterator[_Sequence]:
    """A sequence may come in several blocks. Any reference line says which columns are matches."""
    found: dict[bytes, tuple[int, bytearray]] = {}
    reference = b""
    for number, text in numbered:
        words = text.split()
        if words[:2] == [b"#=GC", b"RF"]:
            reference += b"".join(words[2:])
        elif text == b"//":
            matches = ~np.isin(np.frombuffer(reference, np.uint8), list(b".-~_"))
            for name, (line, letters) in found.items():
                row = np.frombuffer(letters, np.uint8)
                own = (
                    row[matches].tobytes().translate(_AS_MATCHES)
                    if len(row) == len(matches)
                    else row.tobytes()
                )
                yield _Sequence(line, lines.decode(name), own)
            if inserts := int((~matches).sum()):
                content.remarks.append(f"{counted(inserts, 'insert column')} left out")
            found, reference = {}, b""
        elif not text.startswith(b"#"):
            found.setdefault(words[0], (number, bytearray()))[1].extend(b"".join(words[1:]))
    if found:
        raise RbmError(f"{content.name}: is cut short: a Stockholm alignment ends with //.")
