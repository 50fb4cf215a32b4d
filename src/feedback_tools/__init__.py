"""Correct your coding agent once. The interface is the command line; `__version__` is the only public name."""

__version__ = "0.3.0"
