"""The C++ core, as built for the instruction set in use. core.pyi lists what it holds."""

from importlib import import_module

from rbmcli._native import instruction_set


def __getattr__(name: str) -> object:
    if name.startswith("__"):
        raise AttributeError(name)
    return getattr(import_module(f"{__package__}._{instruction_set()}"), name)
