"""Checks of the arguments that many public functions share, and the wording of their messages."""

from collections.abc import Collection, Iterable
from itertools import islice
from numbers import Integral


def first_few(words: Iterable[str], most: int = 6, separator: str = ", ") -> str:
    """A list for a message, cut off with "..." so that it stays about one line."""
    shown = list(islice(words, most + 1))
    return separator.join(shown if len(shown) <= most else [*shown[:most], "..."])


def check_choice(name: str, value: object, allowed: Collection[str]) -> None:
    """Refuse a value that is not one of the allowed names."""
    if not isinstance(value, str) or value not in allowed:
        raise ValueError(f"{name} must be one of {', '.join(allowed)}; got {value!r}")


def check_count(name: str, value: object, least: int = 1, most: int | None = None) -> None:
    """Refuse a value that is not a whole number within the limits; True and False are refused."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}")
    if most is not None and int(value) > most:
        raise ValueError(f"{name} is limited to {most:,}; got {int(value):,}")


def tail_probabilities(level: float) -> tuple[float, float]:
    """The probabilities below the two ends of a central interval."""
    if not 0 < level < 1:
        raise ValueError(f"level must lie between 0 and 1, such as 0.95; got {level!r}")
    return (1 - level) / 2, (1 + level) / 2


class ConvergenceWarning(UserWarning):
    """A sampler stopped before it reached the precision that was asked of it.

    The result is still returned, and its status is "unconverged".

    Examples
    --------
    >>> import warnings
    >>> import copula_lib as cl
    >>> table = cl.dataset("gss1994")[["INC", "DEG"]]
    >>> with warnings.catch_warnings(action="ignore", category=cl.ConvergenceWarning):
    ...     cl.rank_likelihood(table, seed=1, max_scans=20).converged
    False
    """
