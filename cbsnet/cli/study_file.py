"""Finding a study's YAML, and reading it."""

import re
from pathlib import Path
from typing import Any

import yaml

from cbsnet.cli.config import CONFIGS, checked
from cbsnet.data.readers.reading import parsing, read_text
from cbsnet.errors import UserError
from cbsnet.studies.comparison.study import Study


def read_study(name: str | None) -> Study:
    built_in = {path.stem: path for path in sorted((CONFIGS / "study").glob("*.yaml"))}
    path = built_in.get(str(name), Path(name or "").expanduser())
    if not path.is_file():
        problem = f"There is no study {name}" if name else "Say which study to run, with study=NAME"
        raise UserError(f"{problem}. Choose from {', '.join(built_in)}, or give the path of a YAML file.")
    with parsing(path):
        content = yaml.safe_load(read_text(path))
        if not isinstance(content, dict):
            raise ValueError("a study has at least a title, columns and rows")
        return checked(Study, _literal(content), path.name)


def _literal(content: Any) -> Any:
    """OmegaConf would take the ${ of a label or an override for an interpolation."""
    if isinstance(content, dict):
        return {key: _literal(value) for key, value in content.items()}
    if isinstance(content, list):
        return list(map(_literal, content))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", content) if isinstance(content, str) else content
