"""What each client version can do."""

from __future__ import annotations

import re
from functools import cache

# feature: the first version known to have it
SINCE = {
    "stable tool search": (2, 1, 200),
    "model switch event": (2, 1, 266),
    "prompt replay": (2, 1, 267),
    "AGENTS.md": (2, 1, 277),
    "hooks module": (2, 1, 330),  # 2.1.286 loads it, but cannot reach Python from it
    "idle compaction": (2, 1, 286),
    "request rows": (2, 1, 300),
    "tool replay": (2, 1, 350),  # an upgrade from 2.1.345 still changed the default effort and a beta
    "rewind event": (2, 1, 357),
    "prompt restore": (2, 1, 358),
    "history edits": (2, 1, 358),  # a resume by 2.1.286 to 2.1.330 undoes them; those in between are untested
}
NEWEST = "2.1.358"  # whose defaults the replay knows


@cache
def version_number(version: str) -> tuple[int, ...]:
    return tuple(int(part) for part in re.findall(r"\d{1,9}", version)[:3])


def supports(version: str, feature: str) -> bool:
    return version_number(version) >= SINCE[feature]
