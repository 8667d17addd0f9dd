"""Misses, one after another. There can be very many, so they are plain lines and no table."""

from __future__ import annotations

from cachehooks.cache.health import Broken
from cachehooks.cache.remedies import label_of
from cachehooks.ledger.figures import MissRow
from cachehooks.ledger.listings import misses_by_label
from cachehooks.render.layout import paint, when, wrap
from cachehooks.render.names import SessionNames
from cachehooks.text import counted, money, share, tokens


def broken_lines(findings: list[Broken]) -> list[str]:
    return [line for finding in findings for line in (*(paint(part, "red") for part in wrap(finding.text)), "")]


def miss_lines(misses: list[MissRow], limit: int | None, names: SessionNames | None = None) -> list[str]:
    """A session is named where the listing comes to it."""
    lines: list[str] = []
    named_last = ""
    for miss in misses[-limit:] if limit else misses:
        extra = f", {money(miss.extra_usd)} extra" if miss.extra_usd is not None else ""
        where = f"{when(miss.at)} {miss.session_id[:8]}{' (subagent)' if miss.subagent else ''}"
        lines += [paint(line, "bold") for line in wrap(f"{where}: {tokens(miss.lost_tokens)} lost{extra}")]
        if names and miss.session_id != named_last:
            lines += wrap(names.of(named_last := miss.session_id), "  ")
        lines += wrap(f"{label_of(miss.cause)}: {miss.evidence}.", "  ")
        lines += [paint(line, "dim") for line in wrap(miss.remedy, "  ")]
    lost, priced = sum(miss.lost_tokens for miss in misses), [m.extra_usd for m in misses if m.extra_usd]
    unknown = sum(miss.lost_tokens for miss in misses if miss.cause == "unknown")
    total = f"{counted(len(misses), 'miss')} lost {tokens(lost)} tokens"
    total += f" and added {money(sum(priced))} (API-equivalent)." if priced else "."
    total += f" {share(unknown, lost)} of that loss has no known cause." if unknown else ""
    total += f" The latest {limit} are shown." if limit and len(misses) > limit else ""
    lines += ["", *wrap(total)]
    for row in misses_by_label(misses):
        extra = f", {money(row.extra_usd)}" if row.extra_usd is not None else ""
        lines += wrap(f"{row.name}: {counted(row.misses, 'miss')}, {tokens(row.lost_tokens)} tokens{extra}", "  ")
    return lines
