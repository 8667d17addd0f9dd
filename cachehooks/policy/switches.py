"""What turns on each policy that the planner carries out."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.settings.schema import Settings


class Switch(NamedTuple):
    table: str
    needs: str  # a feature in versions.SINCE
    key: str = "enabled"
    on: str | bool = True
    off: str | bool = False


SWITCHES = {
    "compact_when_due": Switch("compact_when_due", "history edits"),
    "compact_before_expiry": Switch("compact_before_expiry", "hooks module"),
    "trim_when_cold": Switch("trim", "history edits", "mode", "auto", "ask"),
    "bounded_history": Switch("bounded_history", "history edits"),
    "keep_warm": Switch("keep_warm", "hooks module"),
}


def switched_on(settings: Settings) -> list[str]:
    return [name for name, s in SWITCHES.items() if getattr(getattr(settings, s.table), s.key) == s.on]
