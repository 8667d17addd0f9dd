"""The report as one offline page. It holds figures, ids and folder names, and no conversation text."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jinja2

from cachehooks.cache.remedies import DOUBLE_WRITE, label_of
from cachehooks.ledger.figures import Summary
from cachehooks.ledger.load import Ledger, Transcript
from cachehooks.render import layout, words
from cachehooks.text import duration, money, tokens
from cachehooks.transcript.calls import main_thread
from cachehooks.whatif.figures import Comparison

MOST_POINTS = 300  # per session; misses and idle gaps are always kept
IDLE_SECONDS = 300


def _timeline(transcript: Transcript) -> dict[str, Any]:
    calls = main_thread(transcript.calls) or transcript.calls
    stride = -(-len(calls) // MOST_POINTS)
    gaps, misses = {}, {}
    for number, (previous, call) in enumerate(zip(calls, calls[1:]), 2):
        if previous.started and call.started - previous.started > IDLE_SECONDS:
            gaps[number] = duration(call.started - previous.started)
    for number, call in enumerate(calls, 1) if transcript.misses else ():
        if miss := transcript.misses.get(call.id):
            double = f" {DOUBLE_WRITE}" if miss.after_rewrite else ""
            misses[number] = f"{label_of(miss.cause)}, {tokens(miss.lost)} tokens lost: {miss.why.evidence}.{double}"
    marked = {near for number in (*gaps, *misses) for near in (number - 1, number, number + 1)}
    numbers = sorted({*range(1, len(calls) + 1, stride), len(calls), *marked} - {0, len(calls) + 1})
    shown = [calls[number - 1] for number in numbers]
    series = [numbers, [c.context for c in shown], [c.read for c in shown], [c.write for c in shown]]
    return {"series": series, "gaps": gaps, "misses": misses}


def render_page(summary: Summary, whatif: Comparison, ledger: Ledger) -> str:
    """`summary` must list every session."""
    # A session's main thread where there is one, and otherwise its longest subagent.
    ranked = sorted(ledger.transcripts, key=lambda transcript: (not transcript.is_subagent, len(transcript.calls)))
    threads = {transcript.session_id: transcript for transcript in ranked}
    sessions = [
        {
            "cells": [
                row.session_id[:8],
                row.project,
                layout.when(row.started_at),
                f"{row.calls:,}",
                row.misses,
                money(row.cost_usd),
            ],
            **_timeline(threads[row.session_id]),
        }
        for row in summary.dearest_sessions
    ]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("page")), autoescape=True, trim_blocks=True
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters.update(money=money, tokens=tokens, percent=layout.percent)
    return environment.get_template("report.html").render(
        summary=summary,
        whatif=whatif,
        words=words,
        data={"sessions": sessions, "days": [[day.name, day.cost_usd or 0] for day in summary.days]},
        asset=lambda name: (Path(__file__).with_name("page") / name).read_text("utf-8"),
    )
