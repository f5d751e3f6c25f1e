"""Families by name."""

from copula_lib.families.base import Family
from copula_lib.families.clayton import Clayton
from copula_lib.families.frank import Frank
from copula_lib.families.gumbel import Gumbel
from copula_lib.families.normal import Normal
from copula_lib.families.student import Student
from copula_lib.numerics.checks import check_choice

FAMILIES: dict[str, type[Family]] = {
    "normal": Normal,
    "t": Student,
    "frank": Frank,
    "clayton": Clayton,
    "gumbel": Gumbel,
}


def family(name: str, df: float | None = None) -> Family:
    """A copula family: "normal", "t" (with `df`, by default 4), "frank", "clayton" or "gumbel"."""
    check_choice("family", name, FAMILIES)
    if df is None:
        return FAMILIES[name]()
    if name != "t":
        raise ValueError(f"df belongs to the t family, not to {name}")
    return Student(df)


def resolve_parameter(
    copula: Family, tau: float | None = None, rho: float | None = None, theta: float | None = None
) -> float:
    """The family's parameter, from the one of tau, rho and theta that is given."""
    given = {"tau": tau, "rho": rho, "theta": theta}
    names = [name for name, value in given.items() if value is not None]
    if names not in (["tau"], [copula.parameter_name]):
        raise ValueError(f"the {copula.name} family needs either tau or {copula.parameter_name}")
    parameter = given[copula.parameter_name] if tau is None else copula.parameter(tau)
    copula.check(parameter)
    return float(parameter)  # type: ignore[arg-type]
