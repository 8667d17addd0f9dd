"""What the compaction rules save on a corpus: on its long sessions, and on the half that they were not tuned on."""

from __future__ import annotations

import sys
import time
import zlib

from cachehooks.ledger.load import CALLS_AND_ITEMS, load_ledger
from cachehooks.ledger.transcript import Transcript
from cachehooks.pricing.book import PriceBook
from cachehooks.settings.schema import CompactWhenDue, Settings
from cachehooks.whatif.bills import Bill, Bills
from cachehooks.whatif.policies import CLIENT_ALONE, Parameters, Policies
from cachehooks.whatif.search import best_policies
from cachehooks.whatif.steps import scripts

LONG_TOKENS = 300_000
BOOK = PriceBook(Settings(), "claude-opus-5-6")
CAUTIOUS = Settings(compact_when_due=CompactWhenDue(pause_factor=1.5, mid_turn_factor=3))


def groups_of(transcripts: list[Transcript]) -> dict[str, list[Transcript]]:
    long = {t.session_id for t in transcripts if max(call.context for call in t.calls) >= LONG_TOKENS}
    return {
        "all": transcripts,
        "held out": [t for t in transcripts if zlib.crc32(t.session_id.encode()) % 2],
        "long": [t for t in transcripts if t.session_id in long],
    }


def bills_of(transcripts: list[Transcript], settings: Settings) -> Bills:
    parameters = Parameters(settings, time.time())
    return Bills(scripts(transcripts, BOOK, parameters), parameters)


def share(bill: Bill, against: Bill) -> str:
    return f"{1 - bill.usd / against.usd:.1%}"


def row(label: str, policies: Policies, bills: dict[str, Bills]) -> str:
    policies |= CLIENT_ALONE
    long, whole = bills["long"], bills["all"][policies]
    cells = [share(group[policies], group[frozenset()]) for group in bills.values()]
    cells += [share(long[policies], long[CLIENT_ALONE]), f"{whole.compactions}, {whole.compactions_mid_turn}"]
    return f"| {label} | {' | '.join(cells)} |"


def table(corpus: str) -> list[str]:
    groups = groups_of(load_ledger([corpus], needs=CALLS_AND_ITEMS).transcripts)
    usual, cautious = ({name: bills_of(group, s) for name, group in groups.items()} for s in (Settings(), CAUTIOUS))
    best, due = best_policies(usual["all"]), frozenset({"compact_when_due"})
    return [
        row("Today's client alone", CLIENT_ALONE, usual),
        row("With `compact_window`", frozenset({"compact_window"}), usual),
        row("With `compact_when_due` at factors 1.5 and 3", due, cautious),
        row("With `compact_when_due`", due, usual),
        row("Recommended: " + ", ".join(f"`{name}`" for name in sorted(best - CLIENT_ALONE)), best, usual),
    ]


if __name__ == "__main__":
    print("\n".join(table(sys.argv[1])))
