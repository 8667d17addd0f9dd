"""Changes one top-level member of a JSON text and leaves every other byte as the user wrote it."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

FILLER = re.compile(r"[\s,:]*")


class Member(NamedTuple):
    key: str
    start: int
    value_start: int
    end: int


def _skip(text: str, position: int) -> int:
    filler = FILLER.match(text, position)
    return filler.end() if filler else position


def _members(text: str) -> Iterator[Member]:
    """`text` must be a valid JSON object."""
    decoder, position = json.JSONDecoder(), text.index("{") + 1
    while text[(start := _skip(text, position))] != "}":
        key, position = decoder.raw_decode(text, start)
        value_start = _skip(text, position)
        _, position = decoder.raw_decode(text, value_start)
        yield Member(key, start, value_start, position)


def value_text(text: str, key: str) -> str | None:
    return {member.key: text[member.value_start : member.end] for member in _members(text)}.get(key)


def with_member(text: str, key: str, value: str | None) -> str:
    """Sets the member to the JSON text `value`, or removes it. Removing undoes an insertion exactly."""
    members, opening = list(_members(text)), text.index("{") + 1
    index = max((n for n, member in enumerate(members) if member.key == key), default=None)
    if index is None:
        if value is None:
            return text
        at, lead = (members[-1].end, "," + text[opening : members[0].start]) if members else (opening, "")
        return f"{text[:at]}{lead}{json.dumps(key)}: {value}{text[at:]}"
    member = members[index]
    if value is not None:
        return text[: member.value_start] + value + text[member.end :]
    if index:
        return text[: members[index - 1].end] + text[member.end :]
    return text[: member.start] + text[members[1].start if len(members) > 1 else member.end :]
