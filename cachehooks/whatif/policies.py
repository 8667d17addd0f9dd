"""The policies that are compared, and the settings that each stands for."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping
from math import inf
from typing import NamedTuple

from cachehooks.policy.switches import SWITCHES, switched_on
from cachehooks.settings.schema import Settings
from cachehooks.system.client_settings import SMALL_WINDOW_TOKENS, ClientSettings
from cachehooks.system.paths import config_dir
from cachehooks.transcript.calls import TTL_1H

DESCRIPTIONS = {
    "compact_when_due": "Compact when carrying has cost more",
    "compact_before_expiry": "Compact an idle session while warm",
    "trim_when_cold": "Clear old results on a cold cache",
    "bounded_history": "Clear old results above a watermark",
    "keep_warm": "Ping an idle session, up to a cap",
    "compact_window": "Have the client compact earlier",
    "ttl_5m": "Use the 5-minute TTL",
    "ttl_1h": "Use the 1-hour TTL",
    "subagent_ttl_1h": "Use the 1-hour TTL in subagents",
    "align_prunes": "Move the client's prunes to a cold call",
    "batch_prunes": "One deep prune instead of several",
    "stable_resume": "Resumes inside the TTL always hit",
}
UPPER_BOUNDS = ("align_prunes", "batch_prunes", "stable_resume")
TODAYS_CLIENT = "client"  # in a set of policies: the newest client also compacts by itself

Policies = frozenset[str]
CLIENT_ALONE: Policies = frozenset({TODAYS_CLIENT})


class Parameters(NamedTuple):
    settings: Settings
    now: float
    summary_tokens: int = 0  # a running summary per batch of bounded history, which the live action does not write
    prunes_within_calls: int | None = None
    window_tokens: int = SMALL_WINDOW_TOKENS


class ClientSetting(NamedTuple):
    key: str
    value: str | int


def client_settings(window_tokens: int = SMALL_WINDOW_TOKENS) -> dict[str, ClientSetting]:
    """The policies that need no module."""
    return {
        "compact_window": ClientSetting("autoCompactWindow", window_tokens),
        "ttl_5m": ClientSetting("promptCacheTtl", "5m"),
        "ttl_1h": ClientSetting("promptCacheTtl", "1h"),
        "subagent_ttl_1h": ClientSetting("subagentPromptCacheTtl", "1h"),
    }


def with_only(policies: Collection[str], settings: Settings) -> Settings:
    """The settings with these policies on and the others off."""
    for name, switch in SWITCHES.items():
        table, wanted = getattr(settings, switch.table), switch.on if name in policies else switch.off
        if getattr(table, switch.key) != wanted:
            settings = settings._replace(**{switch.table: table._replace(**{switch.key: wanted})})
    return settings


def policies_on(parameters: Parameters, environment: Mapping[str, str] = os.environ) -> list[str]:
    """By config.toml and the user's own settings.json."""
    client = ClientSettings(config_dir(), environment)
    chosen = {
        "compact_window": (client.compaction_window() or inf) <= parameters.window_tokens,
        f"ttl_{(client.forced_ttl() or [''])[0]}": True,
        "subagent_ttl_1h": client.side_ttl_seconds() == TTL_1H,
        **dict.fromkeys(switched_on(parameters.settings), True),
    }
    return [name for name in DESCRIPTIONS if chosen.get(name)]
