"""One session's calls. There can be very many, so they are plain lines and no table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator

from cachehooks.breakdown.steps import Entered, Step
from cachehooks.breakdown.things import ATTACHMENTS, INPUTS, PREFIX, PROMPTS, RESULTS, UNPLACED
from cachehooks.ledger.figures import CallRow, Usage
from cachehooks.render.layout import paint, screen_width, when, wrap
from cachehooks.text import counted, duration, folder_name, money, plain, tokens
from cachehooks.transcript.session import FILE, PROGRAM, SKILL, SUBAGENT

# The counts shown, by the least width of screen that has room for them and for what entered.
COUNTS = {100: ("in", "written", "read", "context"), 78: ("written", "read", "context"), 0: ("context",)}
SINGULAR = {PROMPTS: "prompt", "replies": "reply", "images": "image", "summaries": "summary", UNPLACED: "not placed"}
SINGULAR |= {RESULTS: "tool result", INPUTS: "tool input", ATTACHMENTS: "notices"}


def thing_label(thing: Entered) -> str:
    """A tool's input and its result get the same one."""
    name = folder_name(thing.name) if thing.group == FILE else thing.name
    if thing.kind == PREFIX or not (thing.tool or (name and thing.group in (FILE, SKILL))):
        return SINGULAR.get(thing.kind, thing.kind)
    if not thing.tool:
        return name if thing.group == FILE else f"Skill {name}"
    return f"{thing.tool} {name}".strip() if thing.group in (FILE, PROGRAM, SKILL, SUBAGENT) else thing.tool


def _note(call: CallRow) -> str:
    if call.miss_cause:
        idle = f" {duration(call.gap_seconds or 0)}" if call.miss_cause == "ttl_expiry" else ""
        return f"MISS {call.miss_cause}{idle}"
    if call.pass_ != "message":
        return call.pass_
    return "compaction" if call.write_kind == "compaction" else ""


def _remarks(step: Step, room: int) -> str:
    """The note, and as much of what entered as there is room for, the largest first."""
    sizes = Counter[str]()
    for thing in step.entered:
        sizes[plain(thing_label(thing))] += thing.tokens
    text = _note(step.row)
    for label, size in sizes.most_common():
        longer = f"{text}, {label} {tokens(size)}" if text else f"{plain(label, room - 5)} {tokens(size)}"
        if len(longer) > room:
            break
        text = longer
    return plain(text, room)


def step_lines(steps: Iterable[Step]) -> Iterator[str]:
    width = screen_width()
    counts = next(names for least, names in COUNTS.items() if width >= least)
    clock = "%H:%M:%S" if len(counts) > 3 else "%H:%M"

    def line(number: object, time: str, figures: Iterable[str], cost: str) -> str:
        return f"{number:>4} {time:<{len(clock)}}{''.join(f' {figure:>8}' for figure in figures)} {cost:>7}  "

    yield paint(line("#", "time", counts, "cost") + "entered", "dim")
    shown_day = ""
    for step in steps:
        call = step.row
        day, _, time = when(call.at, f"%Y-%m-%d {clock}").partition(" ")
        if day != shown_day:
            yield paint(shown_day := day, "bold")
        figures = {"in": call.input_tokens, "written": call.cache_write_tokens, "read": call.cache_read_tokens}
        cost = "-" if call.cost_usd is None else f"${call.cost_usd:.3f}"
        start = line(step.number, time, (f"{figures.get(name, call.context_tokens):,}" for name in counts), cost)
        yield paint((start + _remarks(step, max(12, width - len(start)))).rstrip(), "red" if call.miss_cause else "")


def total_lines(own: Usage, subagents: Usage, shown: int) -> list[str]:
    text = (
        f"Total: {counted(own.calls, 'call')}, {tokens(own.cache_write_tokens)} written, "
        f"{tokens(own.cache_read_tokens)} read, {tokens(own.output_tokens)} output: {money(own.cost_usd)}."
    )
    if own.unpriced_calls and own.cost_usd is not None:
        text += f" That leaves out {counted(own.unpriced_calls, 'call')} with no price."
    if subagents.calls:
        text += f" Subagents added {counted(subagents.calls, 'call')}: {money(subagents.cost_usd)}."
    if shown < own.calls:
        text += f" The latest {shown} are shown."
    return ["", *(paint(line, "bold") for line in wrap(text))]
