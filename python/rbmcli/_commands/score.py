"""rbm score"""

from typing import Any

import click

from rbmcli._commands import options, rows
from rbmcli._library.requests import PartitionRequest
from rbmcli._system.errors import UsageError

_FORMATS = ("csv", "npy")


@click.command()
@options.data
@options.model
@click.option(
    "--log-probability",
    is_flag=True,
    help="Write log P(row) instead, by the log Z of `rbm evaluate --depth 1`. Low means unusual.",
)
@options.partition()
@options.seed
@rows.ends(_FORMATS)
def score(**given: Any) -> None:
    """Write each row's free energy; high means unusual.

    It is under the first machine, in nats, and compares rows under one model only.

    \b
      rbm score votes.csv --names | sort -t, -gk2 | tail
    """
    from rbmcli._library.encoding_job import score_to_file

    request = options.gather(PartitionRequest, given)
    if not given["log_probability"] and request != PartitionRequest():
        raise UsageError("--method, --chains and --steps go with --log-probability.")
    score_to_file(
        rows.stream(given, _FORMATS), given["model"], request if given["log_probability"] else None
    )
