"""Gives each row its label from a file: by name where the file has names, else by position."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from rbmcli._data.choosing import one_column
from rbmcli._data.labels.label_file import LabelFile
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted, listed

Table = list[list[str]]

_USUAL_TITLES = re.compile(r"(.*[ _.])?(labels?|class(es)?|targets?|category|species)|y", re.I)
_EXTENSION = re.compile(r"\.[A-Za-z][A-Za-z0-9]{1,4}$")


def by_position(
    file: LabelFile, rows: int, example: str | None, column: str | None, report: Reporter
) -> list[str]:
    """For a file that by_name() could not match. `example` is a row's name, if they have any."""
    for table in file.tables:
        firsts = [cells[0] for cells in table]
        if column is not None and len(table) in (rows, rows + 1) and example is None:
            labels = _column(file.name, table, None, column)
            return _in_order(file.name, labels, rows, report)
        if len(table) > 1 and (_count_up(firsts) or _count_up(firsts[1:])):
            labels = _column(file.name, table, 0, column)[not _count_up(firsts) :]
            return _in_order(file.name, labels, rows, report)
        if len(set(firsts)) == len(firsts) > 2 and " ".join(table[-1]) not in file.labels:
            own = f"are named as {example!r} is" if example else "have no names"
            raise RbmError(
                f"{file.name}: has names such as {firsts[-1][:60]!r}, but the rows {own}. For "
                "labels in the rows' order, give a file of the labels alone."
            )
    if column is not None:
        raise RbmError(f"{file.name}: has no columns for --label-column to choose from.")
    return _in_order(file.name, file.labels, rows, report)


def by_name(
    file: LabelFile, names: Sequence[str], column: str | None, report: Reporter
) -> list[str] | None:
    """None if no column of the file holds the rows' names. `column` is that of the labels."""
    for table in file.tables if names else []:
        found = [_lines_of(names, [cells[at] for cells in table]) for at in range(len(table[0]))]
        named = max(range(len(found)), key=lambda at: len(set(found[at].values())))
        if not (lines := found[named]) or (len(table) == 1 and len(table[0]) > 2):
            continue
        labels = _column(file.name, table, named, column)
        _check_matches(file.name, [cells[named] for cells in table], labels, lines, names)
        used = {table[line][named] for line in lines.values()}
        if unused := [cells[named] for cells in table[1:] if cells[named] not in used]:
            report.note(
                f"{file.name}: {counted(len(unused), 'name')} of no row, such as {unused[0]!r}"
            )
        return [labels[lines[row]] if row in lines else "" for row in range(len(names))]
    return None


def _forms(name: str) -> Iterator[str]:
    """A path, and then ever less of its start."""
    parts = name.replace("\\", "/").removeprefix("./").split("/")
    return ("/".join(parts[first:]) for first in range(len(parts)))


def _lines_of(names: Sequence[str], listed_names: Sequence[str]) -> dict[int, int]:
    """By the number of each row that is listed, its line. Either side may have the longer path."""
    whole = {next(_forms(name)): line for line, name in enumerate(listed_names) if name}
    ends: dict[str, int | None] = {}
    for name, line in whole.items():
        for form in _forms(name):
            ends[form] = None if form in ends else line
    lines = {}
    for row, name in enumerate(names):
        forms = list(_forms(name))
        bare = [_EXTENSION.sub("", form) for form in forms]
        found = next((whole[form] for form in forms + bare if form in whole), ends.get(forms[0]))
        if found is not None:
            lines[row] = found
    return lines


def _check_matches(
    file: str,
    listed_names: Sequence[str],
    labels: Sequence[str],
    lines: dict[int, int],
    names: Sequence[str],
) -> None:
    given: dict[str, str] = {}
    for name, label in zip(listed_names, labels, strict=True):
        if name and given.setdefault(name, label) != label:
            raise RbmError(f"{file}: gives {name!r} both {given[name]!r} and {label!r}.")
    taken: dict[int, str] = {}
    for row, line in lines.items():
        if taken.setdefault(line, names[row]) != names[row]:
            raise RbmError(
                f"{file}: {listed_names[line]!r} could be {taken[line]} or {names[row]}. Give "
                "more of each path."
            )


def _column(file: str, table: Table, named: int | None, asked: str | None) -> list[str]:
    """The labels, with any header. `named` is the column of names."""
    header = table[0]
    others = [at for at in range(len(header)) if at != named]
    if asked is not None:
        others = [one_column(asked, len(header), header, file)]
    elif len(others) > 1:
        others = [at for at in others if _USUAL_TITLES.fullmatch(header[at])]
    if len(others) != 1:
        raise RbmError(
            f"{file}: has the columns {listed(header, 6)}. Choose the labels with --label-column."
        )
    return [cells[others[0]] for cells in table]


def _count_up(cells: Sequence[str]) -> bool:
    """As the row numbers that pandas and R write."""
    return any(
        all(cell == str(number) for number, cell in enumerate(cells, first)) for first in (0, 1)
    )


def _in_order(file: str, labels: list[str], rows: int, report: Reporter) -> list[str]:
    # A blank line is a row with no label, unless the rows have run out.
    filled = len(labels) - next((n for n, label in enumerate(reversed(labels)) if label), 0)
    lone = Counter(labels)[labels[0]] == 1
    is_title = lone and _USUAL_TITLES.fullmatch(labels[0]) is not None
    if is_title or (lone and filled == rows + 1 and not labels[0].lstrip("-").isdecimal()):
        report.note(f"{file}: {labels[0][:40]!r} is taken for a header")
        labels, filled = labels[1:], filled - 1
    if filled <= rows <= len(labels):
        return labels[:rows]
    hint = " For a row with no label, leave a blank line or write NA."
    if filled > rows:
        hint = " If its first line is a header, make it `label`." * (filled == rows + 1)
    raise RbmError(
        f"{file}: has {counted(max(filled, min(len(labels), rows)), 'label')}, but the data has "
        f"{counted(rows, 'row')}. They are matched in order, so the counts must agree.{hint}"
    )
