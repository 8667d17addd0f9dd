"""Exports are read back: pooled, each call once, and after a spreadsheet."""

import csv
import io
import json
import shutil

import pytest

from cachehooks.ledger.figures import CallRow
from tests.support.sessions import large, log_request, study_session

RELEASED_COLUMNS = CallRow.__struct_encode_fields__[:21]


def rounded(home, *arguments):
    text = home.command(*arguments, "--json").stdout
    return json.loads(text, parse_float=lambda digits: round(float(digits), 6))


def history(home):
    """With misses, fast mode, an advisor, a subagent, and a folder name that a spreadsheet would run."""
    session = study_session(home)
    own = {"type": "message", "cache_read_input_tokens": session.cached, "input_tokens": 1}
    advisor = {"type": "advisor_message", "model": "claude-fable-5-2", "input_tokens": 5_000}
    session.wait(9).turn(10, usage={"iterations": [own, advisor]}).wait(9).turn(10, usage={"speed": "fast"}).save()
    agent, fields = home.new_session(3600, ttl="5m"), {"isSidechain": True, "agentId": "1"}
    agent.path = session.path.with_suffix("") / "subagents/agent-1.jsonl"
    agent.call(50_000, sessionId=session.path.stem, **fields).wait(900)
    agent.call(51_000, 0, sessionId=session.path.stem, **fields).save()
    other = home.new_session()
    other.folder = "/home/=é, x"
    other.turn(1000).save()


def table(home):
    return list(csv.reader(io.StringIO(home.command("export").stdout)))


def save(home, rows, before="", encoding="utf-8", **dialect):
    with (home.project / "saved.csv").open("w", encoding=encoding, newline="") as file:
        file.write(before)
        csv.writer(file, **dialect).writerows(rows)
    return "saved.csv"


def with_column(rows, column, change):
    at = rows[0].index(column)
    return [rows[0], *([*row[:at], change(row[at]), *row[at + 1 :]] for row in rows[1:])]


@pytest.mark.parametrize("name", ["calls.csv", "calls.jsonl", "calls"])
def test_report_and_misses_over_an_export_equal_those_over_the_transcripts(home, name):
    history(home)
    home.command("export", "-o", name)
    for command in (["report"], ["misses"], ["misses", "--rule", "study"]):
        assert rounded(home, *command, name) == rounded(home, *command)


def test_a_team_is_totalled_by_label_and_each_call_counts_once(home):
    (home.project / "pool").mkdir()
    ana = large(home, 9000)
    home.command("export", "--label", "ana", "-o", "pool/ana-1.csv")
    ana.wait(7200).turn(300_000, 0).save()
    home.command("export", "--label", "ana", "-o", "pool/ana-2.jsonl")
    shutil.move(ana.path, home.root / "ana.jsonl")
    large(home)
    home.command("export", "--label", "=bo", "-o", "pool/bo.csv")
    large(home)
    home.write("pool/budget.csv", "a,b\n1,2\n")
    (home.project / "pool/café.csv").write_bytes(b"caf\xe9\n")
    (home.project / "pool/ana.xlsx").write_bytes(b"PK\x03\x04\xff")
    notes = home.command("report", "pool").stderr
    assert notes.count("it is no export") == 2 and "ana.xlsx: it is a workbook" in notes
    report = home.json("report", "pool", home.config)
    labels = {row["name"]: row["calls"] for row in report["labels"]}
    assert (labels, report["totals"]["sessions"]) == ({"ana": 3, "=bo": 2, "(no label)": 2}, 3)
    assert [(row["name"], row["misses"]) for row in home.json("misses", "pool")["labels"]] == [("ana", 1)]
    assert "By label" in home.command("report", "pool").stdout
    assert "ana: 1 miss, 300k tokens, $2.34" in home.command("misses", "pool").stdout
    assert "Left out: 3 calls" in home.command("context", "pool", home.config).stderr
    for command in ("context", "whatif", "session"):
        assert "needs transcripts" in home.command(command, "pool/bo.csv", check=False).stderr


def test_a_relays_short_ids_from_two_machines_are_different_calls(home):
    for machine, age in (("a", 100), ("b", 50)):
        session = home.new_session(age).turn(1000)
        for row in session.rows[1:]:
            row["message"]["id"] = "msg_1"
        home.command("export", session.save().path, "-o", f"{machine}.csv")
    assert home.json("report", "a.csv", "b.csv", "a.csv")["totals"]["calls"] == 2


def test_an_export_of_the_last_release_gives_the_same_totals_and_causes(home):
    history(home)
    rows = table(home)
    assert tuple(rows[0][:21]) == RELEASED_COLUMNS and RELEASED_COLUMNS[-1] == "extra_usd"
    old = save(home, [row[:21] for row in rows])
    assert rounded(home, "report", old)["models"] == rounded(home, "report")["models"]
    fields = ("message_id", "cause", "lost_tokens", "extra_usd", "subagent")
    found = [[[miss[name] for name in fields] for miss in rounded(home, "misses", *at)["misses"]] for at in ([old], [])]
    assert found[0] == found[1] != []


def test_a_spreadsheets_copy_gives_the_same_or_names_the_cause(home):
    history(home)
    rows, expected = table(home), rounded(home, "misses") | {"totals": rounded(home, "report")["totals"]}
    european = with_column(with_column(rows, "cost_usd", lambda cell: cell.replace(".", ",")), "at", lambda t: t[:-1])
    for changed, options in (
        (european, {"delimiter": ";", "before": "\ufeffsep=;\r\n"}),
        ([["Our calls"], [], [name.replace("_", " ").title() for name in rows[0]], *rows[:0:-1], [""] * 9], {}),
        (with_column([row[::-1] for row in rows], "cache_read_tokens", lambda n: f"{int(n):,}"), {"delimiter": "\t"}),
        ([*rows, *rows, ["Total", *[""] * 9, "12", *[""] * 17]], {"quoting": csv.QUOTE_ALL}),
    ):
        name = save(home, changed, **options)
        assert rounded(home, "misses", name) | {"totals": rounded(home, "report", name)["totals"]} == expected
    for changed, options, cause in (
        (with_column(rows, "cache_read_tokens", lambda n: f"{int(n):.2E}"), {}, "line 2: cache_read_tokens is '"),
        (with_column(rows, "input_tokens", lambda n: "1.000"), {}, "not plainly a whole number"),
        (with_column(rows, "at", lambda time: "9/1/26 14:00"), {}, "no ISO 8601 time"),
        ([row[:10] for row in rows], {}, "lacks a column that an export has: input_tokens"),
        ([*rows, rows[1][:12]], {}, "12 cells for 28 columns"),
        (rows, {"encoding": "utf-16"}, "not UTF-8"),
        ([["a", "b"]], {}, "no message_id column"),
    ):
        done = home.command("report", save(home, changed, **options), check=False)
        assert done.returncode and cause in done.stderr


@pytest.mark.parametrize(("name", "is_shown"), [("plans for q3.md", False), ("CLAUDE.md", True)])
def test_an_instruction_files_name_is_exported_only_when_asked_for(home, name, is_shown):
    session = home.new_session()
    for text in ("one", "two"):
        message = {"role": "user", "content": f"<system-reminder>\nContents of /app/{name}:\n{text}"}
        session.prompt().call(50_000, 0, requestRef=log_request(session, [message]))
    session.save()
    assert (name in home.command("export").stdout) == is_shown
    assert name in home.command("export", "--with-paths").stdout


def test_the_corpus_survives_an_export(home, corpus):
    home.command("export", corpus, "-o", "calls.csv")
    for command, field in (("report", "totals"), ("misses", "misses")):
        assert rounded(home, command, "calls.csv")[field] == rounded(home, command, corpus)[field]
