"""Words what takes the place of a cleared tool result."""

from __future__ import annotations

from cachehooks.events.wire import ClearedResult, Placeholder
from cachehooks.text import tokens
from cachehooks.transcript.lines import line_numbers
from cachehooks.transcript.session import Item


def placeholders(results: list[Item], transcript: str) -> dict[str, Placeholder]:
    messages = {}
    for result, line in zip(results, line_numbers(transcript, [result.offset for result in results])):
        text = (
            f"[cachehooks cleared this {result.tool} result (about {tokens(result.tokens)} tokens). "
            f"The original is on line {line} of {transcript}]"
        )
        cleared = ClearedResult(tool_use_id=result.tool_use_id, text=text, isError=False)
        messages[result.row] = Placeholder(role="user", text="", toolUses=[], toolResults=[cleared])
    return messages
