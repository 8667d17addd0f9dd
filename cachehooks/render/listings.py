"""Misses and calls, one after another. There can be very many, so they are plain lines and no table."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cachehooks.cache.health import Broken
from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import CallRow, MissRow
from cachehooks.render.layout import paint, when, wrap
from cachehooks.text import counted, duration, money, share, tokens


def broken_lines(findings: list[Broken]) -> list[str]:
    return [line for finding in findings for line in (*(paint(part, "red") for part in wrap(finding.text)), "")]


def miss_lines(misses: list[MissRow], limit: int | None) -> list[str]:
    lines: list[str] = []
    for miss in misses[-limit:] if limit else misses:
        extra = f", {money(miss.extra_usd)} extra" if miss.extra_usd is not None else ""
        where = f"{when(miss.at)} {miss.session_id[:8]}{' (subagent)' if miss.subagent else ''}"
        lines += [paint(line, "bold") for line in wrap(f"{where}: {tokens(miss.lost_tokens)} lost{extra}")]
        lines += wrap(f"{label_of(miss.cause)}: {miss.evidence}.", "  ")
        lines += [paint(line, "dim") for line in wrap(miss.remedy, "  ")]
    lost, priced = sum(miss.lost_tokens for miss in misses), [m.extra_usd for m in misses if m.extra_usd]
    unknown = sum(miss.lost_tokens for miss in misses if miss.cause == "unknown")
    total = f"{counted(len(misses), 'miss')} lost {tokens(lost)} tokens"
    total += f" and added {money(sum(priced))} (API-equivalent)." if priced else "."
    total += f" {share(unknown, lost)} of that loss has no known cause." if unknown else ""
    total += f" The latest {limit} are shown." if limit and len(misses) > limit else ""
    return [*lines, "", *wrap(total)]


def _note(call: CallRow) -> str:
    if call.miss_cause:
        idle = f" {duration(call.gap_seconds or 0)}" if call.miss_cause == "ttl_expiry" else ""
        return f"MISS {call.miss_cause}{idle}"
    kind = call.write_kind if call.pass_ == "message" else call.pass_
    return "" if kind == "growth" else kind


def call_lines(calls: Iterable[tuple[int, CallRow]]) -> Iterator[str]:
    yield paint(f"{'#':>4}  {'time':<8} {'in':>7} {'written':>9} {'read':>9} {'context':>9}", "dim")
    shown_day = ""
    for number, call in calls:
        day, _, time = when(call.at, "%Y-%m-%d %H:%M:%S").partition(" ")
        if day != shown_day:
            yield paint(shown_day := day, "bold")
        counts = f"{call.input_tokens:>7,} {call.cache_write_tokens:>9,} {call.cache_read_tokens:>9,}"
        line = f"{number:>4}  {time:<8} {counts} {call.context_tokens:>9,}  {_note(call)}"
        yield paint(line.rstrip(), "red" if call.miss_cause else "")
