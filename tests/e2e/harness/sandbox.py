"""The real client from npm, with a scratch home, an empty environment, a made-up key and the mock API."""

import contextlib
import json
import os
import re
import subprocess
from datetime import datetime, timedelta
from pathlib import Path

from tests.e2e.harness.app import App
from tests.e2e.harness.mock_api import MockApi, Reply
from tests.e2e.harness.terminal import Terminal
from tests.support.plugin import Home

NEW, OLD = "2.1.358", "2.1.266"
MODEL = "claude-opus-5-6"
KEY = "sk-ant-made-up-key-00000000000000000000"
TIMESTAMP = re.compile(rb'(?<="timestamp":")[0-9T:.-]+(?=Z")')


def client_binary(version):
    packages = Path(os.environ["CACHEHOOKS_TOOLS"], f"client-{version}/node_modules/@anthropic-ai")
    return str(min(packages.glob("claude-code-*/claude"), key=lambda path: len(str(path))))


class Sandbox(Home):
    def __init__(self, root, version=NEW):
        super().__init__(root)
        self.version, self.api, self.clients = version, MockApi(), []
        self.env |= {
            "TERM_PROGRAM": "iTerm.app",
            "CLAUDE_CODE_TMPDIR": self.env["TMPDIR"],
            "XDG_RUNTIME_DIR": self.env["TMPDIR"],
            "TERM": "xterm-256color",
            "ANTHROPIC_API_KEY": KEY,
            "ANTHROPIC_BASE_URL": self.api.url,
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        account = {
            "hasCompletedOnboarding": True,
            "theme": "dark",
            "customApiKeyResponses": {"approved": [KEY[-20:]]},
            "projects": {str(self.project): {"hasTrustDialogAccepted": True}},
        }
        self.write(self.config / ".claude.json", account)
        self.model = MODEL if version >= "2.1.357" else "claude-opus-5[1m]"
        self.data = self.config / "plugins/data/cachehooks-cachehooks"

    def claude(self, *arguments, timeout=120):
        argv = [client_binary(self.version), *map(str, arguments)]
        done = subprocess.run(
            argv,
            env=self.env,
            cwd=self.project,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def install(self, source, libraries=None):
        """The two commands that a user types. `libraries` spares a test the first-start install."""
        self.claude("plugin", "marketplace", "add", source)
        self.claude("plugin", "install", "cachehooks@cachehooks")
        if libraries:
            self.data.mkdir(parents=True, exist_ok=True)
            (self.data / "python").write_bytes((libraries / "python").read_bytes())
            for folder in libraries.glob("libraries-*"):
                (self.data / folder.name).symlink_to(folder)
        return self

    def ask(self, prompt, *arguments, **options):
        return self.claude("-p", prompt, "--model", self.model, *arguments, **options)

    def open(self, *arguments, columns=160):
        model = ["--model", self.model] if self.model else []
        argv = [client_binary(self.version), *model, "--permission-mode", "default", *arguments]
        terminal = Terminal(argv, self.env, str(self.project), columns)
        self.clients.append(terminal)
        terminal.expect("❯")  # noqa: RUF001
        terminal.pump(1)
        return terminal

    def stand_in_for_the_desktop(self):
        """Returns the file that its notifications go to."""
        for name in ("notify-send", "osascript"):
            self.write(self.root / "bin" / name, f'#!/bin/sh\necho "$@" >> "{self.root}/notified"\n').chmod(0o755)
        self.env["PATH"] = f"{self.root}/bin:{self.env['PATH']}"
        return self.root / "notified"

    def is_idle(self, terminal):
        with contextlib.suppress(OSError, ValueError):
            return json.loads((self.config / f"sessions/{terminal.child.pid}.json").read_text())["status"] == "idle"

    def run_command(self, terminal, command):
        """A built-in command, with any question that it asks answered yes."""
        terminal.submit(command)
        terminal.pump(0.7)
        if not self.is_idle(terminal) and "Yes" in terminal.text[-700:]:
            terminal.press("\r")
        terminal.until(lambda: self.is_idle(terminal), f"the end of {command}")
        terminal.pump(0.4)

    def ask_aside(self, terminal):
        count = len(self.api.requests)
        terminal.submit("/btw what now")
        terminal.until(lambda: len(self.api.requests) > count, "the side request")
        terminal.pump(1)
        terminal.press("\x1b")

    def interrupt(self, terminal, prompt="to be interrupted"):
        """Presses Esc while the request is under way, and clears the prompt if it comes back."""
        count = len(self.api.requests)
        self.api.script.append(Reply("too slow", delay=3))
        terminal.submit(prompt)
        terminal.until(lambda: len(self.api.requests) > count, "the request")
        terminal.press("\x1b")
        terminal.until(lambda: self.is_idle(terminal), "the interrupt")
        terminal.press("\x15")
        terminal.pump(0.7)

    def fail(self, terminal, status=500):
        """A prompt that the API refuses, however often it is sent."""
        count = len(self.api.requests)
        self.api.script.extend([Reply(status=status)] * 20)
        terminal.submit("to be refused")
        terminal.until(lambda: len(self.api.requests) > count and self.is_idle(terminal), "the error")
        self.api.script.clear()
        terminal.pump(0.5)

    def open_app(self):
        self.clients.append(App(client_binary(self.version), self.env, self.project))
        return self.clients[-1]

    def turn(self, terminal, prompt):
        """Sends a prompt and waits for the end of its turn."""
        ended = self.rows().count("stop_hook_summary")
        terminal.submit(prompt)
        self.wait_for_turn(terminal, ended)

    def wait_for_turn(self, terminal, ended):
        terminal.until(lambda: self.rows().count("stop_hook_summary") > ended, "the end of the turn", timeout=60)
        terminal.pump(0.3)

    def grow(self, terminal, tokens=300_000):
        """A small first turn, so that the prefix is known, and then a large one."""
        self.turn(terminal, "hello")
        self.turn(terminal, f"more BALLAST{tokens}")

    def script_reads(self, count, lines=400):
        for number in range(count):
            text = "".join(f"file {number} line {line} of some ordinary text to read\n" for line in range(lines))
            self.api.script.append(Reply(tools=[("Read", {"file_path": str(self.write(f"data/{number}.txt", text))})]))

    @property
    def transcripts(self):
        return sorted(self.config.glob("projects/*/*.jsonl"), key=os.path.getmtime)

    def rows(self):
        return "".join(path.read_text() for path in self.transcripts)

    def age(self, seconds):
        """Moves every transcript and the mock's cache into the past. The length stays, so an open client can go on."""

        def earlier(found):
            moment = datetime.fromisoformat(found[0].decode()) - timedelta(seconds=seconds)
            return moment.isoformat(timespec="milliseconds").encode()

        self.api.cache.age(seconds)
        for path in self.transcripts:
            with path.open("r+b") as file:
                aged = TIMESTAMP.sub(earlier, file.read())
                file.seek(0)
                file.write(aged)
        for facts in self.state.glob("sessions/*/facts"):
            os.utime(facts)  # an edit in place, followed by an append, would pass for an append alone

    def client_settings(self, **values):
        path = self.config / "settings.json"
        self.write(path, {**(json.loads(path.read_text()) if path.exists() else {}), **values})

    def close(self):
        for client in self.clients:
            client.close()
        self.api.shutdown()
        self.api.server_close()
