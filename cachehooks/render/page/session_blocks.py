"""Makes the sessions' blocks on all cores, and then those that are sums over them."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from cachehooks.breakdown.charges import Charges
from cachehooks.render.page.context import context_figures
from cachehooks.render.page.context_totals import ContextTotals, charge_session
from cachehooks.render.page.figures import SessionSaving
from cachehooks.render.page.findings import Findings
from cachehooks.render.page.packing import Block, Packer, Shapes
from cachehooks.render.page.sessions import session_detail
from cachehooks.render.page.slices import Cut
from cachehooks.system.workers import CAN_FORK, in_batches, map_on_all_cores

RANKED, RANKED_IN_A_PART = 100, 8  # rows in each ranking of the context: of the whole, and of a session, day or project
CALLS_PER_BATCH = 3_000
SMALLEST_SAVING = 0.005


class Batch(NamedTuple):
    """What a worker hands back. It had one session's items in memory at a time."""

    blocks: list[Block]
    shapes: Shapes
    totals: ContextTotals
    savings: list[SessionSaving]


def _batch(sessions: list[tuple[str, Cut]], findings: Findings) -> Batch:
    packer = Packer()
    batch = Batch([], packer.shapes, ContextTotals(Charges), [])
    for name, cut in sessions:
        detail, charges = session_detail(name, cut, findings), charge_session(cut, findings.book, batch.totals)
        context = context_figures(charges, findings.with_paths, RANKED_IN_A_PART)
        batch.blocks.extend([packer.block(f"session={name}", detail), packer.block(f"context:session={name}", context)])
        if detail.saving and abs(detail.saving.saved_usd) >= SMALLEST_SAVING:
            batch.savings.append(detail.saving)
    return batch


def _oldest_first(sessions: dict[str, Cut]) -> list[list[tuple[str, Cut]]]:
    by_age = sorted(sessions.items(), key=lambda session: session[1].days[0])
    return in_batches(by_age, lambda session: sum(tally.calls for tally in session[1].tallies), CALLS_PER_BATCH)


def session_blocks(sessions: dict[str, Cut], findings: Findings, packer: Packer) -> Iterator[Block]:
    groups, totals, savings = _oldest_first(sessions), ContextTotals(Charges), []

    def work(number: int) -> Batch:
        return _batch(groups[number], findings)

    def context_blocks(keys: list[str]) -> Iterator[Block]:
        for key in keys:
            most = RANKED if key == "all" else RANKED_IN_A_PART
            yield packer.block(f"context:{key}", context_figures(totals.pop(key), findings.with_paths, most))

    numbers = range(len(groups))
    for group, batch in zip(groups, map_on_all_cores(work, numbers) if CAN_FORK else map(work, numbers)):
        yield from batch.blocks
        packer.shapes.update(batch.shapes)
        savings += batch.savings
        for key, charges in batch.totals.items():
            totals[key].add(charges)
        # No later session reaches back before this day, so the earlier ones need not stay in memory.
        open_from = f"day={group[-1][1].days[0]}"
        yield from context_blocks([key for key in totals if key.startswith("day=") and key < open_from])
    yield from context_blocks(list(totals))
    yield packer.block("policies", findings.replays.figures(savings))
