"""Restricted Boltzmann machines and deep belief networks. See docs/python.md.

The names here and `rbmcli.sklearn` are public. Every module whose name starts with _ is private.
"""

from typing import TYPE_CHECKING

from rbmcli._system.errors import RbmError
from rbmcli._system.version import VERSION as __version__

__all__ = ["Model", "RbmError", "__version__", "load", "train"]

if TYPE_CHECKING:
    from rbmcli._api import Model, load, train
else:
    # On first use, so that `rbm --help` does not wait for NumPy.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from rbmcli import _api

        return getattr(_api, name)

    def __dir__() -> list[str]:
        return __all__
