"""rbm info"""

import json

import click

from rbmcli._commands import options
from rbmcli._commands.console import Console


@click.command()
@options.model
@options.json
@options.quiet
def info(model: str, as_json: bool, quiet: bool) -> None:
    """Show a model's sizes, preprocessing, recipe and seed."""
    from rbmcli._library.description import as_record, as_text
    from rbmcli._library.model import load

    loaded = load(model, Console(quiet))
    click.echo(json.dumps(as_record(loaded)) if as_json else as_text(loaded))
