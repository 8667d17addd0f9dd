"""The shape of a comparison. --json prints it as it stands."""

from __future__ import annotations

from msgspec import Struct


class Saving(Struct, kw_only=True):
    saved_usd: float | None
    saved_share: float | None
    saved_write_tokens: float


class PolicyRow(Saving, kw_only=True):
    name: str
    what: str
    upper_bound: bool


class Recommendation(Saving, kw_only=True):
    policies: list[str]
    config_toml: list[str]
    client_settings: list[str]


class Growth(Struct):
    sessions: int
    exponent: float | None
    r_squared: float | None


class Projection(Struct):
    session_id: str
    turns: int
    context_tokens: int
    as_is_usd: float
    compacted_usd: float


class Comparison(Struct, kw_only=True):
    baseline_usd: float | None
    unpriced_calls: int
    policies: list[PolicyRow]
    recommendation: Recommendation
    assumptions: list[str]
    growth: Growth | None = None
    projection: Projection | None = None
