"""Where two requests part, in the order in which the API builds its cache key."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

from cachehooks.cache.landmarks import changed_input
from cachehooks.system.client_settings import dig
from cachehooks.transcript.requests import Json, Request, RowsUnusable

LAYERS = ("model", "params", "tools", "system", "messages")
# Parameters that the server may count into its key. Whether one did shows only in the call's usage.
KEYED_PARAMS = {
    "effort": ("output_config", "effort"),
    "thinking": ("thinking",),
    "tool choice": ("tool_choice",),
    "fast mode": ("speed",),
    "beta features": ("betas",),
}
CLEARED, REWOUND = "was cleared or shortened", "was removed"
LOOK_AHEAD_BLOCKS = 20


class Change(NamedTuple):
    layer: str
    name: str
    what: str
    breaks_cache: bool = True
    before: str = ""  # the block's text: shown on request, never stored
    after: str = ""
    message_index: int = 0

    def __str__(self) -> str:
        return f"{self.name} {self.what}"


class Block(NamedTuple):
    message_index: int
    role: str
    body: Json

    @property
    def text(self) -> str:
        return str(self.body.get("text", "")) if self.body.get("type") == "text" else _pretty(self.body)


def compare_requests(before: Request, after: Request) -> list[Change]:
    """The changes, earliest in the prefix first. Raises RowsUnusable rather than guess."""
    system = _first_parting("system", _system_blocks(before), _system_blocks(after))
    return [*_model(before, after), *_params(before, after), *_tools(before, after), *system, *_messages(before, after)]


def share_before(change: Change, request: Request) -> float:
    """The share of the request's bytes that lies ahead of the change."""
    tools = len(json.dumps(list(_loaded_tools(request).values())))
    system = sum(len(block.text) for block in _system_blocks(request))
    messages = [request.log.message_bytes(digest) for digest in request.log.hashes(request.id)]
    ahead = {"system": tools, "messages": tools + system + sum(messages[: change.message_index])}
    return ahead.get(change.layer, 0) / (tools + system + sum(messages))


def _pretty(value: Any) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False)


def _model(before: Request, after: Request) -> Iterator[Change]:
    old, new = before.params["model"], after.params["model"]
    if old != new:
        yield Change("model", "model", f"changed from {old} to {new}", True, old, new)


def _params(before: Request, after: Request) -> Iterator[Change]:
    for name, keys in KEYED_PARAMS.items():
        old, new = dig(before.params, *keys), dig(after.params, *keys)
        if old != new:
            yield Change("params", name, "changed", False, _pretty(old), _pretty(new))


def _loaded_tools(request: Request) -> dict[str, Json]:
    return {str(tool.get("name")): _unmarked(tool) for tool in request.tools if not tool.get("defer_loading")}


def _tools(before: Request, after: Request) -> Iterator[Change]:
    old, new = _loaded_tools(before), _loaded_tools(after)
    for name in new | old:
        if name not in old:
            yield Change("tools", name, "was added", True, "", _pretty(new[name]))
        elif name not in new:
            yield Change("tools", name, "was removed", True, _pretty(old[name]), "")
        elif (was := old[name].get("description")) != (now := new[name].get("description")):
            yield Change("tools", name, "has a changed description", True, str(was), str(now))
        elif not _same(old[name], new[name]):
            yield Change("tools", name, "has a changed schema", True, _pretty(old[name]), _pretty(new[name]))
    old_order, new_order = [name for name in old if name in new], [name for name in new if name in old]
    if moved := next((now for was, now in zip(old_order, new_order) if was != now), None):
        yield Change("tools", moved, "was reordered", True, "\n".join(old_order), "\n".join(new_order))


def _unmarked(block: Json) -> Json:
    bare = {key: value for key, value in block.items() if key != "cache_control"}
    if block.get("type") == "tool_result" and block.get("content"):
        bare["content"] = _as_blocks(block["content"])
    return bare


def _as_blocks(content: Any) -> list[Json]:
    if isinstance(content, str):
        return [{"type": "text", "text": content}]
    if not isinstance(content, list) or not all(isinstance(block, dict) for block in content):
        raise RowsUnusable
    return [_unmarked(block) for block in content]


def _same(old: Json, new: Json) -> bool:
    """Key order counts only where the JSON itself goes into the prompt."""
    return old == new and all(json.dumps(old.get(key)) == json.dumps(new.get(key)) for key in ("input", "input_schema"))


def _system_blocks(request: Request) -> list[Block]:
    blocks = (Block(0, "", body) for body in _as_blocks(request.system))
    return [block for block in blocks if not block.text.startswith("x-anthropic-billing-header")]


def _messages(before: Request, after: Request) -> list[Change]:
    start = after.shared_messages(before)
    old, new = before.log.hashes(before.id, start), after.log.hashes(after.id, start)
    same = next((n for n, (was, now) in enumerate(zip(old, new)) if was != now), min(len(old), len(new)))

    def blocks(request: Request, digests: list[str]) -> Iterator[Block]:
        for index, digest in enumerate(digests[same:], start + same):
            message = request.log.message(digest)
            settings = {key: value for key, value in message.items() if key not in ("role", "content", "cache_control")}
            for body in ([settings] if settings else []) + _as_blocks(message["content"]):
                yield Block(index, str(message["role"]), body)

    return _first_parting("messages", blocks(before, old), blocks(after, new))


def _first_parting(layer: str, before: Iterable[Block], after: Iterable[Block]) -> list[Change]:
    """The first block of `before` that `after` does not repeat. Only messages may grow at the end."""
    olds, news, position = iter(before), iter(after), 1
    for old in olds:
        new = next(news, None)
        if new is None or old.role != new.role or not _same(old.body, new.body):
            rest = [new, *islice(news, LOOK_AHEAD_BLOCKS)] if new else []
            return [_describe(layer, position, [old, *islice(olds, LOOK_AHEAD_BLOCKS)], rest)]
        position += 1
    added = list(news) if layer == "system" else []
    return [_describe(layer, position, [], added)] if added else []


def _describe(layer: str, position: int, olds: list[Block], news: list[Block]) -> Change:
    """Describes the parting at olds[0] and news[0]; the blocks after them tell a split or an insertion from an edit."""
    first = (olds or news)[0]
    was, now = (blocks[0].text if blocks else "" for blocks in (olds, news))
    name = f"system block {position}" if layer == "system" else f"message {first.message_index + 1} ({first.role})"
    what = "changed"
    if not olds or not news:
        what = REWOUND if olds else "was added"
    elif _resplit(olds, news):
        what = "has the same text, split or merged across blocks"
    elif first.body.get("type") == "tool_result" and first.body.get("tool_use_id") == news[0].body.get("tool_use_id"):
        name, what = f"a tool result in {name}", CLEARED if len(now) < len(was) else what
    elif any(block.body == first.body for block in news[1:]):
        what, was = "has a new block", ""
    elif any(block.body == news[0].body for block in olds[1:]):
        what, now = "lost a block", ""
    from_client = layer == "system" or first.role == "system" or (was or now).startswith("<system-reminder>")
    if from_client and (source := changed_input(was, now)) and "split" not in what:
        name, what = source, f"changed ({name})"
    return Change(layer, name, what, True, was, now, first.message_index)


def _resplit(olds: list[Block], news: list[Block]) -> bool:
    def joined(blocks: list[Block]) -> list[str]:
        """The text up to the end of each leading text block, without white space."""
        texts, total = [], ""
        for block in blocks:
            if block.body.get("type") != "text":
                break
            total += "".join(block.text.split())
            texts.append(total)
        return texts

    old, new = joined(olds), joined(news)
    return bool(old and new) and old[0] != new[0] and not set(old).isdisjoint(new)
