"""rbm info"""

import json

import click

from rbmcli._commands import options
from rbmcli._system.console import Console


@click.command()
@options.model
@click.option("--recipe", is_flag=True, help="Write its options as TOML, for `train --config`.")
@options.json
@options.quiet
def info(model: str, recipe: bool, as_json: bool, quiet: bool) -> None:
    """Show a model's sizes, preprocessing, recipe and seed."""
    from rbmcli._library.description import describe
    from rbmcli._library.model import load
    from rbmcli._library.recipe_file import as_options, as_toml

    loaded = load(model, Console(quiet))
    if recipe:
        click.echo(json.dumps(as_options(loaded)) if as_json else as_toml(loaded))
    else:
        click.echo(describe(loaded).render(as_json))
