"""The shape of a breakdown. The terminal and the page draw it, and --json prints it as it stands."""

from __future__ import annotations

from typing import Optional

from msgspec import Struct


class Part(Struct, kw_only=True):
    name: str
    carried_tokens: int  # its tokens times the calls that sent them
    cost_usd: float | None
    miss_usd: float | None  # the part of the cost that misses added
    uses: int  # calls of a tool, reads and edits of a file, runs of a program, skill or subagent


class PrefixPart(Part, kw_only=True):
    group: str
    tokens: int  # its mean size
    unused: bool  # a server, tool or skill that no call used


class Finding(Struct, kw_only=True):
    """One thing to change."""

    cause: str
    cost_usd: Optional[float]  # it is decoded, so Python 3.9 evaluates this
    carried_tokens: int
    avoidable: bool  # the step would have saved all of that cost, and not just some
    text: str


class Breakdown(Struct, kw_only=True):
    """Every list has the dearest first. `kinds` add up to the whole, and `prefix` to that kind; the others overlap."""

    calls: int
    carried_tokens: int
    cost_usd: float | None  # of all input: uncached, written and read
    output_usd: float | None  # the rest of the bill
    unpriced_calls: int
    dollars: str = "API-equivalent"
    kinds: list[Part]
    prefix: list[PrefixPart]
    tools: list[Part]
    files: list[Part]
    programs: list[Part]
    servers: list[Part]
    skills: list[Part]
    subagents: list[Part]
    attachments: list[Part]
    advice: list[Finding] = []

    def share_of(self, part: Part) -> float | None:
        """Of the cost, or of the tokens where nothing has a price."""
        if self.cost_usd:
            return None if part.cost_usd is None else part.cost_usd / self.cost_usd
        return part.carried_tokens / self.carried_tokens if self.carried_tokens else None
