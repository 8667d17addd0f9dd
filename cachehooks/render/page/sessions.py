"""One session's view: its totals, its threads with their contents, and what the recommendation would have saved."""

from __future__ import annotations

from cachehooks.render.page import sentences
from cachehooks.render.page.context import contents_of
from cachehooks.render.page.figures import ListedSession, SessionDetail, SessionSaving, Timeline
from cachehooks.render.page.findings import Findings
from cachehooks.render.page.slices import Cut, slice_of
from cachehooks.render.page.timelines import threads_of, timelines_of
from cachehooks.text import plain


def listed_session(name: str, cut: Cut) -> ListedSession:
    first, started = cut.transcripts[0], min(transcript.calls[0].at for transcript in cut.transcripts)
    return ListedSession(name, plain(first.project), plain(first.label), cut.days, sentences.span(started, started))


def _saving(name: str, timelines: list[Timeline]) -> SessionSaving | None:
    pairs = [(timeline.usd, timeline.replayed) for timeline in timelines if timeline.usd and timeline.replayed]
    recorded = sum(timeline.usd or 0 for timeline in timelines)
    saved = sum(usd - replayed.usd for usd, replayed in pairs)
    compactions = sum(one.compacts for _, replayed in pairs for one in replayed.shortenings)
    return SessionSaving(name, recorded - saved, saved, saved / recorded, compactions) if pairs else None


def session_detail(name: str, cut: Cut, findings: Findings) -> SessionDetail:
    session_id, threads = cut.transcripts[0].session_id, threads_of(cut.transcripts)
    timelines, replayed = timelines_of(threads, findings.book), findings.replays.threads(session_id)
    held = {transcript: transcript.sessions() for transcript in cut.transcripts if not transcript.is_export}
    for (transcript, own), timeline in zip(threads, timelines):
        timeline.replayed = replayed.get(own[0].id)
        if transcript in held:
            session = held[transcript][own[0].thread]
            timeline.contents = contents_of(session, own, findings.with_paths)
    calls = [call for thread in threads for call in thread.calls]
    times = [call.at for call in calls if call.at] or [0]
    return SessionDetail(
        slice=slice_of(name, cut, findings.summary.totals),
        span=sentences.span(min(times), max(times)),
        peak_context=max(call.context for call in calls),
        timelines=timelines,
        saving=_saving(name, timelines),
        next_turns=findings.replays.next_turns(session_id),
    )
