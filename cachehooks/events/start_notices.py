"""What a person is told as a session starts, resumes or has been compacted."""

from __future__ import annotations

from cachehooks.cache.clock import COMPACTED_TOKENS, TYPICAL_PREFIX
from cachehooks.events.event import Event
from cachehooks.fingerprint.log import RESUMES
from cachehooks.live.messages import WELCOME, compaction_outcome, likely_expired, resume_notice
from cachehooks.live.outlook import fill_in, unsaid_notices
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.state.notes import Flag
from cachehooks.system.paths import state_path
from cachehooks.text import named


def start_notices(event: Event, source: str) -> list[str]:
    situation, outlook = refresh(event.notes, event.transcript, event.now)
    notice, welcome = "", WELCOME if Flag(state_path(), "welcomed").claim() else ""
    if source == "compact":
        notice = _compaction_notice(situation)
    elif source in RESUMES and not situation.clock.call:
        notice = _clients_own_forecast(event, situation)
    elif source in RESUMES:
        notice = fill_in(_resume_notice(situation), outlook, situation.now)
    return [welcome, *unsaid_notices(event.notes, outlook), notice]


def _compaction_notice(situation: Situation) -> str:
    memos = situation.notes.memos
    memos.heads_up_usd.drop()
    memos.heads_up_tokens.drop()
    before, trim_outcome = memos.compacting.take(), memos.trim_outcome.take()
    if trim_outcome or not before["context"]:
        return trim_outcome
    stakes = situation.stakes
    return compaction_outcome(stakes._replace(context=before["context"]), before["is_warm"], stakes.context)


def _resume_notice(situation: Situation) -> str:
    after_call, memos = situation.start.forecast.after_call, situation.notes.memos
    if not situation.is_worth_a_word or situation.clock.gap != after_call:
        return ""
    predicted = {"expiring": "warm"}.get(situation.cache_state, situation.cache_state)
    changed = named(situation.clock.breakers)
    memos.resume_notice.write({"after_call": after_call, "predicted": predicted, "changed": changed})
    memos.guarded[after_call].drop()  # a hold before the exit does not stand for this process
    return resume_notice(situation)


def _clients_own_forecast(event: Event, situation: Situation) -> str:
    """For a parent that cannot be found, such as that of a fork from another project."""
    usd, context = event.number("estimated_cache_write_usd"), event.number("context_tokens")
    costly = usd * (1 - (TYPICAL_PREFIX + COMPACTED_TOKENS) / max(context, 1)) >= situation.settings.warn.min_usd
    return likely_expired(context, usd) if costly and event.fields.get("prompt_cache_likely_expired") else ""
