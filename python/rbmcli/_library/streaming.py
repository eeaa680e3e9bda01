"""What the commands that turn each row of DATA into a row of output have in common."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rbmcli._data.binarization import Units
from rbmcli._data.converting import Rows, to_rows
from rbmcli._data.labels.labelling import Labelling
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import Reading
from rbmcli._data.request import ReadingRequest
from rbmcli._data.sources import Sources
from rbmcli._data.writers import NamedRows, RowWriter, Style
from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._library.run import Run
from rbmcli._pictures.states import contact_sheet
from rbmcli._system.standard_input import check_one_reader

_SHEET_ROWS = 256

# What was made of some rows, and those rows.
Results = Iterable[tuple[NDArray[Any], Rows]]


@dataclass(frozen=True)
class Stream:
    """The two ends of such a command."""

    paths: Sequence[str]
    request: ReadingRequest
    writer: RowWriter
    run: Run

    def sources(self, reading: Reading, other_inputs: Sequence[str] = ()) -> Sources:
        """Also refuses an output that cannot be written, or is one of the inputs."""
        sources = Sources(self.paths, reading, self.run.report)
        self.writer.output.check([*sources.paths(self.writer.output.path), *other_inputs])
        return sources

    def through_model(
        self,
        path: str,
        mask: str | None = None,
        missing_cells: bool = False,
        labelling: Labelling | None = None,
    ) -> tuple[Model, Iterator[Rows]]:
        """The model, and the data as its visible units."""
        others = [path, *filter(None, [mask])]
        check_one_reader({"the model": [path], "the mask": others[1:], "the data": self.paths})
        model = models.load(path, self.run.report)
        reading = model.preprocessing.reading(self.request, missing_cells)
        if labelling is not None:
            reading, others = labelling.reading(reading), others + labelling.paths
        rows = to_rows(
            self.sources(reading, others), model.preprocessing, self.run.report, from_model=True
        )
        return model, labelling.watch(rows) if labelling else rows

    def write(self, results: Results, style: Style, like: Preprocessing | None = None) -> None:
        """As rows, or as a contact sheet of the first, which are `like` the data."""
        output = self.writer.output
        if output.format == "png" and like is not None:
            output.write(contact_sheet(like.shown(self._first_rows(results)), like.layout))
        else:
            named = self.writer.names or output.format == "fasta"
            self.writer.write(
                (
                    NamedRows(units, rows.origin.row_names() if named else (), kept=rows.cells)
                    for units, rows in results
                ),
                style,
            )
        output.announce(self.run.report)

    def _first_rows(self, results: Results) -> Units:
        shown = []
        for units, _ in results:
            shown.append(units)
            if sum(map(len, shown)) > _SHEET_ROWS:
                self.run.report.note(f"the sheet shows the first {_SHEET_ROWS} rows")
                break
        return np.concatenate(shown)[:_SHEET_ROWS]
