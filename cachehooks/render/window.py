"""A subscription window, for a terminal."""

from __future__ import annotations

from collections.abc import Sequence

from cachehooks.ledger.figures import Slice, Summary, WindowReport
from cachehooks.render import words
from cachehooks.render.layout import paint, percent, when, wrap
from cachehooks.render.names import SessionNames
from cachehooks.render.tables import figures, label, name, table
from cachehooks.text import counted, money

# window: (as the client runs it, as the clock gives it)
NAMES = {"5h": ("five-hour window", "five hours"), "7d": ("weekly window", "seven days")}
MOMENT = "%a %H:%M"
BAR_WIDTH = 10
SHARES = "Shares are of this API-equivalent cost, not of the quota."


def window_lines(summary: Summary, window: WindowReport, names: SessionNames, top: int) -> list[str]:
    lines = [paint(line, "bold") for line in wrap(_title(window))]
    if window.basis == "clock":
        lines += wrap(
            "The client has not said when its window resets or how much is used. "
            "On a subscription, it tells the status line and /cachehooks:report."
        )
    total = window.total
    if not total.calls:
        return [*lines, "No call was made in it."]
    missed = f" {counted(total.misses, 'miss')} added {percent(total.miss_share)} of that." if total.misses else ""
    lines += wrap(f"{words.headline(summary.totals)}.{missed} {SHARES}")
    lines += wrap(words.unpriced_note(summary.totals))
    cells = ((row.name[:8], *_figures(row), names.of(row.name)) for row in window.sessions[:top])
    lines += ["", *table([label("session"), *figures("share", "cost", "misses"), name(names.HEADER)], cells)]
    if others := window.sessions[top:]:
        lines += wrap(f"{counted(len(others), 'other session')}: {percent(sum(row.share or 0 for row in others))}")
    hours, noun = window.hours, "hour"
    if window.name == "7d":
        lines += _periods("day", window.days, "%a %m-%d")
        if len(hours) > top:
            hours, noun = sorted(hours, key=lambda row: -(row.share or 0))[:top], "top hours"
    return lines + _periods(noun, hours, MOMENT)


def _title(window: WindowReport) -> str:
    running, span = NAMES[window.name]
    moment = MOMENT if window.name == "5h" else "%a %m-%d %H:%M"
    if window.basis == "clock":
        return f"The last {span}, from {when(window.starts_at, moment)}."
    return (
        f"The {running} from {when(window.starts_at, moment)} resets {when(window.resets_at, moment)}. "
        f"The client reported {window.used_percent:g}% used on {when(window.reported_at, MOMENT)}."
    )


def _figures(row: Slice) -> tuple[str, str, str]:
    missed = f"{row.misses} ({percent(row.miss_share)})" if row.miss_share else str(row.misses or "")
    return percent(row.share), money(row.cost_usd), missed


def _periods(noun: str, rows: Sequence[Slice], layout: str) -> list[str]:
    largest = max(row.share or 0 for row in rows) or 1

    def bar(row: Slice) -> str:
        length, missed = (round(BAR_WIDTH * (part or 0) / largest) for part in (row.share, row.miss_share))
        missed = max(missed, row.misses > 0)
        return "#" * (length - missed) + "!" * missed

    cells = ((when(row.name, layout), *_figures(row), bar(row)) for row in rows)
    return ["", *table([label(noun), *figures("share", "cost", "misses"), name("! = misses")], cells)]
