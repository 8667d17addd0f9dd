"""Every billed call is counted once, and a total says what it lacks."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cachehooks.system.processes import identify, is_running
from tests.support.plugin import REPO, until
from tests.support.sessions import large


def totals(home, *paths):
    return home.json("report", *paths)["totals"]


def subagent(home, session, path):
    agent = home.new_session(ttl="5m")
    agent.path = path
    for write, read in ((80_000, 0), (500, None)):
        agent.call(write, read, isSidechain=True, agentId="a1", sessionId=session.path.stem)
    return agent


def test_a_subagent_counts_once_whether_or_not_its_file_is_left(home):
    session = home.new_session().turn(30_000)
    agent = subagent(home, session, session.path.with_suffix("") / "subagents/agent-a1.jsonl")
    for row in agent.rows:
        copy = {key: row[key] for key in ("type", "message", "timestamp")}
        session.row("progress", data={"type": "agent_progress", "agentId": "a1", "message": copy})
    for builder in (session, agent):
        builder.save()
        report = home.json("report")
        assert (report["totals"]["calls"], report["totals"]["cache_write_tokens"]) == (3, 110_500)
        assert {row["name"]: row["calls"] for row in report["threads"]} == {"main": 1, "subagents": 2}
    assert home.json("status", session.path)["sessions"][0]["context_tokens"] == 30_102


@pytest.mark.parametrize("place", ["{id}/subagents/deep/agent-a1.jsonl", "agent-a1.jsonl"])
def test_a_sessions_file_or_id_brings_its_subagents_and_no_others(home, place):
    session, other = large(home), large(home)
    subagent(home, session, session.path.parent / place.format(id=session.path.stem)).save()
    assert [totals(home, name)["calls"] for name in (session.path, session.path.stem[:8], other.path)] == [4, 4, 2]
    assert len(home.json("session", session.path)["calls"]) == 2


@pytest.mark.skipif(os.name == "nt", reason="POSIX links")
def test_a_linked_project_folder_is_read_once(home):
    folder = large(home).path.parent
    moved = folder.rename(home.root / "elsewhere")
    for link in (folder, folder.with_name("again"), moved / "loop"):
        link.symlink_to(moved)
    assert totals(home)["calls"] == 2


@pytest.mark.parametrize(("streamed", "usd"), [(1400, 2.52), (0, 1.77)])
def test_an_attempt_before_a_fallback_is_billed_if_it_streamed(home, streamed, usd):
    session = home.new_session(model="claude-fable-5").turn(80_000, output=40)
    counts = {"input_tokens": 2, "cache_read_input_tokens": 80_000}
    written = {"cache_creation_input_tokens": 30_000, "cache_creation": {"ephemeral_1h_input_tokens": 30_000}}
    attempt = {"type": "message", "model": session.model, "output_tokens": streamed, **counts, **written}
    session.model = "claude-opus-4-8"
    fallback = {"type": "fallback_message", "model": session.model, "output_tokens": 5000, **counts}
    session.turn(0, 80_000, output=5000, usage={"iterations": [attempt, fallback]}).save()
    assert (totals(home)["calls"], totals(home)["cost_usd"]) == (2, pytest.approx(usd, abs=0.005))
    assert (",attempt," in home.command("export").stdout) == bool(streamed)


def test_calls_that_share_a_relays_id_count_apart_and_a_fork_of_them_once(home):
    def relayed(session):
        for row in session.rows:
            row["message"]["id"] = "msg_relay"
        return session.save()

    for _ in range(2):
        session = relayed(home.new_session(600).turn(200_000).wait(60).turn(1000).wait(60).turn(1000))
    fork = home.new_session()
    fork.rows = session.rows
    fork.save()
    assert (totals(home)["calls"], totals(home)["cache_write_tokens"]) == (6, 404_000)
    for age in (50, 60):
        relayed(home.new_session(age).turn(1000))
    assert totals(home)["calls"] == 8


def test_a_total_says_what_the_transcripts_lack(home):
    session = large(home)
    for _ in range(5):
        for row in session.turn(10).rows[-2:]:
            row["message"]["stop_reason"] = None
    session.turn(0, 0, output=0, usage={"input_tokens": 0}).compact().turn(40_000).save()
    text = " ".join(home.command("report").stdout.split())
    assert "a floor: the transcripts have 5 calls with no final output count, 1 call with no usage at all" in text
    assert [totals(home)[name] for name in ("unfinished_calls", "uncounted_calls", "unlogged_compactions")] == [5, 1, 1]


def test_projects_with_one_folder_name_are_told_apart(home):
    for folder in ("/home/a/work/app", "/home/a/play/app", "C:\\src\\tool"):
        session = home.new_session()
        session.folder = folder
        session.turn(1000).save()
    assert {row["name"] for row in home.json("report")["projects"]} == {"work/app", "play/app", "tool"}
    assert [totals(home, "--project", name)["calls"] for name in ("app", "work/app")] == [2, 1]


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() < 2, reason="reads /proc, and needs two cores")
def test_the_workers_end_with_the_report(home):
    for _ in range(3):
        large(home)
    stall = "s.PARALLEL_FROM_BYTES = 0; s.BATCH_BYTES = 1; s.Index.update = lambda *_: time.sleep(600)"
    code = f"import time, cachehooks.ledger.scanning as s, cachehooks.ledger.load as l; {stall}; l.load_ledger([])"
    with subprocess.Popen([sys.executable, "-c", code], env={**home.env, "PYTHONPATH": str(REPO)}) as report:
        children = Path(f"/proc/{report.pid}/task/{report.pid}/children")
        until(lambda: len(children.read_text().split()) >= 2)
        workers = [identify(int(pid)) for pid in children.read_text().split()]
        report.send_signal(signal.SIGTERM)
    until(lambda: not any(map(is_running, workers)))
