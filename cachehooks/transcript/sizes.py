"""Sizes a session's items in tokens, from its own usage."""

from __future__ import annotations

import re
from bisect import insort
from collections import defaultdict
from functools import cache

from cachehooks.transcript import calls as marks
from cachehooks.transcript.calls import Call
from cachehooks.transcript.session import OUTPUT_KINDS, PREFIX, THINKING, TOOL_RESULT, Item

# Bytes of JSON per token in tool results, by the tokenizer.
BYTES_PER_TOKEN_FROM_4_7, BYTES_PER_TOKEN_BEFORE = 2.4, 3.1
BLOCK_TOKENS = 10  # what wraps a block
SMALL_TOKENS = 150  # a smaller result says more about its wrapping than about its text
PRIOR_SAMPLES = 1
LARGEST_SURPRISE = 3


@cache
def bytes_per_token(model: str) -> float:
    found = re.search(r"claude-(?:[a-z]+-)?(\d)(?:-(\d)(?!\d))?", model)
    is_older = found and (int(found[1]), int(found[2] or 0)) < (4, 7)
    return BYTES_PER_TOKEN_BEFORE if is_older else BYTES_PER_TOKEN_FROM_4_7


class Estimator:
    """Starts from the model's usual ratio, and learns how far off that is: in this session, and for each tool."""

    def __init__(self) -> None:
        self._session: list[float] = []
        self._factor = 1.0  # the typical one of the session
        self._tools: dict[tuple[str, bool], list[float]] = defaultdict(list)

    def estimate(self, items: list[Item], ratio: float) -> int:
        total = 0
        for item in items:
            usual = BLOCK_TOKENS + item.length / ratio
            if item.kind == TOOL_RESULT:
                is_small = usual < SMALL_TOKENS
                usual *= _typical(self._tools[item.tool, is_small], 1 if is_small else self._factor)
            elif item.kind == PREFIX:  # one of many parts of a block
                usual -= BLOCK_TOKENS - 1
            item.tokens = item.estimate = tokens = int(usual)
            total += tokens
        return total

    def learn(self, items: list[Item], measured: int, ratio: float) -> None:
        usual, tool, is_one_tool = 0.0, items[0].tool, True
        for item in items:
            if item.kind != TOOL_RESULT:
                return
            usual += BLOCK_TOKENS + item.length / ratio
            is_one_tool = is_one_tool and item.tool == tool
        is_small = usual < SMALL_TOKENS * len(items)
        if measured < usual * LARGEST_SURPRISE:
            if not is_small:
                insort(self._session, measured / usual)
                self._factor = _typical(self._session, 1)
            if is_one_tool:
                insort(self._tools[tool, is_small], measured / usual)


def _typical(ordered: list[float], prior: float) -> float:
    """The median, drawn towards the prior while there are few samples."""
    count = len(ordered)
    median = (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else 0
    return (count * median + PRIOR_SAMPLES * prior) / (count + PRIOR_SAMPLES)


def _share(total: int, items: list[Item], weight: int) -> None:
    """In proportion to the estimates, whose sum is `weight`, and adding up exactly."""
    for item in items:
        item.tokens = tokens = total * item.estimate // weight
        total -= tokens
        weight -= item.estimate


def _share_output(total: int, written: list[Item], expected: int) -> None:
    """Thinking is stored shortened or not at all, so it gets what the other blocks do not explain."""
    thinking, weight = [], 0
    for item in written:
        if item.kind == THINKING:
            thinking.append(item)
            weight += item.estimate
    rest = total - (expected - weight)
    if thinking and rest > 0:
        _share(rest, thinking, weight)
    else:
        _share(total, written, expected)


def size_items(items: list[Item], calls: list[Call], predecessors: list[Call | None]) -> None:
    """`predecessors` has, for each call and for the next, the one before it on its branch."""
    estimator, ratio = Estimator(), BYTES_PER_TOKEN_FROM_4_7
    output: list[list[Item]] = [[] for _ in predecessors]
    input: list[list[Item]] = [[] for _ in predecessors]
    for item in items:
        if item.left > item.entered:
            (output if item.kind in OUTPUT_KINDS else input)[item.entered].append(item)
    for previous, call, written, added in zip(predecessors, [*calls, None], output, input):
        ratio = bytes_per_token(call.model) if call else ratio
        expected_output, expected = estimator.estimate(written, ratio), estimator.estimate(added, ratio)
        if previous is None:
            continue
        growth, output_tokens = call.first_context - previous.context if call else 0, previous.output
        if previous.marks & marks.UNFINISHED and written:
            by_length = growth * expected_output // (expected_output + expected) if call else expected_output
            output_tokens = max(output_tokens, min(by_length, LARGEST_SURPRISE * expected_output))
        _share_output(output_tokens, written, expected_output)
        if call and added and _is_credible(growth - output_tokens, expected, previous, call):
            _share(growth - output_tokens, added, expected)
            if not previous.marks & marks.UNFINISHED:
                estimator.learn(added, growth - output_tokens, ratio)


def _is_credible(measured: int, expected: int, previous: Call, call: Call) -> bool:
    """After a miss, the growth can come from anywhere in the request; and anything dropped hides some."""
    intact = call.first_read >= previous.cached > 0
    return expected < measured * LARGEST_SURPRISE and (intact or measured < expected * LARGEST_SURPRISE)
