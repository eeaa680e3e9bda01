"""How data becomes binary units."""

from typing import TypeVar

import numpy as np

from rbmcli._data import request as defaults
from rbmcli._data.binarization import TWO_VALUED, Binarization
from rbmcli._data.block import Block
from rbmcli._data.coding import USUAL, ZERO_ONE, Coding, coding_of
from rbmcli._data.deciding.extents import (
    image_shape,
    mismatch,
    own_scale,
    table_width,
    with_columns,
)
from rbmcli._data.grey import WHITE
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.survey import Survey
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter

T = TypeVar("T")
# Images are nearly two-tone if this share of their pixels is in the darkest or lightest quarter of
# their range.
_TWO_TONE_SHARE = 0.85


def decide(
    survey: Survey, request: PreprocessingRequest, report: Reporter, visible: int | None = None
) -> Preprocessing:
    """`visible` is the first number of --layers, if there is one."""
    if survey.first_packed is not None:
        return adopt(*survey.first_packed, request, report, visible)
    if survey.first_alignment is not None:
        raise UsageError(
            f"{survey.first_alignment.source}: is an alignment, whose sites are categories and "
            "cannot be binarised."
        )
    coding = None if survey.has_pictures else coding_of(survey.values)
    table = survey.first_table
    if survey.shapes:
        settled = _for_images(survey, request, report, visible, coding or ZERO_ONE)
    else:
        assert table is not None
        settled = _for_tables(table, request, report, visible, coding)
    return with_columns(settled, table)


def adopt(
    made_by: Preprocessing,
    source: str,
    request: PreprocessingRequest,
    report: Reporter,
    visible: int | None,
) -> Preprocessing:
    """That of packed rows, which can no longer be changed."""
    if option := made_by.option_against(request):
        raise UsageError(
            f"{source}: was packed with other settings than {option} asks for. Leave that out, or "
            "run `rbm binarize` on the raw data again."
        )
    if visible not in (None, made_by.width):
        raise mismatch(visible, f"rows of {made_by.width:,} values")
    report.note(f"{source}: packed rows; binarisation: {made_by.binarization}")
    if made_by.binarization.keeps_levels:
        report.warn(f"{source}: holds one draw from the grey levels, not the levels themselves.")
    return made_by


def takes_as_two_toned(survey: Survey, request: PreprocessingRequest) -> bool:
    """Whether `auto` finds no more than two levels in the images, and so leaves them alone."""
    guessed = request.method == "auto" and request.threshold is None
    return guessed and 0 < len(np.flatnonzero(survey.tones)) <= 2


def _for_tables(
    table: Block,
    request: PreprocessingRequest,
    report: Reporter,
    visible: int | None,
    coding: Coding | None,
) -> Preprocessing:
    width = table_width(table, request, visible)
    method = request.method
    if method == "auto":
        method = TWO_VALUED if request.threshold is None else "threshold"
    binarization = _with_settings(method, defaults.DEFAULT_THRESHOLD, request, report)
    if method != TWO_VALUED:
        report.note(f"binarisation: {binarization}")
        return Preprocessing(width, binarization)
    if coding not in (None, ZERO_ONE):
        report.note(f"two-valued rows: {coding[0]:g} is off and {coding[1]:g} is on")
    # With no coding, applying this fails at the first cell that is out of place, and names it.
    return Preprocessing(width, binarization, coding or _likeliest_coding(table), words=table.words)


def _likeliest_coding(table: Block) -> Coding:
    """The first rows' two values if they have nearly no others, else the nearest usual pair."""
    values, counts = np.unique(table.values[~np.isnan(table.values)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:2]
    if (
        len(values) > 1
        and counts[commonest].sum() > 0.9 * counts.sum()
        and min(counts[commonest]) > 1
    ):
        return coding_of(set(values[commonest].astype(float).tolist())) or ZERO_ONE
    return max(USUAL, key=lambda pair: int(counts[np.isin(values, pair)].sum()))


def _for_images(
    survey: Survey,
    request: PreprocessingRequest,
    report: Reporter,
    visible: int | None,
    coding: Coding,
) -> Preprocessing:
    shape = image_shape(survey, request, visible)
    method, threshold, reason = _method_for_images(survey, request)
    scale = own_scale(survey.extremes)
    if scale is not None and survey.extremes is not None and reason:
        threshold = (sum(survey.extremes) / 2 - scale[0]) / (scale[1] - scale[0])
    binarization = _with_settings(method, threshold, request, report)

    resized = survey.shapes.total() - survey.shapes[shape]
    found = [f"{shape} images"]
    found += [f"{resized:,} of {survey.shapes.total():,} resized"] if resized else []
    found += ["black is {:g} and white is {:g}".format(*scale)] if scale else []
    found += [reason] if reason else []
    report.note(f"{', '.join(found)}; binarisation: {binarization}")
    if request.shape is not None and survey.first_table is None:
        report.warn("--shape has no effect: it is for tables. --size resizes images.")
    if survey.has_image_arrays and shape.width in (3, 4) and shape.height >= 16:
        report.warn("if the array is one colour image, give it a first axis of length 1.")
    layout = Layout(shape, request.transpose)
    return Preprocessing(
        shape.pixels, binarization, coding, layout, request.shape, request.size is not None, scale
    )


def _method_for_images(survey: Survey, request: PreprocessingRequest) -> tuple[str, float, str]:
    """The method, its threshold unless one is given, and the reason for choosing it."""
    if request.threshold is not None and not 0 <= request.threshold <= 1:
        raise UsageError(
            f"--threshold is {request.threshold:g}, but for images it is a share of white, from 0 "
            "to 1. Level 128 of 255 is 0.5."
        )
    if request.method != "auto":
        return request.method, defaults.DEFAULT_THRESHOLD, ""
    tones = survey.tones
    present = np.flatnonzero(tones)
    if request.threshold is not None or len(present) == 1:
        return "threshold", defaults.DEFAULT_THRESHOLD, ""
    darkest, lightest = int(present[0]), int(present[-1])
    middle = (darkest + lightest) / 2 / WHITE
    if takes_as_two_toned(survey, request):
        return "threshold", middle, "two-valued and so left as they are"
    quarter = (lightest - darkest) // 4
    in_between = tones[darkest + quarter + 1 : lightest - quarter].sum() / tones.sum()
    if 1 - in_between >= _TWO_TONE_SHARE:
        return "threshold", middle, "nearly two-tone"
    return "niblack", middle, "grey"


def _with_settings(
    method: str, threshold: float, request: PreprocessingRequest, report: Reporter
) -> Binarization:
    def setting(option: str, given: T | None, default: T, *users: str) -> T | None:
        if method in users:
            return default if given is None else given
        if given is not None:
            report.warn(f"{option} has no effect: it is for {' and '.join(users)}.")
        return None

    return Binarization(
        method,
        setting("--window", request.window, defaults.DEFAULT_WINDOW, "niblack", "sauvola"),
        setting("--niblack-k", request.niblack_k, defaults.DEFAULT_NIBLACK_K, "niblack"),
        setting("--threshold", request.threshold, threshold, "threshold"),
    )
