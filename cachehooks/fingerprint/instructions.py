"""The instruction, memory, skill and agent files that the client loads, read within fixed limits."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from cachehooks.fingerprint.log import Input, hashed
from cachehooks.system.client_settings import ancestors, main_checkout
from cachehooks.system.files import list_folder, read_bounded, stamp
from cachehooks.system.paths import config_dir
from cachehooks.system.versions import supports

IMPORT = re.compile(rb"(?<!\S)@([\w~./\\:-]+)")
CODE = re.compile(rb"```.*?```|`[^`\n]*`", re.DOTALL)
FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---\r?\n(.*?)\n---", re.DOTALL)
IMPORT_HOPS = 4
FILE_BYTES, ALL_BYTES = 2**20, 8 * 2**20  # beyond either, a file's size stands in for its content
MOST_PATHS = 3_000  # looked at, per start


class Reader:
    def __init__(self) -> None:
        self._bytes_left, self._paths_left = ALL_BYTES, MOST_PATHS
        self._seen: set[str] = set()

    def _may_look(self) -> bool:
        self._paths_left -= 1
        return self._paths_left >= 0

    def content(self, path: str) -> bytes:
        size = stamp(path)[0]
        if size > min(FILE_BYTES, self._bytes_left):
            return f"{size} bytes".encode()
        self._bytes_left -= size
        return read_bounded(path, FILE_BYTES)

    def markdown_in(self, folder: str, depth: int) -> list[str]:
        """Links are followed, and each folder is entered once."""
        found, entered, pending = [], set(), [(folder, depth)]
        while pending:
            folder, depth = pending.pop()
            names = list_folder(folder)
            if not names or (real := os.path.realpath(folder)) in entered:
                continue
            entered.add(real)
            for path in (os.path.join(folder, name) for name in names if not name.startswith(".") and self._may_look()):
                if path.endswith(".md") and os.path.isfile(path):
                    found.append(path)
                elif depth and os.path.isdir(path):
                    pending.append((path, depth - 1))
        return sorted(found)

    def with_imports(self, path: str, hops: int = IMPORT_HOPS) -> Iterator[tuple[str, bytes]]:
        if path in self._seen or not os.path.isfile(path):
            return
        self._seen.add(path)
        content = self.content(path)
        yield path, content
        for target in IMPORT.findall(CODE.sub(b"", content)) if hops and b"@" in content else ():
            if self._may_look():
                imported = os.path.join(os.path.dirname(path), os.path.expanduser(os.fsdecode(target).rstrip(".")))
                yield from self.with_imports(os.path.normpath(imported), hops - 1)


def _front_matter(content: bytes) -> bytes:
    found = FRONT_MATTER.match(content)
    return found[1] if found else b""


def _shown(path: str, project: str) -> str:
    for root, label in ((config_dir(), "user "), (project, "")):
        if path.startswith(os.path.join(root, "")):
            return label + os.path.relpath(path, root)
    return path


def _instruction_files(project: str, version: str, reader: Reader) -> list[str]:
    folders = ancestors(project)
    homes = [config_dir(), *(os.path.join(folder, ".claude") for folder in folders)]
    paths = [os.path.join(home, "CLAUDE.md") for home in homes]
    paths += [os.path.join(folder, name) for folder in folders for name in ("CLAUDE.md", "CLAUDE.local.md")]
    if (not version or supports(version, "AGENTS.md")) and not any(map(os.path.isfile, paths[1:])):
        paths += [os.path.join(folder, "AGENTS.md") for folder in folders]
    return paths + [rule for home in homes for rule in reader.markdown_in(os.path.join(home, "rules"), 20)]


def file_inputs(project: str, transcript: str, version: str) -> Iterator[Input]:
    reader = Reader()
    # Memory is kept per repository, beside the transcripts of its root.
    of_root = os.path.join(config_dir(), "projects", re.sub(r"[^a-zA-Z0-9]", "-", main_checkout(project)))
    places = (os.path.join(folder, "memory") for folder in (of_root, os.path.dirname(transcript) or of_root))
    for path in next(filter(None, (reader.markdown_in(place, 0) for place in places)), []):
        name = os.path.basename(path)
        yield hashed("instructions" if name == "MEMORY.md" else "on demand", f"memory {name}", reader.content(path))
    for path in _instruction_files(project, version, reader):
        for file, content in reader.with_imports(path):
            on_demand = re.search(rb"^paths:", _front_matter(content), re.MULTILINE)
            yield hashed("on demand" if on_demand else "instructions", _shown(file, project), content)
    for home in dict.fromkeys((config_dir(), os.path.join(project, ".claude"))):
        for kind, folder, depth in (("skill", "skills", 1), ("skill", "commands", 20), ("agent", "agents", 0)):
            for path in reader.markdown_in(os.path.join(home, folder), depth):
                if folder != "skills" or os.path.basename(path) == "SKILL.md":
                    yield hashed(kind, _shown(path, project), reader.content(path))


def style_text(project: str, style: str) -> bytes:
    homes, name = (os.path.join(project, ".claude"), config_dir()), f"{os.path.basename(style)}.md"
    return b"".join(read_bounded(os.path.join(home, "output-styles", name), FILE_BYTES) for home in homes)
