"""Rounds a value to the digits that its Monte Carlo error supports."""

import math

MOST_DECIMALS, LARGEST_PLAIN = 6, 1e6  # beyond these, powers of ten are shorter
_SIGNIFICANT = 3  # digits of a value whose error is zero or unknown
_ROUNDING = 1e-12  # a relative error below this is only the rounding of a constant


def _exponent(value: float) -> int:
    return math.floor(math.log10(abs(value))) if value else 0


def with_error(value: float, mcse: float) -> tuple[str, str]:
    """The value, and its error in brackets or else "".

    The error keeps one digit, or two if it starts with 1 or 2, and the value ends where it does.
    """
    value, mcse = float(value), float(mcse)
    if not math.isfinite(value):
        text = "\N{EN DASH}" if math.isnan(value) else str(value).replace("inf", "\N{INFINITY}")
        return text.replace("-", "\N{MINUS SIGN}"), ""
    known = math.isfinite(mcse)
    if known and mcse > _ROUNDING * abs(value):
        last = _exponent(mcse / 3)  # one place further if its first digit is under 3
    else:
        last, mcse = _exponent(value) + 1 - _SIGNIFICANT, 0 if known else math.nan
    size = max(abs(value), mcse if known else 0)
    power = _exponent(size) if size >= LARGEST_PLAIN or -last > MOST_DECIMALS else 0

    def shown(number: float) -> str:
        text = f"{round(number / 10.0**power, power - last) + 0.0:.{max(power - last, 0)}f}"
        return (text + f"e{power}" * bool(power)).replace("-", "\N{MINUS SIGN}")

    return shown(value), f"({shown(mcse)})" if known else ""
