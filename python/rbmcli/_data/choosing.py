"""Picks the columns of a table or an array: by --columns, by the model's names, or by place."""

import re
from collections import Counter
from collections.abc import Sequence

from rbmcli._data.columns import Columns
from rbmcli._data.files.content import Content
from rbmcli._data.reading import Reading
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted, listed

# What programs call unnamed columns: pandas, R, MATLAB, Excel, Polars and rbm.
_NUMBERING_PREFIXES = {"", "V", "X", "Var", "Column", "column_", "v"}
_LAST = ("last", "-1")


def choose_columns(
    count: int, header: Sequence[str], leading: int, content: Content, reading: Reading
) -> Columns:
    """The first `leading` columns look like identifiers, or --id-columns says that they are."""
    known, asked = reading.columns, reading.request
    if leading >= count:
        raise RbmError(
            f"{content.name}: has {counted(count, 'column')}, so --id-columns {leading} leaves no "
            "values."
        )
    values: Sequence[int] = range(leading, count)
    identifiers: Sequence[int] = range(leading)
    if asked.columns is not None:
        values = selected(asked.columns, count, header, content.name)
    if (label := label_position(count, header, content.name, reading)) is not None:
        values = [position for position in values if position != label]
        identifiers = [position for position in identifiers if position != label]
        if not values:
            raise RbmError(f"{content.name}: has no values besides its labels.")

    if header and known is not None and known.header:
        among = range(count) if asked.columns is None and asked.id_columns is None else values
        values = _by_name(known, header, among, values, content, asked.columns is not None)
        names = [known.header[position] for position in known.identifiers]
        if asked.id_columns is None and names and all(name and name in header for name in names):
            identifiers = [header.index(name) for name in names]
    elif (
        known is not None
        and known.count == count
        and (asked.columns, asked.id_columns) == (None, None)
        and not set(identifiers) & set(known.values)
    ):
        values, identifiers = known.values, known.identifiers

    if label in values:
        raise RbmError(f"{content.name}: --label-column names one of the model's values.")

    if identifiers:
        taken = set(values)
        identifiers = [position for position in identifiers if position not in taken]
    if identifiers:
        content.remarks.append(counted(len(identifiers), "identifier column"))
    if unused := count - len(values) - len(identifiers) - (label is not None):
        content.remarks.append(f"{counted(unused, 'column')} left out")
    return Columns(count, values, identifiers, header, label)


def label_position(count: int, header: Sequence[str], source: str, reading: Reading) -> int | None:
    """The column that is asked for, else the one that the model had. A later table may lack it."""
    known, asked = reading.columns, reading.label_column
    if known is None or known.label is None:
        return None if asked is None else one_column(asked, count, header, source)
    name = known.header[known.label] if known.header else None
    if asked not in (None, name, str(known.label + 1), *_LAST):
        return one_column(str(asked), count, header, source)
    if header and name is not None:
        return header.index(name) if name in header else None
    return known.label if count == known.count else None


def one_column(asked: str, count: int, header: Sequence[str], source: str) -> int:
    """For --label-column: a number from 1, a name, or `last`."""
    if asked.isdecimal() and 0 < int(asked[:9]) <= count:
        return int(asked) - 1
    if asked in header:
        return header.index(asked)
    if asked in _LAST:
        return count - 1
    has = f"its columns are {listed(header, 6)}" if header else "it has no header"
    raise RbmError(
        f"{source}: --label-column is {asked!r}, but {has}. Give a name, a number from 1 to "
        f"{count:,}, or last."
    )


def selected(selection: str, count: int, header: Sequence[str], source: str) -> list[int]:
    """As in `cut`: numbers count from 1, and columns keep the file's order."""
    chosen: set[int] = set()
    for item in (item.strip() for item in selection.split(",")):
        numbers = re.fullmatch(r"([0-9]{1,9})?(-)?([0-9]{1,9})?", item)
        only_a_name = item in header and item.isdecimal() and not 0 < int(item[:9]) <= count
        if numbers is None or not (numbers[1] or numbers[3]) or only_a_name:
            if item not in header:
                has = f"its columns are {listed(header)}" if header else "it has no header"
                raise RbmError(f"{source}: --columns names {item!r}, but {has}.")
            chosen.add(header.index(item))
            continue
        first = int(numbers[1] or 1)
        last = int(numbers[3] or count) if numbers[2] else first
        if not 1 <= first <= last <= count:
            raise RbmError(f"{source}: --columns has {item}, but its columns are 1-{count}.")
        chosen.update(range(first - 1, last))
    return sorted(chosen)


def _by_name(
    known: Columns,
    header: Sequence[str],
    among: Sequence[int],
    in_place: Sequence[int],
    content: Content,
    chosen_by_user: bool,
) -> Sequence[int]:
    wanted, found = known.names, [header[position] for position in in_place]
    if wanted == found:
        return in_place
    if list(header) == list(known.header) and not chosen_by_user:
        return known.values
    # The last of two equal names, since identifiers come first.
    positions = {header[position]: position for position in among}
    positions |= _in_another_case(wanted, positions)
    absent = [name for name in wanted if name not in positions]
    if not absent:
        times = Counter(found) | Counter(wanted)
        if repeated := [name for name in wanted if times[name] > 1]:
            raise RbmError(
                f"{content.name}: cannot be matched by name, since {repeated[0]!r} names several "
                "columns. Put the columns in the order that the model has."
            )
        content.remarks.append("columns matched by name")
        return [positions[name] for name in wanted]

    numbered = [_is_numbering(wanted), _is_numbering(found)]
    unrelated = len(absent) == len(wanted)
    if chosen_by_user or all(numbered) or (any(numbered) and unrelated):
        content.remarks.append("columns taken in order, whatever their names")
        return in_place
    raise RbmError(
        f"{content.name}: has no column named {listed([repr(name) for name in absent])}. To take "
        f"columns in order instead, give --columns {in_place[0] + 1}-{in_place[-1] + 1}."
    )


def _in_another_case(wanted: Sequence[str], positions: dict[str, int]) -> dict[str, int]:
    """Each name that matches just one column if case is ignored, and is alone in that."""
    ours, theirs = (Counter(map(str.casefold, names)) for names in (wanted, positions))
    folded = {name.casefold(): at for name, at in positions.items()}
    return {
        name: folded[key] for name in wanted if ours[key := name.casefold()] == theirs[key] == 1
    }


def _is_numbering(names: Sequence[str]) -> bool:
    prefix = names[0][:-1]
    return prefix in _NUMBERING_PREFIXES and any(
        all(name == f"{prefix}{number}" for number, name in enumerate(names, first))
        for first in (0, 1)
    )
