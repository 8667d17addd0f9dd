"""Finds a model's rates in the snapshot or the user's overrides."""

from __future__ import annotations

import os
from functools import cache
from typing import Any

from cachehooks.pricing.models import canonical_model
from cachehooks.pricing.rates import USUAL_RATIOS, Rates, Tiers
from cachehooks.settings.schema import Price, Settings
from cachehooks.system.files import read_object
from cachehooks.transcript.calls import FAST, US_ONLY, Call

# genai-prices lacks these surcharges and models. They are the client's, and the end-to-end tests compare them with it.
US_ONLY_FACTOR = 1.1
FAST_FACTORS = {
    "claude-opus-4-6": 6,
    "claude-opus-4-7": 6,
    "claude-opus-4-8": 2,
    "claude-opus-5": 2,
    "claude-opus-5-5": 2,
    "claude-opus-5-6": 2,
    "claude-fable-5-2": 2,
    "claude-mythos-5-2": 2,
}
PRICED_ALIKE = {"claude-mythos-5": "claude-fable-5", "claude-mythos-5-1": "claude-fable-5-1"}
SURCHARGES = FAST | US_ONLY
RateKey = tuple[str, int, int]  # the arguments of PriceBook.rates


@cache
def snapshot() -> dict[str, Any]:
    return read_object(os.path.join(os.path.dirname(__file__), "snapshot.json"))


@cache
def _tier_starts() -> list[int]:
    """The context sizes at which some model's rates change, largest first."""
    limits = {entry["long_above"] for entry in snapshot()["models"].values() if "long_above" in entry}
    return sorted((limit + 1 for limit in limits), reverse=True)


def rate_key(call: Call) -> RateKey:
    """Calls with one key have the same rates, in any price book."""
    for start in _tier_starts():
        if call.context >= start:
            return call.model, start, call.marks & SURCHARGES
    return call.model, 0, call.marks & SURCHARGES


def _rates_of(price: Price) -> Rates:
    usual = USUAL_RATIOS.scaled(price.input)._replace(output=price.output)
    return usual._replace(**{name: rate for name, rate in price._asdict().items() if rate is not None})


class PriceBook:
    def __init__(self, settings: Settings, price_as: str | None = None) -> None:
        self._overrides = {canonical_model(model): _rates_of(price) for model, price in settings.prices.items()}
        self._multiplier = settings.price_multiplier
        self._price_as = price_as
        self._tiers: dict[tuple[str, int], Tiers | None] = {}

    def tiers(self, model: str, marks: int = 0) -> Tiers | None:
        key = (model, marks & SURCHARGES)
        try:
            return self._tiers[key]
        except KeyError:
            tiers = self._tiers[key] = self._look_up(*key)
            return tiers

    def rates(self, model: str, context: int = 0, marks: int = 0) -> Rates | None:
        tiers = self._tiers.get((model, marks & SURCHARGES)) or self.tiers(model, marks)
        if tiers is None:
            return None
        return tiers.long if context > tiers.long_above else tiers.usual

    def for_call(self, call: Call) -> Rates | None:
        return self.rates(call.model, call.context, call.marks)

    def _look_up(self, model: str, surcharges: int) -> Tiers | None:
        name, factor = canonical_model(self._price_as or model), self._multiplier
        if name in self._overrides:
            rates = self._overrides[name].scaled(factor)
            return Tiers(rates, rates)
        entry = snapshot()["models"].get(name) or snapshot()["models"].get(PRICED_ALIKE.get(name))
        if entry is None or (surcharges & FAST and name not in FAST_FACTORS):
            return None
        factor *= (FAST_FACTORS[name] if surcharges & FAST else 1) * (US_ONLY_FACTOR if surcharges & US_ONLY else 1)
        usual, long = (Rates(**rates).scaled(factor) for rates in (entry["rates"], entry.get("long", entry["rates"])))
        return Tiers(usual, long, entry.get("long_above", float("inf")))
