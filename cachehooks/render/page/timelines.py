"""A session's threads, call by call."""

from __future__ import annotations

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from cachehooks.ledger.listings import ordinary_cause
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import whole_cost
from cachehooks.render.page.figures import Gap, PlacedMiss, Timeline, steps
from cachehooks.text import duration, plain
from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import TTL_5M, Call

NOTES = {"first_call": "First call", "compaction": "First call after a compaction", "skill_load": "A skill was loaded"}


class Thread(NamedTuple):
    transcript: Transcript
    calls: list[Call]

    @property
    def is_main(self) -> bool:
        return not (self.transcript.is_subagent or self.calls[0].thread)


def threads_of(transcripts: Iterable[Transcript]) -> list[Thread]:
    """The main thread, then the subagents as they started."""
    threads = []
    for transcript in transcripts:
        by_thread = defaultdict(list)
        for call in transcript.calls:
            by_thread[call.thread].append(call)
        threads += [Thread(transcript, calls) for calls in by_thread.values()]
    return sorted(threads, key=lambda thread: (not thread.is_main, thread.calls[0].at))


def wall_clock(moment: float) -> int:
    return int(moment) + time.localtime(moment).tm_gmtoff if moment else 0


def _gaps(calls: list[Call]) -> list[Gap]:
    gaps = [
        Gap(number, round(seconds), duration(seconds))
        for number, (previous, call) in enumerate(zip(calls, calls[1:]), 2)
        if previous.started and (seconds := call.started - previous.started) > TTL_5M
    ]
    return sorted(gaps, key=lambda gap: -gap.seconds)


def _notes(calls: list[Call]) -> dict[int, str]:
    notes = {}
    for number, call in enumerate(calls, 1):
        said = [NOTES.get(ordinary_cause(call), "")]
        said += [f"Its cost includes an {side.pass_kind} pass on {side.model}" for side in call.side_passes]
        if any(said):
            notes[number] = plain(". ".join(filter(None, said)))
    return notes


def _placed_on(main: Thread, subagents: list[Thread]) -> list[PlacedMiss]:
    times = [call.at for call in main.calls]
    missed = [call for thread in subagents for call in thread.calls if call.id in thread.transcript.misses]
    return [PlacedMiss(max(1, bisect_left(times, call.at)), call.id) for call in missed]


def _timeline(name: str, thread: Thread, subagents: list[Thread], book: PriceBook) -> Timeline:
    calls, numbered = thread.calls, list(enumerate(thread.calls, 1))
    costs = [whole_cost(call, book.for_call) for call in calls]
    priced = [usd for usd in costs if usd is not None]
    return Timeline(
        name=name,
        is_main=thread.is_main,
        usd=sum(priced) if priced else None,
        dearest_call=1 + max(range(len(calls)), key=lambda index: (costs[index] or 0, calls[index].write)),
        clock=steps([wall_clock(call.at) for call in calls]),
        context=steps([call.context for call in calls]),
        read=steps([call.read for call in calls]),
        written=[call.write for call in calls],
        output=[call.output for call in calls],
        micro_usd=[None if usd is None else round(usd * 1e6) for usd in costs],
        models={n: plain(call.model) for n, call in numbered if n == 1 or call.model != calls[n - 2].model},
        notes=_notes(calls),
        gaps=_gaps(calls),
        compactions=[number for number, call in numbered if call.marks & marks.COMPACTED],
        misses=[PlacedMiss(number, call.id) for number, call in numbered if call.id in thread.transcript.misses],
        subagent_misses=_placed_on(thread, subagents),
    )


def timelines_of(threads: list[Thread], book: PriceBook) -> list[Timeline]:
    subagents = [thread for thread in threads if not thread.is_main]
    return [
        *(_timeline("Main thread", thread, subagents, book) for thread in threads if thread.is_main),
        *(_timeline(f"Subagent {number}", thread, [], book) for number, thread in enumerate(subagents, 1)),
    ]
