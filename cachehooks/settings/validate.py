"""Checks config.toml. It runs as a process of its own, so that no hook or timer loads pydantic."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import tomli
from pydantic import TypeAdapter, ValidationError

from cachehooks.settings.schema import Settings

LARGEST_NUMBER = 1e12
NOT_NUMBERS = ("mode", "enabled", "on_5m")
WORDING = {"unexpected_keyword_argument": "is no known setting", "missing_argument": "is missing"}
Problem = tuple[tuple[str, ...], str]


def bad_values(table: dict[str, Any], where: tuple[str, ...] = ()) -> Iterator[Problem]:
    """What pydantic lets through for a plain tuple: lists, `true` as 1, and numbers out of range."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from bad_values(value, (*where, key))
        elif isinstance(value, list):
            yield (*where, key), "cannot be a list"
        elif key not in NOT_NUMBERS and (type(value) not in (int, float) or not 0 <= value <= LARGEST_NUMBER):
            yield (*where, key), "should be a number from 0 up"


def first_problem(table: dict[str, Any], adapter: TypeAdapter[Settings]) -> Problem | None:
    try:
        settings = adapter.validate_python(table)
    except ValidationError as failure:
        error = failure.errors()[0]
        return tuple(map(str, error["loc"])), WORDING.get(error["type"], error["msg"].replace("Input ", "", 1))
    if problem := next(bad_values(table), None):
        return problem
    if settings.bounded_history.low_tokens >= settings.bounded_history.high_tokens:
        return ("bounded_history",), "needs low_tokens below high_tokens"
    return None


def drop(table: dict[str, Any], where: tuple[str, ...]) -> None:
    """Removes the key, or the deepest table on the way to it. A model's price goes as a whole."""
    key, *rest = where[:2]
    if rest and isinstance(table[key], dict) and rest[0] in table[key]:
        del table[key][rest[0]]
    else:
        del table[key]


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
    adapter, problems = TypeAdapter(Settings), []
    while problem := first_problem(table, adapter):
        where, what = problem
        problems.append(f"{'.'.join(where)} {what}")
        drop(table, where)
    return adapter.validate_python(table), problems


def main(path: str) -> None:
    print(json.dumps(validate(path)))
