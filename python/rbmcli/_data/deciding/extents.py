"""The width, shape and scale of the rows, whatever their units."""

from dataclasses import replace

from rbmcli._data.block import Block
from rbmcli._data.grey import usual_white
from rbmcli._data.layout import square
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.request import PreprocessingRequest
from rbmcli._data.shape import Shape
from rbmcli._data.survey import Survey
from rbmcli._system.errors import RbmError, UsageError


def with_columns(settled: Preprocessing, table: Block | None) -> Preprocessing:
    if table is None or table.columns is None or table.columns.is_plain:
        return settled
    return replace(settled, columns=table.columns)


def table_width(table: Block, request: PreprocessingRequest, visible: int | None) -> int:
    width: int = table.values.shape[1]
    if visible not in (None, width):
        raise mismatch(visible, f"rows of {width:,} values")
    if request.size is not None or request.method in ("niblack", "sauvola", "otsu"):
        option = "--size" if request.size is not None else request.method
        raise UsageError(f"{option} is for images. If the rows are images, give --shape WxH.")
    return width


def own_scale(extremes: tuple[float, float] | None) -> tuple[float, float] | None:
    """Black and white for values that no usual scale fits, or that would be nearly black on it."""
    if extremes is None or extremes[0] == extremes[1]:
        return None
    white = usual_white(*extremes)
    if white is None:
        return extremes
    return (0, extremes[1]) if white > 1 and extremes[1] < white / 4 else None


def image_shape(survey: Survey, request: PreprocessingRequest, visible: int | None) -> Shape:
    if request.size is not None:
        if visible not in (None, request.size.pixels):
            raise mismatch(visible, f"{request.size.pixels:,} pixels at --size {request.size}")
        return request.size
    commonest = survey.shapes.most_common(1)[0][0]
    if visible is None or visible == commonest.pixels:
        return commonest
    shape = square(visible)
    if shape is None or survey.has_image_arrays:
        raise mismatch(visible, f"{commonest} images of {commonest.pixels:,} pixels")
    return shape


def mismatch(visible: int | None, found: str) -> RbmError:
    return RbmError(
        f"--layers starts with {visible}, but the data has {found}. Start it with auto, as in "
        "--layers auto,500."
    )
