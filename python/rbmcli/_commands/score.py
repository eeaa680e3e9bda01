"""rbm score"""

from typing import Any

import click

from rbmcli._commands import options, rows

_FORMATS = ("csv", "npy")


@click.command()
@options.data
@options.model
@rows.ends(_FORMATS)
def score(**given: Any) -> None:
    """Write each row's free energy; high means unusual.

    It is under the first machine, in nats, and compares rows under one model only.

    \b
      rbm score votes.csv --names | sort -t, -gk2 | tail
    """
    from rbmcli._library.encoding_job import score_to_file

    score_to_file(rows.stream(given, _FORMATS), given["model"])
