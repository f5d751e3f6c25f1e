"""The order of two labels, where the words themselves show it."""

import re
from typing import Any

# Each scale runs from low to high. A bar separates words that stand for one step.
_SCALES = (
    "none|no|zero lowest|min|minimum low|lo|lower|l medium|med|mid|middle|moderate|normal|average "
    "high|hi|higher|upper|elevated|h highest|max|maximum",
    "no|n|non|nein|none|false|f|absent|off yes|y|oui|ja|si|sí|true|t|present|on|any|some",
    "negative|neg|- neutral positive|pos|+",
    "failed|fail|failure|lost|loss|lose passed|pass|success|won|win",
    "worst worse|bad|poor fair good|better best|excellent",
    "smallest small|smaller|little|short|narrow|thin medium large|larger|big|long|tall|wide|thick",
    "none few|fewer|less|least some many|more|most|much all",
    "never rarely|seldom sometimes|occasionally|ever often|usually|frequently always",
    "never yearly|annually monthly weekly daily",
    "jan|january feb|february mar|march apr|april may jun|june jul|july aug|august sep|september "
    "oct|october nov|november dec|december",
    "never former|past current",
    "none|no|absent mild|minor|slight moderate severe|major|serious",
    "young|younger|child|junior old|older|adult|senior",
    "before|pre|early|baseline|first|start after|post|late|followup|second|last|end",
    "below|under|<|<=|≤|down|decrease|decreased above|over|>|>=|≥|up|increase|increased",
    "disagree|oppose|against neutral agree|support|favour|favor|for",
    "control|placebo|untreated|sham treatment|treated|case|intervention|drug|active|exposed",
    "weak|slow|light|cold|easy|cheap|poor strong|fast|heavy|hot|hard|expensive|rich",
    "wrong|incorrect right|correct",
    "without with",
    "primary secondary tertiary",
)
_STEPS = [
    {word: step for step, words in enumerate(scale.split()) for word in words.split("|")}
    for scale in _SCALES
]
_NEGATIONS = ("not", "non", "no", "never", "un", "in", "im", "dis")
_DEGREES = ("very", "strongly", "extremely", "somewhat", "slightly", "quite", "fairly")
_RANGE_WORDS = r"\b(under|below|less|fewer|than|up|to|over|above|more|older|and|or|plus)\b"
_NUMBER = r"(?:(?<![\w.])-)?\d+(?:,\d{3})*(?:\.\d+)?"
_DAY_OR_MONTH_FIRST = r"\d{1,2}[/.-]\d{1,2}[/.-]\d{2,4}"


def _by_scale(first: list[str], second: list[str]) -> int:
    """Labels that differ in one word of a scale, such as "low risk" and "high risk"."""
    first, second = ([word for word in each if word not in _DEGREES] for each in (first, second))
    differing = [(a, b) for a, b in zip(first, second, strict=False) if a != b]
    if len(first) == len(second) and len(differing) == 1:
        ((a, b),) = differing
        for steps in _STEPS:
            if a in steps and b in steps and steps[a] != steps[b]:
                return steps[b] - steps[a]
    return 0


def _by_negation(first: list[str], second: list[str]) -> int:
    """1 if the first label negates the second, as "unhappy" does "happy"; -1 if the reverse."""
    a, b = ("".join(filter(str.isalnum, words)) for words in (first, second))
    return sum((a == prefix + b) - (b == prefix + a) for prefix in _NEGATIONS)


def _by_numbers(name: Any, first: str, second: str) -> int:
    """Such as "5 mg" and "10 mg". With equal numbers, "under 50" comes before "50 or more"."""

    def key(label: str) -> tuple[list[float], bool]:
        numbers = [float(each.replace(",", "")) for each in re.findall(_NUMBER, label)]
        return numbers, not re.search(r"<|≤|\b(under|below|less|fewer|up to)\b", label)

    def units(label: str) -> set[str]:
        return {
            word.removesuffix("s")
            for word in re.findall(r"[^\W\d_]+", re.sub(_RANGE_WORDS, " ", label))
        }

    a, b = key(first), key(second)
    if not (a[0] and b[0]):
        return 0
    if units(first) and units(second) and units(first) != units(second):
        raise ValueError(
            f"column {name!r} holds {first!r} and {second!r}, whose numbers may not be in one "
            "unit; state their order"
        )
    return (a < b) - (a > b)


def evident_order(name: Any, first: Any, second: Any) -> list[Any] | None:
    """The two labels with the lower first, or None if nothing in them says which that is."""
    texts = [str(label).casefold().strip() for label in (first, second)]
    if all(re.match(_DAY_OR_MONTH_FIRST, text) for text in texts):
        raise ValueError(
            f"column {name!r} holds dates as text, such as {first!r}; "
            "convert them with pandas.to_datetime, or state their order"
        )
    words = [re.findall(r"[^\W_]+|[<>]=?|[≤≥]|^[-+]$", text) for text in texts]
    rise = _by_scale(*words) or _by_negation(*words) or _by_numbers(name, *texts)
    return None if not rise else [first, second] if rise > 0 else [second, first]
