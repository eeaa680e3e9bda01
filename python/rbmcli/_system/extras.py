"""The libraries that only an extra installs."""

import importlib
from types import ModuleType

from rbmcli._system.errors import RbmError


def library(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise RbmError(
            f"{purpose} needs {package}, which is rbm's extra `{extra}`. Run: pip install {package}"
        ) from error
