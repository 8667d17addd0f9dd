"""The full price of each thing a user can do with a context."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.cache.clock import COMPACTED_TOKENS, Clock
from cachehooks.pricing.book import PriceBook
from cachehooks.pricing.rates import USUAL_RATIOS, Rates
from cachehooks.settings.schema import Guard, Warn
from cachehooks.transcript.calls import TTL_5M

SUMMARY_TOKENS = 5_500  # summaries run to about 12,300 characters
PING_PROMPT_TOKENS = 30


class Stakes(NamedTuple):
    context: int
    prefix: int
    ttl: int
    rates: Rates
    priced: bool = True  # if not, the figures are good for comparing with each other only

    @property
    def after_compaction(self) -> int:
        return min(self.context, self.prefix + COMPACTED_TOKENS)

    @property
    def rewrite(self) -> float:
        return self.rates.write_cost(self.context, self.ttl)

    @property
    def stake(self) -> float:
        """The part of a rewrite that a user can avoid."""
        return self.rates.miss_cost(self.context - self.after_compaction, self.ttl)

    @property
    def ping(self) -> float:
        return self.rates.cost(PING_PROMPT_TOKENS, read=self.context, output=1)

    def summary(self, warm: bool) -> float:
        """The pass over the context and the summary. The client marks that pass 5m on either tier."""
        one_pass = self.rates.cost(read=self.context) if warm else self.rates.write_cost(self.context, TTL_5M)
        return one_pass + self.rates.cost(output=SUMMARY_TOKENS)

    def compaction(self, warm: bool) -> float:
        return self.summary(warm) + self.rates.write_cost(self.after_compaction, self.ttl)

    @property
    def compaction_pays(self) -> bool:
        return self.compaction(warm=True) < self.rewrite

    def reaches(self, threshold: Warn | Guard) -> bool:
        return self.stake >= threshold.min_usd if self.priced else self.context >= threshold.min_tokens

    def usd(self, amount: float) -> float | None:
        return amount if self.priced else None


def stakes_of(clock: Clock, book: PriceBook) -> Stakes:
    context, call = clock.context or 0, clock.call
    rates = book.rates(call.model, context, call.marks) if call and call.ttl else None
    return Stakes(context, clock.prefix, clock.ttl, rates or USUAL_RATIOS, priced=rates is not None)
