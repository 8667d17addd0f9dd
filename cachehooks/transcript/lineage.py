"""Finds the session behind a fork, which the client does not name."""

from __future__ import annotations

import os

from cachehooks.transcript.find import changed_at, sessions_in
from cachehooks.transcript.tail import read_tail

MOST_CANDIDATES = 100
SLACK_SECONDS = 30


def find_parent(transcript: str, context_tokens: int, last_response_at: float) -> str:
    """The neighbouring transcript that ends on a call of this size at about this time; empty if there is none."""
    changed = sorted((changed_at(path), path) for path in sessions_in(os.path.dirname(transcript)))
    later = [path for at, path in changed if at >= last_response_at - SLACK_SECONDS and path != transcript]
    matches = []
    for path in later[:MOST_CANDIDATES]:
        for call in read_tail(path).calls[-1:]:
            if context_tokens in (call.context + call.output, call.context):
                if abs(call.at - last_response_at) < 2:
                    return path
                matches.append((abs(call.at - last_response_at), path))
    return min(matches)[1] if matches else ""
