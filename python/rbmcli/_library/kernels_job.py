"""`rbm kernels` from end to end: the products W0, W0 W1, ... as a sheet or an array."""

import numpy as np

from rbmcli._data.layout import Layout
from rbmcli._data.writers import NamedRows, RowWriter, Style
from rbmcli._library import model as models
from rbmcli._library.requests import DEFAULT_KERNELS, DEFAULT_LOGOS
from rbmcli._library.run import Run
from rbmcli._native import core
from rbmcli._pictures.kernels import kernel_sheet
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output

_MOST_NAMED_UNITS = 200


def kernels_to_file(
    model_path: str,
    depth: int | None,
    count: int | None,
    layout: Layout | None,
    output: Output,
    run: Run,
) -> None:
    model = models.load(model_path, run.report)
    machines = model.up_to(depth)
    preprocessing, width = model.preprocessing, machines[0].inputs
    if layout is not None and layout.shape.pixels != width:
        raise UsageError(
            f"--shape {layout.shape} has {layout.shape.pixels:,} pixels, but the model has "
            f"{width:,} visible units."
        )
    output.check([model_path])
    products = core.Stack(machines).deep_kernels(run.threads)
    if not np.isfinite(products[-1]).all():
        raise RbmError("the model's weights are too large to multiply.")
    layout = layout or preprocessing.layout
    if (variables := preprocessing.variables) is not None:
        products = [product[variables.units_by_column] for product in products]
    if output.format == "png" and preprocessing.alphabet is not None and layout is None:
        from rbmcli._pictures.logos import logo_sheet

        output.write(logo_sheet(products, count or DEFAULT_LOGOS, preprocessing.alphabet))
    elif output.format == "png" and variables and not layout and width <= _MOST_NAMED_UNITS:
        from rbmcli._pictures.named_weights import named_sheet

        names = list(variables.unit_names(preprocessing.unit_names))
        output.write(named_sheet(products, count or DEFAULT_KERNELS, names))
    elif output.format == "png":
        output.write(kernel_sheet(products, count or DEFAULT_KERNELS, layout))
    else:
        if count is not None:
            run.report.warn("--count is for pictures: an array holds every unit.")
        RowWriter(output).write([NamedRows(products[-1])], Style(), width)
    output.announce(run.report)
