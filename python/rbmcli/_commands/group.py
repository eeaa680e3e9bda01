"""rbm itself: the list of subcommands, and --version."""

import click

from rbmcli._commands.binarize import binarize
from rbmcli._commands.classify import classify
from rbmcli._commands.compare import compare
from rbmcli._commands.convert import convert
from rbmcli._commands.diagnose import diagnose
from rbmcli._commands.encode import encode
from rbmcli._commands.evaluate import evaluate
from rbmcli._commands.info import info
from rbmcli._commands.kernels import kernels
from rbmcli._commands.reconstruct import reconstruct
from rbmcli._commands.sample import sample
from rbmcli._commands.score import score
from rbmcli._commands.train import train
from rbmcli._native import instruction_set
from rbmcli._system.version import VERSION


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _either_spelling(word: str) -> str:
    return "binarize" if word == "binarise" else word


def _print_version(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(f"rbm {VERSION} ({instruction_set()})")
        context.exit()


@click.group(
    cls=_InOrder,
    commands=[
        train,
        sample,
        kernels,
        binarize,
        encode,
        reconstruct,
        score,
        classify,
        evaluate,
        diagnose,
        compare,
        info,
        convert,
    ],
    context_settings={
        "help_option_names": ["-h", "--help"],
        "max_content_width": 100,
        "token_normalize_func": _either_spelling,
    },
)
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and the instruction set in use.",
)
def rbm() -> None:
    """Train, sample and inspect restricted Boltzmann machines and deep belief networks.

    \b
      rbm train --demo --layers 4096,529,361,225
      rbm sample --temperature 0.8 --out states.gif
      rbm kernels
    """
