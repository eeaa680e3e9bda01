"""What a path on the command line stands for: a folder's files, a file, or standard input."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from rbmcli._data.files.content import Content
from rbmcli._data.files.entry import Entry
from rbmcli._data.files.spool import ReadSome, spooled
from rbmcli._system import standard_input
from rbmcli._system.errors import file_error
from rbmcli._system.reporter import Reporter


class Folder(NamedTuple):
    name: str
    entries: list[Entry]  # all that is below it, in natural order and named by their paths


def find(argument: str, again: bool, report: Reporter) -> "Folder | NamedFile":
    try:
        path, part = _split_part(argument)
        if path != "-" and Path(path).is_dir():
            return Folder(path, list(_below(path, frozenset(), report)))
    except OSError as error:
        raise file_error(error.filename or argument, "read", error) from error
    return NamedFile(path, report, part, again)


def _split_part(argument: str) -> tuple[str, str | None]:
    """`file:name` as the file and the name, unless there is a file with the colon in its name."""
    try:
        if argument != "-":
            os.stat(argument)  # noqa: PTH116
    except OSError:
        for colon in reversed([match.start() for match in re.finditer(":", argument)]):
            path = argument[:colon]
            if path == "-" or (os.path.exists(path) and not os.path.isdir(path)):  # noqa: PTH110, PTH112
                return path, argument[colon + 1 :]
        raise
    return argument, None


class NamedFile:
    """A file or a pipe. With `again`, a pipe is kept, so that it can be opened once more."""

    def __init__(
        self, path: str, report: Reporter, part: str | None = None, again: bool = False
    ) -> None:
        self.path, self.part, self._again, self._report = path, part, again, report
        self.name = standard_input.name_of(path)
        self._kept: BinaryIO | None = None

    @contextmanager
    def open(self) -> Iterator[Content]:
        with ExitStack() as closing:
            file = self._kept
            if file is None:
                file = closing.enter_context(self._opened())
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode) or file.tell() != 0:
                    read_some: ReadSome = partial(standard_input.read_some, file.fileno())
                    if not self._again:
                        yield Content(self.name, read_some)
                        return
                    file = self._kept = spooled(self.name, read_some)
            file.seek(0)
            content = Content(self.name, cast(BufferedReader, file).read1, file)
            content.is_pipe = file is self._kept
            yield content

    def _opened(self) -> BinaryIO:
        try:
            if self.path != "-":
                return open(self.path, "rb")  # noqa: PTH123
            standard_input.wait(self._report)
            return open(0, "rb", closefd=False)
        except OSError as error:
            raise file_error(self.name, "read", error) from error


def _below(folder: str, above: frozenset[Path], report: Reporter) -> Iterator[Entry]:
    real = Path(folder).resolve()
    if real in above:  # a link back to a folder that is being read
        return
    with os.scandir(folder) as listing:
        items = sorted(listing, key=lambda item: natural_order(item.name))
    for item in items:
        entry = Entry(item.path, item.name, None)
        if entry.is_hidden:
            yield entry
        elif item.is_dir():
            yield from _below(item.path, above | {real}, report)
        elif item.is_file() or (entry.is_named_as_data and item.is_symlink()):
            yield Entry(item.path, item.name, NamedFile(item.path, report).open)
        else:
            yield entry


def natural_order(name: str) -> tuple[list[str | int], str]:
    """2.png comes before 10.png, in any locale."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
