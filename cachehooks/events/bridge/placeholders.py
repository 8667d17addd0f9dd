"""Words what takes the place of a cleared tool result, and puts the original where Claude can read it."""

from __future__ import annotations

import os

from cachehooks.events.wire import ClearedResult, Placeholder
from cachehooks.system.files import write_whole
from cachehooks.system.json_text import dig, parse_object
from cachehooks.system.paths import safe_name
from cachehooks.text import tokens
from cachehooks.transcript.find import SUFFIX
from cachehooks.transcript.lines import open_transcript
from cachehooks.transcript.session import Item


def _text_of(line: bytes) -> str:
    (block,) = dig(parse_object(line), "message", "content")
    content = block["content"]
    return content if isinstance(content, str) else "\n".join(part["text"] for part in content)


def save_for_claude(transcript: str, name: str, text: str) -> str:
    """The Read tool refuses a transcript's long lines. The client keeps its own large results in this folder,
    lets Claude read there without asking, and deletes it with the transcript."""
    path = os.path.join(transcript.removesuffix(SUFFIX), "tool-results", f"{safe_name(name)}.txt")
    write_whole(path, text.encode())
    return path


def placeholders(results: list[Item], transcript: str) -> dict[str, Placeholder]:
    messages = {}
    with open_transcript(transcript) as file:
        for result in results:
            file.seek(result.offset)
            path = save_for_claude(transcript, f"cleared-{result.row}", _text_of(file.readline()))
            size = tokens(result.tokens)
            text = f"[cachehooks cleared this {result.tool} result (about {size} tokens). Read it at {path}]"
            cleared = ClearedResult(tool_use_id=result.key, text=text, isError=False)
            messages[result.row] = Placeholder(role="user", text="", toolUses=[], toolResults=[cleared])
    return messages
