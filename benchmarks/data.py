"""Seeded inputs for the benchmark. Run as a process of its own, so that its memory is not counted as a command's."""

from __future__ import annotations

import json
import random
import subprocess
import sys
import uuid
from pathlib import Path

from cachehooks.demo.builder import TranscriptBuilder

TEXT = 'a line of "source" text with a path/to/file.py in it,\n\tand a second one\n' * 4000
SHAPE = {"system": [{"type": "text", "text": TEXT[:9000]}], "tools": [{"name": "Read", "description": TEXT[:30_000]}]}


def session(folder: Path, megabytes: float, seed: int, age: float, request_rows: bool = False) -> Path:
    """Turns of a few tool calls each, with idle gaps and compactions; about 16 kB a call, as in real transcripts."""
    chance = random.Random(seed)
    builder = TranscriptBuilder(folder / f"{uuid.UUID(int=chance.getrandbits(128))}.jsonl", age)
    builder.folder, requests = f"/home/dev/{folder.name}", 0
    if request_rows:
        builder.rows.append({"type": "api-request-shape", "shapeHash": "s", "shape": SHAPE})

    def call(write: int, read: int | None = None, tool: str = "", resumed: bool = False) -> None:
        nonlocal requests
        if request_rows:
            blob = {"hash": f"h{requests}", "message": builder.rows[-1]["message"]}
            tail = [f"h{n}" for n in range(0 if resumed else requests, requests + 1)]
            chain = {"keep": 0} if resumed or not requests else {"keep": requests, "base": f"r{requests - 1}"}
            sent = {"id": f"r{requests}", "shapeHash": "s", "params": {"model": builder.model}, "tail": tail, **chain}
            builder.rows += [{"type": "api-request-blob", **blob}, {"type": "api-request", **sent}]
            builder.rows[-1]["timestamp"] = builder.rows[-3]["timestamp"]
        builder.call(write, read, tool=tool, requestRef=f"r{requests}" if request_rows else None)
        requests += 1

    builder.prompt()
    call(30_000)
    while builder.save().path.stat().st_size < megabytes * 1e6:
        lapsed = age > 0 and chance.random() < 0.1
        if builder.cached > 400_000:
            builder.compact().cached = 30_000
        builder.wait(5000 if lapsed else 40 * (age > 0)).prompt()
        call(builder.cached + 50 if lapsed else 50, 0 if lapsed else None, "Read")
        for step in range(chance.randint(1, 18), 0, -1):
            text = TEXT[: min(int(chance.expovariate(1 / 6500)), len(TEXT))]
            builder.tool_result(text, toolUseResult={"file": {"content": text}})
            call(len(text) // 4 + 100, tool="Read" if step > 1 else "")
    builder.prompt()
    call(150_000, resumed=True)
    return builder.save().path


def history(config: Path, sessions: int) -> None:
    for seed in range(sessions):
        size = random.Random(seed).expovariate(1 / 0.78)
        session(config / "projects" / f"project{seed % 40}", size, seed, age=86_400 * (5 + seed % 90))


def multiply(source: Path, target: Path, times: int) -> None:
    """Copies of a history, each with ids of its own."""
    for path in (source / "projects").rglob("*.jsonl"):
        data, relative = path.read_bytes(), path.relative_to(source / "projects")
        for copy in range(times):
            renamed = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{copy}{path.stem}"))
            name = path.name if path.name.startswith("agent-") else f"{renamed}.jsonl"
            new = target / "projects" / f"{copy}{relative.parent}" / name
            new.parent.mkdir(parents=True, exist_ok=True)
            new.write_bytes(data.replace(b'"msg_', b'"msg_%d' % copy).replace(b'"req_', b'"req_%d' % copy))


def repository(folder: Path, files: int) -> None:
    for number in range(files):
        path = folder / f"d{number // 100}" / f"f{number}.txt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("text")
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "files"]):
        subprocess.run(
            ["git", "-c", "user.name=b", "-c", "user.email=b@example.com", *arguments], cwd=folder, check=True
        )


if __name__ == "__main__":
    name, *arguments = json.loads(sys.argv[1])
    print(globals()[name](*(Path(value) if isinstance(value, str) else value for value in arguments)) or "")
