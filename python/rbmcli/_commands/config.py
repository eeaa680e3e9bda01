"""--config: a TOML file of a command's options, under those of the command line."""

from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from rbmcli._commands.value_types import AutoList
from rbmcli._system import mpi
from rbmcli._system.errors import RbmError, UsageError, file_error

_LARGEST_BYTES = 1 << 20


def read_defaults(context: click.Context, own: click.Parameter, path: str | None) -> str | None:
    """The callback of an eager option."""
    if path is None or context.resilient_parsing:
        return path
    import difflib

    known = {
        max(option.opts, key=len).lstrip("-"): option
        for option in context.command.params
        if isinstance(option, click.Option) and option is not own
    }
    defaults: dict[str, Any] = {}
    for key, value in _table(path).items():
        name = key.replace("_", "-").replace("binarise", "binarize")
        if name not in known:
            near = "".join(
                f" Did you mean {word}?" for word in difflib.get_close_matches(name, known, 1)
            )
            near = " Name it on the command line." if name == "data" else near
            raise UsageError(f"{path}: {key} is not an option of {context.command_path}.{near}")
        option = known[name]
        if option.name in defaults:
            raise UsageError(f"{path}: has {name} twice.")
        try:
            defaults[option.name] = _as_typed(value, option)
            option.type_cast_value(context, defaults[option.name])
        except click.BadParameter as error:
            raise UsageError(f"{path}: {key}: {error.message}") from error
    context.default_map = defaults
    return path


def source(name: str) -> ParameterSource | None:
    return click.get_current_context().get_parameter_source(name)


def overrules(typed: str, filed: str) -> bool:
    """Whether the first option is from the command line, and the second from the file."""
    return (
        source(typed) == ParameterSource.COMMANDLINE
        and source(filed) == ParameterSource.DEFAULT_MAP
    )


def _table(path: str) -> dict[str, Any]:
    import tomllib

    if path == "-":
        raise UsageError("--config takes a file. For a command's output, write <(command).")
    mpi.world().check_paths([path])
    try:
        with Path(path).open("rb") as file:
            content = file.read(_LARGEST_BYTES + 1)
        if len(content) > _LARGEST_BYTES:
            raise RbmError(f"{path}: is over 1 MiB, so it is no file of options.")
        # PowerShell's `>` writes UTF-16, and Notepad may start a file with a mark.
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if wide else "utf-8-sig", "surrogateescape")
        return tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
    except OSError as error:
        raise file_error(path, "read", error) from error
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: is not TOML: {error}.") from error


def _as_typed(value: object, option: click.Option) -> object:
    """The value as the command line would have it."""
    if option.is_flag:
        if not isinstance(value, bool):
            raise click.BadParameter("give true or false.")
        return value
    items = value if isinstance(value, list) else [value]
    if not items or any(type(item) not in (str, int, float) for item in items):
        raise click.BadParameter("give a number or some text.")
    if option.multiple:
        return list(map(str, items))
    if len(items) > 1 and not isinstance(option.type, AutoList) and option.name != "columns":
        raise click.BadParameter("give one value, not a list.")
    return ",".join(map(str, items))
