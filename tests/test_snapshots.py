"""Each terminal report, and its JSON, against a stored copy. UPDATE_SNAPSHOTS=1 writes the copies again."""

import itertools
import json
import os
import time
import uuid
from pathlib import Path

import pytest
from click.testing import CliRunner

from cachehooks.cli.group import cli
from tests.support.sessions import TOOLS, log_request, with_results

SNAPSHOTS = Path(__file__).with_name("snapshots")
NOW = 1_790_000_000
COMMANDS = ["report", "misses", "whatif", "session aaaa", "status", "status bbbb", "watch", "diff bbbb", "export"]
COMMANDS += ["report --json", "misses --json", "whatif --json", "status --json", "diff bbbb --json"]
COMMANDS += ["context", "context --brief", "context --json", "report --brief", "report --window", "report --window=7d"]


@pytest.fixture
def days_of_work(home, monkeypatch):
    numbers = itertools.count(1)
    monkeypatch.setattr(uuid, "uuid4", lambda: uuid.UUID(int=next(numbers) << 96))
    monkeypatch.setattr(time, "time", lambda: NOW)
    monkeypatch.setattr(time, "localtime", time.gmtime)
    monkeypatch.setenv("COLUMNS", "80")

    def session(letter, age, project, **options):
        builder = home.new_session(age, **options)
        builder.path = builder.path.with_stem(str(uuid.UUID(letter * 32)))
        builder.folder = f"/home/dev/{project}"
        return builder

    long = with_results(home, 14, session=session("a", 2 * 86_400, "a-project-with-[bold]-and-a-very-long-name-名前"))
    long.wait(7200).turn(171_000, 0).wait(30).turn(2_000).wait(60)
    long.model = "claude-sonnet-5-6"
    long.turn(175_000, 0).compact().turn(41_000).save()
    recent, hello = session("b", 900, "app"), [{"role": "user", "content": "hello"}]
    recent.prompt().call(30_000, requestRef=log_request(recent, hello)).wait(60)
    recent.prompt().call(120_000, requestRef=log_request(recent, hello)).wait(60)
    recent.prompt().call(151_000, 0, requestRef=log_request(recent, hello, tools=TOOLS[:1]))
    recent.row("ai-title", aiTitle="Migrate the parser").save()
    other = session("c", 4000, "app", model="mystery").turn(5_000).save()
    for builder in (long, recent, other):
        os.utime(builder.path, (builder.now, builder.now))


@pytest.mark.parametrize("command", COMMANDS)
def test_snapshot(home, days_of_work, command):
    result = CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    output = result.stdout.replace(str(home.config) + os.sep, "CONFIG/").replace("cachehooks\\", "cachehooks/")
    if "--json" in command:  # the last digits of a sum differ between versions of Python
        output = json.dumps(json.loads(output, parse_float=lambda text: round(float(text), 6)), indent=1) + "\n"
    path = SNAPSHOTS / f"{command.replace(' --', '.').replace(' ', '-')}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text(output, encoding="utf-8")
    assert output == path.read_text(encoding="utf-8")
