"""`rbm compare` from end to end: two sets of rows to a report and a figure."""

import numpy as np

from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import ReadingRequest
from rbmcli._data.variable_coding import as_means
from rbmcli._library.comparison_data import read_both
from rbmcli._library.copying import Neighbours
from rbmcli._library.distances import unit_of_distance
from rbmcli._library.mixing import Doubles
from rbmcli._library.moments import Moments, correlation
from rbmcli._library.report import Report
from rbmcli._library.requests import ComparisonRequest
from rbmcli._library.run import Run
from rbmcli._system.errors import RbmError
from rbmcli._system.output import Output
from rbmcli._system.standard_input import name_of

_SIDES = ("real", "generated")
_LEAST_REAL_ROWS = 3  # each needs two neighbours


def compare(
    paths: tuple[str, str],
    reading: ReadingRequest,
    request: ComparisonRequest,
    plot: Output | None,
    run: Run,
) -> Report:
    preprocessing, sets = read_both(paths, reading, request, plot, run)
    if len(sets[0]) < _LEAST_REAL_ROWS:
        raise RbmError(f"{name_of(paths[0])}: a comparison needs {_LEAST_REAL_ROWS} real rows.")
    real, generated = map(Moments.of, sets)
    directions = real.components()
    scores = [real.project(rows.spread(len(rows)), directions) for rows in sets]
    neighbours = Neighbours.find(*sets, run)
    nearest = [neighbours.real[:, 0], neighbours.generated[:, 0]]

    unit = unit_of_distance(preprocessing.groups)
    averages, means, shift = _means(real, generated, preprocessing)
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
    record["mean_shift"] = shift

    def both(key: str, style: str) -> str:
        return "; ".join(
            f"{side} {', '.join(format(value, style) for value in np.ravel(sides[side][key]))}"
            for side in _SIDES
        )

    said = [_said(means)] if means is not None or shift is None else []
    said += [] if shift is None else [f"off by up to {shift:.2f} deviations"]
    about_means = "; ".join(said)
    lines = {
        "rows": both("rows", ","),
        "column means": about_means,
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
                    f"Column means, {about_means}".replace("; ", "\n"): averages,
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


def _means(
    real: Moments, generated: Moments, preprocessing: Preprocessing
) -> tuple[list[Doubles], float | None, float | None]:
    """Each side's, their correlation, and the largest gap of a Gaussian column in deviations.
    Measurements share no scale unless they are pixels, so they are left out of the correlation."""
    sides, groups = np.array([real.means, generated.means]), preprocessing.groups
    shift = float(np.ptp(sides[:, groups.real], axis=0).max()) if groups.gaussians else None
    if preprocessing.variables is not None and preprocessing.layout is not None:
        sides = as_means(sides, preprocessing.variables)
        return list(sides), correlation(*sides), shift
    return list(sides), correlation(*sides[:, : groups.real.start]), shift


def _said(r: float | None) -> str:
    return "no r: one side is constant" if r is None else f"r = {r:.3f}"
