"""What the page says about its own coverage, and its conclusions."""

from __future__ import annotations

import math
import time
from typing import NamedTuple

from cachehooks.ledger.figures import Summary
from cachehooks.ledger.load import Ledger
from cachehooks.render import words
from cachehooks.text import counted, local_time, money, named, plain, share

MINUTE = "%Y-%m-%d %H:%M"


def _zone(moment: float) -> str:
    local = time.localtime(moment)
    hours, minutes = divmod(abs(local.tm_gmtoff) // 60, 60)
    offset = f"UTC{'-' if local.tm_gmtoff < 0 else '+'}{hours:02}:{minutes:02}" if local.tm_gmtoff else "UTC"
    return f"{local.tm_zone} ({offset})" if local.tm_zone[:1].isalpha() and local.tm_zone != offset else offset


class Request(NamedTuple):
    """What was asked for, besides the filters in the ledger's scope."""

    paths: int
    price_as: str | None
    rule: str
    with_paths: bool


def coverage(ledger: Ledger, request: Request, now: float) -> list[str]:
    """A reader who was sent the page did not see the command. What was typed may be a path, so it is not repeated."""
    scope, transcripts = ledger.scope, ledger.transcripts
    paths, price_as, rule, with_paths = request
    projects = tuple(sorted({transcript.project for transcript in transcripts}))
    moments = [call.at for transcript in transcripts for call in (transcript.calls[0], transcript.calls[-1])]
    zones = dict.fromkeys(map(_zone, sorted(filter(None, moments)) or [now]))
    facts = [
        paths and f"From {counted(paths, 'chosen path')}",
        scope.project and (f"Only project {named(projects)}" if projects else "Only one project"),
        scope.since and f"Since {local_time(scope.since, MINUTE)}",
        math.isfinite(scope.until) and f"Before {local_time(scope.until, MINUTE)}",
        price_as and f"Every call priced as {plain(price_as)}",
        rule == "study" and "Misses by the study's rule",
        with_paths and "Names files within projects",
        f"Times in {' and '.join(zones)}",
    ]
    return [fact for fact in facts if isinstance(fact, str) and fact]


def span(first: float, last: float) -> str:
    if not first:
        return "undated"
    start, end = local_time(first, MINUTE), local_time(last, MINUTE)
    return start if start == end else f"{start} to {end.removeprefix(start[: len('YYYY-MM-DD ')])}"


def caveats(summary: Summary) -> list[str]:
    skipped = len({problem.path for problem in summary.unreadable})
    notes = [
        words.DOLLARS if summary.totals.cost_usd else "",
        words.unpriced_note(summary.totals),
        words.lacking_note(summary.totals),
        f"Unreadable parts of {counted(skipped, 'file')} are left out." if skipped else "",
    ]
    return [plain(note) for note in notes if note]


def conclusion(summary: Summary) -> str:
    """For a history with no advice."""
    misses, bill = summary.dearest_misses, summary.totals.cost_usd
    if not misses:
        return "Nothing to change: no call missed the cache."
    extra = sum(miss.extra_usd or 0 for miss in misses)
    cost = f" added {money(extra)}, {share(extra, bill)} of the bill" if bill and extra else " had no known price"
    return f"Nothing to change: {counted(len(misses), 'miss')}{cost}, and no remedy would have saved enough."
