"""What a user waits for in the real client, against the mock API: with no plugin, an idle one, and cachehooks."""

from __future__ import annotations

import json
import re
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from benchmarks.timing import print_table
from tests.e2e.harness.mock_api import Reply
from tests.e2e.harness.sandbox import Sandbox
from tests.e2e.harness.terminal import Terminal
from tests.support.plugin import copy_plugin, install_libraries

EVERY_POLICY = '[trim]\nmode = "auto"\n' + "".join(
    f"[{table}]\nenabled = true\n"
    for table in ("compact_when_due", "compact_before_expiry", "bounded_history", "keep_warm")
)
Timer = Callable[[Sandbox], float]


def idle_plugin(folder: Path) -> Path:
    """The same hooks, each of them `true`, and an empty module."""
    hooks = copy_plugin(folder) / "hooks"
    text = re.sub(r'"command": ".*"', '"command": "true"', (hooks / "hooks.json").read_text())
    (hooks / "hooks.json").write_text(text)
    (hooks / "register.js").write_text("export function register() {}\n")
    return folder


def whole_run(box: Sandbox) -> float:
    began = time.perf_counter()
    box.ask("hello")
    return time.perf_counter() - began


def start_up(box: Sandbox) -> float:
    """With a prompt on the command line, as the input box is drawn before the hooks have run."""
    began, count = time.perf_counter(), len(box.api.requests)
    terminal = box.open("hello")
    terminal.until(lambda: len(box.api.requests) > count, "the request")
    terminal.exit()
    return box.api.arrivals[count] - began


def turn_durations(box: Sandbox) -> list[float]:
    rows = (json.loads(line) for line in box.transcripts[-1].read_text().splitlines() if "turn_duration" in line)
    return [row["durationMs"] / 1000 for row in rows if row.get("subtype") == "turn_duration"]


def play_turn(box: Sandbox, terminal: Terminal, calls: int = 0) -> tuple[float, float]:
    """From Enter to the request, and the turn by the client's own row."""
    for number in range(calls):
        path = box.write(f"data/{len(box.api.requests)}-{number}.txt", "BALLAST500")
        box.api.script.append(Reply(tools=[("Read", {"file_path": str(path)})]))
    count, turns = len(box.api.requests), len(turn_durations(box))
    terminal.child.send("go on")
    terminal.pump(0.7)
    terminal.child.delaybeforesend, began = None, time.perf_counter()
    terminal.press("\r")
    terminal.until(lambda: len(turn_durations(box)) > turns, "the end of the turn", timeout=300)
    return box.api.arrivals[count] - began, turn_durations(box)[-1]


def in_turns(boxes: list[Sandbox], timer: Timer, rounds: int) -> list[float]:
    """Medians after one warm-up. The clients take turns, so that a noisy moment falls on all of them."""
    return list(map(median, zip(*[[timer(box) for box in boxes] for _ in range(rounds + 1)][1:])))


def time_client(root: Path, rounds: int = 31) -> None:
    boxes = [Sandbox(root / name) for name in ("none", "idle", "ours")]
    try:
        boxes[1].install(idle_plugin(root / "idle-plugin"))
        boxes[2].install(copy_plugin(root / "plugin"), install_libraries(root / "libraries"))
        figures = {"a whole `claude -p` run": in_turns(boxes, whole_run, rounds)}
        figures["start to first request"] = in_turns(boxes, start_up, 9)
        terminals = {box: box.open("hello") for box in boxes}
        turns = [[play_turn(box, terminals[box]) for box in boxes] for _ in range(rounds)]
        for part, name in enumerate(("Enter to request", "a turn")):
            figures[name] = [median(times[part] for times in of_box) for of_box in zip(*turns)]
        boxes[2].settings(EVERY_POLICY)
        figures["a 100-call turn, every policy on"] = in_turns(
            boxes, lambda box: play_turn(box, terminals[box], 100)[1], 3
        )
    finally:
        for box in boxes:
            box.close()
    rows = [
        [name, *(f"{1000 * t:,.0f} ms" for t in times), f"{times[2] / times[1]:.2f}x"]
        for name, times in figures.items()
    ]
    print_table("In the real client", ["", "no plugin", "an idle plugin", "cachehooks", "against idle"], rows)
