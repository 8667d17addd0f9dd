"""What tokens cost."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from cachehooks.transcript.calls import TTL_1H, Call


class Rates(NamedTuple):
    """USD per million tokens."""

    input: float
    write_5m: float
    write_1h: float
    read: float
    output: float

    def cost(
        self, input: float = 0, write: float = 0, write_1h: float = 0, read: float = 0, output: float = 0
    ) -> float:
        """`write_1h` is the part of `write` that went to the 1h tier."""
        return (
            input * self.input
            + (write - write_1h) * self.write_5m
            + write_1h * self.write_1h
            + read * self.read
            + output * self.output
        ) / 1e6

    def call_cost(self, call: Call) -> float:
        return self.cost(call.input, call.write, call.write_1h, call.read, call.output)

    def write_cost(self, count: float, ttl: int) -> float:
        return self.cost(0, count, count if ttl == TTL_1H else 0)

    def miss_cost(self, count: float, ttl: int) -> float:
        """What writing these tokens costs beyond reading them."""
        return self.write_cost(count, ttl) - self.cost(read=count)

    def scaled(self, factor: float) -> Rates:
        return Rates(*(rate * factor for rate in self))


def whole_cost(call: Call, rates_of: Callable[[Call], Rates | None]) -> float | None:
    """With its side passes; None if no pass has a price."""
    costs = [rates.call_cost(part) for part in (call, *call.side_passes) if (rates := rates_of(part))]
    return sum(costs) if costs else None


class Tiers(NamedTuple):
    """Some models charge more for a request whose context is long."""

    usual: Rates
    long: Rates
    long_above: float = float("inf")

    def at(self, context: float) -> Rates:
        return self.long if context > self.long_above else self.usual


# The API's usual ratios, for deciding what pays when a model has no price. Never shown as dollars.
USUAL_RATIOS = Rates(input=1, write_5m=1.25, write_1h=2, read=0.1, output=5)
