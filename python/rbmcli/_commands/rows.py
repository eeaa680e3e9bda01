"""The options of the commands that turn each row of DATA into a row of output."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from rbmcli._commands import options
from rbmcli._commands.options import Function
from rbmcli._data.request import ReadingRequest
from rbmcli._system.console import Console

if TYPE_CHECKING:
    from rbmcli._library.streaming import Stream


def ends(formats: tuple[str, ...]) -> Callable[[Function], Function]:
    return options.together(
        options.output("-", formats),
        click.option(
            "--names",
            is_flag=True,
            help="Start each CSV row with its file's name or its identifiers.",
        ),
        options.column_names,
        options.reading(),
        options.threads,
        options.quiet,
    )


def stream(given: dict[str, Any], formats: tuple[str, ...]) -> "Stream":
    from rbmcli._data.sources import given_or_piped
    from rbmcli._data.writers import RowWriter
    from rbmcli._library.run import Run
    from rbmcli._library.streaming import Stream
    from rbmcli._system.output import Output

    output = Output.choose(given["out"], given["format"], formats)
    return Stream(
        given_or_piped(given["data"]),
        options.gather(ReadingRequest, given),
        RowWriter(output, given["names"], given["column_names"]),
        Run.settle(given.get("seed"), given["threads"], Console(given["quiet"])),
    )
