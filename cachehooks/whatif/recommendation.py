"""The settings that carry out a set of policies, and what the replay takes for granted."""

from __future__ import annotations

from msgspec.structs import asdict

from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import dumps
from cachehooks.whatif.figures import Recommendation, Saving
from cachehooks.whatif.policies import SWITCHES

ASSUMPTIONS = [
    "The same prompts and replies follow. Logs cannot show the effect on answer quality, or files read again.",
    "A tool result's size is the growth of the context between two calls. Only those that a trim may clear are.",
    "Nothing acts in a `claude -p` run or after an exit. A session with no sign of an exit counts as left open.",
    "A policy knows only the past, and pays for pings and summaries in sessions that nobody came back to.",
    "A ping renews the session's whole TTL, which is unproven against the real server.",
    "Upper bounds need hindsight or a change in the client, and are never recommended.",
]


def recommendation(policies: list[str], saving: Saving, settings: Settings) -> Recommendation:
    switches = [SWITCHES[name] for name in policies if name in SWITCHES]
    tables = {s.table: getattr(settings, s.table)._replace(**{s.key: s.on}) for s in switches}
    lines = []
    for table, values in ({"warn": settings.warn, **tables} if tables else {}).items():
        changed = {k: v for k, v in values._asdict().items() if v != getattr(getattr(Settings(), table), k)}
        if changed:
            lines += [f"[{table}]", *(f"{key} = {dumps(value)}" for key, value in changed.items())]
    client = [f'"promptCacheTtl": "{name.removeprefix("ttl_")}"' for name in policies if name.startswith("ttl_")]
    return Recommendation(policies=policies, config_toml=lines, client_settings=client, **asdict(saving))
