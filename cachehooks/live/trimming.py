"""Chooses the tool results to clear, and words their placeholders."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

from cachehooks.live.situation import Situation
from cachehooks.policy import rules as policies
from cachehooks.text import tokens
from cachehooks.transcript.lines import line_numbers
from cachehooks.transcript.results import Result, tool_results


class Plan(NamedTuple):
    results: list[Result]
    freed: int


def plan_trim(situation: Situation, do: str, live_rows: Collection[str] | None = None) -> Plan:
    """`live_rows` are the messages that the client holds; the transcript also has abandoned branches."""
    found = [(r, safe) for r, safe in tool_results(situation.transcript) if live_rows is None or r.row in live_rows]
    stakes = situation.stakes
    if do == "evict":
        sizes = [result.tokens if safe else 0 for result, safe in found]
        count = policies.results_to_evict(sizes, stakes, situation.now >= situation.cold_from, situation.settings)
    else:
        count = policies.results_to_trim([result.tokens for result, _ in found], situation.settings)
    chosen = [result for result, safe in found[:count] if safe and policies.freed_by(result.tokens)]
    return Plan(chosen, min(stakes.context, sum(policies.freed_by(result.tokens) for result in chosen)))


def replacements(plan: Plan, transcript: str) -> dict[str, Any]:
    """The message that takes the place of each cleared row."""
    messages = {}
    for result, line in zip(plan.results, line_numbers(transcript, [result.offset for result in plan.results])):
        text = (
            f"[cachehooks cleared this {result.tool} result (about {tokens(result.tokens)} tokens). "
            f"The original is on line {line} of {transcript}]"
        )
        cleared = {"tool_use_id": result.tool_use_id, "text": text, "isError": False}
        messages[result.row] = {"role": "user", "text": "", "toolUses": [], "toolResults": [cleared]}
    return messages
