"""Writes a new project that runs as it stands."""

import json
import shutil
from pathlib import Path
from typing import Any

from copula_lib.paper.specs import Presentation
from copula_lib.studies.copula_study import CopulaStudy
from copula_lib.tables.atomic import write_text
from copula_lib.workflow.files import ROOT
from copula_lib.workflow.settings import Settings

SCHEMA = "config.schema.json"
# Files that a project shares with a checkout.
_COPIED = {
    "profiles/default/config.yaml": "profiles/default/config.yaml",
    "profiles/slurm/config.yaml": "workflow/profiles/slurm/config.yaml",
}


def _lenient(schema: Any) -> Any:
    """The config may give one bare value wherever a list is wanted."""
    if isinstance(schema, list):
        return [_lenient(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {key: _lenient(value) for key, value in schema.items()}
    if schema.get("type") == "array" and "items" in schema:
        return {"anyOf": [schema, schema["items"]], "description": schema.get("description", "")}
    return schema


def config_schema() -> dict[str, Any]:
    """For editors. It allows the short forms that the models fill in, and parts left out."""
    whole, study, shown = (
        each.model_json_schema() for each in (Settings, CopulaStudy, Presentation)
    )
    definitions = whole.pop("$defs") | study.pop("$defs") | shown.pop("$defs", {})
    study["properties"] |= shown.get("properties", {})
    for name in ("CopulaMethod", "Measure"):
        definitions[name] = {"anyOf": [{"type": "string"}, definitions[name] | {"required": []}]}
    definitions["Style"]["required"] = study["required"] = whole["required"] = []
    whole["properties"]["studies"] = {"type": "object", "additionalProperties": study}
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return dialect | _lenient(whole | {"$defs": definitions})


def new_project(folder: Path) -> list[str]:
    """Write the project, and return its files' names. Nothing is written if one of them exists."""
    template = ROOT / "workflow/template"
    files = {
        path.name.replace("dot-", "."): path  # a real .gitignore would apply to our own checkout
        for path in sorted(template.iterdir())
        if path.is_file()
    }
    files |= {name: ROOT / source for name, source in _COPIED.items()}
    for name in (*files, SCHEMA):
        if (folder / name).exists():
            raise ValueError(f"{folder / name} exists; choose another folder")
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / name)
    write_text(folder / SCHEMA, json.dumps(config_schema(), indent=1) + "\n")
    return [*files, SCHEMA]
