"""SessionStart: logs the fingerprint, forecasts a resume, and reports a compaction."""

from __future__ import annotations

import os

from cachehooks.cache.clock import COMPACTED_TOKENS, TYPICAL_PREFIX
from cachehooks.events.event import Event, say, watch_tick
from cachehooks.events.wire import HookReply
from cachehooks.fingerprint.capture import capture
from cachehooks.fingerprint.effects import changed_inputs, observe_client
from cachehooks.fingerprint.log import RESUMES, Fingerprint, baseline_of, log_fingerprint
from cachehooks.fingerprint.options import parse_flags
from cachehooks.live.messages import likely_expired, resume_notice
from cachehooks.live.outlook import fill_in, unsaid_notices
from cachehooks.live.refresh import refresh
from cachehooks.live.situation import Situation
from cachehooks.live.start import Forecast, Start, is_open, read_start, write_start
from cachehooks.live.watchdog import ensure_timer
from cachehooks.state.retention import sweep_is_due
from cachehooks.statusline.target import follow_plugin_update
from cachehooks.system import host
from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.files import make_private_folder
from cachehooks.system.processes import client_identity, command_line, launch_command, start_detached
from cachehooks.system.versions import supports
from cachehooks.transcript.find import file_stem
from cachehooks.transcript.lineage import parent_of_unwritten_fork
from cachehooks.transcript.tail import Tail, read_tail

GIT_SECONDS_FOR_FORECAST = 3.0  # worth waiting for only where `git status` decides the resume notice


def handle(event: Event) -> HookReply:
    notes, source = event.notes, event.text("source")
    start = _begin(event, source)
    make_private_folder(os.path.dirname(notes.tick_path))
    follow_plugin_update()
    if sweep_is_due():
        start_detached(launch_command("cachehooks.state.retention"))
    if start.host == host.UNATTENDED:
        return watch_tick(notes)  # any output makes the client record this start, which marks a resume for the ledger
    situation, outlook = refresh(notes, event.transcript, event.now)
    ensure_timer(notes)
    notice = ""
    if source == "compact":
        notes.memos.heads_up_usd.drop()
        notes.memos.heads_up_tokens.drop()
        notice = notes.memos.compaction_outcome.take()
    elif source in RESUMES and not situation.clock.call:
        notice = _clients_own_forecast(event, situation)
    elif source in RESUMES:
        notice = fill_in(_resume_notice(situation), outlook, situation.now)
    return say(*unsaid_notices(notes, outlook), notice) | watch_tick(notes)


def adopt(event: Event) -> None:
    """Takes on a session whose start was not seen."""
    _begin(event, "adopted")


def _begin(event: Event, source: str) -> Start:
    notes, earlier = event.notes, read_start(event.notes)
    at = event.number("cachehooks_deferred_from") or event.now
    project = os.path.abspath(os.environ.get("CLAUDE_PROJECT_DIR") or event.text("cwd"))
    start = Start(notes.id, event.transcript, "", project, host.current_host(), host.client_version())
    start.client = client_identity()
    start.idle_compaction = ClientSettings(project).allows_idle_compaction()
    if source == "fork":
        last_response_at = at - event.number("seconds_since_last_response")
        context = int(event.number("context_tokens"))
        start.parent_transcript = parent_of_unwritten_fork(event.transcript, context, last_response_at)
    elif source == "compact":
        start.parent_transcript = earlier.parent_transcript
    source_path = start.parent_transcript if source == "fork" and start.parent_transcript else event.transcript
    tail = read_tail(source_path if source not in ("startup", "clear") else "", whole_turn=True)
    fingerprint = _log_fingerprint(event, source, start, at, tail)
    if source == "compact":
        start.compacted_after = fingerprint.after_call
    elif source in RESUMES:
        notes.memos.active.drop()
        notes.facts.turn_ended.claim()  # the last process may have left one unfinished
        notes.facts.rewind.drop()
        start.forecast = _forecast(fingerprint, tail, source_path)
    # A script that resumes a session must not take over from the person who has it open.
    if not (start.host == host.UNATTENDED and earlier.client not in ("", start.client) and is_open(notes, earlier)):
        notes.memos.ended_by.drop()
        write_start(notes, start)
    return start


def _log_fingerprint(event: Event, source: str, start: Start, at: float, tail: Tail) -> Fingerprint:
    before = [call for call in tail.calls if call.started <= at]
    fingerprint = Fingerprint(
        session_id=start.session_id,
        at=at,
        source=source,
        project=start.project,
        transcript=start.transcript,
        parent=file_stem(start.parent_transcript) if source == "fork" else "",
        after_call=before[-1].id if before else "",
        version=start.version,
        model=event.text("model"),
    )
    still_warm = bool(before) and before[-1].started + before[-1].ttl > at
    git_decides = source in RESUMES and still_warm and not supports(start.version, "prompt replay")
    flags = parse_flags(command_line(host.client_pid()) or [])
    path = log_fingerprint(capture(fingerprint, flags, GIT_SECONDS_FOR_FORECAST if git_decides else None))
    if fingerprint.unseen:
        start_detached(launch_command("cachehooks.fingerprint.git", path))
    return fingerprint


def _forecast(fingerprint: Fingerprint, tail: Tail, transcript: str) -> Forecast:
    baseline = baseline_of(fingerprint)
    if baseline is None or tail.first is None:
        return Forecast(fingerprint.after_call)
    changed = changed_inputs(baseline, fingerprint, observe_client(baseline, [tail.first, *tail.calls], transcript))
    breakers = [item.change.name for item in changed if item.change.breaks_cache]
    return Forecast(fingerprint.after_call, breakers, any(item.sure for item in changed))


def _resume_notice(situation: Situation) -> str:
    after_call = situation.start.forecast.after_call
    if not situation.is_worth_a_word or situation.clock.gap != after_call:
        return ""
    predicted = {"expiring": "warm"}.get(situation.cache_state, situation.cache_state)
    predicted = "cold" if situation.clock.breakers else predicted
    situation.notes.memos.resume_notice.write({"after_call": after_call, "predicted": predicted})
    situation.notes.memos.guarded[after_call].drop()  # a hold before the exit does not stand for this process
    return resume_notice(situation)


def _clients_own_forecast(event: Event, situation: Situation) -> str:
    """For a parent that cannot be found, such as that of a fork from another project."""
    usd, context = event.number("estimated_cache_write_usd"), event.number("context_tokens")
    costly = usd * (1 - (TYPICAL_PREFIX + COMPACTED_TOKENS) / max(context, 1)) >= situation.settings.warn.min_usd
    return likely_expired(context, usd) if costly and event.fields.get("prompt_cache_likely_expired") else ""
