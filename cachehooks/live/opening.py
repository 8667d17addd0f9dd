"""Takes a session on: logs its fingerprint, and forecasts the request after a resume."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from cachehooks.fingerprint.capture import capture
from cachehooks.fingerprint.log import RESUMES, Fingerprint, baseline_of, hashed, log_fingerprint
from cachehooks.fingerprint.options import Flags, parse_flags
from cachehooks.live import switches
from cachehooks.live.notes import SessionNotes
from cachehooks.live.start import Forecast, Start, is_open, read_start, write_start
from cachehooks.system import host
from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.processes import client_identity, command_line, launch_command, start_detached
from cachehooks.system.versions import supports
from cachehooks.transcript.find import file_stem
from cachehooks.transcript.lineage import parent_of_unwritten_fork
from cachehooks.transcript.tail import Tail, read_tail

GIT_SECONDS_FOR_FORECAST = 3.0  # worth waiting for only where `git status` decides the resume notice


class Opening(NamedTuple):
    source: str
    at: float
    transcript: str
    project: str
    model: str
    context_tokens: int  # these two are the client's figures for a resume or fork
    idle_seconds: float


def open_session(notes: SessionNotes, opening: Opening) -> Start:
    source, flags = opening.source, parse_flags(command_line(host.client_pid()) or [])
    start = _describe_client(notes.id, opening, flags)
    if source == "fork":
        last_response_at = opening.at - opening.idle_seconds
        start.parent_transcript = parent_of_unwritten_fork(opening.transcript, opening.context_tokens, last_response_at)
    elif source == "compact":
        start.parent_transcript = read_start(notes).parent_transcript
    path = start.parent_transcript if source == "fork" and start.parent_transcript else opening.transcript
    tail = read_tail(path if source not in ("startup", "clear") else "", whole_turn=True)
    fingerprint = _log_fingerprint(opening, start, flags, tail)
    earlier = read_start(notes)
    if source == "compact":
        start.compacted_after = fingerprint.after_call
    elif source in RESUMES:
        _forget_last_process(notes, start)
        start.forecast = _forecast(fingerprint, tail, path, follows_switches=notes.memos.switches.is_set())
    switches.current_switches(notes, replace(earlier, project=start.project), tail.calls[-1] if tail.calls else None)
    write_start(notes, start)
    return start


def _describe_client(session_id: str, opening: Opening, flags: Flags) -> Start:
    settings = ClientSettings(opening.project)
    return Start(
        session_id=session_id,
        transcript=opening.transcript,
        project=opening.project,
        host=host.current_host(),
        version=host.client_version(),
        client=client_identity(),
        idle_compaction=settings.allows_idle_compaction(),
        caching_is_off=host.is_on(settings.variable("DISABLE_PROMPT_CACHING")),
        summary_ttl=settings.side_ttl_seconds(),
        effort_is_pinned=bool(settings.variable("CLAUDE_CODE_EFFORT_LEVEL") or flags.get("--effort")),
    )


def _forget_last_process(notes: SessionNotes, start: Start) -> None:
    """Its turn, its rewind and its choice of model ended with it, unless it is still open."""
    if (
        start.parent_transcript
        and (inherited := SessionNotes(file_stem(start.parent_transcript)).memos.switches).is_set()
    ):
        notes.memos.switches.write(inherited.read())
    if not is_open(notes, earlier := read_start(notes)) or earlier.client == start.client:
        for note in (notes.memos.active, notes.facts.rewind, notes.facts.model, notes.facts.awaits_background):
            note.drop()
        notes.facts.turn_ended.claim()


def _log_fingerprint(opening: Opening, start: Start, flags: Flags, tail: Tail) -> Fingerprint:
    last = next((call for call in reversed(tail.calls) if call.started <= opening.at), None)
    fingerprint = Fingerprint(
        session_id=start.session_id,
        at=opening.at,
        source=opening.source,
        project=start.project,
        transcript=start.transcript,
        parent=file_stem(start.parent_transcript) if opening.source == "fork" else "",
        after_call=last.id if last else "",
        version=start.version,
        model=opening.model,
    )
    still_warm = last and last.started + last.ttl > opening.at
    git_decides = opening.source in RESUMES and still_warm and not supports(start.version, "prompt replay")
    git_seconds = GIT_SECONDS_FOR_FORECAST if git_decides else None
    path = log_fingerprint(capture(fingerprint, flags, last.model if last else "", git_seconds))
    if fingerprint.unseen:
        start_detached(launch_command("cachehooks.fingerprint.git", path))
    return fingerprint


def _forecast(fingerprint: Fingerprint, tail: Tail, transcript: str, follows_switches: bool) -> Forecast:
    if tail.first is None or not tail.calls:
        return Forecast(fingerprint.after_call)
    from cachehooks.fingerprint.effects import changed_inputs, observe_client  # only a resume loads this

    baseline = baseline_of(fingerprint) or _stand_in(fingerprint, tail)
    changed = changed_inputs(baseline, fingerprint, observe_client(baseline, [tail.first, *tail.calls], transcript))
    if follows_switches:  # it knows these as of the last call, and a fingerprint only as of a start
        pinned = {item.name for side in (baseline, fingerprint) for item in side.inputs if item.from_client}
        changed = [i for i in changed if i.kind not in switches.KINDS or i.change.name in pinned]
    breakers = [item.change.name for item in changed if item.change.breaks_cache]
    model = fingerprint.model if "model" in breakers else ""
    return Forecast(fingerprint.after_call, breakers, any(item.sure for item in changed), model)


def _stand_in(fingerprint: Fingerprint, tail: Tail) -> Fingerprint:
    """For a session from before the plugin, whose transcript still shows its model and client."""
    version = tail.calls[-1].version
    inputs = [item for item in fingerprint.inputs if item.kind != "client"]
    return replace(fingerprint, version=version, inputs=[*inputs, hashed("client", "client version", version)])
