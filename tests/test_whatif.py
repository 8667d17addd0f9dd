import time

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.ledger.load import CALLS_AND_ITEMS, load_ledger
from cachehooks.ledger.tally import tally_ledger, usage_of
from cachehooks.policy.switches import SWITCHES
from cachehooks.settings.load import load
from cachehooks.settings.schema import BoundedHistory, CompactBeforeExpiry, CompactWhenDue, Settings, Warn
from cachehooks.whatif.bills import Bills
from cachehooks.whatif.compare import compare_policies
from cachehooks.whatif.courses import courses
from cachehooks.whatif.growth import fit_power_law
from cachehooks.whatif.policies import DESCRIPTIONS, TODAYS_CLIENT, UPPER_BOUNDS, Parameters
from cachehooks.whatif.replay import Replay
from cachehooks.whatif.steps import scripts
from tests.support.sessions import BOOK, large, ledger_of, long_turn, study_session, synthetic, with_results

HOUR = 3600


def compare(session, settings=None, later=0):
    parameters = Parameters(settings or Settings(), session.now + later)
    result = msgspec.to_builtins(compare_policies(ledger_of(session), BOOK, parameters))
    return result, {row["name"]: row for row in result["policies"]}


def saved(session, policy, **options):
    return compare(session, **options)[1][policy]["saved_usd"] * 1e6


def test_trim_when_cold_by_hand(home):
    session = with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).turn(10)
    assert saved(session, "trim_when_cold") == pytest.approx(10 * (10_000 - 90) * (8 + 0.2))


def test_bounded_history_pays_for_its_break(home):
    session = with_results(home, 20).turn(0).turn(0)
    removed = 11 * (10_000 - 90)  # in mid-turn, at 200k, with three results to come
    rewritten = 200_000 - removed - 30_002
    assert saved(session, "bounded_history") == pytest.approx(5 * removed * 0.2 - rewritten * 7.8)


def test_compact_before_expiry_by_hand(home):
    session = large(home, context=150_000)
    summary = 150_102 * 0.2 + 5_500 * 20
    assert saved(session, "compact_before_expiry", later=HOUR) == pytest.approx(-summary)
    session.wait(2 * HOUR).turn(150_200, 0)
    words = 100 + 2 * (10 + 5)
    assert saved(session, "compact_before_expiry") == pytest.approx((150_102 - 54_002 - words) * 8 - summary)


def test_keep_warm_by_hand(home):
    ping = 300_102 * 0.2 + 20 + 30 * 4
    assert saved(large(home).wait(1.5 * HOUR).turn(300_000, 0), "keep_warm") == pytest.approx(300_000 * 7.8 - ping)
    assert saved(large(home).wait(9 * HOUR).turn(300_000, 0), "keep_warm") == pytest.approx(-2 * ping)
    assert saved(large(home), "keep_warm", later=99 * HOUR) == pytest.approx(-2 * ping)


EXITS = {
    "/exit": lambda s: s.wait(60).prompt("<command-name>/exit</command-name>"),
    "any other way out": lambda s: s.row("cost-state", startTime=s.now * 1000, totalDuration=60_000),
    "claude -p": lambda s: s.turn(10, entrypoint="sdk-cli"),
}


@pytest.mark.parametrize("policy", ["keep_warm", "compact_before_expiry"])
@pytest.mark.parametrize("way", EXITS)
def test_nothing_acts_after_an_exit(home, way, policy):
    session = EXITS[way](large(home, context=150_000))
    assert saved(session, policy, later=9 * HOUR) == 0
    assert saved(session.wait(1.5 * HOUR).turn(150_000, 0), policy) == 0


@pytest.mark.parametrize("is_on", [True, False])
def test_what_the_clients_idle_compaction_saves_is_shown_apart_and_not_recommended_again(home, is_on):
    home.write(".claude/settings.json", {"idleCompaction": is_on})
    result, rows = compare(large(home).wait(600).turn(0).wait(20 * HOUR).turn(300_000, 0))
    by_hand = ((300_102 - 54_002) * 8 - 300_102 * 0.2 - 5_500 * 20) / 1e6
    best, ours = result["recommendation"], rows["compact_before_expiry"]
    assert result["client_saved_usd"] == pytest.approx(by_hand * is_on)
    assert ours["saved_usd"] == pytest.approx(by_hand, abs=0.01)
    assert ours["added_usd"] == (0 if is_on else ours["saved_usd"])
    assert ("compact_before_expiry" in best["policies"]) != is_on
    assert best["saved_usd"] == pytest.approx(result["client_saved_usd"] + best["added_usd"])


def test_compact_when_due_in_a_pause_by_hand(home):
    session = with_results(home, 0).turn(170_000)
    for _ in range(15):
        session.turn(0, output=0)
    assert saved(session.wait(120).turn(0, output=0), "compact_when_due") == 0
    for _ in range(4):
        session.turn(0, output=0)
    session.wait(120).turn(0, output=0).turn(0, output=0)
    left = 54_002 + 100 + 22 * 15
    paid = 200_002 * 0.2 + 5_500 * 20 + (left - 2 - 18_001) * 7.8
    assert saved(session, "compact_when_due") == pytest.approx(2 * (200_002 - left) * 0.2 - paid)


@pytest.mark.parametrize("fields", [{}, {"entrypoint": "sdk-cli"}, {"isSidechain": True, "agentId": "a"}])
def test_a_long_turn_is_compacted_in_mid_turn_also_unattended_and_in_a_subagent(home, fields):
    result, rows = compare(long_turn(home, **fields))
    for name in ("compact_when_due", "compact_window"):
        assert rows[name]["saved_share"] > 0.3 and 2 <= rows[name]["compactions"] == rows[name]["compactions_mid_turn"]
    assert result["client"]["compactions_mid_turn"] == 1
    assert (rows["bounded_history"]["saved_usd"] > 0) == ("agentId" not in fields)


def test_nothing_compacts_in_mid_turn_with_auto_compaction_off(home):
    home.write(".claude/settings.json", {"autoCompactEnabled": False})
    result, rows = compare(long_turn(home))
    assert (
        result["client_saved_usd"] == rows["compact_when_due"]["saved_usd"] == rows["compact_window"]["saved_usd"] == 0
    )


def test_a_plain_setting_is_preferred_only_where_it_interrupts_no_more(home):
    late = Settings(compact_when_due=CompactWhenDue(mid_turn_factor=1.5))
    assert "compact_window" in compare(long_turn(home, 150), late)[0]["recommendation"]["policies"]
    session = None
    for _ in range(30):
        session = long_turn(home, 10, session=session).wait(100)
    best = compare(session)[0]["recommendation"]
    assert "compact_when_due" in best["policies"] and best["compactions"] > best["compactions_mid_turn"] == 0


def test_the_subagent_ttl_by_hand(home):
    agent = {"isSidechain": True, "agentId": "a"}
    session = home.new_session(HOUR, ttl="5m").prompt(**agent).call(100_000, tool="Bash", **agent)
    result, rows = compare(session.wait(600).tool_result(**agent).call(100_000, 0, **agent))
    assert rows["subagent_ttl_1h"]["saved_usd"] * 1e6 == pytest.approx(200_000 * 5 - 100_000 * 8.2)
    assert result["recommendation"]["client_settings"] == ['"subagentPromptCacheTtl": "1h"']
    assert rows["ttl_1h"]["saved_usd"] == 0


@pytest.mark.parametrize(("version", "needed"), [("2.1.266", "2.1.358"), ("2.1.358", None)])
def test_it_says_when_to_upgrade_first(home, version, needed):
    session = long_turn(home, session=home.new_session(10 * HOUR, version=version))
    assert compare(session)[0]["recommendation"]["upgrade_to"] == needed


def test_a_rewind_to_after_a_trim_keeps_its_saving(home):
    session = with_results(home, 12).wait(2 * HOUR).turn(150_000, 0)
    kept = session.last_row
    session.turn(40_000).last_row = kept
    assert saved(session.turn(10, 150_000), "trim_when_cold") == pytest.approx(99_100 * (8 + 2 * 0.2))


def test_the_ttls_by_hand(home):
    short = large(home, ttl="5m").wait(600).turn(300_000, 0)
    assert saved(short, "ttl_1h") == pytest.approx(600_000 * 5 - 300_000 * (8 + 0.2))
    assert saved(large(home).wait(600).turn(0), "ttl_5m") == pytest.approx(300_000 * (8 + 0.2) - 600_000 * 5)
    assert saved(short, "ttl_5m") == 0


def test_stable_resume_is_an_upper_bound_and_never_recommended(home):
    result, rows = compare(synthetic(large(home), "No response requested.").turn(290_000, 10_000))
    assert rows["stable_resume"]["saved_usd"] == pytest.approx(290_000 * 7.8e-6)
    assert rows["stable_resume"]["upper_bound"] and "stable_resume" not in result["recommendation"]["policies"]


def test_the_studys_aligned_prune(home):
    rows = compare(study_session(home).age(0))[1]
    session = study_session(home)
    del session.rows[-9:]  # back to call 309
    only_309 = compare(session)[1]["align_prunes"]["saved_write_tokens"]
    assert only_309 == pytest.approx(618_703 + 84_472, abs=100)
    assert rows["align_prunes"]["saved_write_tokens"] > only_309 + 714_875


def test_the_studys_batched_prune(home):
    session = study_session(home, prunes=4)
    by_prunes = sum(m.lost for t in ledger_of(session).transcripts for m in t.misses.values() if m.cause == "prune")
    assert by_prunes == pytest.approx(2_974_035, abs=100)
    assert 300_000 < by_prunes - compare(session)[1]["batch_prunes"]["saved_write_tokens"] < 800_000


events = st.lists(
    st.tuples(
        st.sampled_from([1, 200, 280, 400, 3200, 9000]),
        st.sampled_from(["tool", "tool", "prompt", "compact", "prune", "miss", "model", "tier", "uncached", "side"]),
        st.integers(0, 90_000),
    ),
    max_size=25,
)


def random_session(home, steps):
    session = home.new_session(10**6, version="2.1.200").turn(20_000)
    for gap, kind, size in steps:
        session.wait(gap)
        cold = gap > (300 if session.ttl == "5m" else 3600) or kind in ("miss", "model")
        if kind == "compact":
            session.compact()
        session.model = "claude-haiku-5-5" if kind == "model" else session.model
        session.ttl = {"1h": "5m", "5m": "1h"}[session.ttl] if kind == "tier" else session.ttl
        session.tool_result("x" * size) if kind == "tool" else session.prompt()
        if kind == "uncached":
            session.call(0, 0, usage={"input_tokens": size + 1})
        elif kind == "side":
            session.call(size, 0, isSidechain=True, agentId="a")
        else:
            session.call(session.cached // 2, 0) if kind == "prune" else session.call(
                *((session.cached + size, 0) if cold else (size,)), tool="Read"
            )
    return session


@given(events)
def test_with_no_policy_the_replay_gives_the_real_bill(home, steps):
    session = random_session(home, steps)
    bill = usage_of(tally_ledger(ledger_of(session), BOOK)).cost_usd
    assert compare(session)[0]["baseline_usd"] == pytest.approx(bill, rel=1e-9)


@given(events)
def test_a_policy_that_never_triggers_saves_exactly_nothing(home, steps):
    never = Settings(
        warn=Warn(min_usd=1e9),
        compact_when_due=CompactWhenDue(pause_factor=1e9, mid_turn_factor=1e9),
        bounded_history=BoundedHistory(high_tokens=10**10),
        compact_before_expiry=CompactBeforeExpiry(min_tokens=10**10),
    )
    rows = compare(random_session(home, steps), never, later=HOUR)[1]
    assert [rows[name]["saved_usd"] for name in (*SWITCHES, "stable_resume")] == [0] * 6


policy_sets = st.frozensets(st.sampled_from([TODAYS_CLIENT, *sorted(set(DESCRIPTIONS) - set(UPPER_BOUNDS))]))


@given(events, policy_sets)
def test_skipping_what_cannot_matter_changes_no_bill(home, steps, names):
    parameters, ledger = Parameters(Settings(), time.time()), ledger_of(random_session(home, steps))
    quick = Bills(scripts(ledger.transcripts, BOOK, parameters), parameters)[names].usd
    threads = list(scripts(ledger.transcripts, BOOK, parameters))
    for thread in threads:
        acting = [*SWITCHES, TODAYS_CLIENT, "compact_window"] if thread.is_main else ["compact_when_due"]
        thread.smallest = dict.fromkeys({*acting, *thread.smallest}, 0)
        thread.matter |= set(thread.smallest)
    assert 0 < quick == pytest.approx(sum(Replay(thread, names, parameters).usd for thread in threads))


@given(events, policy_sets)
def test_a_course_call_by_call_sums_to_the_bill(home, steps, names):
    parameters, ledger = (
        Parameters(Settings(), time.time()),
        ledger_of(long_turn(home, 60, 5_000, random_session(home, steps))),
    )
    bill = Bills(scripts(ledger.transcripts, BOOK, parameters), parameters)[names | {TODAYS_CLIENT}]
    points = [point for course in courses(ledger.transcripts[0], names, BOOK, parameters) for point in course.points]
    assert sum(point.usd for point in points) == pytest.approx(bill.usd, rel=0.01)
    assert len(points) == len(ledger.transcripts[0].calls)


def test_a_replay_in_parts_equals_one_in_a_piece(home, monkeypatch):
    with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).save()
    large(home).wait(2 * HOUR).turn(300_000, 0).save()
    ledger, parameters = load_ledger([], needs=CALLS_AND_ITEMS), Parameters(Settings(), time.time())
    whole = compare_policies(ledger, BOOK, parameters)
    monkeypatch.setattr("cachehooks.whatif.bills.PARALLEL_FROM_STEPS", 0)
    parts = compare_policies(ledger, BOOK, parameters)
    assert len(ledger.transcripts) == 2 and whole.policies[0].saved_usd > 0
    assert parts.baseline_usd == pytest.approx(whole.baseline_usd)
    assert [row.saved_usd for row in parts.policies] == pytest.approx([row.saved_usd for row in whole.policies])


@given(st.floats(0.5, 3))
def test_the_fit_recovers_an_exponent(exponent):
    costs = [turn**exponent - (turn - 1) ** exponent for turn in range(1, 40)]
    assert fit_power_law(costs) == pytest.approx((exponent, 1))


def test_the_recommended_lines_are_valid_settings(home):
    with_results(home, 12).wait(2 * HOUR).turn(150_000, 0).compact().turn(40_000).save()
    result = home.json("whatif", "--keep-tokens", 0, "--compact-min-tokens", 10**9, "--keep-minutes", 0)
    home.settings("\n".join(result["recommendation"]["config_toml"]))
    assert (load().settings.trim, load().problems) == (("auto", 0), [])
    assert result["projection"]["as_is_usd"] > 0 and len(result["policies"]) == 12
