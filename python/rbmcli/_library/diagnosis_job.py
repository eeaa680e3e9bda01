"""`rbm diagnose` from end to end: measured mixing, the exact matrix of a tiny model, and a plot."""

import numpy as np

from rbmcli._data.writers import npy_rows
from rbmcli._library import model as models
from rbmcli._library import transitions
from rbmcli._library.diagnosis import MIXED_R_HAT, Diagnosis, diagnose
from rbmcli._library.report import Report
from rbmcli._library.requests import DiagnosisRequest
from rbmcli._library.run import Run
from rbmcli._library.samplers import SamplerChoice
from rbmcli._system.errors import UsageError
from rbmcli._system.output import Output, check_all
from rbmcli._system.standard_input import check_one_reader
from rbmcli._system.text import counted


def diagnose_model(
    model_path: str, request: DiagnosisRequest, plot: Output | None, matrix: Output | None, run: Run
) -> Report:
    weights_path = list(filter(None, [request.site_weights]))
    check_one_reader({"the model": [model_path], "--site-weights": weights_path})
    model = models.load(model_path, run.report)
    choice = SamplerChoice(model, request, run)
    top = choice.machines[-1]
    sites = top.sites
    is_tiny = sites <= transitions.MOST_SITES and request.sampler in transitions.SAMPLERS
    is_binary = top.groups.all_binary and not top.classes
    if matrix is not None and not is_binary:
        raise UsageError(
            "--transition-matrix numbers states by their bits, so it is for binary units and has "
            "no label."
        )
    is_tiny &= is_binary
    if matrix is not None and not is_tiny:
        raise UsageError(
            f"--transition-matrix is for {' and '.join(transitions.SAMPLERS)} on a machine of at "
            f"most {transitions.MOST_SITES} units, but this is {request.sampler} on {sites:,}."
        )
    check_all([plot, matrix], [model_path, *weights_path])

    run.report.headline(
        f"watching {counted(request.chains, 'chain')}: {choice.description}; seed {run.seed}"
    )
    found = diagnose(choice.start_core(top_only=True), top, request.chains, request.steps, run)
    _warn(found, request.sampler, run)
    time = found.autocorrelation_time
    record = {
        "autocorrelation_time": time,
        "r_hat": found.r_hat,
        "mixed": found.r_hat <= MIXED_R_HAT and request.sampler != "mean-field",
        "steps": len(found.energies),
        "seed": run.seed,
    }
    lines = {
        "autocorrelation time": "none: the energy is constant"
        if time is None
        else f"{time:,.2f} steps, of the energy",
        "R-hat": f"{found.r_hat:.3f}, the largest over the energy and the units",
        "measured on": f"the last {found.measured:,} of {len(found.energies):,} steps",
    }
    if is_tiny:
        exact = transitions.exact_transitions(
            top, request.sampler, request.temperature, choice.site_weights
        )
        record["spectral_gap"] = exact.spectral_gap
        record["detailed_balance_error"] = exact.detailed_balance_error
        move = "sweep" if request.sampler == "gibbs" else "single-site update"
        lines["spectral gap"] = f"{exact.spectral_gap:.4g}, of one {move}"
        lines["detailed balance"] = f"off by at most {exact.detailed_balance_error:.2g}"
        if matrix is not None:
            _write_matrix(exact, matrix)
            matrix.announce(run.report)
    if plot is not None:
        from rbmcli._pictures.mixing import mixing_figure

        title = f"{choice.description}: R-hat {found.r_hat:.3f}"
        plot.write(
            mixing_figure(
                found.energies, found.measured, found.correlations, time, title, plot.format
            )
        )
        plot.announce(run.report)
    return Report(record, lines)


def _warn(found: Diagnosis, sampler: str, run: Run) -> None:
    if sampler == "mean-field":
        run.report.warn(
            "mean-field does not sample the model: its chains settle at fixed points, and these "
            "figures only say whether those differ."
        )
    elif found.r_hat > MIXED_R_HAT:
        other = "" if sampler == "tempering" else "Try --sampler tempering, or more --steps."
        run.report.warn(
            f"the chains have not mixed: R-hat is {found.r_hat:,.2f}, so they are stuck in "
            f"different places, and the autocorrelation time may be far longer. "
            f"{other or 'Try more --steps.'}"
        )


def _write_matrix(exact: transitions.Transitions, output: Output) -> None:
    """With every digit, which rows of results do not keep."""
    with output.open() as stream:
        if output.format == "npy":
            with npy_rows(stream, len(exact.matrix)) as add:
                add(exact.matrix)
        else:
            np.savetxt(stream, exact.matrix, fmt="%.17g", delimiter=",")
