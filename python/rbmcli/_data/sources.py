"""The files that DATA stands for, and their rows."""

import io
import os
import re
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from rbmcli._data.block import Block, join_pictures
from rbmcli._data.readers import KNOWN_FORMATS, READERS
from rbmcli._system import standard_input
from rbmcli._system.errors import RbmError, file_error
from rbmcli._system.reporter import Reporter
from rbmcli._system.text import counted

DATA_EXTENSIONS = tuple(extension for reader in READERS for extension in reader.EXTENSIONS)


@dataclass
class _File:
    path: str
    may_be_stray: bool = False
    content: bytes | None = None  # of a pipe, which can be read only once

    @property
    def name(self) -> str:
        return standard_input.name_of(self.path)

    def open(self, report: Reporter) -> BinaryIO:
        if self.content is None:
            if self.path == "-":
                self.content = standard_input.read_all(report)
            else:
                stream = open(self.path, "rb")  # noqa: PTH123, SIM115
                if stream.seekable():
                    return stream
                with stream:
                    self.content = stream.read()
        return io.BytesIO(self.content)


class Sources:
    """Iterating gives the blocks of every file in order, and may be repeated."""

    def __init__(self, paths: Sequence[str], report: Reporter) -> None:
        self._given = paths
        self._report = report
        self._strays: list[str] = []
        self._files: list[_File] = []
        self._read_before = False
        for path in paths:
            try:
                if path != "-" and os.path.isdir(path):  # noqa: PTH112
                    self._add_folder(path, frozenset())
                    continue
                if path != "-":
                    os.stat(path)  # noqa: PTH116
            except OSError as error:
                raise file_error(error.filename or path, "read", error) from error
            self._files.append(_File(path))

    def paths(self, output: str) -> list[str]:
        """Those that `output` must not replace. It may be a stray file, such as an older model."""
        real = os.path.realpath(output)
        exists = Path(real).is_file()
        return [
            file.path
            for file in self._files
            if not file.may_be_stray
            or (exists and os.path.realpath(file.path) == real and any(self._read(file)))
        ]

    def __iter__(self) -> Iterator[Block]:
        return join_pictures(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        strays = list(self._strays)
        found = False
        with self._report.progress("reading", len(self._files), "files") as advance:
            for file in self._files:
                if (yield from self._read(file)):
                    found = True
                else:
                    strays.append(file.name)
                advance(1)
        passed_over = ""
        if strays:
            examples = ", ".join(strays[:3]) + (", ..." if len(strays) > 3 else "")
            passed_over = (
                f"passed over {counted(len(strays), 'hidden or unknown file')}: {examples}"
            )
        if not found:
            reason = f" ({passed_over})" if strays else ""
            raise RbmError(
                f"{', '.join(self._given)}: holds no file that is {KNOWN_FORMATS}{reason}."
            )
        if strays and not self._read_before:
            self._report.note(passed_over)
        self._read_before = True

    def _read(self, file: _File) -> Generator[Block, None, bool]:
        """Returns whether the file was data."""
        try:
            with file.open(self._report) as stream:
                for reader in READERS:
                    stream.seek(0)
                    if (blocks := reader.read(stream, file.name)) is not None:
                        yield from blocks
                        return True
                empty = stream.seek(0, os.SEEK_END) == 0
        except OSError as error:
            raise file_error(file.name, "read", error) from error
        if file.may_be_stray:
            return False
        problem = "is empty" if empty else f"is damaged, or is not {KNOWN_FORMATS}"
        raise RbmError(f"{file.name}: {problem}.")

    def _add_folder(self, folder: str, above: frozenset[Path]) -> None:
        real = Path(folder).resolve()
        if real in above:  # a link back to a folder that is being read
            return
        with os.scandir(folder) as listing:
            entries = sorted(listing, key=lambda entry: _natural_order(entry.name))
        for entry in entries:
            named_as_data = entry.name.lower().endswith(DATA_EXTENSIONS)
            if entry.name.startswith("."):
                self._strays.append(entry.path)
            elif entry.is_dir():
                self._add_folder(entry.path, above | {real})
            elif entry.is_file() or (named_as_data and entry.is_symlink()):
                self._files.append(_File(entry.path, may_be_stray=not named_as_data))
            else:
                self._strays.append(entry.path)


def _natural_order(name: str) -> tuple[list[str | int], str]:
    """2.png comes before 10.png, in any locale."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if position % 2 else part for position, part in enumerate(parts)], name
