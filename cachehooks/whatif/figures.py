"""The shape of a comparison. --json prints it as it stands."""

from __future__ import annotations

from msgspec import Struct


class Saving(Struct, kw_only=True):
    """Against the bill as recorded."""

    saved_usd: float | None
    saved_share: float | None
    saved_write_tokens: float
    added_usd: float | None  # on today's client, beyond what that saves by itself
    compactions: int
    compactions_mid_turn: int


class PolicyRow(Saving, kw_only=True):
    name: str
    what: str
    upper_bound: bool
    is_on: bool
    config_toml: list[str]
    client_settings: list[str]


class Recommendation(Saving, kw_only=True):
    policies: list[str]
    config_toml: list[str]
    client_settings: list[str]
    upgrade_to: str | None  # the client that it takes, if the newest one seen is older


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
    client_saved_usd: float | None
    client: Saving  # the newest client's defaults alone
    policies: list[PolicyRow]
    recommendation: Recommendation
    assumptions: list[str]
    growth: Growth | None = None
    projection: Projection | None = None
