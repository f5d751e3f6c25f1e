"""Puts keys, values and cells into words.

A formula travels inside the text between two MATH marks, until a writer sets it in its own way.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from copula_lib.paper.measure_facts import TITLES
from copula_lib.paper.specs import Math, Presentation

MATH = "\ue000"  # a private code point, which no real text holds
_FIELD = r"\{(\w+)\}"


def marked(label: str | Math) -> str:
    return label.math.replace("$", MATH) if isinstance(label, Math) else label.replace(MATH, "")


def rendered(text: str, escape: Callable[[str], str] = str) -> str:
    """Formulas go between dollar signs, and all else through `escape`."""
    return "$".join(part if k % 2 else escape(part) for k, part in enumerate(text.split(MATH)))


def for_matplotlib(text: str) -> str:
    return rendered(text, lambda part: part.replace("$", r"\$"))


def with_and(items: Iterable[str]) -> str:
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


@dataclass(frozen=True)
class Words:
    shown: Presentation
    methods: Mapping[str, str]  # each one's label in the study

    def key(self, key: str) -> str:
        own = key.capitalize() if key in ("method", "estimand", "measure") else key
        return marked(self.shown.key_labels.get(key, own.replace("_", " ")))

    def value(self, key: str, value: str) -> str:
        """A value with parameters, t(df=5), reads "t (df = 5)", under the label of t if any."""
        labels = self.shown.labels.get(key, {})
        if value in labels:
            return marked(labels[value])
        if key == "method":
            return marked(self.methods[value])
        if key == "measure":
            return TITLES.get(value, value.replace("_", " ").capitalize())
        if call := re.fullmatch(r"(\w+)\((\w+=.*)\)", value):
            parameters = re.sub(r"[][']", "", call[2]).replace("=", " = ")
            return f"{self.value(key, call[1])} ({marked(parameters)})"
        return marked(re.sub(r"^-(?=\d)", "\N{MINUS SIGN}", value.removesuffix("[all]"))) or "none"

    def measures(self, names: Iterable[str]) -> str:
        """As they read in a sentence; abbreviations keep their capitals."""
        first, *rest = (self.value("measure", name) for name in names)
        lowered = (
            re.sub(r"^[A-Z](?=[a-z])", lambda found: found[0].lower(), each) for each in rest
        )
        return with_and([first, *lowered])

    def _phrase(self, key: str, row: Mapping[str, Any]) -> str:
        if key in self.shown.phrases:
            return re.sub(
                _FIELD,
                lambda found: self.value(found[1], row[found[1]]) if found[1] in row else found[0],
                marked(self.shown.phrases[key]),
            )
        text, value = self.value(key, row[key]), row[key]
        if key in ("method", "estimand", "measure") or value in self.shown.labels.get(key, ()):
            return text
        return f"{self.key(key)} = {text}"

    def cell(self, keys: Iterable[str], row: Mapping[str, Any]) -> str:
        """A key that the cell lacks is passed over, and so is one in another's phrase."""
        keys = [key for key in keys if row[key] != ""]
        inside = {
            field
            for key in keys
            for field in re.findall(_FIELD, marked(self.shown.phrases.get(key, "")))
            if field != key
        }
        return ", ".join(self._phrase(key, row) for key in keys if key not in inside)
