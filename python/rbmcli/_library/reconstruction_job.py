"""`rbm reconstruct` from end to end: the mask, the rows, and where they go."""

from itertools import islice

from rbmcli._data import grey
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import Reading
from rbmcli._data.shape import Shape
from rbmcli._data.sources import Sources
from rbmcli._data.writers import Style
from rbmcli._library.reconstruction import Cells, Reconstruction
from rbmcli._library.requests import ReconstructionRequest
from rbmcli._library.streaming import Stream
from rbmcli._system.errors import RbmError
from rbmcli._system.reporter import Reporter


def reconstruct_to_file(stream: Stream, model_path: str, request: ReconstructionRequest) -> None:
    model, rows = stream.through_model(model_path, request.mask, missing_cells=True)
    preprocessing = model.preprocessing
    reconstruction = Reconstruction(model, request, stream.run)
    mask = _read_mask(request.mask, preprocessing, stream.run.report) if request.mask else None
    results = reconstruction.results(rows, mask)
    stream.write(results, Style.like_the_data(preprocessing, request.probabilities), preprocessing)


def _read_mask(path: str, preprocessing: Preprocessing, report: Reporter) -> Cells:
    """The units that are white in it. An image is cropped and resized as the data's are."""
    block, *more = islice(Sources([path], Reading(), report), 2)
    layout, width = preprocessing.layout, preprocessing.width
    is_one_image = block.is_table and block.values.size == width and len(block) > 1
    values = block.values[None] if is_one_image else block.values
    if more or len(values) > 1:
        raise RbmError(f"{block.source}: has several rows, but a mask is one image or one row.")
    # Masks are often saved as 0 and 1 in an image whose white is 255.
    levels = grey.to_grey(values, (0, 1) if values.max() == 1 else block.scale)
    if layout is not None and levels.ndim == 3:
        if Shape(levels.shape[2], levels.shape[1]) != layout.shape:
            levels = grey.fit(levels, layout.shape)
        levels = layout.to_rows(levels)
    if levels.size != width:
        raise RbmError(
            f"{block.source}: has {levels.size:,} values, but the model has {width:,} units."
        )
    mask: Cells = levels.ravel() > grey.WHITE // 2
    if not mask.any():
        report.warn(f"{block.source} has no white, so it marks no cell as missing.")
    if (variables := preprocessing.variables) is not None:
        return variables.groups.of_units(mask[variables.order])
    return mask
