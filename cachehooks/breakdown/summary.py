"""Sums charges into the lists of a breakdown."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TypeVar

from msgspec.structs import asdict, replace

from cachehooks.breakdown.advice import advise
from cachehooks.breakdown.charges import Charge, Charges
from cachehooks.breakdown.figures import Breakdown, Part, PrefixPart
from cachehooks.breakdown.things import ATTACHMENTS, INPUTS, PREFIX, PROMPTS, Thing
from cachehooks.transcript.session import BUILT_IN_TOOL, FILE, INSTRUCTIONS, NOTICE, PROGRAM, SERVER, SKILL, SUBAGENT

UNNAMED = "(other)"
Ranked = TypeVar("Ranked", bound=Part)
Sums = defaultdict[str, Charge]


def _is_a_use(thing: Thing) -> bool:
    """A tool's input and its result are one use. So is a typed skill and its text."""
    return thing.kind in (INPUTS, PROMPTS) or (thing.kind == ATTACHMENTS and thing.group in (FILE, NOTICE))


def _ranked(parts: list[Ranked]) -> list[Ranked]:
    carried = (part for part in parts if part.carried_tokens)
    return sorted(carried, key=lambda part: (-(part.cost_usd or 0), -part.carried_tokens, part.name))


def summarise_charges(charges: Charges, with_paths: bool = True) -> Breakdown:
    """Without paths there are no `files`, and neither the prefix nor the advice names one."""
    kinds, tools, whole = Sums(Charge), Sums(Charge), Charge()
    groups = defaultdict[str, Sums](lambda: Sums(Charge))
    prefix = defaultdict[tuple[str, str], Charge](Charge)
    for thing, charge in charges.things.items():
        counted = charge if _is_a_use(thing) else replace(charge, count=0)
        whole.add(charge)
        kinds[thing.kind].add(charge)
        if thing.name or (thing.kind != PREFIX and thing.group != FILE):
            groups[FILE if thing.group == INSTRUCTIONS else thing.group][thing.name].add(counted)
        if thing.tool:
            tools[thing.tool].add(counted)
        if thing.kind == PREFIX:
            prefix[thing.group, thing.name if with_paths or thing.group != INSTRUCTIONS else ""].add(charge)
    for name, charge in charges.subagents.items():
        started = groups[SUBAGENT][name].count
        groups[SUBAGENT][name].add(replace(charge, count=max(0, charge.count - started)))

    def usd(amount: float) -> float | None:
        return amount if amount or not charges.unpriced_calls else None

    def part(name: str, charge: Charge) -> Part:
        cost = usd(charge.usd)
        miss_usd = None if cost is None else charge.miss_usd
        return Part(
            name=name, carried_tokens=round(charge.carried), cost_usd=cost, miss_usd=miss_usd, uses=charge.count
        )

    def parts(sums: Mapping[str, Charge]) -> list[Part]:
        return _ranked([part(name or UNNAMED, charge) for name, charge in sums.items()])

    def prefix_part(group: str, name: str, charge: Charge) -> PrefixPart:
        uses = (tools if group == BUILT_IN_TOOL else groups[group]).get(name, Charge()).count
        return PrefixPart(
            **asdict(part(name, replace(charge, count=uses))),
            group=group,
            tokens=round(charge.tokens / charge.count if charge.count else charge.carried / charges.calls),
            unused=bool(name) and group in (SERVER, SKILL, BUILT_IN_TOOL) and (group, name) not in charges.used,
        )

    breakdown = Breakdown(
        calls=charges.calls,
        carried_tokens=round(whole.carried),
        cost_usd=usd(whole.usd),
        output_usd=usd(charges.output_usd),
        unpriced_calls=charges.unpriced_calls,
        kinds=parts(kinds),
        prefix=_ranked([prefix_part(*subject, charge) for subject, charge in prefix.items()]),
        tools=parts(tools),
        files=parts(groups[FILE]) if with_paths else [],
        programs=parts(groups[PROGRAM]),
        servers=parts(groups[SERVER]),
        skills=parts(groups[SKILL]),
        subagents=parts(groups[SUBAGENT]),
        attachments=parts(groups[NOTICE]),
    )
    breakdown.advice = advise(breakdown, charges, with_paths)
    return breakdown
