"""The report, for a terminal."""

from __future__ import annotations

from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import Group, MissRow, Outcome, SessionRow, Summary, TokenClass, Writes
from cachehooks.render import words
from cachehooks.render.layout import heading, paint, percent, when, wrap
from cachehooks.render.listings import broken_lines
from cachehooks.render.names import SessionNames
from cachehooks.render.tables import figures, label, name, table
from cachehooks.text import money, share, tokens


def _opening(summary: Summary) -> list[str]:
    totals = summary.totals
    lines = [paint(words.headline(totals), "bold"), *wrap(words.DOLLARS), *wrap(words.net_saving(summary.actions))]
    return [*lines, *wrap(words.unpriced_note(totals)), *wrap(words.lacking_note(totals))]


def _remedies(summary: Summary, pointer: str) -> list[str]:
    lines = heading("Most worth changing") if summary.remedies else [""] * bool(pointer)
    lines += [line for n, item in enumerate(summary.remedies, 1) for line in wrap(item.text, f"{n}. ")]
    return lines + wrap(pointer)


def advice_last(lines: list[str], summary: Summary, pointer: str) -> list[str]:
    broken = broken_lines(summary.broken_caching)
    return [*lines, *(["", *broken[:-1]] if broken else []), *_remedies(summary, pointer)]


def brief_lines(summary: Summary, names: SessionNames, top: int) -> list[str]:
    bill = summary.totals.cost_usd or 0
    lines = _opening(summary)
    if summary.labels:
        lines += ["", *_groups("label", summary.labels[:top], bill)]
    lines += ["", *_sessions(summary.dearest_sessions[:top], names, bill), "", *_classes(summary.classes)]
    if misses := [row for row in summary.writes if row.is_miss]:
        lines += ["", *_writes(misses[:top], bill, is_miss=True)]
    return lines


def report_lines(summary: Summary, names: SessionNames, top: int, pointer: str) -> list[str]:
    """`pointer` follows the remedies."""
    bill = summary.totals.cost_usd or 0
    lines = [*broken_lines(summary.broken_caching), *_opening(summary), *_remedies(summary, pointer)]
    if summary.labels:
        lines += heading("By label") + _groups("label", summary.labels, bill)
    lines += heading("By class") + _classes(summary.classes)
    lines += ["", *(line for sentence in words.context_sentences(summary) for line in wrap(sentence))]
    for title, is_miss in (("Cache writes: ordinary", False), ("Cache writes: misses", True)):
        if writes := [row for row in summary.writes if row.is_miss == is_miss]:
            lines += heading(title) + _writes(writes, bill, is_miss)
    lines += heading("Dearest sessions") + _sessions(summary.dearest_sessions[:top], names, bill)
    if summary.dearest_misses:
        lines += heading("Dearest misses") + _misses(summary.dearest_misses[:top], names)
    lines += heading("Main thread and subagents") + _groups("thread", summary.threads, bill)
    for noun, rows, order in (
        ("project", summary.projects, "dearest"),
        ("model", summary.models, "dearest"),
        ("day", summary.days[::-1], "latest"),
    ):
        cut = f" ({order} {top} of {len(rows)})" if len(rows) > top else ""
        lines += heading(f"By {noun}{cut}") + _groups(noun, rows[:top], bill)
    if summary.actions:
        lines += heading("What cachehooks' own actions did") + _outcomes(summary.actions)
        lines += wrap(words.net_saving(summary.actions))
    return lines


def _cost(usd: float | None, bill: float) -> tuple[str, str]:
    return money(usd), "-" if usd is None else share(usd, bill)


def _classes(rows: list[TokenClass]) -> list[str]:
    cells = (
        (words.CLASS_LABELS[r.name], tokens(r.tokens), percent(r.token_share), money(r.usd), percent(r.cost_share))
        for r in rows
    )
    return table([label("class"), *figures("tokens", "share", "cost", "share")], cells)


def _writes(rows: list[Writes], bill: float, is_miss: bool) -> list[str]:
    """A miss is priced by what it added, as everywhere else."""
    cells = (
        (
            r.label,
            f"{r.events:,}",
            tokens(r.tokens),
            percent(r.token_share),
            *_cost(r.extra_usd if is_miss else r.usd, bill),
        )
        for r in rows
    )
    return table(
        [name("cause"), *figures("calls", "tokens", "share", "added" if is_miss else "cost", "of bill")], cells
    )


def _sessions(rows: list[SessionRow], names: SessionNames, bill: float) -> list[str]:
    cells = (
        (r.session_id[:8], f"{r.calls:,}", r.misses, *_cost(r.cost_usd, bill), names.of(r.session_id)) for r in rows
    )
    return table([label("session"), *figures("calls", "misses", "cost", "share"), name(names.HEADER)], cells)


def _misses(rows: list[MissRow], names: SessionNames) -> list[str]:
    cells = (
        (
            when(r.at, "%m-%d %H:%M"),
            label_of(r.cause),
            tokens(r.lost_tokens),
            money(r.extra_usd),
            f"{r.session_id[:8]} {names.of(r.session_id)}",
        )
        for r in rows
    )
    return table([label("when"), name("cause"), *figures("lost", "extra"), name("session")], cells)


def _groups(noun: str, rows: list[Group], bill: float) -> list[str]:
    cells = (
        (r.name, f"{r.calls:,}", tokens(r.cache_read_tokens), tokens(r.cache_write_tokens), *_cost(r.cost_usd, bill))
        for r in rows
    )
    return table([name(noun), *figures("calls", "read", "written", "cost", "share")], cells)


def _outcomes(rows: list[Outcome]) -> list[str]:
    cells = ((r.action, r.count, money(r.spent_usd), money(r.saved_usd)) for r in rows)
    return table([label("action"), *figures("times", "spent", "net saving")], cells)
