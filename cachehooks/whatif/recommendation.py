"""The settings that carry out a set of policies, and what the replay takes for granted."""

from __future__ import annotations

from msgspec.structs import asdict

from cachehooks.policy.switches import SWITCHES
from cachehooks.settings.schema import Settings
from cachehooks.system.json_text import dumps
from cachehooks.system.versions import NEWEST, supports, version_number
from cachehooks.whatif.figures import Recommendation, Saving
from cachehooks.whatif.policies import Parameters, client_settings

ASSUMPTIONS = [
    "The same prompts and replies follow. Logs cannot show the effect on answer quality.",
    "A compaction pays its pass, a summary of 5.5k tokens, your words, the rewrite, and 12k of files read again.",
    f"Today's client is {NEWEST}: a 400k window, and idle compaction from 200k on the 1h TTL, unless you opted out.",
    "A policy knows only the past, and pays for pings and summaries in sessions that nobody came back to.",
    "Only mid-turn actions run under `claude -p`. A session with no sign of an exit counts as left open.",
    "A ping renews the session's whole TTL, which is unproven against the real server.",
    "Upper bounds need hindsight or a change in the client, and are never recommended.",
]


def lacks_policies(version: str, policies: list[str]) -> bool:
    return bool(version) and not all(supports(version, SWITCHES[name].needs) for name in policies if name in SWITCHES)


def config_lines(policies: list[str], settings: Settings) -> list[str]:
    switches = [SWITCHES[name] for name in policies if name in SWITCHES]
    tables = {s.table: getattr(settings, s.table)._replace(**{s.key: s.on}) for s in switches}
    lines = []
    for table, values in ({"warn": settings.warn, **tables} if tables else {}).items():
        changed = {k: v for k, v in values._asdict().items() if v != getattr(getattr(Settings(), table), k)}
        if changed:
            lines += [f"[{table}]", *(f"{key} = {dumps(value)}" for key, value in changed.items())]
    return lines


def client_lines(policies: list[str], parameters: Parameters) -> list[str]:
    settings = client_settings(parameters.window_tokens)
    return [f"{dumps(key)}: {dumps(value)}" for name, (key, value) in settings.items() if name in policies]


def recommendation(policies: list[str], saving: Saving, parameters: Parameters, version: str) -> Recommendation:
    counts_on_client = saving.saved_usd != saving.added_usd and () < version_number(version) < version_number(NEWEST)
    return Recommendation(
        policies=policies,
        config_toml=config_lines(policies, parameters.settings),
        client_settings=client_lines(policies, parameters),
        upgrade_to=NEWEST if counts_on_client or lacks_policies(version, policies) else None,
        **asdict(saving),
    )
