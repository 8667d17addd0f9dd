"""What fills the context: as rankings, and as the layers of a thread's timeline."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from cachehooks.breakdown.charges import Charges
from cachehooks.breakdown.figures import Breakdown, Part, PrefixPart
from cachehooks.breakdown.steps import Entered
from cachehooks.breakdown.summary import summarise_charges
from cachehooks.breakdown.things import Thing
from cachehooks.breakdown.timeline import timeline_of
from cachehooks.render.context import headline, prefix_rows, rankings
from cachehooks.render.page.figures import Carried, Contents, ContextFigures, Ranking, steps
from cachehooks.render.session import thing_label
from cachehooks.text import plain
from cachehooks.transcript.calls import Call
from cachehooks.transcript.session import FILE, INSTRUCTIONS, Session

NAMED_ARRIVALS = 3  # per call
SMALLEST_ARRIVAL = 100  # tokens


def _carried(rows: Sequence[tuple[str, Part]], whole: Breakdown) -> list[Carried]:
    return [
        Carried(
            name=plain(name),
            tokens=part.carried_tokens,
            usd=part.cost_usd,
            share=whole.share_of(part) or 0,
            miss_usd=part.miss_usd,
            count=part.tokens if isinstance(part, PrefixPart) else part.uses,
        )
        for name, part in rows
    ]


def context_figures(charges: Charges, with_paths: bool, most: int) -> ContextFigures | None:
    whole = summarise_charges(charges, with_paths)
    if not whole.carried_tokens:
        return None
    is_itemised = any(part.group for part in whole.prefix)
    unused = [(f"{part.name} ({part.group})", part) for part in whole.prefix if part.unused]
    return ContextFigures(
        headline=headline(whole),
        calls=whole.calls,
        most_rows=most,
        advice=[plain(finding.text) for finding in whole.advice],
        kinds=_carried([(part.name, part) for part in whole.kinds], whole),
        prefix=_carried(prefix_rows(whole.prefix, charges.folders)[:most], whole) if is_itemised else [],
        unused=_carried(unused[:most], whole),
        rankings=[Ranking(noun, _carried(rows, whole)) for noun, rows in rankings(whole, charges.folders, most, False)],
    )


def _label(thing: Thing, with_paths: bool) -> str:
    if thing.group in (FILE, INSTRUCTIONS) and not with_paths:
        thing = thing._replace(name="")
    return plain(thing_label(Entered(**thing._asdict(), tokens=0)))


def contents_of(session: Session, own: list[Call], with_paths: bool) -> Contents:
    """For the `own` calls, which leave out those that a fork copied or a filter dropped."""
    timeline = timeline_of(session)
    index_of = {call.id: index for index, call in enumerate(timeline.calls)}
    indexes = [index_of[call.id] for call in own]
    labels: dict[Thing, str] = {}
    numbers: dict[str, int] = {}
    arrivals = []
    for index in indexes:
        sizes = Counter[str]()
        for thing, size in timeline.entered[index].items():
            sizes[labels.get(thing) or labels.setdefault(thing, _label(thing, with_paths))] += size
        named = [(label, size) for label, size in sizes.most_common(NAMED_ARRIVALS) if size >= SMALLEST_ARRIVAL]
        arrivals.append([(numbers.setdefault(label, len(numbers)), size) for label, size in named])
    kinds = {kind: steps([sizes[index] for index in indexes]) for kind, sizes in timeline.kinds.items()}
    return Contents(kinds, list(numbers), arrivals)
