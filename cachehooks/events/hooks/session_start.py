"""SessionStart: logs the fingerprint, forecasts a resume, and reports a compaction."""

from __future__ import annotations

import os

from cachehooks.cache.clock import COMPACTED_TOKENS, TYPICAL_PREFIX
from cachehooks.events.event import Event, say, watch_tick
from cachehooks.events.wire import HookReply
from cachehooks.fingerprint.log import RESUMES
from cachehooks.fingerprint.scrub import scrub
from cachehooks.live.messages import WELCOME, compaction_outcome, likely_expired, resume_notice
from cachehooks.live.opening import Opening, open_session
from cachehooks.live.outlook import fill_in, unsaid_notices
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.live.watchdog import ensure_timer
from cachehooks.policy.planner import acts_in_mid_turn
from cachehooks.settings.load import load
from cachehooks.state.notes import Flag
from cachehooks.state.retention import sweep_is_due
from cachehooks.statusline.launcher import follow_plugin_update
from cachehooks.system import host
from cachehooks.system.files import make_private_folder
from cachehooks.system.paths import state_path
from cachehooks.system.processes import launch_command, start_detached
from cachehooks.text import named

SCRUB_SECONDS = 0.2


def opening_of(event: Event, source: str) -> Opening:
    return Opening(
        source=source,
        at=event.number("cachehooks_deferred_from") or event.now,
        transcript=event.transcript,
        project=os.path.abspath(os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd")),
        model=event.text("model") or event.text("cachehooks_model"),
        context_tokens=int(event.number("context_tokens")),
        idle_seconds=event.number("seconds_since_last_response"),
    )


def handle(event: Event) -> HookReply:
    notes, source = event.notes, event.text("source")
    if not scrub(SCRUB_SECONDS):
        start_detached(launch_command("cachehooks.fingerprint.scrub"))
    start = open_session(notes, opening_of(event, source))
    make_private_folder(os.path.dirname(notes.tick_path))
    follow_plugin_update()
    if sweep_is_due():
        start_detached(launch_command("cachehooks.state.retention"))
    if start.host == host.UNATTENDED:
        if acts_in_mid_turn(load().settings):  # the bridge learns that from the outlook
            refresh(notes, event.transcript, event.now)
        return watch_tick(notes)  # any output makes the client record this start, which marks a resume for the ledger
    situation, outlook = refresh(notes, event.transcript, event.now)
    ensure_timer(notes)
    notice, welcome = "", WELCOME if Flag(state_path(), "welcomed").claim() else ""
    if source == "compact":
        notice = _compaction_notice(situation)
    elif source in RESUMES and not situation.clock.call:
        notice = _clients_own_forecast(event, situation)
    elif source in RESUMES:
        notice = fill_in(_resume_notice(situation), outlook, situation.now)
    return say(welcome, *unsaid_notices(notes, outlook), notice) | watch_tick(notes)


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
