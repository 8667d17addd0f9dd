"""Charges each call's input to the things that it sent.

A cache is read from the front, so the tokens that a call wrote, or sent uncached, are its last ones. Every token
pays the read price, and those last ones the rest of the call's input cost.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import accumulate

from msgspec import Struct

from cachehooks.breakdown.layout import fit, lay_out, sizes_by_call
from cachehooks.breakdown.reported import ReportedPrefix
from cachehooks.breakdown.things import UNPLACED, Thing, thing_of
from cachehooks.cache.misses import Miss
from cachehooks.ledger.load import Ledger
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.system.json_text import read_json
from cachehooks.system.workers import CAN_FORK, map_on_all_cores
from cachehooks.transcript.calls import COMPACTED
from cachehooks.transcript.find import SUFFIX
from cachehooks.transcript.session import BUILT_IN_TOOL, PREFIX, SERVER, SKILL, Item, Session
from cachehooks.transcript.subjects import Subject, as_name

CALLS_PER_PART = 3_000


class Charge(Struct, gc=False):
    carried: float = 0  # tokens times the calls that sent them
    usd: float = 0
    miss_usd: float = 0  # the part of `usd` that misses added
    count: int = 0  # how often it entered a context
    tokens: int = 0  # its sizes on those occasions

    def add(self, other: Charge) -> None:
        self.carried += other.carried
        self.usd += other.usd
        self.miss_usd += other.miss_usd
        self.count += other.count
        self.tokens += other.tokens


class Charges:
    """Of some transcripts' own calls, so those of different transcripts add up with nothing charged twice."""

    def __init__(self) -> None:
        self.things: defaultdict[Thing, Charge] = defaultdict(Charge)
        self.subagents: defaultdict[str, Charge] = defaultdict(Charge)  # their whole contexts, by type
        self.used: set[Subject] = set()  # servers, skills and tools, also where no later call carried the use
        self.folders: set[str] = set()  # of the projects
        self.calls = self.unpriced_calls = 0
        self.output_usd = 0.0

    def add(self, other: Charges) -> None:
        for thing, charge in other.things.items():
            self.things[thing].add(charge)
        for name, charge in other.subagents.items():
            self.subagents[name].add(charge)
        self.used |= other.used
        self.folders |= other.folders
        self.calls += other.calls
        self.unpriced_calls += other.unpriced_calls
        self.output_usd += other.output_usd


class Stretch:
    """The prefix or the history. What all of its items pay alike is kept per call, and settled once per item."""

    def __init__(self, items: list[Item], calls: int) -> None:
        self.items, self.sizes = items, sizes_by_call(items, calls)
        self.carried, self.usd, self.miss_usd = [0.0] * calls, [0.0] * calls, [0.0] * calls  # per token
        self.own_usd, self.own_miss_usd = [0.0] * len(items), [0.0] * len(items)  # per item
        self._entered = 0  # how many of the items have entered so far

    def charge(self, number: int, sent: float, fresh: float, read_usd: float, extra_usd: float, missed: float) -> None:
        """Call `number` sent so many tokens of this stretch, and the last `fresh` of them cost `extra_usd` more."""
        scale = sent / self.sizes[number]
        self.carried[number] += scale
        self.usd[number] += scale * read_usd
        if fresh >= sent:
            self.usd[number] += scale * extra_usd
            self.miss_usd[number] += scale * extra_usd * missed
        elif fresh > 0:
            self._charge_the_end(number, fresh / scale, scale * extra_usd, missed)

    def _charge_the_end(self, number: int, tokens: float, usd: float, missed: float) -> None:
        items, index = self.items, self._entered
        while index < len(items) and items[index].entered <= number:
            index += 1
        self._entered = index
        while tokens > 0 and index:
            index -= 1
            item = items[index]
            if item.left > number:
                amount = usd * (item.tokens if item.tokens < tokens else tokens)
                self.own_usd[index] += amount
                if missed:
                    self.own_miss_usd[index] += amount * missed
                tokens -= item.tokens

    def settle(self, things: defaultdict[Thing, Charge], is_new_at: list[bool]) -> None:
        carried, usd, miss_usd = (list(accumulate(row, initial=0.0)) for row in (self.carried, self.usd, self.miss_usd))
        known: dict[tuple[str, str, str, str, bool], Charge] = {}
        for item, own_usd, own_miss_usd in zip(self.items, self.own_usd, self.own_miss_usd):
            entered, left, tokens = item.entered, item.left, item.tokens
            if calls := carried[left] - carried[entered]:
                key = item.kind, item.tool, item.group, item.name, item.is_image
                charge = known.get(key) or known.setdefault(key, things[thing_of(item)])
                charge.carried += tokens * calls
                charge.usd += tokens * (usd[left] - usd[entered]) + own_usd
                charge.miss_usd += tokens * (miss_usd[left] - miss_usd[entered]) + own_miss_usd
                if is_new_at[entered]:
                    charge.count += 1
                    charge.tokens += tokens


def _charge_thread(
    session: Session, own: Container[str], misses: Mapping[str, Miss], book: PriceBook, charges: Charges
) -> Charge:
    """Returns the thread's total."""
    calls, layout = session.calls, lay_out(session)
    prefix, history = Stretch(layout.prefix, len(calls)), Stretch(layout.history, len(calls))
    total, rest, unplaced_before = Charge(count=1), charges.things[Thing(UNPLACED)], 0
    for number, call in enumerate(calls):
        in_prefix, in_history, unplaced = fit(call.context, prefix.sizes[number], history.sizes[number])
        newly_unplaced, unplaced_before = max(0, unplaced - unplaced_before), unplaced
        if call.id not in own:
            continue
        charges.calls += 1
        for part in (call, *call.side_passes):
            fresh = part.input + part.write
            sent, read_usd, extra_usd, missed = fresh + part.read, 0.0, 0.0, 0.0
            if rates := book.for_call(part):
                read_usd = rates.read / 1e6
                extra_usd = rates.cost(part.input, part.write, part.write_1h) / fresh - read_usd if fresh else 0
                charges.output_usd += part.output * rates.output / 1e6
            else:
                charges.unpriced_calls += 1
            if part is call and fresh and call.id in misses:
                missed = min(1, misses[call.id].lost / fresh)
            total.carried += sent
            total.usd += sent * read_usd + fresh * extra_usd
            total.miss_usd += fresh * extra_usd * missed
            # A call with several passes sends its context more than once. The stretches are taken from the end.
            passes = sent / call.context if call.context else 0
            rest_sent = sent - passes * (in_prefix + in_history)
            rest_fresh = min(fresh, passes * newly_unplaced)
            history_fresh = min(fresh - rest_fresh, passes * in_history)
            rest_fresh = min(fresh - history_fresh, rest_sent)
            if in_history and passes:
                history.charge(number, passes * in_history, history_fresh, read_usd, extra_usd, missed)
            if in_prefix and passes:
                prefix.charge(
                    number, passes * in_prefix, fresh - history_fresh - rest_fresh, read_usd, extra_usd, missed
                )
            rest.carried += rest_sent
            rest.usd += rest_sent * read_usd + rest_fresh * extra_usd
            rest.miss_usd += rest_fresh * extra_usd * missed
    is_new_at = [call.id in own and not call.marks & COMPACTED for call in calls]  # what it keeps enters again
    prefix.settle(charges.things, is_new_at)
    history.settle(charges.things, is_new_at)
    return total


def _used_in(session: Session) -> set[Subject]:
    named = {(i.group, i.name) for i in session.items if i.group in (SERVER, SKILL) and i.kind != PREFIX}
    return named | {(BUILT_IN_TOOL, tool) for tool in {item.tool for item in session.items}}


def _agent_type(transcript: Transcript, session: Session) -> str:
    if not transcript.is_subagent:
        return session.agent_type
    return as_name(str(read_json(transcript.path.removesuffix(SUFFIX) + ".meta.json").get("agentType") or ""))


def charge_transcript(
    transcript: Transcript, book: PriceBook, charges: Charges | None = None, reported: ReportedPrefix | None = None
) -> Charges:
    """Adds to `charges`, if given. Only this transcript's items are in memory meanwhile."""
    charges = charges or Charges()
    charges.folders.add(transcript.folder)
    own = {call.id for call in transcript.calls}
    for name, session in transcript.sessions().items():
        if reported and reported.transcript == transcript.path and not (name or session.definitions):
            reported.fill_in(session)
        charges.used |= _used_in(session)
        total = _charge_thread(session, own, transcript.misses, book, charges)
        if (name or transcript.is_subagent) and total.carried:
            charges.subagents[_agent_type(transcript, session)].add(total)
    return charges


def charge_ledger(ledger: Ledger, book: PriceBook, reported: ReportedPrefix | None = None) -> Charges:
    """The parts do not depend on the number of cores, so neither does the rounding."""
    count = 1 + ledger.calls // CALLS_PER_PART

    def charge_part(number: int) -> Charges:
        part = Charges()
        for transcript in ledger.transcripts[number::count]:
            charge_transcript(transcript, book, part, reported)
        return part

    charges = Charges()
    for part in map_on_all_cores(charge_part, range(count)) if CAN_FORK else map(charge_part, range(count)):
        charges.add(part)
    return charges
