import csv
import io
import json
import os
import re
import sys

import pytest

from cachehooks.events.slash.fitting import fit_hook_output, fit_screen
from tests.support.plugin import REPO, until
from tests.support.sessions import large, study_session


@pytest.mark.parametrize("command", ["report", "misses", "whatif", "context", "status", "fingerprints"])
def test_no_transcripts_gets_a_helpful_line(home, command):
    (line,) = home.command(command).stdout.splitlines()
    assert line.startswith("No ")
    assert home.json(command)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["status", "nope"], "No session or transcript matches 'nope'"),
        (["report", "missing"], "missing does not exist"),
        (["report", "--since", "01/02/2026"], "use a date"),
        (["report", "--since", "2026-02-01", "--until", "2026-01-01"], "later than"),
        (["report", "--project", "nope"], "No project matches"),
        (["report", "--html", "no/such/page.html"], "No such file"),
        (["whatif", "--price-as", "opus"], "No price is known"),
        (["whatif", "--low-tokens", "900000"], "must be below"),
        (["diff", "--call", "99"], "this session has 2 calls"),
    ],
)
def test_bad_input_gets_an_error_that_names_it(home, arguments, words):
    large(home)
    done = home.command(*arguments, check=False)
    assert done.returncode and words in done.stderr


def test_no_output_option_overwrites_a_transcript(home):
    session = large(home)
    before = session.path.read_bytes()
    assert home.command("export", "-o", session.path, check=False).returncode
    assert home.command("report", "--html", session.path, check=False).returncode
    assert session.path.read_bytes() == before


def test_unreadable_input_is_counted_and_named(home):
    session = large(home)
    with session.path.open("a") as file:
        file.write("null\n{broken\n")
    if os.name != "nt":
        session.path.with_name("gone.jsonl").symlink_to("nowhere")
    done = home.command("report", "--json")
    assert f"{session.path}: 2 unreadable lines (at 7, 8)" in done.stderr
    assert os.name == "nt" or "gone.jsonl: No such file" in done.stderr
    assert json.loads(done.stdout)["totals"]["calls"] == 2


def test_a_total_covers_the_priced_calls_and_counts_the_rest(home):
    large(home, model="mystery")
    assert home.json("report")["totals"]["cost_usd"] is None and home.json("whatif")["baseline_usd"] is None
    assert "$" not in home.command("report").stdout
    large(home)
    totals = home.json("report")["totals"]
    assert (totals["unpriced_calls"], totals["cost_usd"]) == (2, pytest.approx(2.410016))


def test_filters_and_breakdowns(home):
    old = home.new_session(10 * 86_400)
    old.folder = "C:\\work\\app2"
    old.turn(1000).save()
    session, agent = large(home), home.new_session()
    agent.path = session.path.with_suffix("") / "subagents/deep/agent-1.jsonl"
    agent.call(500, isSidechain=True, agentId="1", sessionId=session.path.stem).save()
    calls = [home.json("report", *flags)["totals"]["calls"] for flags in ([], ["--since=2d"], ["--until=2d"])]
    assert calls == [4, 3, 1]
    assert home.json("report", "--project", "app")["totals"]["calls"] == 3
    report = home.json("report")
    assert home.json("report", "--until", report["days"][0]["name"])["totals"]["calls"] == 1
    assert [(row["name"], row["calls"]) for row in report["threads"]] == [("main", 3), ("subagents", 1)]
    assert [row["name"] for row in report["projects"]] == ["app", "app2"]
    assert sum(row["tokens"] for row in report["writes"]) == report["totals"]["cache_write_tokens"]
    assert report["prefix"] == {"starts": 2, "shared_read_median": 0, "project_write_median": 15_500, "cold_starts": 2}
    assert (report["totals"]["sessions"], report["context"]["p90"]) == (2, 300_002)


@pytest.mark.parametrize("command", ["report", "misses", "session", "context", "whatif", "status", "watch", "diff"])
def test_output_fits_80_columns_and_has_no_colour_when_piped(home, command):
    session = study_session(home)
    for row in session.rows:
        row["cwd"] = "/home/" + "a-very-long-project-name" * 4
    session.save()
    lines = home.command(command).stdout.splitlines()
    assert lines and all(len(line) <= 80 or str(home.config) in line for line in lines)
    assert not any("\x1b" in line for line in lines)


def test_export_sums_to_the_totals_and_defuses_formulas(home):
    session = home.new_session()
    session.folder = "/home/=cmd()"
    session.turn(5000).turn(5000, 0).save()
    rows = list(csv.DictReader(io.StringIO(home.command("export").stdout)))
    assert [(row["project"], row["miss_cause"]) for row in rows] == [("'=cmd()", ""), ("'=cmd()", "unknown")]
    lines = [json.loads(line) for line in home.command("export", "--format", "jsonl").stdout.splitlines()]
    assert sum(row["cost_usd"] for row in lines) == pytest.approx(home.json("report")["totals"]["cost_usd"])


def test_a_long_listing_shows_the_most_urgent_and_json_has_all(home):
    for number in range(230):
        large(home, idle=9000 if number else 0, context=50_000 + number)
    first, *others = home.json("status")["sessions"]
    assert (first["state"], len(others)) == ("warm", 229)
    for command in ("status", "watch"):
        lines = home.command(command).stdout.splitlines()
        assert lines[1].startswith(first["session_id"][:8]) and len(lines) == 52 and "180 less urgent" in lines[-1]


def test_watch_lists_open_sessions_by_urgency(plugin):
    sessions = [large(plugin, idle, context) for idle, context in ((0, 100_000), (3300, 60_000), (9000, 400_000))]
    for number, session in enumerate([*sessions, closed := large(plugin)]):
        plugin.start(session.row("ai-title", aiTitle=f"Task {number}").save())
    plugin.hook("SessionEnd", closed)
    assert re.findall(r"(\w+) .* app · Task (\d)", plugin.command("watch").stdout) == [
        (sessions[n].path.stem[:8], str(n)) for n in (1, 0, 2)
    ]


def test_doctor_gives_each_problem_a_fix(plugin):
    plugin.use_client("2.1.266")
    plugin.env["FORCE_PROMPT_CACHING_5M"] = "1"
    plugin.settings("[warn]\noops = 1")
    large(plugin, model="mystery")
    plugin.feed("Stop", b"{")
    checks = {check["name"]: check for check in plugin.json("doctor", "--no-notify")["checks"]}
    assert {name for name, check in checks.items() if check["fix"]} == {
        *("client", "settings", "prices", "hook errors", "hook timings")
    }
    assert "FORCE_PROMPT_CACHING_5M" in checks["TTL"]["detail"]


def test_completion(home):
    assert "_CACHEHOOKS_COMPLETE" in home.command("completion", "fish").stdout
    home.env |= {"_CACHEHOOKS_COMPLETE": "bash_complete", "COMP_WORDS": "cachehooks report --h", "COMP_CWORD": "2"}
    assert "plain,--html" in home.command().stdout


def test_the_demo_shows_the_warnings_and_a_diff(home):
    output = " ".join(home.command("demo").stdout.split())
    for words in ("Cache warm until", "Cache expires in", "Cache expired", "Prefix broken", "Compacted while"):
        assert words in output


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX terminal")
def test_on_a_terminal_watch_ticks_and_a_long_scan_shows_progress(home):
    from tests.e2e.harness.terminal import Terminal

    def run(*arguments, **env):
        env = {**home.env, "PYTHONPATH": str(REPO), **env}
        return Terminal([sys.executable, "-m", "cachehooks", *arguments], env, str(home.project), 80, 100)

    session = large(home, 3596)
    watch = run("watch")
    watch.expect("cold")
    watch.press("\x03")
    until(lambda: not watch.child.isalive())
    assert watch.child.exitstatus == 0
    for _ in range(22):
        session.tool_result("x" * 5_000_000).save()
    report = run("report", NO_COLOR="1")
    report.expect(r"Reading \[#+\] 100%.*By day")
    assert not re.search(r"\x1b\[\d+m", report.raw)


def test_json_escapes_what_a_terminal_would_act_on(home):
    session = home.new_session(model="a\x9b2J\u202eb\x7f")
    session.turn(1000).save()
    output = home.command("report", "--json").stdout
    assert output.isascii() and "\x7f" not in output and json.loads(output)["models"][0]["name"] == session.model


def test_days_and_counts_as_people_type_them(home):
    home.new_session(3 * 86_400).turn(1000).wait(3 * 86_400).turn(10).save()
    filters = (["--since", "today"], ["--since", "Yesterday"], ["--until", "yesterday"], ["--since", "90m"])
    assert [home.json("report", *flags)["totals"]["calls"] for flags in filters] == [1] * 4
    for count in ("150k", "0.15M", "150,000"):
        assert (
            "(150000) must be below"
            in home.command("whatif", "--low-tokens", count, "--high-tokens", "1k", check=False).stderr
        )
    assert "1,5" in home.command("whatif", "--low-tokens", "1,5", check=False).stderr


def test_slash_commands_take_quotes_and_filters(plugin):
    here, other = large(plugin), plugin.new_session(7200)
    other.folder = "/home/my app"
    other.turn(50_000).turn(50_000, 0).save()
    assert "2 calls in 1 session" in plugin.prompt(here, '/cachehooks:report --project "my app"')["reason"]
    answers = [
        plugin.prompt(here, f"/cachehooks:misses {words}")["reason"] for words in ("", "--since 1h", "--since 3h")
    ]
    assert ["No misses" in answer for answer in answers] == [True, True, False]


def test_slash_commands_are_about_this_session_unless_told_otherwise(plugin):
    here, other = large(plugin), study_session(plugin).save()

    def said(command):
        return " ".join(plugin.prompt(here, f"/cachehooks:{command}")["reason"].split())

    assert said("context").startswith("2 calls") and said("context --all").startswith("11 calls")
    assert said(f"context --top 1 {other.path.stem[:8]}").startswith("9 calls")
    assert "Total: 2 calls" in said("session") and "Total: 9 calls" in said(f"session {other.path.stem[:8]}")
    assert "Cache warm" in said("status") and "Cache cold" in said(f"status {other.path.stem[:8]}")
    assert "By day" not in said("report") and "By day" in said("report --full")
    assert said("export --label ana -o ~/calls.csv").startswith("Wrote 11 calls")
    assert "ana" in said("report ~/calls.csv")


def test_a_long_answer_loses_its_middle_and_keeps_its_advice():
    lines = ["Headline", *(f"row {number}" for number in range(2000)), "", "What to do", "1. This."]
    short = fit_screen("\n".join(lines)).splitlines()
    assert (len(short), short[0], short[-2:]) == (40, "Headline", lines[-2:]) and "--full" in short[-4]
    whole = fit_hook_output("\n".join(lines))
    assert len(whole) < 10_000 and whole.startswith("Headline") and whole.endswith("1. This.")
