import pytest

from tests.support.sessions import large, misses_of, study_session, synthetic


def many_blocks(session):
    session.prompt([{"type": "text", "text": "a pasted file"}] * 30)


def rewind(session):
    session.last_row = session.rows[2]["uuid"]


CAUSES = {
    "ttl_expiry": lambda s: setattr(s.wait(3700), "model", "claude-fable-5-2"),
    "model_switch": lambda s: setattr(s, "model", "claude-fable-5-2"),
    "client_upgrade": lambda s: setattr(s, "version", "2.1.151"),
    "prune": lambda s: s.row("system", subtype="microcompact_boundary"),
    "resume": lambda s: s.row("attachment", attachment={"type": "hook_success", "hookName": "SessionStart:resume"}),
    "tools_changed": lambda s: s.turn(10, tool="ToolSearch"),
    "lookback_overflow": many_blocks,
    "unknown": lambda s: synthetic(s, "API Error", isApiErrorMessage=True),
}


@pytest.mark.parametrize("cause", CAUSES)
def test_each_cause_needs_its_evidence(home, cause):
    session = large(home, 5000, version="2.1.150")
    CAUSES[cause](session)
    assert [miss["cause"] for miss in misses_of(session.turn(300_000, 10_000))] == [cause]


def test_a_shrunken_context_is_a_prune_unless_it_was_rewound(home):
    assert misses_of(large(home).turn(100_000, 10_000))[0]["cause"] == "prune"
    rewind(session := large(home))
    assert misses_of(session.turn(100_000, 10_000))[0]["cause"] == "messages_changed"


def test_the_servers_reason_labels_a_miss_and_never_detects_one(home):
    for read, causes in ((None, []), (0, ["system_changed"])):
        session = large(home).turn(300_000, read)
        session.rows[-1]["message"]["diagnostics"] = {"cache_miss_reason": {"type": "system_changed"}}
        assert [miss["cause"] for miss in misses_of(session)] == causes


def test_small_losses_new_content_and_rebuilds_are_no_misses(home):
    assert (
        misses_of(large(home).turn(15_000, 285_000), large(home).turn(200_000), large(home).compact().turn(40_000))
        == []
    )


def test_the_extra_cost_is_the_write_less_the_read(home):
    (miss,) = misses_of(large(home).turn(290_500, 10_000))
    assert (miss["lost_tokens"], miss["extra_usd"]) == (290_000, pytest.approx(290_000 * 7.8e-6))


def test_the_studys_events(home):
    session = study_session(home).wait(20).tool_result().call(10, tool="Skill").tool_result().call(41_000)
    synthetic(session, "No response requested.").turn(session.cached - 49_000, 49_043)
    misses = misses_of(session)
    assert [(m["cause"], m["written_tokens"], m["double_write"]) for m in misses[:3]] == [
        ("ttl_expiry", 705_032, False),
        ("prune", 618_703, True),
        ("prune", 714_875, False),
    ]
    assert [miss["cause"] for miss in misses[3:]] == ["resume"]
    assert "Double write" in home.command("misses").stdout
    writes = {row["cause"]: row["tokens"] for row in home.json("report")["writes"]}
    assert (writes["skill_load"], writes["first_call"]) == (41_000, 34_296)
    by_study = [(m["cause"], m["lost_tokens"]) for m in home.json("misses", "--rule", "study")["misses"]]
    assert {("ttl_expiry", 705_032), ("prune", 618_703), ("prune", 714_875), ("unknown", 178_572)} <= set(by_study)
    assert "618,703   47,638  666,343  $6.213  MISS prune" in home.command("session").stdout
