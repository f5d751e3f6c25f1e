"""Families by name."""

from copula_lib.families.base import Family
from copula_lib.families.bb1 import BB1
from copula_lib.families.clayton import Clayton
from copula_lib.families.frank import Frank
from copula_lib.families.gumbel import Gumbel
from copula_lib.families.joe import Joe
from copula_lib.families.normal import Normal
from copula_lib.families.student import Student
from copula_lib.numerics.checks import check_choice

FAMILIES: dict[str, type[Family]] = {
    "normal": Normal,
    "t": Student,
    "frank": Frank,
    "clayton": Clayton,
    "gumbel": Gumbel,
    "joe": Joe,
    "bb1": BB1,
}


def family(
    name: str, df: float | None = None, *, rotation: int = 0, **shape: float | None
) -> Family:
    """A copula family.

    Parameters
    ----------
    name : {"normal", "t", "frank", "clayton", "gumbel", "joe", "bb1"}
    df : float, optional
        The t family's degrees of freedom, 4 by default.
    rotation : {0, 90, 180, 270}
        Degrees anticlockwise, for the last four families. 180 swaps the tails; 90 reflects u and
        270 reflects v, which changes the sign of tau and leaves theta as it is.
    **shape : float
        Another family's second parameter: `delta` for "bb1", by default 1 + theta / 2.

    Returns
    -------
    Family

    Examples
    --------
    >>> float(family("gumbel", rotation=90).tau(2.0))
    -0.5
    """
    check_choice("family", name, FAMILIES)
    kind = FAMILIES[name]
    given = {key: value for key, value in shape.items() if value is not None} if shape else {}
    if df is not None:
        given["df"] = df
    for key in given:
        if key != kind.shape_name:
            owner = next((each for each in FAMILIES if FAMILIES[each].shape_name == key), None)
            raise ValueError(
                f"{key} belongs to the {owner} family, not to {name}"
                if owner
                else f"the {name} family has no option {key}"
            )
    if rotation not in kind.rotations:
        allowed = ", ".join(map(str, kind.rotations))
        reason = "; it is symmetric, and takes a negative tau" * (len(kind.rotations) == 1)
        raise ValueError(
            f"rotation of the {name} family must be {allowed}{reason}; got {rotation!r}"
        )
    copula = kind(**given)
    copula.rotation = int(rotation)
    return copula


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
