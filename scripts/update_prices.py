"""Writes cachehooks/pricing/snapshot.json from the installed genai-prices (`make prices`)."""

from __future__ import annotations

import json
from datetime import date, datetime, timezone
from importlib.metadata import version
from pathlib import Path
from typing import Any

from genai_prices.data import providers

from cachehooks.pricing import book
from cachehooks.pricing.models import canonical_model

FIELDS = {
    "input": "input_mtok",
    "write_5m": "cache_write_mtok",
    "write_1h": "cache_write_1h_mtok",
    "read": "cache_read_mtok",
    "output": "output_mtok",
}


def entry(prices: Any) -> dict[str, Any] | None:
    values = {name: getattr(prices, field, None) for name, field in FIELDS.items()}
    if None in values.values():
        return None
    result: dict[str, Any] = {"rates": {name: float(getattr(v, "base", v)) for name, v in values.items()}}  # type: ignore[arg-type]
    if tiers := {name: value.tiers[0] for name, value in values.items() if value and hasattr(value, "tiers")}:
        result["long_above"] = tiers["input"].start
        result["long"] = result["rates"] | {name: float(tier.price) for name, tier in tiers.items()}
    return result


def main() -> None:
    anthropic = next(provider for provider in providers if provider.id == "anthropic")
    now = datetime.now(timezone.utc)
    entries = {canonical_model(model.id): entry(model.get_prices(now)) for model in anthropic.models}
    snapshot = {
        "source": f"genai-prices {version('genai-prices')} (MIT, Pydantic Services Inc.)",
        "generated": date.today().isoformat(),
        "models": {name: value for name, value in entries.items() if value},
    }
    Path(book.__file__).with_name("snapshot.json").write_text(json.dumps(snapshot, indent=1) + "\n")


if __name__ == "__main__":
    main()
