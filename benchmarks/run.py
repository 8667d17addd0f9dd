"""Prints the benchmark as Markdown tables."""

from __future__ import annotations

import argparse
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from benchmarks.timing import Case, Timing, measure, print_table
from cachehooks.demo.builder import TranscriptBuilder
from tests.support.plugin import REPO, Plugin, bare_environment, install_libraries, until

PEERS = Path(os.environ["CACHEHOOKS_TOOLS"], "peers")
CLI = [sys.executable, "-m", "cachehooks"]
SLASH_COMMANDS = (
    "status",
    "diff",
    "misses",
    "report",
    "context",
    "session",
    "doctor",
    "quiet off",
    "keep off",
    "trim",
    "setup",
)


def generate(*arguments: object) -> Path:
    argv = [sys.executable, "-m", "benchmarks.data", json.dumps(arguments, default=str)]
    return Path(subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True).stdout.strip())


def hook_cases(plugin: Plugin, session: TranscriptBuilder, repository: Path) -> list[Case]:
    folder = plugin.state / "sessions" / session.path.stem

    def case(name: str, event: str, *forget: str, env: dict[str, str] | None = None, **fields: str) -> Case:
        """`forget` names notes, left by the other cases, that would turn this one into another."""

        def prepare() -> None:
            for note in forget:
                (folder / note).unlink(missing_ok=True)

        stdin = plugin.payload(event, session, **fields)
        return Case(name, plugin.argv(event), plugin.env | (env or {}), stdin, prepare)

    plugin.prompt(session, "/cachehooks:setup")
    line = json.loads((plugin.config / "settings.json").read_text())["statusLine"]["command"]
    status = plugin.payload("Status", session)
    return [
        Case("python -c pass", [plugin.root.parent / "empty/bin/python", "-c", "pass"], plugin.env),
        case("Stop", "Stop", "memos/active", "facts/turn-ended"),
        case("UserPromptSubmit", "UserPromptSubmit", prompt="Go on."),
        Case("status line", [*plugin.shell, line], plugin.env, status),
        Case("kvleak statusline", [PEERS / "python/bin/kvleak", "statusline"], plugin.env, status),
        case("UserPromptSubmit, stale outlook", "UserPromptSubmit", "outlook.json", prompt="Go on."),
        case("FileChanged", "FileChanged", "memos/test-alert", file_path=str(plugin.tick(session))),
        case("PreCompact", "PreCompact", trigger="manual"),
        case("SessionEnd", "SessionEnd", session_id="another"),
        case("SessionStart, startup", "SessionStart", source="startup"),
        case("SessionStart, resume", "SessionStart", source="resume"),
        *(case(f"/cachehooks:{name}", "UserPromptSubmit", prompt=f"/cachehooks:{name}") for name in SLASH_COMMANDS),
        case("SessionStart, 100,000 files in git", "SessionStart", env={"CLAUDE_PROJECT_DIR": str(repository)}),
    ]


def time_hooks(root: Path) -> None:
    data, columns, timer_mb = install_libraries(root / "install"), {}, 0.0
    venv.create(root / "empty", symlinks=True)  # installed packages can triple the start of the machine's own Python
    generate("repository", root / "repository", 100_000)
    for title, megabytes, settings in (("1 MB", 1, ""), ("1 MB, config.toml", 1, "[warn]\n"), ("500 MB", 500, "")):
        plugin = Plugin(root / title, data)
        plugin.commit()
        if settings:
            plugin.settings(settings)
        session = TranscriptBuilder(generate("session", plugin.config / "projects/app", megabytes, 1, 0, True))
        plugin.start(session)
        bare, *cases, large_repository = hook_cases(plugin, session, root / "repository")
        # The large repository leaves git running behind it, so it is timed apart, with pauses.
        paused = large_repository._replace(prepare=lambda: time.sleep(1))
        columns[title] = measure([bare, *cases], 15) | measure([paused], 5)
        assert not plugin.errors(), plugin.errors()
        if sys.platform == "linux":
            status = Path(f"/proc/{until(plugin.timers)[0].split(':')[0]}/status").read_text()
            timer_mb = max(timer_mb, int(status.split("VmHWM:")[1].split()[0]) / 1024)
        plugin.close()
    rows = [
        [
            name,
            *(f"{c[name].seconds / c[bare.name].seconds:.1f}x" for c in columns.values()),
            f"{max(c[name].peak_mb for c in columns.values()):.0f}",
        ]
        for name in columns["1 MB"]
    ]
    title = f"Hooks, as multiples of a bare Python start ({columns['1 MB'][bare.name].seconds * 1000:.1f} ms)"
    print_table(title, ["transcript", *columns, "peak MB"], rows)
    print(f"\nThe idle timer peaked at {timer_mb:.1f} MB.")


def history_cases(root: Path, config: Path) -> list[Case]:
    env = bare_environment(root) | {"CLAUDE_CONFIG_DIR": str(config), "PYTHONPATH": str(REPO)}
    env["PATH"] += os.pathsep + os.path.dirname(shutil.which("node") or "")
    largest = max(config.glob("projects/*/*.jsonl"), key=os.path.getsize)
    peers = PEERS / "python/bin"

    def ours(command: str, first: bool = False, label: str = "") -> Case:
        argv = [*CLI, *(largest if word == "SESSION" else word for word in command.split())]
        prepare = (lambda: shutil.rmtree(config / "cachehooks", ignore_errors=True)) if first else (lambda: None)
        return Case(label or f"{command}{', first' if first else ''}", argv, env, prepare=prepare)

    def go_on() -> None:
        TranscriptBuilder(scratch := root / "turn.jsonl").turn(100).save()
        with largest.open("ab") as file:
            file.write(scratch.read_bytes())

    floor = [sys.executable, "-m", "benchmarks.floor"]
    repeats = [
        "report",
        "misses",
        "apply --dry-run",
        "export",
        "context",
        "whatif",
        "report --html page.html",
        "report --window 7d",
        "status",
    ]
    repeats += ["status SESSION", "session SESSION"]
    return [
        Case("ccusage", [PEERS / "node_modules/.bin/ccusage", "claude", "session", "--offline", "--json"], env),
        Case("kvleak", [peers / "kvleak", "--json"], env),
        Case("claude-cache-audit", [peers / "claude-cache-audit", "--config-dir", config, "--all", "--json"], env),
        Case("cachemiss", [peers / "cachemiss", "--root", config / "projects", "--since", "all", "--json"], env),
        ours("whatif", first=True),
        ours("context", first=True),
        ours("report --json", first=True, label="report, first"),
        ours("report --json", label="report, repeat"),
        ours("report --json", label="report, largest session grown")._replace(prepare=go_on),
        Case("only decoding every line", [*floor, config / "projects"], env),
        Case("only loading the libraries", floor, env),
        *map(ours, [*repeats, "diff SESSION", "fingerprints", "watch", "doctor --no-notify", "setup --yes"]),
    ]


def cell(timing: Timing) -> str:
    return "failed" if timing.failed else f"{timing.seconds:.2f} s, {timing.peak_mb:.0f} MB"


def time_commands(root: Path, corpus: Path | None, scale: int) -> None:
    generate("history", root / "tiny", 3)
    generate("history", root / "generated", 570)
    rounds, source = {"tiny": 7, "generated": 7}, corpus or root / "generated"
    if corpus:
        generate("multiply", corpus, root / "corpus", 1)
        rounds["corpus"] = 7
    generate("multiply", source, root / f"x{scale}", scale)
    rounds[f"x{scale}"] = 3
    os.sync()
    columns = {name: measure(history_cases(root, root / name), count) for name, count in rounds.items()}
    sizes = [sum(map(os.path.getsize, (root / name).rglob("*.jsonl"))) for name in columns]
    header = ["history", *(f"{name}, {size / 1e6:,.0f} MB" for name, size in zip(columns, sizes))]
    rows = [[name, *(cell(column[name]) for column in columns.values())] for name in columns["tiny"]]
    print_table("Commands", header, rows)
    pairs = [("report, first", "kvleak")]
    pairs += [(name, "ccusage") for name in columns["tiny"] if name.startswith(("report, ", "only "))]
    ratios = [
        [f"{ours} against {other}", *(f"{c[other].seconds / c[ours].seconds:.2f}x" for c in columns.values())]
        for ours, other in [*pairs, ("whatif, first", "report, first"), ("context, first", "report, first")]
    ]
    print_table("Speed ratios: above 1 is faster", header, ratios)


def time_large_transcripts(root: Path) -> None:
    env, rows = bare_environment(root) | {"PYTHONPATH": str(REPO)}, []
    for command, megabytes in (("report", 1000), ("diff", 200)):
        path = generate("session", root / command, megabytes, 2, 90 * 86_400, True)
        cold = Case(command, [*CLI, command, path], env, b"", lambda: shutil.rmtree(root / "config", True))
        timing = measure([cold], 3)[command]
        rows.append([f"{command}, first, {megabytes:,} MB", cell(timing), f"{timing.cpu_seconds:.2f} s"])
    print_table("One large transcript with request rows", ["command", "wall, peak", "CPU"], rows)


def time_client(root: Path) -> None:
    from benchmarks import client  # its harness would raise the floor of every other case's memory

    client.time_client(root)


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--corpus", type=Path, help="a folder with projects/; it is timed beside the generated one")
    parser.add_argument("--scale", type=int, default=10)
    parser.add_argument("--only", choices=["hooks", "commands", "large", "client"])
    options = parser.parse_args()
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}, {os.cpu_count()} cores.")
    parts = {
        "hooks": time_hooks,
        "commands": lambda root: time_commands(root, options.corpus, options.scale),
        "large": time_large_transcripts,
        "client": time_client,
    }
    for name in [options.only] if options.only else parts:
        with tempfile.TemporaryDirectory(prefix="cachehooks-bench-") as root:
            parts[name](Path(root))


if __name__ == "__main__":
    main()
