"""The full price of each thing a user can do with a context."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.cache.clock import COMPACTED_TOKENS, Clock
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import USUAL_RATIOS, Rates, Tiers
from cachehooks.settings.schema import Guard, Warn
from cachehooks.transcript.calls import FAST, TTL_5M

SUMMARY_TOKENS = 5_500  # summaries run to about 12,300 characters
REREAD_TOKENS = 12_000  # what the calls after a compaction add by reading files again
PING_PROMPT_TOKENS = 30
UNKNOWN_PRICES = Tiers(USUAL_RATIOS, USUAL_RATIOS)


def size_after_compaction(context: int, prefix: int) -> int:
    return min(context, prefix + COMPACTED_TOKENS)


class Stakes(NamedTuple):
    context: int
    prefix: int
    ttl: int
    tiers: Tiers
    priced: bool = True  # if not, the figures are good for comparing with each other only
    summary_ttl: int = TTL_5M  # the marks on a compaction's own request

    @property
    def rates(self) -> Rates:
        return self.tiers.at(self.context)

    @property
    def after_compaction(self) -> int:
        return size_after_compaction(self.context, self.prefix)

    @property
    def rewrite(self) -> float:
        return self.rates.write_cost(self.context, self.ttl)

    @property
    def stake(self) -> float:
        """The part of a rewrite that a user can avoid."""
        left = self.after_compaction
        return self.rates.miss_cost(self.context, self.ttl) - self.tiers.at(left).miss_cost(left, self.ttl)

    @property
    def ping(self) -> float:
        return self.rates.cost(PING_PROMPT_TOKENS, read=self.context, output=1)

    def summary(self, warm: bool) -> float:
        """The pass over the context, and the summary."""
        one_pass = self.rates.cost(read=self.context) if warm else self.rates.write_cost(self.context, self.summary_ttl)
        return one_pass + self.rates.cost(output=SUMMARY_TOKENS)

    def compaction(self, warm: bool) -> float:
        return self.summary(warm) + self._replace(context=self.after_compaction).rewrite

    @property
    def compaction_pays(self) -> bool:
        return self.compaction(warm=True) < self.rewrite

    def reaches(self, threshold: Warn | Guard) -> bool:
        return self.stake >= threshold.min_usd if self.priced else self.context >= threshold.min_tokens

    def usd(self, amount: float) -> float | None:
        return amount if self.priced else None


def stakes_of(clock: Clock, book: PriceBook, summary_ttl: int = TTL_5M) -> Stakes:
    call = clock.call
    surcharges = call.marks & ~FAST if call and clock.next_model else call.marks if call else 0
    tiers = book.tiers(clock.model, surcharges) if clock.ttl else None
    return Stakes(clock.context or 0, clock.prefix, clock.ttl, tiers or UNKNOWN_PRICES, tiers is not None, summary_ttl)
