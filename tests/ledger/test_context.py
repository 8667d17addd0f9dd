"""Each input token is charged to the thing that put it in the context."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.breakdown import headline
from cachehooks.breakdown.advice import deny_rule
from cachehooks.breakdown.charges import charge_ledger
from cachehooks.breakdown.places import place_of
from cachehooks.breakdown.summary import summarise_charges
from cachehooks.breakdown.timeline import timeline_of
from cachehooks.cli.group import cli
from cachehooks.ledger.load import CALLS_AND_ITEMS, load_ledger
from cachehooks.ledger.summary import summarise
from cachehooks.system.json_text import dumps
from cachehooks.transcript.subjects import program_of
from tests.support.sessions import BOOK, TOOLS, ledger_of, log_request

READ, WRITE = 0.2e-6, 8e-6  # a token of the builder's model, on the 1h TTL
HELLO = [{"role": "user", "content": "hello"}]


def use(session, tool, size, **arguments):
    """A turn with one tool call, whose result has `size` tokens."""
    session.turn(10 if session.rows else 30_000, output=0, tool=tool, arguments=arguments)
    return session.tool_result("x" * int(2.4 * size)).call(size, output=0)


def breakdown_of(*sessions, **options):
    return json.loads(dumps(summarise_charges(charge_ledger(ledger_of(*sessions), BOOK), **options)))


def by_name(rows):
    return {row["name"]: row for row in rows}


def assert_it_adds_up(ledger, rel):
    breakdown, summary = summarise_charges(charge_ledger(ledger, BOOK)), summarise(ledger, BOOK, 1)
    inputs = [row for row in summary.classes if row.name != "output"]
    input_usd = sum(row.usd for row in inputs)  # a kind with under half a token is left out
    carried = sum(kind.carried_tokens for kind in breakdown.kinds)
    assert carried == pytest.approx(sum(row.tokens for row in inputs), rel=rel, abs=len(breakdown.kinds))
    assert sum(kind.cost_usd for kind in breakdown.kinds) == pytest.approx(input_usd, rel=rel, abs=1e-5)
    assert breakdown.cost_usd + breakdown.output_usd == pytest.approx(summary.totals.cost_usd, rel=rel)
    assert all(kind.cost_usd > 0 for kind in breakdown.kinds)
    return breakdown


def test_a_file_pays_for_its_write_each_read_and_the_rewrite_after_a_miss(home):
    session = use(home.new_session(9000), "Read", 20_000, file_path="/src/a.py").turn(10, output=0).turn(10, output=0)
    session.wait(7200).turn(session.cached + 10, 0, output=0)
    (file,) = breakdown_of(session)["files"]
    assert (file["name"], file["uses"], file["carried_tokens"]) == ("/src/a.py", 1, 4 * 20_000)
    assert file["cost_usd"] == pytest.approx(20_000 * (2 * WRITE + 2 * READ), rel=1e-3)
    assert file["miss_usd"] == pytest.approx(20_000 * (WRITE - READ), rel=1e-3)


def test_a_partial_miss_rewrites_only_the_end(home):
    session = use(home.new_session(), "Read", 20_000, file_path="/early")
    kept = session.cached
    use(session, "Read", 20_000, file_path="/late").turn(20_020, kept, output=0)
    files = by_name(breakdown_of(session)["files"])
    assert files["/early"]["miss_usd"] < 0.0001 < 0.15 < files["/late"]["miss_usd"]


def test_a_compaction_ends_the_charges_and_a_fork_does_not_repeat_them(home):
    parent = use(home.new_session(), "Read", 20_000, file_path="/a")
    fork = home.new_session()
    fork.rows, fork.cached, fork.last_row = list(parent.rows), parent.cached, parent.last_row
    fork.wait(5).turn(10, output=0)
    parent.compact().prompt("summary", isCompactSummary=True).turn(31_000).turn(10)
    (file,) = breakdown_of(parent, fork)["files"]
    assert (file["uses"], file["carried_tokens"]) == (1, 2 * 20_000)


def test_growth_that_no_row_shows_is_unplaced(home):
    session = home.new_session().turn(30_000, output=0).turn(90_000, 0, output=0)
    assert by_name(breakdown_of(session)["kinds"])["unplaced"]["carried_tokens"] == pytest.approx(60_000, abs=50)


def test_programs_servers_skills_subagents_and_images(home):
    session = use(home.new_session(), "Bash", 5_000, command="cd /x && CI=1 npm test")
    use(session, "mcp__my_db__query", 4_000, sql="select")
    use(session, "Agent", 1_000, subagent_type="Explore")
    session.turn(10, output=0, tool="Skill", arguments={"skill": "deploy"}).tool_result("ok")
    session.prompt("y" * 7_200, isMeta=True).call(3_000, output=0)
    session.turn(10, output=0, tool="Read").tool_result([{"type": "image"}]).call(1_500, output=0)
    agent = home.new_session()
    agent.path = session.path.with_suffix("") / "subagents/agent-1.jsonl"
    agent.call(9_998, isSidechain=True, agentId="1", sessionId=session.path.stem).save()
    home.write(agent.path.with_suffix(".meta.json"), {"agentType": "Explore"})
    found = breakdown_of(session)
    rows = [found[name][0] for name in ("programs", "servers", "subagents", "skills")]
    assert [(row["name"], row["uses"], row["carried_tokens"]) for row in rows] == [
        *(("npm", 1, 9 * 5_000), ("my_db", 1, 7 * 4_000), ("Explore", 1, 5 * 1_000 + 10_000), ("deploy", 1, 3 * 3_000))
    ]
    assert by_name(found["kinds"])["images"]["carried_tokens"] == 1_500


def with_a_server(home):
    """Of the first call's 30k tokens, a third are a server's, a third CLAUDE.md and a third the system prompt."""
    session, text = home.new_session().prompt("hi"), "x" * 30_000
    files = [{"path": str(home.project / "CLAUDE.md"), "content": text}]
    session.row("attachment", attachment={"type": "instructions", "files": files}, rendered=[{"content": text}])
    tools = [*TOOLS, {"name": "mcp__my_db__query", "description": text}]
    deferred = {"name": "mcp__later__query", "description": text, "defer_loading": True}
    return session.call(30_000, output=0, requestRef=log_request(session, HELLO, text, [*tools, deferred]))


def test_the_prefix_is_split_and_what_no_call_used_is_named(home):
    home.write(".mcp.json", {"mcpServers": {"my.db": {}}})
    found = breakdown_of(use(with_a_server(home), "Read", 10))
    large = {(row["group"], row["name"]): row for row in found["prefix"] if row["tokens"] > 1000}
    assert {subject: (round(row["tokens"], -3), row["unused"]) for subject, row in large.items()} == {
        ("MCP server", "my_db"): (10_000, True),
        ("system prompt", ""): (10_000, False),
        ("instruction file", str(home.project / "CLAUDE.md")): (10_000, False),
    }
    assert [row["name"] for row in found["prefix"] if row["unused"]] == ["my_db", "Edit"]
    assert "`/mcp disable my.db`" in found["advice"][0]["text"]


def test_a_first_context_that_the_rows_do_not_explain_is_prefix_up_to_90k(home):
    session = home.new_session().prompt()
    kinds = by_name(breakdown_of(session.call(200_000, requestRef=log_request(session, HELLO)))["kinds"])
    assert (kinds["prefix"]["carried_tokens"], round(kinds["unplaced"]["carried_tokens"], -3)) == (90_000, 110_000)


def test_a_server_that_is_removed_stops_costing_and_one_used_by_the_last_call_is_used(home):
    session = with_a_server(home).prompt()
    session.call(20_000, 0, tool="mcp__my_db__query", requestRef=log_request(session, HELLO, "x" * 30_000))
    found = breakdown_of(session)
    assert found["servers"][0]["carried_tokens"] == pytest.approx(10_000, rel=0.01)
    assert not by_name(found["prefix"])["my_db"]["unused"]


def test_unused_skills_and_tools_are_advised_only_after_many_calls(home):
    listing = {"type": "skill_listing", "names": ["idle", "busy", "plugin:idle"]}
    listing["content"] = "\n".join(f"- {name}: {'x' * 9_000}" for name in listing["names"])
    session = home.new_session().row("attachment", attachment=listing)
    session.prompt("<command-message>busy</command-message>\n<command-name>/busy</command-name>")
    tools = [{"name": name, "description": "x" * 9_000} for name in ("Workflow", "Edit")]
    session.call(19_000, requestRef=log_request(session, HELLO, tools=tools))
    assert breakdown_of(session)["advice"] == []
    for _ in range(100):
        session.turn(10, output=0)
    texts = sorted(item["text"] for item in breakdown_of(session)["advice"])
    assert [text.partition(" has cost")[0] for text in texts] == [
        "Defining Workflow, never used,",
        "Listing idle, never used,",
    ]


def test_attachments_of_another_shape_are_still_charged(home):
    session = home.new_session().turn(30_000, output=0)
    for kind in ("instructions", "skill_listing", "deferred_tools_record", "file"):
        odd = {"type": kind, "files": 3, "names": ["a"], "content": None, "entries": [1]}
        session.row("attachment", attachment=odd, rendered=[{"content": "x" * 2_400}])
    session.rows.append({"type": "api-request-shape", "shapeHash": "s", "shape": {"tools": [None]}})
    session.rows.append({"type": "api-request", "shapeHash": "s"})
    assert "unplaced" not in {kind.name for kind in assert_it_adds_up(ledger_of(session.turn(4_000)), 1e-9).kinds}


def with_a_lock_file(home, **options):
    session = home.new_session(**options)
    for _ in range(14):
        use(session, "Read", 20_000, file_path=str(home.project / "web/package-lock.json"))
    return session.save()


def test_the_advice_ends_the_answer_and_joins_the_reports_headlines(home):
    session = with_a_lock_file(home)
    cost = home.json("context", session.path.stem[:8])["files"][0]["cost_usd"]
    advice = f'web/package-lock.json, read 14 times, has cost ${cost:.2f}. Add "Read(./web/package-lock.json)"'
    assert advice in " ".join(home.command("context").stdout.partition("What to do")[2].split())
    assert home.json("report")["advice"][0].startswith(advice)
    assert "package-lock" not in json.dumps(breakdown_of(session, with_paths=False))


def test_a_large_history_is_not_broken_down_for_a_report_which_quotes_the_last_context(home, monkeypatch, capsys):
    def advice(*arguments):
        cli.main([*arguments, "--json"], standalone_mode=False)
        return str(json.loads(capsys.readouterr().out)["advice"])

    with_a_lock_file(home)
    monkeypatch.setattr("cachehooks.ledger.load.is_within", lambda paths, most: False)
    monkeypatch.setattr(headline, "SMALL_HISTORY_BYTES", 1000)
    assert "package-lock" not in advice("report") and not list(home.state.glob("index/*.items"))
    assert "package-lock" in advice("context")
    assert "From `cachehooks context` on" in advice("report")
    assert "package-lock" not in advice("report", "--since", "1d")


def test_a_file_that_is_edited_is_never_to_be_denied(home):
    session = use(with_a_lock_file(home), "Edit", 10, file_path=str(home.project / "web/package-lock.json"))
    assert "deny" not in json.dumps(breakdown_of(session)["advice"])


def test_an_unpriced_model_has_tokens_and_advice_but_no_dollars(home):
    with_a_lock_file(home, model="mystery")
    assert {row["cost_usd"] for row in home.json("context")["kinds"]} == {None}
    output = home.command("context").stdout
    assert "$" not in output and "read 14 times" in output


@pytest.mark.parametrize(
    ("path", "rule"),
    [
        ("/app/[id]/yarn.lock", r"Read(./\[id\]/yarn.lock)"),
        ("/app2/yarn.lock", "Read(//app2/yarn.lock)"),
        ("C:\\work\\a\\yarn.lock", "Read(./a/yarn.lock)"),
        ("D:\\yarn.lock", "Read(//d/yarn.lock)"),
    ],
)
def test_deny_rules(path, rule):
    assert json.loads(deny_rule(place_of(path, ["/app", "C:\\work"]))) == rule


@pytest.mark.parametrize(
    ("command", "program"),
    [
        ("git log -3", "git"),
        ('cd "my app" && KEY="a b" timeout 60 ./bin/pytest -x | tail', "pytest"),
        ("# a comment\n(source .env; sudo make)", "make"),
        ("sudo -u SECRET psql", "sudo"),
        ("KEY=$(cat SECRET ) run", ""),
        ("KEY=a\\ SECRET run", ""),
        ("KEYS=(a SECRET )", ""),
        ("https://SECRET/x", ""),
        ("KEY='a SECRET " + "x" * 2000 + "' run", ""),
    ],
    ids=range(9),
)
def test_a_program_is_named_only_where_it_cannot_be_an_argument(command, program):
    assert program_of(command) == program


@given(st.sampled_from(["run", "cd", "export", "K=1 run", "cd x && run"]), st.text("ab =$\"'\\(/-", max_size=12))
def test_no_argument_passes_for_a_program(start, noise):
    assert "SECRET" not in program_of(f"{start} {noise} SECRET x")


STEPS = st.tuples(st.sampled_from("tttmpcura"), st.integers(1, 30_000), st.integers(0, 60_000), st.integers(0, 900))


@given(st.lists(STEPS, max_size=10))
def test_whatever_happens_the_kinds_add_up_to_the_bill_and_to_each_context(home, steps):
    """Tool results, misses, prunes, compactions, uncached calls, rewinds and advisors."""
    session = home.new_session().turn(30_000, tool="Read")
    start = session.last_row
    for what, size, length, output in steps:
        read = {"m": size % (session.cached + 1), "p": session.cached // 2, "c": 0, "u": 0}.get(what, session.cached)
        usage = {"input_tokens": size} if what == "u" else {}
        if what == "a":
            own = {"type": "message", "cache_read_input_tokens": read // 2, "input_tokens": 1}
            usage = {"iterations": [own, {"type": "advisor_message", "input_tokens": size}, own]}
        if what == "c":
            session.compact()
        elif what == "r":
            session.last_row = start
        (session.prompt if what == "r" else session.tool_result)("x" * length).call(size, read, output, "Read", usage)
    ledger = ledger_of(session)
    assert_it_adds_up(ledger, 1e-9)
    timeline = timeline_of(ledger.transcripts[0].sessions()[""])
    assert list(map(sum, zip(*timeline.kinds.values()))) == [call.context for call in timeline.calls]


def test_session_gives_each_calls_cost_what_entered_and_a_total(home):
    use(home.new_session(), "Read", 20_000, file_path="/src/a.py").row(
        "ai-title", aiTitle="Fix it", gitBranch="b"
    ).save()
    found, text = home.json("session"), home.command("session").stdout
    assert found["calls"][1]["entered"] == [
        {"kind": "tool_results", "tool": "Read", "group": "file", "name": "/src/a.py", "tokens": 20_000}
    ]
    assert sum(call["cost_usd"] for call in found["calls"]) == pytest.approx(found["totals"]["cost_usd"])
    assert "$0.166  Read a.py 20k" in text and text.endswith(": $0.41.\n")
    assert [call["number"] for call in home.json("session", "--limit", "1")["calls"]] == [2]
    for command in ("session", "report", "status"):
        assert "app · Fix it · b" in home.command(command).stdout


def test_on_the_corpus_the_kinds_add_up_and_have_the_known_shares(corpus):
    breakdown = assert_it_adds_up(load_ledger([str(corpus)], needs=CALLS_AND_ITEMS), 1e-6)
    shares = {kind.name: kind.carried_tokens / breakdown.carried_tokens for kind in breakdown.kinds}
    print(shares)
    known = {"prefix": 0.32, "tool_results": 0.37, "tool_inputs": 0.13, "thinking": 0.1, "replies": 0.03, "unplaced": 0}
    assert {name: shares[name] for name in known} == pytest.approx(known, abs=0.025)
