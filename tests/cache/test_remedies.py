"""Every kind of evidence, with its cause, who did it, and words that its remedy must have."""

import json
import time

import pytest

from cachehooks.cache.remedies import CASES
from tests.support.sessions import TOOLS, large, ledger_of, log_request, misses_of, synthetic

HOUR = 3600
IMAGE = [{"type": "image", "source": {"type": "base64", "data": "AAAA"}}]
NOTES = {"role": "user", "content": [{"type": "text", "text": "notes"}]}


def miss(session, **fields):
    return session.call(300_000, 10_000, **fields)


def reported(session, reason):
    session.rows[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": reason}}
    return session


def using(session, **attributes):
    vars(session).update(attributes)
    return session


def command(session, name):
    return session.prompt(f"<command-name>/{name}</command-name>").prompt()


def resumed(session):
    return synthetic(session, "No response requested.").prompt()


def waiting(session, tool, seconds):
    return miss(session.turn(10, tool=tool).wait(seconds).tool_result())


def in_a_subagent(session, seconds):
    fields = {"isSidechain": True, "agentId": "a"}
    session = using(session, ttl="5m").call(300_000, 0, tool="Bash", **fields)
    return miss(session.wait(seconds).tool_result(**fields), **fields)


def with_requests(session, first=None, **second):
    session.prompt().call(10, requestRef=log_request(session, **{"messages": [NOTES], **(first or {})}))
    return miss(session.prompt(), requestRef=log_request(session, **{"messages": [NOTES], **second}))


def images(session):
    for _ in range(3):
        session.tool_result(IMAGE).call(3400, tool="Read")
    return session.tool_result(IMAGE).call(session.cached - 26_000 + 100, 26_000)


def rewound(session):
    session.last_row = session.rows[2]["uuid"]
    return session.turn(100_000, 10_000)


def parallel(session):
    session.turn(10, tool="Read")
    for _ in range(30):
        session.tool_result()
    return miss(session)


def old(home, version="2.1.150", days=0):
    return large(home, days * 86_400 + 20 * HOUR, version=version)


def new(home, **options):
    return large(home, 20 * HOUR, **options)


SONNET, COMMIT = "claude-sonnet-5-6", "<command-message>commit</command-message>\n<command-name>/commit</command-name>"
# case: (what happens, cause, who, words in the remedy)
EVIDENCE = {
    "break": (lambda h: miss(new(h).wait(2 * HOUR).prompt()), "ttl_expiry", "you", "/compact before a break"),
    "closed": (lambda h: miss(resumed(new(h).wait(2 * HOUR))), "ttl_expiry", "you", "before you exit"),
    "short_pause": (lambda h: miss(new(h, ttl="5m").wait(600).prompt()), "ttl_expiry", "you", '"promptCacheTtl": "1h"'),
    "short_wait": (lambda h: waiting(new(h, ttl="5m"), "Bash", 600), "ttl_expiry", "a waiting tool", "promptCacheTtl"),
    "long_wait": (lambda h: waiting(new(h), "Bash", 4000), "ttl_expiry", "a waiting tool", "waited on Bash"),
    "question": (lambda h: waiting(new(h), "AskUserQuestion", 4000), "ttl_expiry", "you", "[keep_warm]"),
    "background": (
        lambda h: miss(new(h).wait(4000).prompt("<task-notification>")),
        "ttl_expiry",
        "a waiting tool",
        "[keep_warm]",
    ),
    "late_retry": (lambda h: miss(new(h).tool_result().wait(2 * HOUR)), "ttl_expiry", "the server", "Nothing"),
    "subagent_pause": (lambda h: in_a_subagent(new(h), 420), "ttl_expiry", "a subagent", "subagentPromptCacheTtl"),
    "subagent_long_pause": (lambda h: in_a_subagent(new(h), 2 * HOUR), "ttl_expiry", "a subagent", "Nothing"),
    "model_command": (lambda h: miss(using(command(new(h), "model"), model=SONNET)), "model_switch", "you", "/model"),
    "command_model": (
        lambda h: miss(using(new(h).prompt(COMMIT), model=SONNET)),
        "model_switch",
        "a command",
        "`model:` from the front matter of /commit",
    ),
    "fallback": (
        lambda h: miss(using(new(h).prompt().row("system", subtype="model_refusal_fallback"), model=SONNET)),
        "model_switch",
        "the client",
        "automatic. `/model claude-opus-5-6`",
    ),
    "resume_model": (
        lambda h: miss(using(resumed(new(h)), model=SONNET)),
        "model_switch",
        "you",
        "--model claude-opus-5-6",
    ),
    "plan_mode": (
        lambda h: miss(using(new(h).turn(10, tool="ExitPlanMode").tool_result(), model=SONNET)),
        "model_switch",
        "the client",
        "opusplan",
    ),
    "other_switch": (
        lambda h: miss(using(new(h).prompt(), model=SONNET)),
        "model_switch",
        "unknown",
        "If you switched",
    ),
    "upgrade": (lambda h: miss(using(new(h), version="2.1.359").prompt()), "client_upgrade", "the client", "/compact"),
    "old_upgrade": (
        lambda h: miss(using(old(h), version="2.1.151").prompt()),
        "client_upgrade",
        "the client",
        "claude update",
    ),
    "resume": (lambda h: miss(resumed(new(h))), "resume", "you", "diff --now"),
    "old_resume": (lambda h: miss(resumed(old(h))), "resume", "the client", "claude update"),
    "client_prune": (lambda h: new(h).turn(200_000, 10_000), "prune", "the client", "/compact earlier"),
    "futile_compaction": (lambda h: miss(new(h).compact().prompt()), "prune", "the client", "/clear"),
    "images": (lambda h: images(new(h)), "prune", "the client", "limit for images"),
    "first_tool_search": (lambda h: waiting(old(h), "ToolSearch", 5), "tools_changed", "the client", "claude update"),
    "mcp_tool": (
        lambda h: with_requests(new(h), tools=[*TOOLS, {"name": "mcp__db__query"}]),
        "tools_changed",
        "you",
        "server db",
    ),
    "built_in_tool": (lambda h: with_requests(new(h), tools=TOOLS[:1]), "tools_changed", "you", 'deny" for Edit'),
    "tools_command": (
        lambda h: reported(miss(command(old(h), "mcp")), "tools_changed"),
        "tools_changed",
        "you",
        "/mcp",
    ),
    "effort": (
        lambda h: miss(old(h).turn(10, effort="high").prompt(), effort="low"),
        "params_changed",
        "you",
        "/effort",
    ),
    "fast_mode": (lambda h: miss(new(h).prompt(), usage={"speed": "fast"}), "params_changed", "you", "/fast"),
    "parameter": (
        lambda h: with_requests(new(h), thinking={"type": "off"}),
        "params_changed",
        "you",
        "Choose thinking",
    ),
    "input": (
        lambda h: with_requests(new(h), system="You help.\n# Language\nFrench"),
        "system_changed",
        "you",
        "language",
    ),
    "rewind": (lambda h: rewound(new(h)), "messages_changed", "you", "Nothing"),
    "client_changed_it": (
        lambda h: with_requests(new(h), system="You aid."),
        "system_changed",
        "the client",
        "diff --full",
    ),
    "respelled": (
        lambda h: reported(with_requests(new(h), messages=[{**NOTES, "content": "notes"}]), "messages_changed"),
        "messages_changed",
        "the client",
        "Nothing of yours",
    ),
    "changed_on_the_way": (
        lambda h: reported(with_requests(new(h), tools=TOOLS[:1]), "system_changed"),
        "system_changed",
        "a gateway",
        "ANTHROPIC_BASE_URL",
    ),
    "parallel_tools": (
        lambda h: parallel(old(h, days=(time.time() - 1.77e9) / 86_400)),
        "lookback_overflow",
        "the server",
        "Nothing now",
    ),
    "many_blocks": (
        lambda h: miss(new(h).prompt(IMAGE + NOTES["content"] * 30)),
        "lookback_overflow",
        "the client",
        "fewer",
    ),
    "matched": (lambda h: with_requests(new(h)), "server", "the server", "Nothing"),
    "server_reason": (lambda h: reported(miss(old(h).prompt()), "tools_changed"), "tools_changed", "unknown", "update"),
    "no_evidence": (lambda h: parallel(new(h)), "unknown", "unknown", "Nothing is known"),
}


def test_every_case_has_its_evidence_here():
    assert set(EVIDENCE) == set(CASES) - {"study", "exported"}


@pytest.mark.parametrize("case", EVIDENCE)
def test_the_remedy_follows_the_evidence(home, case):
    happen, cause, who, words = EVIDENCE[case]
    session = happen(home)
    (row,) = misses_of(session)
    (found,) = ledger_of(session).transcripts[0].misses.values()
    assert (found.why.case, row["cause"], row["who"]) == (case, cause, who)
    assert words in row["remedy"] and "{" not in row["remedy"]


@pytest.mark.parametrize("case", [name for name, case in CASES.items() if case.fixed_by and case.means != "none"])
def test_a_fault_of_an_old_client_is_advice_only_until_the_upgrade(home, case):
    EVIDENCE[case][0](home).save()
    assert "claude update" in home.json("report")["advice"][0]
    home.new_session().turn(10).save()
    assert "claude update" not in json.dumps(home.json("report"))


def test_a_remedy_that_costs_more_than_the_miss_is_not_given(home):
    small = large(home, 9 * HOUR, 45_000).wait(2 * HOUR).turn(45_000, 0)
    assert misses_of(small)[0]["remedy"].startswith("Nothing but /clear")
    assert misses_of(waiting(new(home), "Bash", 9 * HOUR))[0]["remedy"].startswith("Nothing")
    busy = large(home, 9 * HOUR, 40_000, ttl="5m").wait(600).turn(40_000, 0)
    for _ in range(10):
        busy.turn(50_000).compact().turn(40_000)
    assert "promptCacheTtl" not in str(home.json("report", busy.save().path)["advice"])


def test_the_way_back_from_a_commands_model_is_that_commands_doing(home):
    session = miss(using(new(home).prompt(COMMIT), model=SONNET))
    miss(using(session.prompt(), model="claude-opus-5-6"))
    assert ["/commit" in row["remedy"] for row in misses_of(session)] == [True, True]


def test_a_headline_has_the_tables_figure_and_its_remedys_net_saving(home):
    session = home.new_session(9000, model="claude-fable-5-1", ttl="5m")
    fields = {"isSidechain": True, "agentId": "a", "output": 0}
    session.call(300_000, 0, **fields)
    for _ in range(4):
        session.wait(420).tool_result(isSidechain=True, agentId="a").call(270_000, 30_000, **fields)
    session.save()
    lost = 4 * 270_000
    assert home.json("report")["remedies"][0]["saved_usd"] == pytest.approx((lost * 12.25 - 300_000 * 7.5) / 1e6)
    assert home.command("report").stdout.count("$13.23") == 2


def test_diff_says_what_to_undo(plugin):
    session = plugin.new_session(60)
    plugin.start(session)
    plugin.write(".claude/settings.json", {"permissions": {"deny": ["Edit"]}})
    plugin.start(session.turn(30_000).save(), "resume")
    assert plugin.json("diff")["fix"].startswith("Before resuming, remove the denial of Edit.")
