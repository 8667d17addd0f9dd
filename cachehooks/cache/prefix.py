"""Where two requests part, in the order in which the API builds its cache key."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from cachehooks.cache.landmarks import changed_input
from cachehooks.system.json_text import dig, dumps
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
RESPLIT = "has the same text, split or merged across blocks"
UNLOGGED = "a reply, known only by its hash"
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


def compare_requests(before: Request, after: Request) -> Iterator[Change]:
    """The changes, earliest in the prefix first; a layer is read when it is reached. Raises rather than guess."""
    for layer in (_model, _params, _tools, _system, _messages):
        yield from layer(before, after)


def respelled_message(before: Request, after: Request) -> str:
    """Describes the first message that says the same in both, as a string in one and as a block in the other."""
    pairs = zip(before.log.hashes(before.id), after.log.hashes(after.id))
    for number, (old_hash, new_hash) in enumerate(pairs, 1):
        if old_hash != new_hash and (old := before.log.message(old_hash)) and (new := after.log.message(new_hash)):
            forms = ["a string" if isinstance(message["content"], str) else "a block" for message in (old, new)]
            if forms[0] != forms[1]:
                return f"message {number} ({new['role']}) was sent as {forms[0]}, and then as {forms[1]}"
    return ""


def characters_before(change: Change, request: Request) -> int:
    """About how much of the request lies ahead of the change."""
    if change.layer not in ("system", "messages"):
        return 0
    tools = len(dumps(list(_loaded_tools(request).values())))
    if change.layer == "system":
        return tools
    earlier = request.log.hashes(request.id)[: change.message_index]
    return (
        tools + sum(len(block.text) for block in _system_blocks(request)) + sum(map(request.log.message_bytes, earlier))
    )


def _pretty(value: Any) -> str:
    return dumps(value, indent=True)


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
    return old == new and all(dumps(old.get(key)) == dumps(new.get(key)) for key in ("input", "input_schema"))


def _system_blocks(request: Request) -> list[Block]:
    blocks = (Block(0, "", body) for body in _as_blocks(request.system))
    return [block for block in blocks if not block.text.startswith("x-anthropic-billing-header")]


def _system(before: Request, after: Request) -> list[Change]:
    old, new = _system_blocks(before), _system_blocks(after)
    differing = [n for n in range(max(len(old), len(new))) if old[n : n + 1] != new[n : n + 1]]
    changes = [_describe("system", n + 1, old[n:], new[n:]) for n in differing]
    # After a block is added, dropped or split, the later ones differ only by their position.
    return changes if len(old) == len(new) and all(RESPLIT not in c.what for c in changes) else changes[:1]


def _message_blocks(request: Request, digests: list[str], start: int) -> Iterator[Block]:
    follows_reply = start == 0
    for index, digest in enumerate(digests, start):
        message = request.log.message(digest)
        if message is None:
            # Only a reply goes without a blob, and a reply is never first, last or next to another.
            if follows_reply or index == start + len(digests) - 1:
                raise RowsUnusable
            message = {"role": "assistant", "content": [{"type": UNLOGGED, "hash": digest}]}
        follows_reply = message["role"] == "assistant"
        settings = {key: value for key, value in message.items() if key not in ("role", "content", "cache_control")}
        for body in ([settings] if settings else []) + _as_blocks(message["content"]):
            yield Block(index, str(message["role"]), body)


def _messages(before: Request, after: Request) -> list[Change]:
    """The first block that `after` does not repeat; it may go on beyond the end of `before`."""
    start = after.shared_messages(before)
    old, new = before.log.hashes(before.id, start), after.log.hashes(after.id, start)
    same = next((n for n, (was, now) in enumerate(zip(old, new)) if was != now), min(len(old), len(new)))
    olds, news = _message_blocks(before, old[same:], start + same), _message_blocks(after, new[same:], start + same)
    for was in olds:
        now = next(news, None)
        if now is None or was.role != now.role or not _same(was.body, now.body):
            if (
                now
                and was.role == now.role
                and (was.body.get("type") == UNLOGGED) != (now.body.get("type") == UNLOGGED)
            ):
                raise RowsUnusable
            rest = [now, *islice(news, LOOK_AHEAD_BLOCKS)] if now else []
            return [_describe("messages", 0, [was, *islice(olds, LOOK_AHEAD_BLOCKS)], rest)]
    return []


def _describe(layer: str, position: int, olds: list[Block], news: list[Block]) -> Change:
    """Describes the parting at olds[0] and news[0]; the blocks after them tell a split or an insertion from an edit."""
    first = (olds or news)[0]
    was, now = (blocks[0].text if blocks else "" for blocks in (olds, news))
    name = f"system block {position}" if layer == "system" else f"message {first.message_index + 1} ({first.role})"
    what = "changed"
    if not olds or not news:
        what = REWOUND if olds else "was added"
    elif _resplit(olds, news):
        what = RESPLIT
    elif first.body.get("type") == "tool_result" and first.body.get("tool_use_id") == news[0].body.get("tool_use_id"):
        name, what = f"a tool result in {name}", CLEARED if len(now) < len(was) else what
    elif any(block.body == first.body for block in news[1:]):
        what, was = "has a new block", ""
    elif any(block.body == news[0].body for block in olds[1:]):
        what, now = "lost a block", ""
    from_client = layer == "system" or first.role == "system" or (was or now).startswith("<system-reminder>")
    if from_client and (source := changed_input(was, now)) and what != RESPLIT:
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
