"""Watches rows go by, and then gives their labels from wherever the user said they are."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from rbmcli._data.converting import Rows
from rbmcli._data.labels import classes, folders, label_file, matching
from rbmcli._data.reading import Reading
from rbmcli._data.request import LabelRequest
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter


class Labelling:
    def __init__(self, request: LabelRequest, arguments: Sequence[str], report: Reporter) -> None:
        """`arguments` are DATA. A file of labels is read now, so that its faults come first."""
        if request.label_folders and (request.labels or request.label_column):
            raise UsageError("give --label-folders, or else --labels or --label-column.")
        self._request, self._arguments, self._report = request, arguments, report
        self._file = label_file.read(request.labels, report) if request.labels else None
        self._seen: list[str] = []  # of each row: its name, its file or its label's cell
        self._has_names = False  # other than those that --names makes up
        self._only_by_name = False
        self.option = "--label-folders" if request.label_folders else "--label-column"

    @property
    def paths(self) -> list[str]:
        return [self._file.path] if self._file else []

    def reading(self, reading: Reading) -> Reading:
        return replace(reading, label_column=None if self._file else self._request.label_column)

    def watch(self, pieces: Iterable[Rows]) -> Iterator[Rows]:
        for piece in pieces:
            block = piece.origin
            if self._request.label_folders:
                self._seen += block.names if block.is_pictures else [block.source] * len(block)
            elif self._file is None:
                self._seen += block.labels or [""] * len(block)
            elif self._file.tables:
                is_one_file = not block.names and not block.continues and len(block) == 1
                self._has_names |= bool(block.names) or is_one_file
                self._seen += [block.source] if is_one_file else block.row_names()
            yield piece

    def labels(self, rows: int) -> list[str]:
        """Once all the rows have gone by. Packed rows do not, and so have no names."""
        if self._request.label_folders:
            return folders.from_folders(self._seen, self._arguments) or [""] * rows
        if self._file is None:
            return classes.from_cells(self._seen) or [""] * rows
        file, column = self._file, self._request.label_column
        cells = matching.by_name(file, self._seen, column, self._report)
        if cells is None and not self._only_by_name:
            example = self._seen[0] if self._has_names else None
            cells = matching.by_position(file, rows, example, column, self._report)
        return classes.from_cells(cells or [""] * rows)

    def for_other_rows(self, arguments: Sequence[str]) -> "Labelling":
        """A file that is matched by position gives those no labels."""
        other = Labelling(LabelRequest(), arguments, Reporter())
        other._request, other._file, other._only_by_name = self._request, self._file, True
        return other
