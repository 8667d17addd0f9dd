"""What a page is made from."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.ledger.figures import Summary
from cachehooks.ledger.load import Ledger
from cachehooks.pricing.book import PriceBook
from cachehooks.render.page.replays import Replays


class Findings(NamedTuple):
    ledger: Ledger
    book: PriceBook
    summary: Summary  # with every miss
    replays: Replays
    with_paths: bool  # whether files within projects may be named
