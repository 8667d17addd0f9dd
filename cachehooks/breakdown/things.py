"""What tokens are charged to."""

from __future__ import annotations

from typing import NamedTuple

from cachehooks.transcript import session as items
from cachehooks.transcript.session import Item

PREFIX, RESULTS, INPUTS, ATTACHMENTS = "prefix", "tool_results", "tool_inputs", "attachments"
PROMPTS, THINKING, IMAGES, UNPLACED = "prompts", "thinking", "images", "unplaced"
KIND_OF = {
    items.PREFIX: PREFIX,
    items.TOOL_RESULT: RESULTS,
    items.TOOL_INPUT: INPUTS,
    items.THINKING: THINKING,
    items.REPLY: "replies",
    items.PROMPT: PROMPTS,
    items.ATTACHMENT: ATTACHMENTS,
    items.IMAGE: IMAGES,
    items.SUMMARY: "summaries",
}
KINDS = (*KIND_OF.values(), UNPLACED)


class Thing(NamedTuple):
    kind: str
    tool: str = ""
    group: str = ""  # what `name` is the name of
    name: str = ""


def kind_of(item: Item) -> str:
    return IMAGES if item.is_image else KIND_OF[item.kind]


def thing_of(item: Item) -> Thing:
    return Thing(kind_of(item), item.tool, item.group, item.name)
