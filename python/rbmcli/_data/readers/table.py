"""Tables in text. The first lines settle the layout, and the core's parser reads the rows."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from rbmcli._data import limits
from rbmcli._data.block import Block
from rbmcli._data.files.content import Content, NotData
from rbmcli._data.lexicon import Lexicon
from rbmcli._data.reading import Reading
from rbmcli._data.tables import lines
from rbmcli._data.tables.layout import TableLayout, find_layout
from rbmcli._data.tables.names import read_names
from rbmcli._data.tables.sample import Sample, first_lines
from rbmcli._data.tables.vocabulary import Vocabulary
from rbmcli._native import core
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted

_NOT_TABLES = {
    rb"%%MatrixMarket": "is in Matrix Market form. Save it by scipy.sparse.save_npz.",
    rb"(CLUSTAL|MUSCLE) .*alignment|#NEXUS|\s*\d+ +\d+ *\r?\n\S+ +[A-Z-]{10}": (
        "is an alignment in Clustal, NEXUS or PHYLIP form. Save it as FASTA or Stockholm."
    ),
}


def recognises(head: bytes) -> bool:
    return lines.wide_encoding(head) is not None or b"\0" not in head


def read(content: Content, reading: Reading) -> Iterator[Block]:
    for start_of_file, remedy in _NOT_TABLES.items():
        if re.match(start_of_file, content.head):
            raise NotData(f"{content.name}: {remedy}")
    start, rest = first_lines(lines.whole_lines(content))
    sample = Sample(start, content, reading)
    layout = find_layout(sample, content, reading)
    columns = layout.columns
    vocabulary = Vocabulary.of(layout.cells, reading)
    content.remarks += ["decimal commas"] * vocabulary.decimal_comma
    if vocabulary.points_in_doubt and sample.delimiter == ";":
        content.remarks.append("numbers such as 1.234 read as fractions and not as thousands")
    texts = [*columns.identifiers, *([] if columns.label is None else [columns.label])]
    parser = core.RowParser(
        sample.dialect,
        columns.count,
        columns.values,
        texts,
        [getattr(core.Spelling, spelling) for spelling in vocabulary.spellings],
        layout.header,
        sample.hash_starts_names or reading.request.id_columns is not None or columns.label == 0,
        reading.words is not None,
    )
    lexicon = None if reading.words is None else Lexicon()

    skipped = Counter({"title line": layout.titles, "comment": layout.comments})
    text, line = b"", layout.first.line
    for more in chain([start[layout.first.offset :]], rest, [b""]):
        text += more
        parsed = parser.parse(text, line, last=not more)
        text, line = text[parsed.bytes_read :], parsed.next_line
        skipped.update(
            {
                "comment": parsed.comments,
                "blank line": parsed.blanks,
                "repeated header": parsed.headers,
            }
        )
        if len(numbers := parsed.lines()):
            cells, labels = read_names(parsed.identifiers()), []
            if columns.label is not None:
                labels = cells[len(texts) - 1 :: len(texts)]
                del cells[len(texts) - 1 :: len(texts)]
            values = parsed.values().reshape(len(numbers), -1)
            yield Block(
                content.name,
                lexicon.adopted(values, read_names(parsed.words())) if lexicon else values,
                numbers,
                names=_row_names(cells, len(columns.identifiers)),
                labels=labels,
                is_text=True,
                columns=columns,
                words=vocabulary.words,
                lexicon=lexicon,
            )
        if (bad := parsed.bad_row()) is not None:
            raise _error(content.name, layout, vocabulary, *bad)
    content.remarks += [f"{counted(n, what)} skipped" for what, n in skipped.items() if n]


def _row_names(names: list[str], each: int) -> list[str]:
    if each <= 1:
        return names
    return [" ".join(filter(None, names[at : at + each])) for at in range(0, len(names), each)]


def _error(
    name: str,
    layout: TableLayout,
    vocabulary: Vocabulary,
    fault: "core.Fault",
    line: int,
    cell: int,
    text: bytes,
) -> RbmError:
    where = f"{name}, line {line}"
    if fault == core.Fault.ROW_OR_COMMENT:
        return RbmError(
            f"{where}: may be a comment, or a row named {lines.decode(text)[:40]}. Put a space "
            f"after the # of a comment, or give --id-columns {len(layout.columns.identifiers)} to "
            "read such rows."
        )
    if fault == core.Fault.RAGGED:
        found = counted(cell, "cell") if cell <= limits.ROW_CELLS else "too many cells"
        return RbmError(
            f"{where}: has {found}, but the table has {layout.columns.count:,} columns."
        )
    return RbmError(
        f"{where}, {layout.columns.describe(cell)}: found {lines.decode(text)[:40]!r}, but "
        f"{vocabulary.objection(text, cell)}"
    )
