"""rbm diagnose"""

from typing import Any

import click

from rbmcli._commands import options
from rbmcli._commands.value_types import Number
from rbmcli._library.requests import LARGEST_COUNT, DiagnosisRequest
from rbmcli._system.console import Console


@click.command(context_settings={"show_default": True})
@options.model
@options.sampler()
@click.option(
    "--chains",
    type=Number(2, LARGEST_COUNT, whole=True),
    default=DiagnosisRequest.chains,
    help="Chains, from scattered starts.",
)
@click.option(
    "--steps",
    type=Number(8, LARGEST_COUNT, whole=True),
    help="Of each chain; the first half is burn-in.  [default: doubled until it is enough]",
)
@options.plot("the energies and their autocorrelation")
@click.option(
    "--transition-matrix",
    type=options.PATH,
    help="Write a tiny machine's exact matrix to this .csv or .npy.",
)
@options.seed
@options.threads
@options.json
@options.quiet
def diagnose(**given: Any) -> None:
    """Measure how fast a sampler mixes on this model.

    The autocorrelation time is the steps that one independent sample costs. An R-hat above 1.05
    means that the chains are stuck in different places.

    \b
      rbm diagnose --sampler random-scan --plot mixing.png
    """
    from rbmcli._library.diagnosis_job import diagnose_model
    from rbmcli._library.run import Run

    report = diagnose_model(
        given["model"],
        options.gather(DiagnosisRequest, given),
        options.side_output(given, "plot", options.PLOT_FORMATS),
        options.side_output(given, "transition_matrix", ("csv", "npy")),
        Run.settle(given["seed"], given["threads"], Console(given["quiet"])),
    )
    click.echo(report.render(given["as_json"]))
