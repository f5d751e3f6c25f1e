"""Sets a sheet as a pipe table, as GitHub and Pandoc read it."""

import re

from copula_lib.paper.sheets import Sheet
from copula_lib.paper.wording import rendered


def _escaped(text: str) -> str:
    return re.sub(r"[][\\`*_<>|$&~#@^]", r"\\\g<0>", re.sub(r"[\r\n]", " ", text))


def _row(cells: list[str]) -> str:
    texts = (re.sub(r"(?<!\\)\|", r"\\vert ", rendered(cell, _escaped)) for cell in cells)
    return f"| {' | '.join(texts)} |"


def markdown_table(sheet: Sheet) -> str:
    rule = "|" + ":--|" * sheet.stubs + "--:|" * (len(sheet.head) - sheet.stubs)
    rows = [_row(sheet.head), rule, *map(_row, sheet.body)]
    return "\n".join([f"Table: {rendered(sheet.caption, _escaped)}", "", *rows, ""])
