"""Estimate dependence when margins are unknown or discrete."""

import lazy_loader

# The public names stand in __init__.pyi. They load on first use, so `--help` answers at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

__version__ = "0.2.0"
