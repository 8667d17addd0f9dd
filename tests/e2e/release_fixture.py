"""Runs the last release in the real client, and keeps what it stored: `python -m tests.e2e.release_fixture`."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.e2e.harness.network import keep_loopback_only
from tests.e2e.harness.releases import install_release
from tests.e2e.harness.sandbox import Sandbox
from tests.support.plugin import PYTHON, install_libraries
from tests.support.release import FIXTURE, FIXTURE_ROOT, USERS_FILES

SETTINGS = """\
# Every key, and none at its default.
price_multiplier = 0.9

[warn]
min_usd = 0.1
min_tokens = 90_000
lead_1h_seconds = 540
lead_5m_seconds = {lead}

[guard]
mode = "warn"
min_usd = 0.8
min_tokens = 150_000

[trim]
mode = "auto"
keep_tokens = 10_000

[bounded_history]
enabled = true
high_tokens = 390_000
low_tokens = 300_000
keep_results = 4
horizon_calls = 80

[compact_before_expiry]
enabled = true
min_tokens = 120_000
on_5m = true

[keep_warm]
enabled = true
max_minutes = 0.1

[prices."my-gateway-model"]
input = 4
output = 20
read = 0.2
write_5m = 5
write_1h = 8
"""
ANSWERS = {
    **{f"{name}.json": [name, "--json"] for name in ("fingerprints", "diff", "report", "misses", "whatif")},
    **{f"export.{layout}": ["export", "--format", layout] for layout in ("csv", "jsonl")},
}
ROW_FIELDS = (
    *("type", "subtype", "uuid", "parentUuid", "logicalParentUuid", "isSidechain", "isMeta", "isCompactSummary"),
    *("timestamp", "sessionId", "version", "cwd", "requestId", "compactMetadata"),
)


def play(box):
    """A trim, a ping, a compaction, and a resume with other instructions that misses."""
    box.settings(SETTINGS.format(lead=50))
    box.write("CLAUDE.md", "Run the tests.\n")
    box.client_settings(permissions={"deny": ["WebFetch"]})
    box.commit()
    terminal = box.open()
    box.script_reads(4)
    box.turn(terminal, "read them all")
    terminal.submit("/cachehooks:trim")
    terminal.expect("Trimmed")
    box.turn(terminal, "more BALLAST200000")
    box.settings(SETTINGS.format(lead=296))
    terminal.until(lambda: len(list(box.state.glob("receipts/*/*"))) == 3, "the ping and the compaction")
    box.settings(SETTINGS.format(lead=50))
    terminal.pump(2)
    box.turn(terminal, "more BALLAST50000")
    terminal.exit()
    box.write("CLAUDE.md", "Run the tests and the linter.\n")
    box.api.cache.entries.clear()
    box.ask("resumed", "--continue")


def without_text(row):
    """The client's rows hold Anthropic's prompts. Only the shape and the counts stay."""
    kept = {name: row[name] for name in ROW_FIELDS if name in row}
    if message := row.get("message"):
        blocks = message["content"] if isinstance(message["content"], list) else [{"type": "text"}]
        shapes = [
            {key: block[key] for key in ("type", "id", "name", "tool_use_id") if key in block} for block in blocks
        ]
        kept["message"] = {key: message[key] for key in ("id", "role", "model", "usage") if key in message}
        kept["message"]["content"] = [shape | {"text": "x"} if shape["type"] == "text" else shape for shape in shapes]
    return kept


def keep(box, release):
    def put(name, text):
        for real, neutral in ((str(box.root), FIXTURE_ROOT), (PYTHON, "/usr/bin/python3")):
            slugs = [re.sub(r"\W|_", "-", path) for path in (real, neutral)]
            name, text = name.replace(*slugs), text.replace(real, neutral).replace(*slugs)
        (FIXTURE / name).parent.mkdir(parents=True, exist_ok=True)
        (FIXTURE / name).write_text(text)

    transcript = box.transcripts[-1]
    for other in box.transcripts[:-1]:
        other.unlink()
    rows = map(json.loads, transcript.read_text().splitlines())
    transcript.write_text(
        "".join(json.dumps(without_text(row), separators=(",", ":")) + "\n" for row in rows if "uuid" in row)
    )
    shutil.rmtree(FIXTURE, ignore_errors=True)
    stored = [path for pattern in (*USERS_FILES, "statusline/*") for path in box.state.glob(pattern)]
    for path in (transcript, *stored):
        put(str(path.relative_to(box.root)), path.read_text())
    put("config/settings.json", (box.config / "settings.json").read_text())
    for name, arguments in ANSWERS.items():
        argv, env = (
            [sys.executable, "-m", "cachehooks", *arguments],
            {**box.env, "PYTHONPATH": str(release), "TZ": "UTC"},
        )
        put(f"answers/{name}", subprocess.check_output(argv, env=env, cwd=box.project, text=True))


def main():
    keep_loopback_only()
    with tempfile.TemporaryDirectory() as folder:
        box = Sandbox(Path(folder, "s"))
        try:
            release = install_release(box, "repository", install_libraries(Path(folder, "install")))
            play(box)
            keep(box, release)
        finally:
            box.close()


if __name__ == "__main__":
    main()
