"""The policies that are compared, and the settings that each stands for."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple

from cachehooks.policy.pause import ActionKind
from cachehooks.settings.schema import Settings

DESCRIPTIONS = {
    "trim_when_cold": "Clear old results on a cold cache",
    "align_prunes": "Move the client's prunes to a cold call",
    "batch_prunes": "One deep prune instead of several",
    "stable_resume": "Resumes inside the TTL always hit",
    "bounded_history": "Clear old results above a watermark",
    "compact_before_expiry": "Compact an idle session while warm",
    "keep_warm": "Ping an idle session, up to a cap",
    "ttl_5m": "Use the 5-minute TTL",
    "ttl_1h": "Use the 1-hour TTL",
}
UPPER_BOUNDS = ("align_prunes", "batch_prunes", "stable_resume")


class Switch(NamedTuple):
    """What turns on a policy that the planner carries out."""

    action: ActionKind
    table: str
    key: str = "enabled"
    on: object = True
    off: object = False


SWITCHES = {
    "trim_when_cold": Switch("trim", "trim", "mode", "auto", "ask"),
    "bounded_history": Switch("evict", "bounded_history"),
    "compact_before_expiry": Switch("compact", "compact_before_expiry"),
    "keep_warm": Switch("ping", "keep_warm"),
}


def with_only(policies: Collection[str], settings: Settings) -> Settings:
    """The settings with these policies on and the others off."""
    for name, switch in SWITCHES.items():
        table = getattr(settings, switch.table)._replace(**{switch.key: switch.on if name in policies else switch.off})
        settings = settings._replace(**{switch.table: table})
    return settings
