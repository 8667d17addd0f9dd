"""Finds transcripts from what a user types."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence

from cachehooks.errors import UserError
from cachehooks.system.files import list_folder, read_bounded, stamp
from cachehooks.system.paths import projects_dir
from cachehooks.text import plain

SUFFIX = ".jsonl"
FIRST_ROW_BYTES = 256 * 1024


def file_stem(path: str) -> str:
    return os.path.basename(path).removesuffix(SUFFIX)


def is_subagent_file(path: str) -> bool:
    return os.path.basename(path).startswith("agent-")


def _is_an_id(stem: str) -> bool:
    return len(stem) == 36 and stem.count("-") == 4


def has_a_transcripts_name(path: str) -> bool:
    return path.endswith(SUFFIX) and (_is_an_id(file_stem(path)) or is_subagent_file(path))


def session_id_of(path: str, id_in_rows: str) -> str:
    """The client names a file after its session; copied rows can still carry the parent's id."""
    stem = file_stem(path)
    return stem if _is_an_id(stem) or not id_in_rows else id_in_rows


def _walk(root: str, entered: set[str], errors: list[OSError], suffixes: tuple[str, ...] = (SUFFIX,)) -> Iterator[str]:
    """Links are followed, and each folder is entered once."""
    for folder, folders, names in os.walk(root, onerror=errors.append, followlinks=True):
        if (real := os.path.realpath(folder)) in entered:
            folders.clear()
            continue
        entered.add(real)
        yield from (os.path.join(folder, name) for name in names if name.lower().endswith(suffixes))


def _subagent_files(session: str, entered: set[str], errors: list[OSError]) -> Iterator[str]:
    """They are under the session's own folder, or on older clients beside it."""
    if os.path.isdir(own := session.removesuffix(SUFFIX)):
        yield from _walk(own, entered, errors)
    folder, session_id = os.path.dirname(session), f'"{file_stem(session)}"'.encode()
    for name in filter(is_subagent_file, list_folder(folder)):
        if name.endswith(SUFFIX) and session_id in read_bounded(path := os.path.join(folder, name), FIRST_ROW_BYTES):
            yield path


def resolve(name: str) -> str:
    """A path, or the transcript of the session that is named."""
    if os.path.exists(name):
        return os.path.realpath(name)
    if not any(file_stem(path).startswith(name) for path in all_sessions()):
        raise UserError(f"{plain(name)} does not exist, and is no session's id.")
    return os.path.realpath(find_session(name)[1])


def transcripts_under(paths: Sequence[str], also: tuple[str, ...] = ()) -> tuple[list[str], list[OSError]]:
    """Every transcript at or below the paths, with a session's subagents, and the folders that could not be read.

    Files with an ending in `also` are found too.
    """
    found: set[str] = set()
    entered: set[str] = set()
    errors: list[OSError] = []
    for root in paths or map(os.path.realpath, filter(os.path.isdir, [projects_dir()])):
        if os.path.isdir(root):
            found.update(_walk(root, entered, errors, (SUFFIX, *also)))
        else:
            found.update([root], [] if is_subagent_file(root) else _subagent_files(root, entered, errors))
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
