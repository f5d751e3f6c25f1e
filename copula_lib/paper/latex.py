"""Sets a sheet as LaTeX floats that fit a width. It needs booktabs alone. Lengths are in points.

A longtable would refuse a two-column document, so a long table is a run of floats.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

from copula_lib.paper.sheets import Sheet
from copula_lib.paper.wording import MATH, rendered
from copula_lib.plots.units import POINTS_PER_INCH
from copula_lib.tables.writing import latex_text

_SIZES = (9, 8)  # of the type, tried in turn
_LEADING = 2  # between lines of type
_CAPTION_SIZE = 12  # the largest type of the standard classes
_TITLE_EMS = 8  # a column's title is broken into lines of this length, if the cells are narrower
_STUB_SHARE, _VALUE_SHARE = 0.4, 0.5  # the most of the width that one column may take
_GROUP_LINES = 8  # a group of rows starts a new float if fewer lines than this would be left
_PAD = 3  # on each side of a column
_COLUMN = 216  # three inches, which one column of any two-column page holds
_MOST_HEIGHT = 500  # of a float, with its caption: a page of the standard classes holds 550
# In ems: no less than in Computer Modern or Times. Any other letter counts as the widest.
_EMS = (("ijl.,:;!'()[] ", 0.36), ("frst-", 0.45), ("0123456789acegozbdhknpquvxy\N{EN DASH}", 0.57))
_WIDTHS = {letter: ems for letters, ems in _EMS for letter in letters}
_WIDTHS |= dict.fromkeys("0123456789", 0.535) | dict.fromkeys("()", 0.42) | dict.fromkeys(".,", 0.3)
_WIDTHS |= dict.fromkeys("ABCDEFGHIJKLNOPQRSTUVXYZw=+\N{MINUS SIGN}", 0.84)
_WIDEST = 1.1
_MEASURED = re.compile(r"\N{MINUS SIGN}?\d+(?:\.(\d+))? \([\d.]+\)")


def latex(text: str) -> str:
    return rendered(text, latex_text)


def _width(text: str, size: int) -> float:
    """An upper estimate of the text's width. In a formula, each command counts as one letter."""
    parts = text.split(MATH)
    parts[1::2] = (re.sub(r"[{}^_]", "", re.sub(r"\\[A-Za-z]+", "w", each)) for each in parts[1::2])
    return size * sum(_WIDTHS.get(letter, _WIDEST) for letter in "".join(parts))


def _words(text: str) -> list[str]:
    return re.findall(f"(?:{MATH}.*?{MATH}|[^ ])+", text)


def _breakable(text: str, room: float, size: int) -> str:
    """A word that is too long for a line may break anywhere."""
    return " ".join(
        latex(word)
        if _width(word, size) <= room
        else r"\allowbreak{}".join(map(latex, re.findall(f"{MATH}.*?{MATH}|.", word)))
        for word in _words(text)
    )


def _boxed(text: str, room: float, size: int, side: str = "raggedright", level: str = "t") -> str:
    if _width(text, size) <= room:
        return latex(text)
    inside = rf"\{side}\strut {_breakable(text, room, size)}\strut"
    return rf"\parbox[{level}]{{{room:.1f}pt}}{{{inside}}}"


def _lines(text: str, room: float, size: int) -> int:
    """The lines that the text takes in `room`, where ragged lines are three quarters full."""
    return 1 if (width := _width(text, size)) <= room else math.ceil(width / (0.75 * room))


def _padding(cells: Sequence[str]) -> list[int]:
    """The digits to add after each "value (error)", so that the decimal points line up."""
    found = [_MEASURED.fullmatch(cell) for cell in cells]
    tails = [len(each[0].partition(".")[2]) if each and each[1] else None for each in found]
    longest = max(filter(None, tails), default=0)
    return [longest - tail if tail else 0 for tail in tails]


class _Form:
    """One way to set the sheet. With `headed`, all stubs but the last become headings."""

    def __init__(self, sheet: Sheet, width: float, size: int, headed: bool) -> None:
        self.sheet, self.width, self.size, self.headed = sheet, width, size, headed
        self.stubs = list(range(max(sheet.stubs - 1, 0) if headed else 0, sheet.stubs))
        self.rooms = []
        for k, title in enumerate(sheet.head):
            column = [row[k] for row in sheet.body]
            padded = (cell + "0" * pad for cell, pad in zip(column, _padding(column), strict=True))
            cells = max((_width(cell, size) for cell in padded), default=0)
            word = max((_width(each, size) for each in _words(title)), default=0)
            whole = min(_width(title, size), _TITLE_EMS * size)
            self.rooms.append(
                min(
                    max(cells, word, whole),
                    (_STUB_SHARE if k < sheet.stubs else _VALUE_SHARE) * width,
                )
            )
        self.blocks: list[list[int]] = [[]]
        for k in range(sheet.stubs, len(sheet.head)):
            if self.blocks[-1] and self.extent([*self.blocks[-1], k]) > width:
                self.blocks.append([])
            self.blocks[-1].append(k)

    def extent(self, block: list[int]) -> float:
        return sum(self.rooms[k] + 2 * _PAD for k in (*self.stubs, *block)) - 2 * _PAD

    def _rows(self, block: list[int]) -> Iterator[tuple[str, int, str]]:
        """Each row's LaTeX, its number of lines and its heading."""
        columns, size = [*self.stubs, *block], self.size
        pads = {k: _padding([row[k] for row in self.sheet.body]) for k in block}
        for number, row in enumerate(self.sheet.body):
            if all(row[k] in ("", "\N{EN DASH}") for k in block) and block:
                continue
            cells = [_boxed(row[k], self.rooms[k], size) for k in self.stubs]
            for k in block:
                pad = rf"\hphantom{{{'0' * pads[k][number]}}}" * bool(pads[k][number])
                cells.append(_boxed(row[k], self.rooms[k], size, "raggedleft") + pad)
            lines = max(_lines(row[k], self.rooms[k], size) for k in columns)
            yield " & ".join(cells) + r" \\", lines, self.sheet.headings[number]

    def tabulars(self, block: list[int]) -> Iterator[list[str]]:
        columns, size, room = [*self.stubs, *block], self.size, self.extent(block)
        head = [_boxed(self.sheet.head[k], self.rooms[k], size, level="b") for k in self.stubs]
        for k in block:
            title = _boxed(self.sheet.head[k], self.rooms[k], size, "centering", "b")
            form = "@{}" * (k == columns[0]) + "c" + "@{}" * (k == block[-1])
            head.append(rf"\multicolumn{{1}}{{{form}}}{{{title}}}")
        sides = "".join(
            "r"
            if k in block or all(row[k].isdigit() or not row[k] for row in self.sheet.body)
            else "l"
            for k in columns
        )
        start = [
            rf"\begin{{tabular}}{{@{{}}{sides}@{{}}}}",
            r"\toprule",
            " & ".join(head) + r" \\",
            r"\midrule",
        ]
        taken = max(_lines(self.sheet.head[k], self.rooms[k], size) for k in columns)
        # A line of the caption is about 1.4 of the table's.
        taken_by_caption = 1.4 * _lines(self.sheet.caption, self.width, _CAPTION_SIZE)
        most = _MOST_HEIGHT / (size + _LEADING) - taken - taken_by_caption
        lines, used, current = list(start), 0.0, None
        for text, height, heading in self._rows(block):
            fresh = heading != current
            continues = text.startswith(" &")  # a line of errors stays under its values
            if used and used + height + _GROUP_LINES * fresh > most and not continues:
                yield lines
                lines, used, fresh = list(start), 0.0, True
            if (
                fresh
                and used
                and self.sheet.stubs > 1
                and len({*self.sheet.headings}) < len(self.sheet.body)
            ):
                lines.append(r"\addlinespace[3pt]")
                used += 0.3  # lines, for the 3 points
            if fresh and self.headed and heading:
                span = rf"\multicolumn{{{len(columns)}}}{{@{{}}l@{{}}}}"
                lines.append(rf"{span}{{\slshape {_boxed(heading, room, size)}}} \\")
                used += _lines(heading, room, size)
            lines.append(text)
            used, current = used + height, heading
        yield lines


def _stacked(sheet: Sheet) -> Sheet:
    """With each standard error on a line of its own, under its value."""
    body = []
    for row in sheet.body:
        parts = [cell.partition(" (") for cell in row[sheet.stubs :]]
        body.append([*row[: sheet.stubs], *(value for value, _, _ in parts)])
        body.append([*[""] * sheet.stubs, *(bracket.strip() + rest for _, bracket, rest in parts)])
    return replace(sheet, body=body, headings=[each for each in sheet.headings for _ in range(2)])


def latex_table(sheet: Sheet, label: str, inches: float) -> str:
    """The sheet as floats, in the plainest of the forms that need the fewest blocks of columns."""
    width = POINTS_PER_INCH * inches
    has_errors = any(_MEASURED.fullmatch(cell) for row in sheet.body for cell in row)
    choices = product([sheet, _stacked(sheet)] if has_errors else [sheet], (False, True), _SIZES)
    forms = [_Form(each, width, size, headed) for each, headed, size in choices]
    form = min(
        forms, key=lambda each: (max(map(each.extent, each.blocks)) > width, len(each.blocks))
    )
    # A float spans both columns of a page only if the table needs more than about one.
    narrow = width < 1.25 * _COLUMN or max(map(form.extent, form.blocks)) <= _COLUMN
    environment, lines = "table" if narrow else "table*", []
    tabulars = [each for block in form.blocks for each in form.tabulars(block)]
    spare = min(
        (width - form.extent(each)) / (2 * len(form.stubs + each) or 1) for each in form.blocks
    )
    pad = _PAD + min(_PAD, spare)
    caption = _breakable(sheet.caption, _COLUMN / 2, _CAPTION_SIZE)
    if tabulars[1:]:  # LaTeX gives up when a few dozen floats wait for a page
        lines.append(rf"\extrafloats{{{len(tabulars)}}}")
        # It also counts each attempt to place one as a page that came to nothing.
        lines.append(rf"\global\advance\maxdeadcycles by {3 * len(tabulars)}\relax")
    for number, tabular in enumerate(tabulars):
        lines += [
            rf"\begin{{{environment}}}[tp]",
            rf"\addtocounter{{table}}{{-1}}\caption[]{{(continued) {caption}}}"
            if number
            else rf"\caption{{{caption}}}\label{{{label}}}",
            rf"\smallskip\centering\fontsize{{{form.size}}}{{{form.size + _LEADING}}}\selectfont",
            rf"\setlength{{\tabcolsep}}{{{_PAD if narrow else pad:.1f}pt}}",
            *tabular,
            r"\bottomrule",
            r"\end{tabular}",
            rf"\end{{{environment}}}",
        ]
    return "\n".join([*lines, ""])
