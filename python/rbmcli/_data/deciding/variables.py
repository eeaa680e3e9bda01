"""How data becomes units that are not all binary."""

from collections.abc import Iterable
from dataclasses import replace

from rbmcli._data.alphabets import likeliest_alphabet
from rbmcli._data.binarization import BY_COLUMN, Binarization
from rbmcli._data.block import Block
from rbmcli._data.coding import ZERO_ONE
from rbmcli._data.converting.variables import VariableConverter
from rbmcli._data.deciding.extents import (
    image_shape,
    mismatch,
    own_scale,
    table_width,
    with_columns,
)
from rbmcli._data.layout import Layout
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.survey import Survey
from rbmcli._data.variable_survey import decide_variables
from rbmcli._data.variables import Variables
from rbmcli._system.errors import UsageError
from rbmcli._system.reporter import Reporter


def for_variables(
    survey: Survey,
    blocks: Iterable[Block],
    request: PreprocessingRequest,
    report: Reporter,
    visible: int | None,
) -> Preprocessing:
    if options := request.given().keys() - {"units", "size", "shape", "transpose"}:
        raise UsageError(f"--{min(options)} is for binary units.")
    if survey.first_packed is not None:
        raise UsageError(f"{survey.first_packed[1]}: has packed rows, so the units are binary.")
    if survey.first_alignment is not None:
        return _for_alignments(survey, survey.first_alignment, request, report, visible)
    settled = _without_variables(survey, request, report, visible)
    tables = VariableConverter(settled, Reporter()).as_tables(blocks)
    variables = decide_variables(tables, request.units or "", settled.layout is not None, report)
    return with_columns(replace(settled, variables=variables), survey.first_table)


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
        raise mismatch(visible, f"sequences of {sites:,} sites")
    alphabet = first.alphabet or likeliest_alphabet(survey.letters)
    report.note(f"an alignment of {sites:,} sites; alphabet: {alphabet}")
    return with_columns(Preprocessing.of(Variables.of_alignment(alphabet, sites)), first)


def _without_variables(
    survey: Survey, request: PreprocessingRequest, report: Reporter, visible: int | None
) -> Preprocessing:
    """All but what each column is."""
    rule = Binarization(BY_COLUMN)
    if not survey.shapes:
        assert survey.first_table is not None
        return Preprocessing(table_width(survey.first_table, request, visible), rule)
    if request.units != "gaussian":
        raise UsageError(f"--units {request.units} is for tables. Images take binary or gaussian.")
    shape = image_shape(survey, request, visible)
    scale = own_scale(survey.extremes) or survey.scales.most_common(1)[0][0]
    report.note(
        f"{shape} images, from {scale[0]:g} for black to {scale[1]:g} for white; Gaussian units"
    )
    layout = Layout(shape, request.transpose)
    return Preprocessing(
        shape.pixels, rule, ZERO_ONE, layout, request.shape, request.size is not None, scale
    )
