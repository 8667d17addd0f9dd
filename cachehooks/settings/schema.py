"""Every setting with its default. Plain tuples, so that reading them does not import pydantic."""

from typing import Literal, NamedTuple, Optional


class Warn(NamedTuple):
    min_usd: float = 0.5
    min_tokens: int = 100_000
    lead_1h_seconds: float = 600
    lead_5m_seconds: float = 60

    def lead(self, ttl: int) -> float:
        return self.lead_1h_seconds if ttl == 3600 else self.lead_5m_seconds


class Guard(NamedTuple):
    mode: Literal["hold", "warn", "off"] = "hold"
    min_usd: float = 1.0
    min_tokens: int = 200_000


class Trim(NamedTuple):
    mode: Literal["ask", "auto", "off"] = "ask"
    keep_tokens: int = 20_000


class BoundedHistory(NamedTuple):
    enabled: bool = False
    high_tokens: int = 200_000
    low_tokens: int = 100_000
    keep_results: int = 5
    horizon_calls: int = 100


class CompactWhenDue(NamedTuple):
    enabled: bool = False
    pause_seconds: float = 60
    pause_factor: float = 1
    mid_turn_factor: float = 2
    words_tokens: int = 4_000


class CompactBeforeExpiry(NamedTuple):
    enabled: bool = False
    min_tokens: int = 100_000
    on_5m: bool = False


class KeepWarm(NamedTuple):
    enabled: bool = False
    max_minutes: float = 120


class Price(NamedTuple):
    input: float
    output: float
    read: Optional[float] = None
    write_5m: Optional[float] = None
    write_1h: Optional[float] = None


class Settings(NamedTuple):
    warn: Warn = Warn()
    guard: Guard = Guard()
    trim: Trim = Trim()
    bounded_history: BoundedHistory = BoundedHistory()
    compact_when_due: CompactWhenDue = CompactWhenDue()
    compact_before_expiry: CompactBeforeExpiry = CompactBeforeExpiry()
    keep_warm: KeepWarm = KeepWarm()
    prices: dict[str, Price] = {}  # noqa: RUF012 (never changed)
    price_multiplier: float = 1.0
