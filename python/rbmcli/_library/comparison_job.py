"""`rbm compare` from end to end: two sets of rows to a report and a figure."""

from collections.abc import Iterable

import numpy as np

from rbmcli._data.block import Block
from rbmcli._data.converting import to_rows
from rbmcli._data.deciding import decide_from_all
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources
from rbmcli._data.variable_coding import as_means
from rbmcli._library import model as models
from rbmcli._library import similarity
from rbmcli._library.copying import Neighbours
from rbmcli._library.distances import unit_of_distance
from rbmcli._library.moments import Moments, correlation
from rbmcli._library.report import Report
from rbmcli._library.requests import ComparisonRequest
from rbmcli._library.run import Run
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output, check_all
from rbmcli._system.standard_input import check_one_reader, name_of

_SIDES = ("real", "generated")
_LEAST_REAL_ROWS = 3  # each needs two neighbours


def compare(
    paths: tuple[str, str],
    reading: ReadingRequest,
    request: ComparisonRequest,
    plot: Output | None,
    run: Run,
) -> Report:
    preprocessing, sets = _read(paths, reading, request, plot, run)
    if len(sets[0]) < _LEAST_REAL_ROWS:
        raise RbmError(f"{name_of(paths[0])}: a comparison needs {_LEAST_REAL_ROWS} real rows.")
    real, generated = map(Moments.of, sets)
    directions = real.components()
    scores = [real.project(rows.spread(len(rows)), directions) for rows in sets]
    neighbours = Neighbours.find(*sets, run)
    nearest = [neighbours.real[:, 0], neighbours.generated[:, 0]]

    unit = unit_of_distance(preprocessing.groups)
    averages = [side.means for side in (real, generated)]
    if preprocessing.variables is not None:
        averages = list(as_means(np.array(averages), preprocessing.variables))
    means = correlation(*averages)
    pairs = correlation(real.pairs(), generated.pairs())
    sides = {
        side: {
            "rows": len(rows),
            "nearest_distance": float(np.median(distances)),
            "repeats": float((distances == 0).mean()),
            "component_means": score.mean(axis=0).tolist(),
            "component_deviations": score.std(axis=0).tolist(),
        }
        for side, rows, distances, score in zip(_SIDES, sets, nearest, scores, strict=True)
    }
    copying = neighbours.copying
    if neighbours.hides_copies:
        run.report.warn(
            "nearly every real row repeats another, so copies cannot be told from fresh rows. If "
            "rows were listed more than once, take out the repeats."
        )
    record = {"mean_correlation": means, "pair_correlation": pairs, "copying": copying} | sides

    def both(key: str, style: str) -> str:
        return "; ".join(
            f"{side} {', '.join(format(value, style) for value in np.ravel(sides[side][key]))}"
            for side in _SIDES
        )

    lines = {
        "rows": both("rows", ","),
        "column means": _said(means),
        "pair covariances": _said(pairs),
        "spread on components": both("component_deviations", ".2f"),
        "nearest real row": f"median {unit}: {both('nearest_distance', 'g')}",
        "equal to a real row": both("repeats", ".1%"),
        "copying": "yes: generated rows are too near to single real ones" if copying else "no",
    }
    if plot is not None:
        from rbmcli._pictures.comparison import comparison_figure

        plot.write(
            comparison_figure(
                {
                    f"Column means, {_said(means)}": averages,
                    f"Pair covariances, {_said(pairs)}": (real.pairs(), generated.pairs()),
                },
                scores,
                nearest,
                unit,
                copying,
                plot.format,
            )
        )
        plot.announce(run.report)
    return Report(record, lines)


def _said(r: float | None) -> str:
    return "no r: one side is constant" if r is None else f"r = {r:.3f}"


def _read(
    paths: tuple[str, str],
    reading: ReadingRequest,
    request: ComparisonRequest,
    plot: Output | None,
    run: Run,
) -> tuple[Preprocessing, tuple[RowSet, RowSet]]:
    """The real rows decide how both sets become states, unless a model does."""
    model_path, reweight = request.model, request.reweight
    if model_path is not None and request.units is not None:
        raise UsageError("--model settles the units, so it does not go with --units.")
    others = list(filter(None, [model_path]))
    check_one_reader({"the model": others, "REAL": paths[:1], "GENERATED": paths[1:]})

    def opened(path: str, how: Reading) -> Sources:
        sources = Sources([path], how, run.report)
        check_all([plot], [*others, *paths, *(sources.paths(plot.path) if plot else [])])
        return sources

    def states(blocks: Iterable[Block], preprocessing: Preprocessing, decided: bool) -> RowSet:
        pieces = to_rows(blocks, preprocessing, run.report, from_model=not decided)
        try:
            return RowSet.of_states((piece.units for piece in pieces), preprocessing.groups)
        except RbmError as error:
            if " --" in str(error):
                raise RbmError(
                    f"{error} Here, give --units, or such options to `rbm binarize` first."
                ) from error
            raise

    blocks: Iterable[Block]
    if model_path is None:
        asked = PreprocessingRequest(units=request.units)
        sources = opened(paths[0], Reading.without_model(reading, asked, None))
        preprocessing, blocks = decide_from_all(sources, asked, None, run.report)
    else:
        model = models.load(model_path, run.report)
        preprocessing = model.preprocessing
        if reweight is None and model.history is not None:
            reweight = model.history.recipe.reweight or 0
        blocks = opened(paths[0], preprocessing.reading(reading))
    real = states(blocks, preprocessing, decided=model_path is None)
    generated = opened(paths[1], preprocessing.reading(ReadingRequest()))
    if identity := similarity.settle_identity(reweight, preprocessing):
        run.report.note(f"real rows that are over {identity:.0%} identical share their weight")
    made = states(generated, preprocessing, decided=False)
    return preprocessing, (similarity.weighted(real, identity, run), made)
