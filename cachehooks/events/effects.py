"""What the hooks module can be asked to do."""

from __future__ import annotations

from typing import Any

Effect = dict[str, Any]
# register.js takes over a /compact whose argument starts with "cachehooks: ". The model sees it, so it reads as prose.
TRIM_MARKER = "cachehooks: clear old tool results"
COMPACT_MARKER = "cachehooks: summarise before the cache expires"


def show(text: str) -> list[Effect]:
    return [{"log": line or " "} for line in text.splitlines()]


def compaction(do: str, gap: str, chosen: bool = False, then: str = "") -> Effect:
    """`do` is trim, evict or compact. The order comes back when its turn comes, and is checked again then."""
    order = {"do": do, "gap": gap, "chosen": chosen, "then": then}
    return {"compact": COMPACT_MARKER if do == "compact" else TRIM_MARKER, "order": order}
