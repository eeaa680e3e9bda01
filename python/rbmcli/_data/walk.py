"""One pass through folders and archives to the reader of each file, and what it has to say."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace

from rbmcli._data import readers
from rbmcli._data.block import Block
from rbmcli._data.files import tar_archive, zip_archive
from rbmcli._data.files.compression import decompressed
from rbmcli._data.files.content import KNOWN_FORMATS, Content, NotData
from rbmcli._data.files.entry import Entry, has_pictures
from rbmcli._data.in_memory import InMemory
from rbmcli._data.readers import npz
from rbmcli._data.reading import Reading
from rbmcli._data.settling import settle
from rbmcli._system.errors import RbmError
from rbmcli._system.text import counted, listed

_MOST_NOTES = 3


class Walk:
    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self.files = 0  # that had rows
        self._strays = 0
        self._stray_names: list[str] = []  # the first few
        self._remarks: dict[str, str] = {}  # and the first file of each
        self._more_remarks = 0

    def file(
        self, content: Content, part: str | None = None, may_be_stray: bool = False
    ) -> Iterator[Block]:
        if not content.head:
            raise NotData(f"{content.name} is empty.")
        if tar_archive.recognises(content.head):
            yield from self._archive(content, part, *tar_archive.entries(content))
        elif zip_archive.recognises(content.head):
            entries = zip_archive.entries(content)
            if npz.recognises(content, entries, self._reading):
                yield from self._rows(content, npz.read(content, entries, part, self._reading))
            else:
                yield from self._archive(content, part, entries, has_pictures(entries))
        else:
            reading = replace(self._reading, may_be_stray=may_be_stray)
            yield from self._rows(content, readers.read(content, part, reading))

    def in_memory(self, given: InMemory) -> Iterator[Block]:
        return self._rows(*given.open(self._reading))

    def members(self, entries: Iterable[Entry], among_pictures: bool) -> Iterator[Block]:
        """Beside pictures or .npy files, any other format is taken for labels or a backup."""
        for entry in entries:
            among_pictures |= entry.is_picture_or_npy
            if not (yield from self._member(entry, among_pictures)):
                self._strays += 1
                self._stray_names = [*self._stray_names, entry.name][:4]

    def notes(self) -> list[str]:
        notes = [f"{name}: {remarks}" for remarks, name in self._remarks.items()]
        if self._more_remarks:
            notes[-1] += f"; like things in {counted(self._more_remarks, 'more file')}"
        return notes + [self._passed_over()] * bool(self._strays)

    def nothing_in(self, name: str) -> RbmError:
        reason = f" ({self._passed_over()})" if self._strays else ""
        return NotData(f"{name}: holds no file that is {KNOWN_FORMATS}{reason}.")

    def _archive(
        self, content: Content, part: str | None, entries: Iterable[Entry], among_pictures: bool
    ) -> Iterator[Block]:
        before = self.files
        if part is None:
            yield from self.members(entries, among_pictures)
        else:
            wanted = part.removeprefix("./").rstrip("/")
            for entry in entries:
                path = entry.path.removeprefix("./")
                if path == wanted and entry.open is not None:
                    with entry.open() as member:
                        yield from self.file(decompressed(member))
                elif path.startswith(f"{wanted}/"):
                    yield from self.members([entry], among_pictures)
        if self.files == before:
            raise self.nothing_in(content.name if part is None else f"{content.name}:{part}")

    def _member(self, entry: Entry, among_pictures: bool) -> Generator[Block, None, bool]:
        """Returns whether it was data."""
        if entry.open is None or entry.is_hidden:
            return False
        only_pictures = entry.is_named_as_other or among_pictures
        try:
            with entry.open() as content:
                if entry.is_picture_or_npy or not only_pictures:
                    content = decompressed(content)
                if only_pictures:
                    yield from self._rows(
                        content, readers.read_picture_or_npy(content, self._reading)
                    )
                else:
                    yield from self.file(content, may_be_stray=not entry.is_named_as_data)
        except NotData:
            if entry.is_picture_or_npy or (entry.is_named_as_data and not among_pictures):
                raise
            return False
        return True

    def _rows(self, content: Content, blocks: Iterator[Block]) -> Iterator[Block]:
        block = None
        for block in settle(blocks, self._reading, content.remarks):
            if self._reading.columns is None and block.columns and block.columns.header:
                self._reading = replace(self._reading, columns=block.columns)
            yield block
        if block is None:
            raise RbmError(f"{content.name}: has only empty rows.")
        self.files += 1
        remarks = ", ".join(content.remarks)
        if remarks in self._remarks or (remarks and len(self._remarks) == _MOST_NOTES):
            self._more_remarks += 1
        elif remarks:
            self._remarks[remarks] = content.name

    def _passed_over(self) -> str:
        files = counted(self._strays, "hidden or other file")
        return f"passed over {files}: {listed(self._stray_names)}"
