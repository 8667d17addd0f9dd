"""The instruction, memory, skill and agent files that the client loads."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from glob import escape, glob

from cachehooks.fingerprint.log import Input, hashed
from cachehooks.system.files import read_bytes
from cachehooks.system.paths import config_dir

IMPORT = re.compile(rb"(?:^|\s)@([\w~./\\:-]+)")
CODE = re.compile(rb"```.*?```|`[^`\n]*`", re.DOTALL)
FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(.*?)\n---", re.DOTALL)
IMPORT_DEPTH = 5


def ancestors(project: str) -> list[str]:
    parent = os.path.dirname(project)
    return [project] if parent == project else [*ancestors(parent), project]


def repository_root(project: str) -> str:
    return next((f for f in reversed(ancestors(project)) if os.path.exists(os.path.join(f, ".git"))), "")


def _matching(folder: str, pattern: str) -> list[str]:
    return sorted(filter(os.path.isfile, glob(os.path.join(escape(folder), pattern), recursive=True)))


def _front_matter(content: bytes) -> bytes:
    found = FRONT_MATTER.match(content)
    return found[1] if found else b""


def _with_imports(path: str, seen: set[str], depth: int = 0) -> Iterator[tuple[str, bytes]]:
    if path in seen or not os.path.isfile(path):
        return
    seen.add(path)
    content = read_bytes(path)
    yield path, content
    if depth < IMPORT_DEPTH:
        for target in IMPORT.findall(CODE.sub(b"", content)):
            imported = os.path.join(os.path.dirname(path), os.path.expanduser(os.fsdecode(target).rstrip(".")))
            yield from _with_imports(os.path.normpath(imported), seen, depth + 1)


def _shown(path: str, project: str) -> str:
    for root, label in ((config_dir(), "user "), (project, "")):
        if path.startswith(os.path.join(root, "")):
            return label + os.path.relpath(path, root)
    return path


def file_inputs(project: str, transcript: str) -> Iterator[Input]:
    homes = [config_dir(), *(os.path.join(folder, ".claude") for folder in ancestors(project))]
    paths = [os.path.join(home, "CLAUDE.md") for home in homes]
    paths += [os.path.join(folder, name) for folder in ancestors(project) for name in ("CLAUDE.md", "CLAUDE.local.md")]
    paths += [rule for home in homes for rule in _matching(home, "rules/**/*.md")]
    seen: set[str] = set()
    for path in paths:
        for file, content in _with_imports(path, seen):
            on_demand = re.search(rb"^paths:", _front_matter(content), re.MULTILINE)
            yield hashed("on demand" if on_demand else "instructions", _shown(file, project), content)
    # Memory is kept per repository, beside the transcripts of its root.
    of_root = os.path.join(config_dir(), "projects", re.sub(r"[^a-zA-Z0-9]", "-", repository_root(project) or project))
    memories = _matching(of_root, "memory/*.md") or _matching(os.path.dirname(transcript) or of_root, "memory/*.md")
    for path in memories:
        name = os.path.basename(path)
        yield hashed("instructions" if name == "MEMORY.md" else "on demand", f"memory {name}", read_bytes(path))
    for home in dict.fromkeys((config_dir(), os.path.join(project, ".claude"))):
        for kind, pattern in (("skill", "skills/*/SKILL.md"), ("skill", "commands/**/*.md"), ("agent", "agents/*.md")):
            for path in _matching(home, pattern):
                yield hashed(kind, _shown(path, project), read_bytes(path))


def style_text(project: str, style: str) -> bytes:
    homes = (os.path.join(project, ".claude"), config_dir())
    return b"".join(read_bytes(os.path.join(home, "output-styles", f"{os.path.basename(style)}.md")) for home in homes)
