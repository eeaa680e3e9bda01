"""`rbm classify` from end to end: a class for each row, and a report where the rows have labels."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from rbmcli._data.converting import Rows
from rbmcli._data.labels import classes
from rbmcli._data.labels.classes import Numbers
from rbmcli._data.labels.labelling import Labelling
from rbmcli._data.request import LabelRequest
from rbmcli._data.writers import Style
from rbmcli._library import confusion
from rbmcli._library.classifying import Classifier
from rbmcli._library.model import Model
from rbmcli._library.report import Report
from rbmcli._library.streaming import Results, Stream
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.standard_input import check_one_reader, name_of
from rbmcli._system.text import counted, listed


def classify(
    stream: Stream, model_path: str, request: LabelRequest, probabilities: bool
) -> Report | None:
    """A report takes standard output, so the rows are then written only to a file."""
    run, writer, labelling = stream.run, stream.writer, None
    if request.is_given:
        if writer.output.path == "-":
            if probabilities or writer.names or writer.column_names:
                raise UsageError("with labels the report takes standard output, so give --out.")
            unwritten = replace(writer.output, path=os.devnull)
            stream = replace(stream, writer=replace(writer, output=unwritten))
        others = {"the model": [model_path], "the labels": [request.labels or ""]}
        check_one_reader(others | {"the data": stream.paths})
        labelling = Labelling(request, stream.paths, run.report)
    model, rows = stream.through_model(model_path, labelling=labelling)
    if not model.classes:
        raise UsageError(
            f"{name_of(model_path)}: has no classes. Train it with --labels, --label-column or "
            "--label-folders."
        )
    classifier = Classifier(model.machines, model.tensors, run)
    found: list[Numbers] = []

    def results(pieces: Iterable[Rows]) -> Results:
        for part in _parts(pieces, classifier.rows_at_once):
            chances = classifier.probabilities(part.units)
            likeliest = chances.argmax(axis=1).astype(np.int32)
            if labelling is not None:
                found.append(likeliest)
            yield chances if probabilities else likeliest, part

    style = Style(model.classes) if probabilities else Style(["label"], classes=model.classes)
    stream.write(results(rows), style)
    if labelling is None:
        return None
    given = np.concatenate(found)
    return _report(labelling.labels(len(given)), given, model, classifier.method, stream)


def _parts(pieces: Iterable[Rows], most: int) -> Iterator[Rows]:
    return (part for piece in pieces for part in piece.parts(most))


def _report(labels: list[str], given: Numbers, model: Model, method: str, stream: Stream) -> Report:
    if not any(labels):
        raise RbmError("no row has a label, so there is no error rate.")
    unknown = classes.in_order(set(labels) - set(model.classes))
    if set(labels).isdisjoint(model.classes):
        raise RbmError(
            f"the labels are {listed(unknown)}, but the model has {listed(model.classes)}."
        )
    names = (*model.classes, *unknown)
    truth = classes.numbered(labels, names)
    if unknown:
        rows = counted(int((truth >= len(model.classes)).sum()), "row")
        stream.run.report.warn(
            f"the model has no class {listed(unknown)}, so the errors include {rows} of that."
        )
    return confusion.report(truth, given, names, method)
