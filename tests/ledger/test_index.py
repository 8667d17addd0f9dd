import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from cachehooks.cache.remedies import label_of
from cachehooks.ledger import scanning
from cachehooks.ledger.load import load_ledger
from cachehooks.transcript import scan
from tests.support.sessions import TOOLS, large, log_request, misses_of


def written():
    return sum(call.write for transcript in load_ledger([]).transcripts for call in transcript.calls)


def test_a_repeat_decodes_only_what_was_appended(home, monkeypatch):
    session = large(home)
    assert written() == 300_000
    decoded, decode = [], scan.decode_row
    monkeypatch.setattr(scan, "decode_row", lambda line: decoded.append(line) or decode(line))
    assert (written(), decoded) == (300_000, [])
    session.turn(7).save()
    assert (written(), len(decoded)) == (300_007, 3)


@pytest.mark.parametrize("filler", [0, 1_000_000])
def test_rewritten_truncated_and_deleted_transcripts(home, filler):
    session = large(home).tool_result("x" * filler).turn(500).save()
    assert written() == 300_500
    session.path.write_bytes(session.path.read_bytes().replace(b"270000", b"170000"))
    assert written() == 200_500
    session.path.write_bytes(session.path.read_bytes().replace(b"170000", b"110000"))
    session.turn(1).save()
    assert written() == 140_501
    session.path.write_bytes(b"".join(session.path.read_bytes().splitlines(True)[:3]))
    assert written() == 30_000
    session.path.unlink()
    assert written() == 0


@pytest.mark.parametrize("damage", [lambda data: data[:-9], lambda data: data.replace(b"\x75\x30", b"\x75\x31")])
def test_a_corrupt_index(home, damage):
    large(home)
    written()
    (entry,) = (home.state / "index").iterdir()
    assert damage(entry.read_bytes()) != entry.read_bytes()
    entry.write_bytes(damage(entry.read_bytes()))
    assert written() == 300_000


def test_runs_at_once(home):
    for _ in range(30):
        large(home)
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda _: home.json("report")["totals"]["calls"], range(4))) == {60}


@pytest.mark.filterwarnings("ignore:.*multi-threaded")
def test_worker_processes_give_the_same_answer(home, monkeypatch):
    monkeypatch.setattr(scanning, "PARALLEL_FROM_BYTES", 0)
    monkeypatch.setattr(scanning, "BATCH_BYTES", 1)
    for _ in range(5):
        large(home)
    assert written() == 1_500_000


def test_a_fork_counts_once_and_its_first_call_is_judged_against_the_copy(home):
    parent, fork = large(home), home.new_session()
    fork.rows, fork.last_row = json.loads(json.dumps(parent.rows)), parent.last_row
    parent.rows[-1]["message"]["usage"]["output_tokens"] = 1
    (miss,) = misses_of(parent.age(0).wait(60).turn(5), fork.turn(290_000, 10_000))
    assert (miss["session_id"], miss["cause"], miss["lost_tokens"]) == (fork.path.stem, "resume", 290_000)
    totals = home.json("report")["totals"]
    assert (totals["calls"], totals["output_tokens"]) == (4, 400)


@pytest.mark.parametrize(("has_request_rows", "cause"), [(True, "tools_changed"), (False, "resume")])
def test_every_command_gives_a_forks_miss_the_same_cause(plugin, has_request_rows, cause):
    def turn(session, write, read, **sent):
        session.prompt()
        request = has_request_rows and log_request(session, [{"role": "user", "content": "hi"}], **sent)
        return session.call(write, read, requestRef=request or None).save()

    def fork_of(parent):
        fork = plugin.new_session()
        fork.rows = [{**row, "sessionId": fork.path.stem} for row in parent.rows if "uuid" in row]
        fork.last_row = parent.last_row
        return fork.save().wait(20)

    parent = turn(plugin.new_session(), 300_000, 0)
    fork = turn(fork_of(fork_of(parent)).prompt(), 300_000, 0, tools=TOOLS[:1])
    commands = (["misses"], ["misses", fork.path], ["session", fork.path])
    assert [[miss["cause"] for miss in plugin.json(*argv)["misses"]] for argv in commands] == [[cause]] * 3
    assert plugin.json("diff", fork.path, "--call", 2)["cause"] == cause
    assert f"{label_of(cause)}:" in plugin.prompt(fork, "/cachehooks:misses")["reason"]
    assert f"{label_of(cause)}:" in plugin.stop(fork)
