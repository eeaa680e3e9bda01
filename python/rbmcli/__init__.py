"""The package behind the `rbm` command. All but `__version__` is private and may change."""

__version__ = "0.1.0"
