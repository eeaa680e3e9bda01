"""The two sets of rows of `rbm compare`."""

from collections.abc import Iterable
from dataclasses import replace

from rbmcli._data.block import Block
from rbmcli._data.converting import to_rows
from rbmcli._data.deciding import decide_from_all
from rbmcli._data.preprocessing import Preprocessing
from rbmcli._data.reading import Reading
from rbmcli._data.request import PreprocessingRequest, ReadingRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources
from rbmcli._library import model as models
from rbmcli._library import similarity
from rbmcli._library.requests import ComparisonRequest
from rbmcli._library.run import Run
from rbmcli._system.errors import RbmError, UsageError
from rbmcli._system.output import Output, check_all
from rbmcli._system.standard_input import check_one_reader, name_of
from rbmcli._system.text import counted


def read_both(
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
        sources = Sources([path], replace(how, has_gaps=True), run.report)
        check_all([plot], [*others, *paths, *(sources.paths(plot.path) if plot else [])])
        return sources

    def states(
        path: str, blocks: Iterable[Block], preprocessing: Preprocessing, decided: bool
    ) -> RowSet:
        pieces = to_rows(blocks, preprocessing, run.report, from_model=not decided)
        rows = RowSet.collect(pieces, preprocessing.groups)
        if not len(whole := rows.whole()):
            raise RbmError(f"{name_of(path)}: every row lacks a cell. See `rbm reconstruct`.")
        if lacking := len(rows) - len(whole):
            run.report.warn(
                f"{name_of(path)}: {counted(lacking, 'row')} with missing cells left out."
            )
        return whole.take(slice(None)).as_states()

    if model_path is None:
        asked = PreprocessingRequest(units=request.units)
        sources = opened(paths[0], Reading.without_model(reading, asked, None))
        try:
            preprocessing, blocks = decide_from_all(sources, asked, None, run.report)
            real = states(paths[0], blocks, preprocessing, decided=True)
        except RbmError as error:
            # The readers name the options of `train`, most of which this command lacks.
            if request.units is None and " --" in str(error):
                raise type(error)(
                    f"{error} Here, give --units or --model, or such options to `rbm binarize` "
                    "first."
                ) from error
            raise
    else:
        model = models.load(model_path, run.report)
        preprocessing = model.preprocessing
        if reweight is None and model.history is not None:
            reweight = model.history.recipe.reweight or 0
        blocks = opened(paths[0], preprocessing.reading(reading))
        real = states(paths[0], blocks, preprocessing, decided=False)
    generated = opened(paths[1], preprocessing.reading(ReadingRequest()))
    if identity := similarity.settle_identity(reweight, preprocessing):
        run.report.note(f"real rows that are over {identity:.0%} identical share their weight")
    made = states(paths[1], generated, preprocessing, decided=False)
    return preprocessing, (similarity.weighted(real, identity, run), made)
