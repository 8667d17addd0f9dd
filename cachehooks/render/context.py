"""The context's breakdown, for a terminal. The advice comes last, where the eye ends."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from cachehooks.breakdown.figures import Breakdown, Part, PrefixPart
from cachehooks.breakdown.places import place_of
from cachehooks.render import words
from cachehooks.render.layout import heading, paint, screen_width, wrap
from cachehooks.render.tables import figures, name, table
from cachehooks.text import counted, money, share, tokens
from cachehooks.transcript.session import BUILT_IN_TOOL, INSTRUCTIONS, SERVER, SKILL, SUBAGENT

FIGURES_WIDTH = 38
NAMED_UNUSED = 6
WHOLE_GROUPS = {
    "": "Not itemised",
    BUILT_IN_TOOL: "Built-in tools",
    SKILL: "List of skills",
    SUBAGENT: "List of subagents",
    SERVER: "Other MCP servers",
    INSTRUCTIONS: "Other instructions",
}


def context_lines(breakdown: Breakdown, folders: Collection[str], top: int, brief: bool = False) -> list[str]:
    """`brief` puts the dearest of all the rankings in one table."""
    lines = [paint(line, "bold") for line in wrap(headline(breakdown))]
    if not brief:
        lines += wrap(f"A token is carried once for each call that sends it. {words.DOLLARS}")
    if breakdown.unpriced_calls:
        lines += wrap(f"No price for {counted(breakdown.unpriced_calls, 'call')}; dollars cover the others.")
    kinds = [(words.KIND_LABELS[part.name], part) for part in breakdown.kinds[: top + 2 if brief else None]]
    lines += ["", *_table("kind", kinds, breakdown, "misses", [money(part.miss_usd) for _, part in kinds])]
    prefix = prefix_rows(breakdown.prefix, folders)
    if any(part.group for part in breakdown.prefix):
        prefix = prefix[: top + 1 if brief else top + 3]
        lines += ["", *_table("prefix", prefix, breakdown, "size", [tokens(part.tokens) for _, part in prefix])]
    elif not brief:
        lines += ["", *wrap("The prefix is split up where the client logs its requests, from about 2.1.300.")]
    for noun, rows in rankings(breakdown, folders, top, brief):
        lines += ["", *_table(noun, rows, breakdown, "uses", [f"{part.uses:,}" for _, part in rows])]
    lines += _unused(breakdown.prefix, NAMED_UNUSED // 2 if brief else NAMED_UNUSED)
    advice = breakdown.advice[:top] if brief else breakdown.advice
    lines += heading("What to do")
    lines += [line for number, item in enumerate(advice, 1) for line in wrap(item.text, f"{number}. ")]
    return lines if advice else [*lines, *wrap("No one thing stands out. /clear between tasks drops all of a history.")]


def headline(breakdown: Breakdown) -> str:
    carried = f"{counted(breakdown.calls, 'call')} carried {tokens(breakdown.carried_tokens)} tokens"
    if breakdown.cost_usd is None:
        return carried
    return f"{carried}: {money(breakdown.cost_usd)}. Output added {money(breakdown.output_usd)}."


def rankings(
    breakdown: Breakdown, folders: Collection[str], top: int, brief: bool
) -> list[tuple[str, list[tuple[str, Part]]]]:
    lists = {
        "tool": breakdown.tools,
        "file": [replace(part, name=str(place_of(part.name, folders))) for part in breakdown.files[:top]],
        "program": breakdown.programs,
        "MCP server": breakdown.servers,
        "skill": [part for part in breakdown.skills if part.uses],
        "subagent": breakdown.subagents,
        "attachment": breakdown.attachments,
    }
    if brief:
        del lists["attachment"]
        rows = [
            (part.name if noun in ("tool", "file") else f"{part.name} ({noun})", part)
            for noun, parts in lists.items()
            for part in parts[:top]
            if part.uses
        ]
        return [("dearest", sorted(rows, key=lambda row: _weight(row[1]), reverse=True)[: top + 1])] if rows else []
    return [(noun, [(part.name, part) for part in parts[:top]]) for noun, parts in lists.items() if parts]


def _weight(part: Part) -> tuple[float, int]:
    return part.cost_usd or 0, part.carried_tokens


def prefix_rows(prefix: list[PrefixPart], folders: Collection[str]) -> list[tuple[str, PrefixPart]]:
    """Each server and instruction file, and the other groups as wholes."""
    groups = defaultdict(list)
    for part in prefix:
        if part.name and part.group in (SERVER, INSTRUCTIONS):
            label = f"MCP server {part.name}" if part.group == SERVER else str(place_of(part.name, folders))
        else:
            label = WHOLE_GROUPS.get(part.group) or part.group.capitalize()
        groups[label].append(part)
    rows = [(label, _joined(parts)) for label, parts in groups.items()]
    return sorted(rows, key=lambda row: _weight(row[1]), reverse=True)


def _joined(parts: list[PrefixPart]) -> PrefixPart:
    """Its size is the mean over the calls that sent its most carried member, as not all are always there."""
    carried, most = sum(part.carried_tokens for part in parts), max(parts, key=lambda part: part.carried_tokens)
    usd = None if parts[0].cost_usd is None else sum(part.cost_usd or 0 for part in parts)
    return replace(most, carried_tokens=carried, cost_usd=usd, tokens=most.tokens * carried // most.carried_tokens)


def _share(part: Part, whole: Breakdown) -> str:
    fraction = whole.share_of(part)
    return "-" if fraction is None else share(fraction, 1)


def _table(noun: str, rows: Sequence[tuple[str, Part]], whole: Breakdown, header: str, extra: list[str]) -> list[str]:
    room = screen_width() - FIGURES_WIDTH
    cells = (
        (
            label if len(label) <= room else f"…{label[1 - room :]}",  # the end of a path says the most
            figure,
            tokens(part.carried_tokens),
            money(part.cost_usd),
            _share(part, whole),
        )
        for (label, part), figure in zip(rows, extra)
    )
    return table([name(noun), *figures(header, "carried", "cost", "share")], cells)


def _unused(prefix: list[PrefixPart], most: int) -> list[str]:
    unused = sorted((part for part in prefix if part.unused), key=lambda part: part.group != SERVER)
    if not unused:
        return []
    names = [f"{part.name} ({part.group})" for part in unused[:most]]
    more = f" and {len(unused) - most} more" if len(unused) > most else ""
    usd = sum(part.cost_usd or 0 for part in unused)
    return ["", *wrap(f"On every call and never used{f', for {money(usd)}' if usd else ''}: {', '.join(names)}{more}.")]
