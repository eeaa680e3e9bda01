"""The rows that DATA stands for."""

import os
from collections.abc import Iterator, Sequence

from rbmcli._data.block import Block
from rbmcli._data.files.compression import decompressed
from rbmcli._data.files.entry import Entry, has_pictures
from rbmcli._data.files.paths import Folder, NamedFile, find
from rbmcli._data.in_memory import InMemory
from rbmcli._data.reading import Reading
from rbmcli._data.settling import join_pictures
from rbmcli._data.walk import Walk
from rbmcli._system import standard_input
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter


def given_or_piped(arguments: Sequence[str]) -> Sequence[str]:
    if not arguments and not standard_input.is_redirected():
        raise UsageError("no data was given. Name a file or a folder, or pipe one in.")
    return arguments or ["-"]


class Sources:
    """Iterating gives the blocks of every file in order. For training it may be repeated."""

    def __init__(
        self, arguments: Sequence[str | InMemory], reading: Reading, report: Reporter
    ) -> None:
        self._reading = reading
        self._report = report
        again = reading.deciding_rows is None
        self._given = [
            find(each, again, report) if isinstance(each, str) else each for each in arguments
        ]
        self._read_before = False

    def paths(self, output: str) -> list[str]:
        """Those that `output` must not replace. It may be a stray file, such as an older model.

        Such a file stays a stray, whatever is then written to it.
        """
        paths = [given.path for given in self._given if isinstance(given, NamedFile)]
        real = os.path.realpath("/dev/stdout" if output == "-" else output)
        for given in self._given:
            if not isinstance(given, Folder) or not os.path.isfile(real):  # noqa: PTH113
                continue
            for number, entry in enumerate(given.entries):
                if os.path.realpath(entry.name) == real:
                    is_data = os.path.getsize(real) and any(  # noqa: PTH202
                        Walk(self._reading).members([entry], has_pictures(given.entries))
                    )
                    paths += [real] if is_data else []
                    given.entries[number] = Entry(entry.name, "", None)
        return paths

    def __iter__(self) -> Iterator[Block]:
        walk = Walk(self._reading)
        with self._report.progress("reading", None, "rows") as advance:
            for block in join_pictures(self._blocks(walk)):
                yield block
                advance(len(block))
        if not self._read_before:
            for note in walk.notes():
                self._report.note(note)
        self._read_before = True

    def _blocks(self, walk: Walk) -> Iterator[Block]:
        for given in self._given:
            if isinstance(given, Folder):
                yield from walk.members(given.entries, has_pictures(given.entries))
            elif isinstance(given, InMemory):
                yield from walk.in_memory(given)
            else:
                with given.open() as content:
                    yield from walk.file(decompressed(content), given.part)
        if not walk.files:
            raise walk.nothing_in(", ".join(given.name for given in self._given))
