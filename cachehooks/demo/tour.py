"""Plays a day in one session against the real hooks and commands."""

from __future__ import annotations

import os
import subprocess
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from cachehooks.demo.builder import TranscriptBuilder
from cachehooks.system.json_text import dumps, parse_object
from cachehooks.system.processes import launch_command

OLD_CLIENT = "2.1.266"  # the one whose resume is broken by an edit
INHERITED = ("PATH", "SYSTEMROOT", "TZ", "COLUMNS")
TIMER_EXIT_SECONDS = 1.6


class Stage:
    def __init__(self, root: Path) -> None:
        self.project, config = root / "app", root / "config"
        self.project.mkdir()
        self.session = TranscriptBuilder(config / "projects/app" / f"{uuid.uuid4()}.jsonl", version=OLD_CLIENT)
        self.tick = ""
        self.env = {name: os.environ[name] for name in INHERITED if name in os.environ} | {
            "HOME": str(root),
            "CLAUDE_CONFIG_DIR": str(config),
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_PID": str(os.getpid()),
            "AI_AGENT": f"claude-code_{OLD_CLIENT.replace('.', '-')}_harness",
        }

    def _run(self, module: str, stdin: str) -> bytes:
        command = launch_command(module)
        return subprocess.run(command, input=stdin.encode(), env=self.env, stdout=subprocess.PIPE).stdout

    def hook(self, event: str, **fields: str) -> str:
        path = self.session.path
        payload = {"hook_event_name": event, "session_id": path.stem, "transcript_path": str(path), **fields}
        reply = (
            parse_object(self._run("cachehooks.events.dispatch", dumps({**payload, "cwd": str(self.project)}))) or {}
        )
        self.tick = reply.get("hookSpecificOutput", {}).get("watchPaths", [self.tick])[0]
        return str(reply.get("systemMessage") or reply.get("reason") or "")

    def turn(self, write: int, read: int | None = None) -> str:
        self.session.now = time.time()
        self.session.turn(write, read).save()
        return self.hook("Stop")


def tour(root: Path) -> Iterator[tuple[str, str]]:
    """(scene, what the user sees)"""
    stage = Stage(root)
    instructions = stage.project / "CLAUDE.md"
    instructions.write_text("Run the tests.\n")
    stage.hook("SessionStart", source="startup")
    try:
        stage.turn(30_000)
        yield "A long turn ends (Stop)", stage.turn(220_000)
        stage.session.age(50 * 60 + 5)
        yield "Fifty minutes pass (idle alert)", stage.hook("FileChanged", file_path=stage.tick)
        stage.session.age(70 * 60)
        yield "You come back late and type (UserPromptSubmit)", stage.hook("UserPromptSubmit", prompt="Go on.")
        stage.hook("UserPromptSubmit", prompt="Go on.")
        yield "You send it anyway (Stop)", stage.turn(251_000, read=0)
        instructions.write_text("Run the tests and the linter.\n")
        yield (
            f"You edit CLAUDE.md and resume on {OLD_CLIENT} (SessionStart)",
            stage.hook("SessionStart", source="resume"),
        )
        stage.turn(240_000, read=12_000)
        yield "/cachehooks:diff", stage.hook("UserPromptSubmit", prompt="/cachehooks:diff")
        yield "/cachehooks:status", stage.hook("UserPromptSubmit", prompt="/cachehooks:status")
        stage.hook("PreCompact", trigger="manual")
        stage.session.compact().save()
        yield "You run /compact (PreCompact, then SessionStart)", stage.hook("SessionStart", source="compact")
    finally:
        stage.hook("SessionEnd")
        time.sleep(TIMER_EXIT_SECONDS)
