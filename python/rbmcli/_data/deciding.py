"""Settles a preprocessing from what the user asked and what the data is."""

from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

import numpy as np

from rbmcli._data import request as defaults
from rbmcli._data.alphabets import likeliest_alphabet
from rbmcli._data.binarization import BY_COLUMN, TWO_VALUED, Binarization
from rbmcli._data.block import Block
from rbmcli._data.coding import USUAL, ZERO_ONE, Coding, coding_of
from rbmcli._data.converting import Converter
from rbmcli._data.grey import WHITE, usual_white
from rbmcli._data.layout import Layout, square
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.settling import DECIDING_BYTES
from rbmcli._data.shape import Shape
from rbmcli._data.survey import Survey
from rbmcli._data.variable_survey import decide_variables
from rbmcli._data.variables import Variables
from rbmcli._system.errors import RbmError, UsageError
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
    return _with_columns(settled, table)


def _with_columns(settled: Preprocessing, table: Block | None) -> Preprocessing:
    if table is None or table.columns is None or table.columns.is_plain:
        return settled
    return replace(settled, columns=table.columns)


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
        raise _mismatch(visible, f"rows of {made_by.width:,} values")
    report.note(f"{source}: packed rows; binarisation: {made_by.binarization}")
    if made_by.binarization.keeps_levels:
        report.warn(f"{source}: holds one draw from the grey levels, not the levels themselves.")
    return made_by


def decide_from_all(
    blocks: Iterable[Block], request: PreprocessingRequest, visible: int | None, report: Reporter
) -> tuple[Preprocessing, Iterable[Block]]:
    """Also gives the blocks to go through again: those that it kept, or `blocks` if too many."""
    survey = Survey(request.shape)
    kept: list[Block] = []
    size = 0
    for block in blocks:
        survey.add(block)
        size += block.values.nbytes
        kept.append(block)
        if size > DECIDING_BYTES and len(kept) > 1:
            kept = kept[-1:]
    whole = sum(block.values.nbytes for block in kept) == size
    blocks = kept if whole else blocks
    if survey.first_alignment is None and request.units in (None, "binary"):
        return decide(survey, request, report, visible), blocks
    if options := request.given().keys() - {"units", "size", "shape", "transpose"}:
        raise UsageError(f"--{min(options)} is for binary units.")
    if survey.first_packed is not None:
        raise UsageError(f"{survey.first_packed[1]}: has packed rows, so the units are binary.")
    if survey.first_alignment is not None:
        return _for_alignments(survey, survey.first_alignment, request, report, visible), blocks
    settled = _without_variables(survey, request, report, visible)
    tables = Converter(settled, Reporter(), from_model=False).as_tables(blocks)
    variables = decide_variables(tables, request.units or "", settled.layout is not None, report)
    return _with_columns(replace(settled, variables=variables), survey.first_table), blocks


def _for_alignments(
    survey: Survey,
    first: Block,
    request: PreprocessingRequest,
    report: Reporter,
    visible: int | None,
) -> Preprocessing:
    if request.given() not in ({}, {"units": "categorical"}):
        raise UsageError(
            f"{first.source}: is an alignment, whose sites are categorical. Leave out "
            f"--{next(iter(request.given()))}."
        )
    sites = first.values.shape[1]
    if visible not in (None, sites):
        raise _mismatch(visible, f"sequences of {sites:,} sites")
    alphabet = first.alphabet or likeliest_alphabet(survey.letters)
    report.note(f"an alignment of {sites:,} sites; alphabet: {alphabet}")
    return _with_columns(Preprocessing.of(Variables.of_alignment(alphabet, sites)), first)


def _without_variables(
    survey: Survey, request: PreprocessingRequest, report: Reporter, visible: int | None
) -> Preprocessing:
    """All but what each column is."""
    rule = Binarization(BY_COLUMN)
    if not survey.shapes:
        assert survey.first_table is not None
        return Preprocessing(_table_width(survey.first_table, request, visible), rule)
    if request.units != "gaussian":
        raise UsageError(f"--units {request.units} is for tables. Images take binary or gaussian.")
    shape = _image_shape(survey, request, visible)
    scale = _own_scale(survey.extremes) or survey.scales.most_common(1)[0][0]
    report.note(
        f"{shape} images, from {scale[0]:g} for black to {scale[1]:g} for white; Gaussian units"
    )
    layout = Layout(shape, request.transpose)
    return Preprocessing(
        shape.pixels, rule, ZERO_ONE, layout, request.shape, request.size is not None, scale
    )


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
    width = _table_width(table, request, visible)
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


def _table_width(table: Block, request: PreprocessingRequest, visible: int | None) -> int:
    width: int = table.values.shape[1]
    if visible not in (None, width):
        raise _mismatch(visible, f"rows of {width:,} values")
    if request.size is not None or request.method in ("niblack", "sauvola", "otsu"):
        option = "--size" if request.size is not None else request.method
        raise UsageError(f"{option} is for images. If the rows are images, give --shape WxH.")
    return width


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
    shape = _image_shape(survey, request, visible)
    method, threshold, reason = _method_for_images(survey, request)
    scale = _own_scale(survey.extremes)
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


def _own_scale(extremes: tuple[float, float] | None) -> tuple[float, float] | None:
    """Black and white for values that no usual scale fits, or that would be nearly black on it."""
    if extremes is None or extremes[0] == extremes[1]:
        return None
    white = usual_white(*extremes)
    if white is None:
        return extremes
    return (0, extremes[1]) if white > 1 and extremes[1] < white / 4 else None


def _image_shape(survey: Survey, request: PreprocessingRequest, visible: int | None) -> Shape:
    if request.size is not None:
        if visible not in (None, request.size.pixels):
            raise _mismatch(visible, f"{request.size.pixels:,} pixels at --size {request.size}")
        return request.size
    commonest = survey.shapes.most_common(1)[0][0]
    if visible is None or visible == commonest.pixels:
        return commonest
    shape = square(visible)
    if shape is None or survey.has_image_arrays:
        raise _mismatch(visible, f"{commonest} images of {commonest.pixels:,} pixels")
    return shape


def _mismatch(visible: int | None, found: str) -> RbmError:
    return RbmError(
        f"--layers starts with {visible}, but the data has {found}. Start it with auto, as in "
        "--layers auto,500."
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
