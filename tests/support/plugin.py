"""Runs the plugin as the client does: the literal hooks.json commands, in a scratch home."""

import json
import os
import shutil
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

from cachehooks.demo.builder import TranscriptBuilder
from cachehooks.state.notes import Flag
from cachehooks.system.files import read_object
from cachehooks.system.processes import is_running

REPO = Path(__file__).resolve().parents[2]
HOOKS = json.loads((REPO / "hooks/hooks.json").read_text())["hooks"]
WHEELS = Path(sys.prefix) / "wheels"
PYTHON = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
PLUGIN_PARTS = (".claude-plugin", "cachehooks", "hooks", "plugin")


def until(condition, timeout=30, pause=0.05):
    deadline = time.time() + timeout
    while not (result := condition()):
        assert time.time() < deadline, "timed out"
        time.sleep(pause)
    return result


def copy_plugin(target):
    for part in PLUGIN_PARTS:
        shutil.copytree(REPO / part, target / part, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("README.md", "LICENSE", "pyproject.toml"):
        shutil.copy(REPO / name, target)
    return target


def bare_environment(root):
    """Nothing of the machine's own home, config or credentials; pip sees only the downloaded wheels."""
    for name in ("home", "config", "tmp"):
        (root / name).mkdir(parents=True, exist_ok=True)
    tools = [os.path.dirname(path) for name in ("git", "sh") if (path := shutil.which(name))]
    system = {name: os.environ[name] for name in ("SYSTEMROOT", "PATHEXT", "COMSPEC") if name in os.environ}
    return system | {
        "HOME": str(root / "home"),
        "USERPROFILE": str(root / "home"),
        "CLAUDE_CONFIG_DIR": str(root / "config"),
        **dict.fromkeys(("TMPDIR", "TEMP"), str(root / "tmp")),
        "PATH": os.pathsep.join([os.path.dirname(PYTHON), *tools, "/usr/bin", "/bin"]),
        "LANG": "C.UTF-8",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": WHEELS.as_uri(),
    }


def require(program):
    return shutil.which(program) or pytest.skip(f"{program} is not installed")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    env = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
    subprocess.run([require("git"), *identity, *arguments], cwd=folder, env=env, check=True, capture_output=True)


class Home:
    """A scratch home with one project, and the command line run in it."""

    def __init__(self, root):
        self.root, self.env = root, bare_environment(root)
        self.config, self.project = root / "config", root / "app"
        self.state = self.config / "cachehooks"
        self.project.mkdir()

    def write(self, path, content):
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content), encoding="utf-8")
        return path

    def settings(self, toml):
        self.write(self.state / "config.toml", toml)

    def commit(self):
        git(self.project, "init", "-q")
        git(self.project, "add", ".")
        git(self.project, "commit", "-q", "--allow-empty", "-m", "work")

    def command(self, *arguments, stdin="", check=True):
        argv = [sys.executable, "-m", "cachehooks", *map(str, arguments)]
        env = {**self.env, "PYTHONPATH": str(REPO)}
        done = subprocess.run(argv, env=env, cwd=self.project, input=stdin, capture_output=True, encoding="utf-8")
        assert not check or done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments):
        return json.loads(self.command(*arguments, "--json").stdout)

    def new_session(self, age=0, **options):
        builder = TranscriptBuilder(self.config / "projects/-app" / f"{uuid.uuid4()}.jsonl", age, **options)
        builder.folder = str(self.project)
        return builder

    def timers(self):
        notes = (read_object(str(path)) for path in self.state.glob("sessions/*/memos/timer"))
        return [note["process"] for note in notes if is_running(note.get("process", ""))]

    def errors(self):
        log = self.state / "errors.log"
        return log.read_text() if log.exists() else ""


class Plugin(Home):
    """Stands in for the client: an idle process gives the hooks a process id to watch."""

    def __init__(self, root, data, plugin_root=REPO):
        super().__init__(root)
        self.client = subprocess.Popen([PYTHON, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE)
        self.shell = [shutil.which("sh"), "-c"]
        self.is_newcomer = False  # who is welcomed at the first start
        self.env |= {
            "CLAUDE_PLUGIN_ROOT": str(plugin_root),
            "CLAUDE_PLUGIN_DATA": str(data),
            "CLAUDE_PROJECT_DIR": str(self.project),
            "CLAUDE_CODE_ENTRYPOINT": "cli",
            "CLAUDE_PID": str(self.client.pid),
        }
        self.use_client("2.1.358")

    def use_client(self, version):
        self.env["AI_AGENT"] = f"claude-code_{version.replace('.', '-')}_harness"

    def argv(self, event):
        if not self.shell[0]:  # Wine runs no shell that the client uses, so this is the launchers' own last step
            return [PYTHON, "-I", "-S", f"{self.env['CLAUDE_PLUGIN_ROOT']}/hooks/main.py", "--remember"]
        command = HOOKS.get(event, HOOKS["Stop"])[0]["hooks"][0]["command"]
        return [*self.shell, command.replace("${", "${env:") if "-Command" in self.shell else command]

    def payload(self, event, session, **fields):
        common = {"session_id": session.path.stem, "transcript_path": str(session.path), "cwd": str(self.project)}
        return json.dumps({**common, "hook_event_name": event, **fields}).encode()

    def feed(self, event, stdin):
        done = subprocess.run(self.argv(event), input=stdin, env=self.env, cwd=self.project, capture_output=True)
        assert (done.returncode, done.stderr) == (0, b"")
        return json.loads(done.stdout) if done.stdout.strip() else {}

    def hook(self, event, session, **fields):
        if event == "SessionStart" and not self.is_newcomer:
            Flag(str(self.state), "welcomed").claim()
        return self.feed(event, self.payload(event, session, **fields))

    def start(self, session, source="startup", **fields):
        return self.hook("SessionStart", session, source=source, **fields).get("systemMessage", "")

    def prompt(self, session, text="Go on.", **fields):
        return self.hook("UserPromptSubmit", session, prompt=text, **fields)

    def stop(self, session, **fields):
        return self.hook("Stop", session.save(), **fields).get("systemMessage", "")

    def tick(self, session):
        return self.state / "sessions" / session.path.stem / "watched/tick"

    def file_changed(self, session):
        return self.hook("FileChanged", session, file_path=str(self.tick(session)))

    def close(self):
        self.client.kill()
        self.client.wait()
        self.client.stdin.close()


def install_libraries(root):
    """A plugin data folder, filled by the plugin's own first start."""
    plugin = Plugin(root, root / "data")
    plugin.env["CLAUDE_CODE_ENTRYPOINT"] = "sdk-cli"
    plugin.start(plugin.new_session())
    until(lambda: list(plugin.state.glob("fingerprints/*/*.json")), timeout=180)
    plugin.close()
    return root / "data"
