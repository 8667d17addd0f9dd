"""The report and the listings, for a terminal."""

from __future__ import annotations

from typing import Any

from cachehooks.cache.remedies import label_of
from cachehooks.ledger.listings import Row
from cachehooks.render.layout import heading, paint, percent, table, when, wrap
from cachehooks.text import counted, duration, money, share, tokens

CLASS_LABELS = {
    "cache_read": "Cache reads",
    "cache_write": "Cache writes",
    "output": "Output",
    "input": "Uncached input",
}
DOLLARS = "Dollars are API-equivalent; on a subscription, go by the shares."


def report_lines(summary: dict[str, Any], top: int) -> list[str]:
    totals, bill = summary["totals"], summary["totals"]["cost_usd"] or 0
    lines = [paint(headline(totals), "bold"), *wrap(DOLLARS), *wrap(unpriced_note(totals))]
    if summary["advice"]:
        lines += heading("Most worth changing")
        lines += [line for n, item in enumerate(summary["advice"], 1) for line in wrap(item, f"{n}. ")]
    lines += heading("By class") + table(
        "class<|tokens|share|cost|share",
        (
            (
                CLASS_LABELS[r["name"]],
                tokens(r["tokens"]),
                percent(r["token_share"]),
                money(r["usd"]),
                percent(r["cost_share"]),
            )
            for r in summary["classes"]
        ),
    )
    lines += ["", *(line for sentence in context_sentences(summary) for line in wrap(sentence))]
    for title, is_miss in (("Cache writes: ordinary", False), ("Cache writes: misses", True)):
        if rows := [row for row in summary["writes"] if row["is_miss"] == is_miss]:
            lines += heading(title) + _writes(rows, bill)
    lines += heading("Dearest sessions") + table(
        "session<|project~|calls|misses|cost|share",
        (
            (r["session_id"][:8], r["project"], f"{r['calls']:,}", r["misses"], *_cost(r["cost_usd"], bill))
            for r in summary["dearest_sessions"][:top]
        ),
    )
    if misses := summary["dearest_misses"][:top]:
        lines += heading("Dearest misses") + table(
            "when<|session<|cause~|lost|extra",
            (
                (
                    when(m["at"]),
                    m["session_id"][:8],
                    label_of(m["cause"]),
                    tokens(m["lost_tokens"]),
                    money(m["extra_usd"]),
                )
                for m in misses
            ),
        )
    lines += heading("Main thread and subagents") + _breakdown("thread", summary["threads"], bill)
    for noun, rows, order in (
        ("project", summary["projects"], "dearest"),
        ("model", summary["models"], "dearest"),
        ("day", summary["days"][::-1], "latest"),
    ):
        cut = f" ({order} {top} of {len(rows)})" if len(rows) > top else ""
        lines += heading(f"By {noun}{cut}") + _breakdown(noun, rows[:top], bill)
    if summary["actions"]:
        lines += heading("What cachehooks' own actions did") + table(
            "action<|times|spent|net saving",
            ((r["action"], r["count"], money(r["spent_usd"]), money(r["saved_usd"])) for r in summary["actions"]),
        )
    return lines


def headline(totals: Row) -> str:
    return (
        f"{counted(totals['calls'], 'call')} in {counted(totals['sessions'], 'session')}: {money(totals['cost_usd'])}"
    )


def unpriced_note(totals: Row) -> str:
    if not totals["unpriced_calls"]:
        return ""
    models = ", ".join(totals["unpriced_models"])
    return (
        f"No price for {counted(totals['unpriced_calls'], 'call')} ({models}). Add one under [prices] in config.toml."
    )


def context_sentences(summary: dict[str, Any]) -> list[str]:
    context, prefix = summary["context"], summary["prefix"]
    sentences = ["Context per call: " + ", ".join(f"{name} {tokens(size)}" for name, size in context.items()) + "."]
    if prefix["starts"]:
        sentences.append(
            f"A session's first call typically reads {tokens(prefix['shared_read_median'])} of shared prefix "
            f"and writes {tokens(prefix['project_write_median'])} for the project; "
            f"{prefix['cold_starts']} of {prefix['starts']} started fully cold."
        )
    return sentences


def _cost(usd: float | None, bill: float) -> tuple[str, str]:
    return money(usd), "-" if usd is None else share(usd, bill)


def _writes(rows: list[Row], bill: float) -> list[str]:
    return table(
        "cause~|calls|tokens|share|cost|of bill",
        (
            (r["label"], f"{r['events']:,}", tokens(r["tokens"]), percent(r["token_share"]), *_cost(r["usd"], bill))
            for r in rows
        ),
    )


def _breakdown(noun: str, rows: list[Row], bill: float) -> list[str]:
    return table(
        f"{noun}~|calls|read|written|cost|share",
        (
            (
                r["name"],
                f"{r['calls']:,}",
                tokens(r["cache_read_tokens"]),
                tokens(r["cache_write_tokens"]),
                *_cost(r["cost_usd"], bill),
            )
            for r in rows
        ),
    )


def miss_lines(misses: list[Row], limit: int | None) -> list[str]:
    lines: list[str] = []
    for miss in misses[-limit:] if limit else misses:
        extra = f", {money(miss['extra_usd'])} extra" if miss["extra_usd"] is not None else ""
        where = f"{when(miss['at'])} {miss['session_id'][:8]}{' (subagent)' if miss['subagent'] else ''}"
        lines += [paint(line, "bold") for line in wrap(f"{where}: {tokens(miss['lost_tokens'])} lost{extra}")]
        lines += wrap(f"{label_of(miss['cause'])}: {miss['evidence']}.", "  ")
        lines += [paint(line, "dim") for line in wrap(miss["remedy"], "  ")]
    lost, priced = sum(miss["lost_tokens"] for miss in misses), [m["extra_usd"] for m in misses if m["extra_usd"]]
    unknown = sum(miss["lost_tokens"] for miss in misses if miss["cause"] == "unknown")
    total = f"{counted(len(misses), 'miss')} lost {tokens(lost)} tokens"
    total += f" and added {money(sum(priced))} (API-equivalent)." if priced else "."
    total += f" {share(unknown, lost)} of that loss has no known cause." if unknown else ""
    total += f" The latest {limit} are shown." if limit and len(misses) > limit else ""
    return [*lines, "", *wrap(total)]


def call_lines(calls: list[Row]) -> list[str]:
    def note(call: Row) -> str:
        if call["miss_cause"]:
            idle = f" {duration(call['gap_seconds'])}" if call["miss_cause"] == "ttl_expiry" else ""
            return f"MISS {call['miss_cause']}{idle}"
        kind = "advisor" if call["pass"] == "advisor" else str(call["write_kind"])
        return "" if kind == "growth" else kind

    counts = ("input_tokens", "cache_write_tokens", "cache_read_tokens", "context_tokens")
    rows = ((c["number"], when(c["at"], "%H:%M:%S"), *(f"{c[name]:,}" for name in counts), note(c)) for c in calls)
    header, *body = table("#|time<|in|written|read|context|~", rows, ["red" if c["miss_cause"] else "" for c in calls])
    lines, day = [header], ""
    for call, line in zip(calls, body):
        if day != (day := when(call["at"], "%Y-%m-%d")):
            lines.append(paint(day, "bold"))
        lines.append(line)
    return lines
