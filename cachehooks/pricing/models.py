"""What a model's id says about it."""

from __future__ import annotations

import re
from functools import cache

FAMILIES = ("opus", "sonnet", "haiku", "fable", "mythos")


@cache
def canonical_model(model: str) -> str:
    """The id without `[1m]`, a date, or a Bedrock or Vertex wrapper."""
    name = model.lower().removesuffix("[1m]")
    name = re.sub(r"^.*[./](?=claude-)", "", name)
    name = re.sub(r"([-@]\d{8}|-latest|-v\d+(:\d+)?)+$", "", name)
    return re.sub(r"-4-0$", "-4", name)


def family_of(model: str) -> str | None:
    return next((family for family in FAMILIES if family in canonical_model(model).split("-")), None)


def is_claude(model: str) -> bool:
    return "claude" in model.lower() or family_of(model) is not None


def surely_differ(first: str, second: str) -> bool:
    """False also where an alias leaves it open."""
    names = canonical_model(first), canonical_model(second)
    if all(name.startswith("claude-") for name in names):
        return names[0] != names[1]
    families = family_of(first), family_of(second)
    return None not in families and families[0] != families[1]


def can_stop_thinking(model: str) -> bool:
    """Later models may think whatever the setting says."""
    return re.fullmatch(r"claude-[a-z]+-4(-\d)?", canonical_model(model)) is not None
