"""Figures. Each function returns a matplotlib Figure, in one shared theme."""

import lazy_loader

# The names are in __init__.pyi. The theme alone then loads without the estimators.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
