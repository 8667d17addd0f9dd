"""The git facts that the client puts in its prompt."""

from __future__ import annotations

import os

from cachehooks.fingerprint.log import FINGERPRINTS, Input, hashed
from cachehooks.system.files import stamp
from cachehooks.system.processes import output_of

STATUS = "git status"
STATUS_CHARACTERS = 2000  # the client cuts the status here
PATIENT_SECONDS = 60
BRIEF_SECONDS = 0.5
LARGE_INDEX_BYTES = 1_000_000  # about 10,000 files


def _git(project: str, timeout: float, *arguments: str) -> bytes | None:
    return output_of(["git", "--no-optional-locks", "-C", project, *arguments], timeout)


def head_inputs(project: str) -> list[Input]:
    head, _, branch = (_git(project, 2, "rev-parse", "HEAD", "--abbrev-ref", "HEAD") or b"").partition(b"\n")
    return [hashed("git", "git branch", branch), hashed("git", "git head", head)]


def brief_wait(root: str) -> float:
    """How long a session's start should wait for `git status`: in a large repository, not at all."""
    return 0 if stamp(os.path.join(root, ".git", "index"))[0] > LARGE_INDEX_BYTES else BRIEF_SECONDS


def status_input(project: str, timeout: float) -> Input | None:
    status = _git(project, timeout, "status", "--porcelain") if timeout else None
    return None if status is None else hashed("git", STATUS, status[:STATUS_CHARACTERS])


def main(fingerprint_path: str) -> None:
    """Completes a logged fingerprint whose repository was too large to wait for."""
    fingerprint = FINGERPRINTS.read(fingerprint_path)
    if fingerprint and (status := status_input(fingerprint.project, PATIENT_SECONDS)):
        fingerprint.inputs.append(status)
        fingerprint.unseen.remove(STATUS)
        FINGERPRINTS.write(fingerprint_path, fingerprint)
