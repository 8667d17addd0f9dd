"""The API's prefix cache, simulated apart from the product so that it can serve as an oracle."""

import hashlib
import json
import re
import time

LOOKBACK_BLOCKS = 20
TTL_SECONDS = {"5m": 300, "1h": 3600}
# A test gets a large context without sending megabytes by putting this marker in any text.
BALLAST = re.compile(r"BALLAST(\d+)")


def as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def prefix_blocks(body):
    """(layer, canonical text, TTL of its cache mark or None) for each block, in the API's order."""
    system = [b for b in as_blocks(body.get("system")) if not b["text"].startswith("x-anthropic-billing-header")]
    parts = [("model", "", {"model": body["model"]})]
    parts += [("tools", "", tool) for tool in body.get("tools", []) if not tool.get("defer_loading")]
    parts += [("system", "", block) for block in system]
    parts += [("messages", m["role"], block) for m in body["messages"] for block in as_blocks(m["content"])]
    blocks = []
    for layer, role, block in parts:
        bare = {key: value for key, value in block.items() if key != "cache_control"}
        mark = block.get("cache_control")
        blocks.append((layer, role + json.dumps(bare), mark.get("ttl", "5m") if mark else None))
    return blocks


def first_broken_layer(before, after):
    """The layer in which request `after` stops extending request `before`, or None."""
    order = ["model", "tools", "system", "messages"]
    for old, new in zip(prefix_blocks(before), prefix_blocks(after)):
        if old[:2] != new[:2]:
            return min(old[0], new[0], key=order.index)
    return None


class PrefixCache:
    def __init__(self):
        self.entries = {}

    def age(self, seconds):
        self.entries = {key: (expiry - seconds, ttl) for key, (expiry, ttl) in self.entries.items()}

    def usage(self, body):
        now, digest, total = time.time(), hashlib.sha256(), 0
        keys, sizes, marks = [], [], []
        for position, (_, text, ttl) in enumerate(prefix_blocks(body)):
            digest.update(text.encode())
            total += len(text) // 4 + sum(int(n) for n in BALLAST.findall(text))
            keys.append(digest.hexdigest())
            sizes.append(total)
            if ttl:
                marks.append((position, ttl))
        reachable = {p for mark, _ in marks for p in range(max(0, mark - LOOKBACK_BLOCKS), mark + 1)}
        hits = [p for p in reachable if self.entries.get(keys[p], (0,))[0] > now]
        read = sizes[max(hits)] if hits else 0
        for position in hits:
            ttl = self.entries[keys[position]][1]
            self.entries[keys[position]] = (now + ttl, ttl)
        cached, written = read, {"5m": 0, "1h": 0}
        for position, ttl in marks:
            if position not in hits:
                self.entries[keys[position]] = (now + TTL_SECONDS[ttl], TTL_SECONDS[ttl])
            written[ttl] += max(0, sizes[position] - cached)
            cached = max(cached, sizes[position])
        return {
            "input_tokens": total - cached + 2,
            "cache_creation_input_tokens": cached - read,
            "cache_read_input_tokens": read,
            "cache_creation": {f"ephemeral_{ttl}_input_tokens": count for ttl, count in written.items()},
            "output_tokens": 12,
        }
