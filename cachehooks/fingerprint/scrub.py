"""Takes out of the stored state any word that release 0.1.0 read from a deny rule's argument."""

from __future__ import annotations

import contextlib
import os
import time

from cachehooks.fingerprint import denials
from cachehooks.fingerprint.log import FINGERPRINTS
from cachehooks.system import files
from cachehooks.system.paths import state_path

NEEDLE = denials.PREFIX.encode()
AGAIN_SECONDS = 86_400  # a session that is still on that release can store more


def _scrub_session(session_id: str) -> None:
    was_affected = False
    for path in FINGERPRINTS.paths(session_id):
        stored = files.read_bytes(path).count(NEEDLE)
        if stored and (fingerprint := FINGERPRINTS.read(path)):
            if stored > sum(item.name.startswith(denials.PREFIX) for item in fingerprint.inputs):
                FINGERPRINTS.write(path, fingerprint)
                was_affected = True
    if was_affected:  # a resume's forecast names what changed, and so do the outlook's messages
        start_path = state_path("sessions", session_id, "facts", "start")
        if start := files.read_object(start_path):
            files.write_object(start_path, {**start, "forecast": {}})
        files.remove(state_path("sessions", session_id, "outlook.json"))


def scrub(seconds: float = float("inf")) -> bool:
    """False if the time ran out first."""
    marker, deadline = state_path("scrubbed"), time.monotonic() + seconds
    last = files.stamp(marker)[1]
    if time.time() - last / 1e9 < AGAIN_SECONDS:
        return True
    with contextlib.suppress(OSError):
        for session_id in FINGERPRINTS.sessions():
            if time.monotonic() > deadline:
                return False
            if files.stamp(state_path("fingerprints", session_id))[1] >= last:
                _scrub_session(session_id)
        if os.path.isdir(state_path("fingerprints")):
            files.write_whole(marker, b"")
    return True


def main() -> None:
    scrub()
