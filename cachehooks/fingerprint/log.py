"""The stored form of a fingerprint."""

from __future__ import annotations

import hashlib
import json
from typing import Any, Literal, Optional

import msgspec

from cachehooks.fingerprint import denials
from cachehooks.state.records import RecordLog
from cachehooks.state.retention import STARTS_PER_SESSION
from cachehooks.system.files import remove
from cachehooks.text import plain

RESUMES = ("resume", "fork")
REVISION = 1  # of what is looked at: an input that an earlier one lacks may have been there all along


class Input(msgspec.Struct, omit_defaults=True):
    kind: str  # a key of effects.EFFECTS
    name: str
    hash: str
    from_client: bool = False  # seen only from inside a running client


class Fingerprint(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    session_id: str
    at: float
    source: str
    project: str
    transcript: str
    parent: str = ""  # the session that a fork was made from
    after_call: str = ""  # the last call before this start
    version: str = ""
    model: str = ""
    model_is_pinned: bool = False
    tool_search: Optional[bool] = None
    replays_prompt: bool = True
    effort: str = ""  # empty for the model's default
    revision: int = 0
    inputs: list[Input] = []
    unseen: list[str] = []  # inputs that could not be read in time


def scrubbed(fingerprint: Fingerprint) -> Fingerprint:
    """Revision 0 could take words from a deny rule's argument for denied tools."""
    if fingerprint.revision == 0:
        fingerprint.inputs = [item for item in fingerprint.inputs if not denials.may_be_an_argument(item.name)]
    return fingerprint


FINGERPRINTS = RecordLog("fingerprints", Fingerprint, scrubbed)


def hashed(kind: str, name: str, value: Any, from_client: bool = False) -> Input:
    # Stored hashes were made from the standard library's spelling of JSON, so it has to stay.
    data = value if isinstance(value, bytes) else json.dumps(value, sort_keys=True).encode()
    return Input(kind, plain(name, 200), hashlib.sha256(data).hexdigest()[:12], from_client)


def log_fingerprint(fingerprint: Fingerprint) -> str:
    path = FINGERPRINTS.add(fingerprint.session_id, fingerprint)
    for old in FINGERPRINTS.paths(fingerprint.session_id)[:-STARTS_PER_SESSION]:
        remove(old)
    return path


def baseline_of(fingerprint: Fingerprint) -> Fingerprint | None:
    """The start whose prefix was in the cache: a start that sent nothing left none."""
    earlier = [
        other
        for session_id in (fingerprint.parent, fingerprint.session_id)
        if session_id
        for other in FINGERPRINTS.of(session_id)
        if other.at < fingerprint.at
    ]
    used = [other for other in earlier if other.after_call != fingerprint.after_call or other.source not in RESUMES]
    return next(reversed(used or earlier), None)
