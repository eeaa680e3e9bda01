"""`rbm evaluate` from end to end, and the log Z that `rbm score` shares with it."""

from collections.abc import Sequence

from rbmcli._data.converting import to_rows
from rbmcli._data.request import ReadingRequest
from rbmcli._data.row_set import RowSet
from rbmcli._data.sources import Sources, given_or_piped
from rbmcli._library import likelihood
from rbmcli._library import model as models
from rbmcli._library.model import Model
from rbmcli._library.partition import Partition
from rbmcli._library.report import Report
from rbmcli._library.requests import PartitionRequest
from rbmcli._library.run import Run
from rbmcli._system.standard_input import check_one_reader
from rbmcli._system.text import counted


def evaluate(
    paths: Sequence[str],
    reading: ReadingRequest,
    model_path: str,
    depth: int | None,
    request: PartitionRequest,
    run: Run,
) -> Report:
    paths = given_or_piped(paths)
    check_one_reader({"the model": [model_path], "the data": paths})
    run.ranks.check_paths([model_path, *paths])
    model = models.load(model_path, run.report)
    sources = Sources(paths, model.preprocessing.reading(reading), run.report)
    return evaluate_rows(model, sources, depth, request, run)


def evaluate_rows(
    model: Model, sources: Sources, depth: int | None, request: PartitionRequest, run: Run
) -> Report:
    machines = model.up_to(depth)
    method = likelihood.method_for(machines[-1], request)
    pieces = to_rows(sources, model.preprocessing, run.report, from_model=True)
    rows = RowSet.of_states((piece.units for piece in pieces), model.preprocessing.groups)
    run.ranks.require_same("data", lambda: rows.fingerprint)
    run.ranks.require_same("model and options", lambda: (model.fingerprint(), depth, request))
    if model.preprocessing.binarization.keeps_levels:
        run.report.note("a likelihood is of states, so any grey levels are drawn from, once")

    is_bound = len(machines) > 1
    if is_bound and method == "exact":
        run.report.headline(f"drawing the hidden layers with seed {run.seed}")
    score = likelihood.score(machines, rows, run)
    partition = checked_partition(model, len(machines), rows, request, run)
    check, mean = partition.check, score.mean - partition.log_z - model.preprocessing.log_scale
    record = {
        "log_likelihood": mean,
        "standard_error": partition.standard_error,
        "log_z": partition.log_z,
        "log_z_reverse": check and check.reverse_log_z,
        "method": method,
        "is_bound": is_bound,
        "bound_error": score.error if is_bound else None,
        "effective_sample_size": check and check.effective_chains,
        "reliable": not partition.doubts(),
        "rows": len(rows),
        "seed": run.seed if is_bound or check else None,
    }
    digits = ".3f" if check or is_bound else ".5f"
    over = f"nats a row, over {counted(len(rows), 'row')}"
    lines = {"log-likelihood": f"{mean:{digits}} {over}", "log Z": f"{partition.log_z:.5f}, exact"}
    if is_bound:
        lines["log-likelihood"] = f"at least {mean:.3f} {over} (draws: +- {score.error:.3f})"
    if check is not None:
        lines |= {
            "log Z": f"{partition.log_z:.3f} +- {partition.standard_error:.3f}, by AIS",
            "in reverse": f"{check.reverse_log_z:.3f} +- {check.reverse_error:.3f}",
            "annealing": f"{counted(check.steps, 'step')} of {counted(check.chains, 'chain')}, "
            f"worth {check.effective_chains:.0f} independent samples",
        }
    return Report(record, lines)


def checked_partition(
    model: Model, depth: int, rows: RowSet, request: PartitionRequest, run: Run
) -> Partition:
    """Of the machine at this depth, with a warning for each doubt."""
    machines = model.up_to(depth)
    if likelihood.method_for(machines[-1], request) == "ais":
        run.report.headline(f"estimating log Z by annealed importance sampling; seed {run.seed}")
    elif request.chains or request.steps:
        run.report.warn("--chains and --steps have no effect on an exact sum. See --method ais.")
    partition = likelihood.top_partition(machines, model.base_rates(depth), rows, request, run)
    for doubt in partition.doubts():
        run.report.warn(doubt)
    return partition
