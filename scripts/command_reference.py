"""Prints docs/commands.md, from the commands themselves."""

import inspect
import re
from collections.abc import Iterator

import click

from rbmcli._commands.group import rbm


def _as_text(text: str) -> str:
    """Options keep their dashes only as code."""
    text = re.sub(r"(?<![`\w])--[a-z-]+", lambda match: f"`{match[0]}`", " ".join(text.split()))
    return re.sub(r"[|*]", lambda match: f"\\{match[0]}", text)


def _section(name: str, command: click.Command) -> Iterator[str]:
    context = click.Context(command, **command.context_settings)
    yield f"## {name}"
    yield f"`{' '.join(['rbm', name, *command.collect_usage_pieces(context)])}`"
    for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
        is_example = paragraph.startswith("\b")
        yield (
            f"```sh\n{inspect.cleandoc(paragraph[1:])}\n```" if is_example else _as_text(paragraph)
        )
    records = (p.get_help_record(context) for p in command.params if isinstance(p, click.Option))
    rows = [(usage.replace("|", "\\|"), _as_text(text)) for usage, text in filter(None, records)]
    yield "\n".join(["| Option | Meaning |", "|---|---|", *(f"| `{a}` | {b} |" for a, b in rows)])


def main() -> None:
    print("# Commands\n\nThis is what `rbm COMMAND --help` prints. `make format` writes it.\n")
    print(", ".join(f"[{name}](#{name})" for name in rbm.commands))
    for name, command in rbm.commands.items():
        for part in _section(name, command):
            print(f"\n{part}")


if __name__ == "__main__":
    main()
