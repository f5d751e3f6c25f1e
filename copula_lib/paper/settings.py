"""What the config says of figures and tables."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from copula_lib.engine.section import GRID, Section


def _checked_font(name: str) -> str:
    if name != "DejaVu Sans":  # which matplotlib brings along; importing it takes a while
        from matplotlib import font_manager

        try:
            font_manager.findfont(
                font_manager.FontProperties(family=[name]), fallback_to_default=False
            )
        except ValueError:
            raise ValueError(
                f"must be an installed font, serif or sans-serif; got {name!r}"
            ) from None
    return name


class Style(Section):
    width: float = Field(ge=3, le=30)
    font: Annotated[str, AfterValidator(_checked_font)]
    font_size: float = Field(ge=4, le=30)
    formats: Annotated[list[Literal["pdf", "png", "svg"]], *GRID]
    dpi: int = Field(ge=30, le=1200)


class Presentation(Section):
    """The keys of a study's section that change no number."""


def users_functions(presentation: dict[str, object]) -> list[str]:
    """The entries, as "file.py:name", of the functions that draw figures."""
    return []
