"""The Python interface, over the library that the commands call."""

from rbmcli._api.model import Model, load
from rbmcli._api.training import train

__all__ = ["Model", "load", "train"]
