"""One session's clock in words, or as JSON fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from cachehooks.live import messages
from cachehooks.live.overview import Glance
from cachehooks.live.situation import Situation
from cachehooks.policy.switches import SWITCHES, switched_on
from cachehooks.render.layout import wrap
from cachehooks.settings.schema import Settings
from cachehooks.system.versions import supports
from cachehooks.text import duration, local_time, money, named, utc_time
from cachehooks.whatif.policies import Parameters, policies_on


def status_fields(glance: Glance) -> dict[str, Any]:
    clock, stakes = glance.clock, glance.stakes
    return {
        "session_id": glance.named.session_id,
        "state": glance.state,
        "ttl_seconds": clock.ttl or None,
        "expires_at": None if glance.state == "unknown" else utc_time(clock.expires_at),
        "context_tokens": clock.context,
        "model": clock.model or None,
        "rewrite_usd": stakes.usd(stakes.rewrite),
        "stake_usd": stakes.usd(stakes.stake),
        "compact_usd": stakes.usd(stakes.compaction(glance.is_warm)),
        "why_unknown": glance.why_unknown or None,
        "policies": glance.policies,
        "muted": glance.is_muted,
    }


def status_lines(situation: Situation) -> list[str]:
    clock, stakes, state = situation.clock, situation.stakes, situation.cache_state
    deadline = clock.expires_at or 0
    interval = duration(abs(deadline - situation.now))
    if clock.breakers and clock.expires_at and not situation.has_expired:
        lines = [messages.cold_fact(situation, expired=False)]
    elif state == "unknown":
        lines = [f"Cache state unknown: {situation.why_unknown}."]
    elif state == "cold":
        lines = [f"Cache cold: it expired {interval} ago ({duration(clock.ttl)} TTL)."]
    else:
        lines = [f"Cache warm until {local_time(deadline)}: {interval} left of a {duration(clock.ttl)} TTL."]
    if clock.call:
        size = f"{'About ' if clock.compacted else ''}{messages.size(stakes)} on {clock.model}"
        if stakes.priced:
            lines.append(f"{size}: a rewrite costs {money(stakes.rewrite)}, with {money(stakes.stake)} at stake.")
        else:
            lines.append(f"{size}{', which has no known price' if clock.ttl else ''}.")
        if stakes.priced and stakes.compaction_pays and state != "unknown":
            lines.append(f"/compact now: about {money(stakes.compaction(situation.is_warm))} in all.")
    return [part for line in (*lines, _what_is_on(situation)) for part in wrap(line)]


def policies_sentence(settings: Settings) -> str:
    on = policies_on(Parameters(settings, now=0), environment={})  # this process's says nothing about a session
    return f"On: {', '.join(on)}." if on else ""


def muted_sentence(glances: Sequence[Glance]) -> str:
    muted = tuple(glance.named.session_id[:8] for glance in glances if glance.is_muted)
    return f"Muted: {named(muted)}." if muted else ""


def _what_is_on(situation: Situation) -> str:
    on, version = switched_on(situation.settings), situation.client.version
    sentences = [policies_sentence(situation.settings)]
    if idle := [name for name in on if version and not supports(version, SWITCHES[name].needs)]:
        sentences.append(f"Client {version} is too old for {', '.join(idle)}.")
    if (until := situation.pause.keep_until) is not None and not 0 < until < situation.now:
        sentences.append(f"Kept warm until {local_time(until)}." if until else "Keep-warm is off in this session.")
    if (action := situation.next_action) and action.at < situation.now + 86_400:
        sentences.append(f"Next, if the session stays idle: {action.kind} at {local_time(action.at)}.")
    if situation.is_muted:
        sentences.append("Muted in this session; /cachehooks:quiet off undoes it.")
    return " ".join(sentences).strip()
