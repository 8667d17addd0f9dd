"""Finds transcripts from what a user types."""

from __future__ import annotations

import os
from collections.abc import Sequence

from cachehooks.errors import UserError
from cachehooks.system.files import list_folder, stamp
from cachehooks.system.paths import projects_dir
from cachehooks.text import plain

SUFFIX = ".jsonl"


def file_stem(path: str) -> str:
    return os.path.basename(path).removesuffix(SUFFIX)


def is_subagent_file(path: str) -> bool:
    return os.path.basename(path).startswith("agent-")


def session_id_of(path: str, id_in_rows: str) -> str:
    """The client names a file after its session; copied rows can still carry the parent's id."""
    stem = file_stem(path)
    return stem if (len(stem) == 36 and stem.count("-") == 4) or not id_in_rows else id_in_rows


def transcripts_under(paths: Sequence[str]) -> tuple[list[str], list[OSError]]:
    """Every transcript at or below the paths, each once, and the folders that could not be read."""
    found: dict[str, None] = {}
    errors: list[OSError] = []
    for path in paths:
        if not os.path.exists(path):
            raise UserError(f"{plain(path)} does not exist.")
    for root in map(os.path.realpath, paths or filter(os.path.isdir, [projects_dir()])):
        if not os.path.isdir(root):
            found[root] = None
            continue
        for folder, _, names in os.walk(root, onerror=errors.append):
            found.update((os.path.join(folder, name), None) for name in names if name.endswith(SUFFIX))
    return sorted(found), errors


def sessions_in(folder: str) -> list[str]:
    names = (name for name in list_folder(folder) if name.endswith(SUFFIX) and not is_subagent_file(name))
    return [os.path.join(folder, name) for name in names]


def all_sessions() -> list[str]:
    root = projects_dir()
    return [path for name in list_folder(root) for path in sessions_in(os.path.join(root, name))]


def changed_at(path: str) -> float:
    return stamp(path)[1] / 1e9


def find_session(name: str | None, logged_ids: Sequence[str] = ()) -> tuple[str, str]:
    """(session id, transcript) for an id, the start of one, a path, or None for the latest session.

    A session known only from `logged_ids` has an empty transcript path.
    """
    if name and os.path.isfile(name):
        return file_stem(name), os.path.abspath(name)
    known = dict.fromkeys(logged_ids, "") | {file_stem(path): path for path in sorted(all_sessions(), key=changed_at)}
    if not name:
        if not known:
            raise UserError(
                f"No sessions found in {plain(projects_dir())}. Set CLAUDE_CONFIG_DIR if they are elsewhere."
            )
        return max(known.items(), key=lambda item: changed_at(item[1]))
    matches = [name] if name in known else sorted(key for key in known if key.startswith(name))
    if not matches:
        raise UserError(f"No session or transcript matches '{plain(name)}'. `cachehooks status` lists recent ones.")
    if len(matches) > 1:
        raise UserError(
            plain(f"'{name}' matches {len(matches)} sessions: {', '.join(matches[:4])}. Type more of the id.")
        )
    return matches[0], known[matches[0]]
