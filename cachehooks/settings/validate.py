"""Checks config.toml. It runs as a process of its own, so that no hook or timer loads pydantic."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import Any

import msgspec
import tomli
from pydantic import ValidationError

from cachehooks.settings.models import SettingsFile
from cachehooks.settings.schema import Price, Settings

WORDING = {
    "extra_forbidden": "is no known setting",
    "missing": "is missing",
    "model_type": "should be a table",
    "dict_type": "should be a table",
    "multiple_of": "should be a whole number",
}


def _drop(table: dict[str, Any], where: list[str]) -> None:
    """Removes the bad key. A model's price goes as a whole."""
    if len(where) == 1:
        del table[where[0]]
    else:
        del table[where[0]][where[1]]


def _settings_from(chosen: dict[str, Any]) -> Settings:
    prices = {model: Price(**rates) for model, rates in chosen.pop("prices", {}).items()}
    for name, value in chosen.items():
        if isinstance(value, dict):
            chosen[name] = getattr(Settings(), name)._replace(**value)
    return Settings(prices=prices, **chosen)


def validate(path: str) -> tuple[Settings, list[str]]:
    """The settings with each bad key at its default, and what was wrong. Values are never quoted."""
    try:
        table = tomli.loads(Path(path).read_text(encoding="utf-8-sig"))
    except tomli.TOMLDecodeError as error:
        return Settings(), [f"line {error.lineno} is not valid TOML"]
    except UnicodeDecodeError:
        return Settings(), ["the file is not saved as UTF-8"]
    except OSError as error:
        return Settings(), [f"the file cannot be read ({error.strerror})"]
    problems: list[str] = []
    while True:
        try:
            return _settings_from(SettingsFile.model_validate(table).model_dump(exclude_unset=True)), problems
        except ValidationError as failure:
            first = failure.errors()[0]
            where = [str(key) for key in first["loc"]]
            what = WORDING.get(first["type"], first["msg"].removeprefix("Input ").removeprefix("Value error, "))
            problems.append(f"{'.'.join(where)} {what}")
            _drop(table, where)


def main(path: str) -> None:
    sys.stdout.buffer.write(msgspec.json.encode(validate(path)))
