"""rbm encode"""

from typing import Any

import click

from rbmcli._commands import options, rows
from rbmcli._commands.value_types import COUNT

_FORMATS = ("csv", "npy")


@click.command()
@options.data
@options.model
@click.option(
    "--depth", type=COUNT, help="The hidden layer to write; 1 is the first.  [default: the top]"
)
@rows.ends(_FORMATS)
def encode(**given: Any) -> None:
    """Write each row's hidden probabilities.

    DATA is read and preprocessed as the model's training data was, so give the same kind of file.

    \b
      rbm encode faces/ --depth 3 --out features.npy
    """
    from rbmcli._library.encoding_job import encode_to_file

    encode_to_file(rows.stream(given, _FORMATS), given["model"], given["depth"])
