"""The API's prefix cache as its guide describes it, simulated apart from the product so that it can be an oracle."""

import hashlib
import json
import re
import time

LOOKBACK_POSITIONS = 20
CHARACTERS_PER_TOKEN = 2.3
TTL_SECONDS = {"5m": 300, "1h": 3600}
# A test gets a large context without sending megabytes by putting this marker in any text.
BALLAST = re.compile(r"BALLAST(\d+)")


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def tokens_in(text):
    ballast = [] if "<user-words>" in text else BALLAST.findall(text)  # a real paste would have been cut there
    return int(len(text) / CHARACTERS_PER_TOKEN) + sum(map(int, ballast))


def unmarked(block):
    return {key: value for key, value in block.items() if key != "cache_control"}


def keyed_parameters(body):
    """They invalidate the messages. A model that takes its effort in a message does not key on the top-level one."""
    per_message = any("output_config" in message for message in body["messages"])
    thinking = {key: value for key, value in body.get("thinking", {}).items() if key != "display"}
    effort = None if per_message else body.get("output_config", {}).get("effort")
    return {"thinking": thinking, "effort": effort, "speed": body.get("speed")}


def prefix_blocks(body):
    """(layer, canonical text, TTL of its cache mark or None, block type) for each block, in the API's order."""
    system = [b for b in as_blocks(body.get("system")) if not b["text"].startswith("x-anthropic-billing-header")]
    parts = [("model", "", {"model": body["model"]})]
    parts += [("tools", "", tool) for tool in body.get("tools", []) if not tool.get("defer_loading")]
    parts += [("system", "", block) for block in system]
    parts += [("params", "", keyed_parameters(body))]
    parts += [("messages", m["role"], block) for m in body["messages"] for block in as_blocks(m["content"])]
    blocks = []
    for layer, role, block in parts:
        mark = block.get("cache_control")
        ttl = mark.get("ttl", "5m") if mark else None
        blocks.append((layer, role + json.dumps(unmarked(block)), ttl, block.get("type")))
    return blocks


def first_broken_layer(before, after):
    """The layer in which request `after` stops extending request `before`, or None."""
    order = ["model", "tools", "system", "params", "messages"]
    for old, new in zip(prefix_blocks(before), prefix_blocks(after)):
        if old[:2] != new[:2]:
            return min(old[0], new[0], key=order.index)
    return None


def thinking_signatures(messages):
    """A thinking block is bound to the messages before it. Yields (block or None, the signature that fits there)."""
    digest = hashlib.sha256()
    for message in messages:
        for block in as_blocks(message["content"]):
            if block["type"] == "thinking":
                yield block, digest.hexdigest()
            else:
                digest.update(json.dumps(unmarked(block), sort_keys=True).encode())
    yield None, digest.hexdigest()


class PrefixCache:
    def __init__(self):
        self.entries = {}

    def age(self, seconds):
        self.entries = {key: (expiry - seconds, ttl) for key, (expiry, ttl) in self.entries.items()}

    def usage(self, body):
        now, digest, total, previous_type = time.time(), hashlib.sha256(), 0, None
        keys, sizes, positions, marks = [], [], [], []
        for index, (_, text, ttl, kind) in enumerate(prefix_blocks(body)):
            digest.update(text.encode())
            total += tokens_in(text)
            keys.append(digest.hexdigest())
            sizes.append(total)
            in_a_run = kind == previous_type and kind in ("tool_use", "tool_result")
            positions.append((positions[-1] if positions else 0) + (not in_a_run))
            previous_type = kind
            if ttl:
                marks.append((index, ttl))
        alive = [index for index, key in enumerate(keys) if self.entries.get(key, (0,))[0] > now]
        hits = [i for i in alive if any(i <= m and positions[m] - positions[i] < LOOKBACK_POSITIONS for m, _ in marks)]
        read = sizes[max(hits)] if hits else 0
        for index in alive:  # reading through an entry keeps it warm
            if hits and index <= max(hits):
                ttl = self.entries[keys[index]][1]
                self.entries[keys[index]] = (now + ttl, ttl)
        cached, written = read, {"5m": 0, "1h": 0}
        for index, ttl in marks:
            if index not in hits:
                self.entries[keys[index]] = (now + TTL_SECONDS[ttl], TTL_SECONDS[ttl])
            written[ttl] += max(0, sizes[index] - cached)
            cached = max(cached, sizes[index])
        return {
            "input_tokens": total - cached + 2,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": count for ttl, count in written.items()},
        }
