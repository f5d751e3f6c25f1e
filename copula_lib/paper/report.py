"""What the report holds of one result folder. A caption is one line of HTML, its text escaped."""

import html
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from copula_lib.engine.folder import MANIFEST
from copula_lib.engine.manifest import read_manifest
from copula_lib.engine.results import StudyResults, count_cells
from copula_lib.engine.values import Json
from copula_lib.paper.specs import Presentation, grid_text
from copula_lib.paper.wording import Words, rendered, with_and

_FORMATS = ("png", "svg", "pdf")  # in the order in which a browser shows them best


def report_files(folder: Path) -> list[Path]:
    """The manifest, each figure in one format, and each table."""
    figures = {
        path.stem: path for suffix in _FORMATS[::-1] for path in folder.glob(f"figures/*.{suffix}")
    }
    return [
        folder / MANIFEST,
        *sorted(figures.values()),
        *sorted(folder.glob("tables/*.csv")),
    ]


def _escaped(text: str) -> str:
    return html.escape(" ".join(rendered(text).split()))


def _study(results: StudyResults, shown: Presentation) -> Iterator[tuple[str, str]]:
    study, summary, words = results.manifest["study"], results.summary, Words(shown, results.labels)

    def values(key: str) -> str:
        own = dict.fromkeys(map(grid_text, summary[key].unique().tolist()))
        return with_and(words.value(key, each) for each in own)

    yield "Design", study["description"] or study["design"]
    cells = count_cells(results)
    yield "Size", f"{cells:,} cell{'s' * (cells > 1)}, with {study['replicates']:,} replicates each"
    yield from ((words.key(key), values(key)) for key in results.keys)
    yield from ((f"{words.key(key)}s", values(key)) for key in ("estimand", "method", "measure"))


def _settings(value: Any) -> str:
    """A part of the config, without its brackets and its unset keys."""
    if isinstance(value, dict):
        given = {key: each for key, each in value.items() if each not in (None, [], {})}
        name, parts = given.pop("name", None), (f"{k}: {_settings(v)}" for k, v in given.items())
        return f"{name} ({', '.join(parts)})" if name else ", ".join(parts)
    if isinstance(value, list):
        texts = [_settings(each) for each in value] or ["none"]
        return (
            "; ".join(texts) if any(isinstance(each, list) for each in value) else with_and(texts)
        )
    return str(value)


def design_caption(folder: Path, presentation: Json) -> str:
    manifest = read_manifest(folder)
    if "study" in manifest:
        facts = list(
            _study(StudyResults(folder, manifest), Presentation.model_validate(presentation))
        )
    else:
        facts = [("Design", "An analysis of data, with these settings.")]
        facts += [
            (key, _settings(each)) for key, each in manifest["config"][manifest["name"]].items()
        ]
    facts.append(("Seed", str(manifest["config"]["seed"])))
    return "".join(f"<p><b>{_escaped(name)}:</b> {_escaped(text)}</p>" for name, text in facts)


def file_caption(file: Path, presentation: Json) -> str:
    """Of one of `report_files`. A figure's stands beside it, and a table's in its Markdown."""
    if file.name == MANIFEST:
        return design_caption(file.parent, presentation)
    is_table = file.suffix == ".csv"
    beside = file.with_suffix(".md" if is_table else ".txt")
    text = beside.read_text(encoding="utf-8") if beside.is_file() else file.stem
    if is_table:
        text = re.sub(r"\\(\W|_)", r"\1", text.partition("\n")[0].removeprefix("Table: "))
    return f"<p>{_escaped(text)}</p>"
