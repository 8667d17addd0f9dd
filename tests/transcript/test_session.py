import pytest
from hypothesis import given
from hypothesis import strategies as st

from cachehooks.transcript import calls as marks
from cachehooks.transcript.context import read_session
from cachehooks.transcript.session import NEVER, SUMMARY, TOOL_RESULT
from tests.support.sessions import with_results

TEXT = "x" * 4000


def results(session):
    return read_session(str(session.save().path)).live((TOOL_RESULT,))


def clearable(session):
    return [result.tool for result in results(session.call(10)) if result.clearable]


def one_result(home, tool="Read", text=TEXT):
    return home.new_session().turn(10, tool=tool).tool_result(text)


@pytest.mark.parametrize("kind", ["queued_command", "nested_memory", "hook_additional_context", "never_seen_before"])
def test_a_result_with_something_hanging_on_it_stays(home, kind):
    session = one_result(home).row("attachment", attachment={"type": "prompt_snapshot"})
    assert clearable(session.row("attachment", attachment={"type": kind})) == []


def test_harmless_followers_do_not_protect_a_result(home):
    assert clearable(one_result(home).row("attachment", attachment={"type": "hook_success", "content": ""})) == ["Read"]


@pytest.mark.parametrize("tool", ["Skill", "AskUserQuestion", "ExitPlanMode", "ToolSearch"])
def test_instructions_and_answers_stay(home, tool):
    assert clearable(one_result(home, tool)) == []


def test_images_and_meta_messages_stay(home):
    assert clearable(one_result(home, text=[{"type": "image"}])) == []
    assert clearable(one_result(home).prompt("a skill's body", isMeta=True)) == []


def test_only_the_present_history_counts(home):
    assert clearable(one_result(home).compact().turn(10, tool="Bash").tool_result(TEXT)) == ["Bash"]


def test_a_result_is_measured_by_the_next_call_and_the_last_is_estimated_from_those(home):
    session = home.new_session().turn(30_000, tool="Read")
    for _ in range(9):
        session.tool_result("x" * 18_000).call(10_100, tool="Read")
    *measured, last = results(session.tool_result("x" * 9_000))
    assert [result.tokens for result in measured] == [10_000] * 9
    assert last.tokens == pytest.approx(5_000, rel=0.02)


@pytest.mark.parametrize(("model", "tokens"), [("claude-opus-5-6", 10_000), ("claude-opus-4-20250514", 7_750)])
def test_the_first_estimate_goes_by_the_models_tokenizer(home, model, tokens):
    (result,) = results(home.new_session(model=model).turn(10, tool="Read").tool_result("x" * 24_000))
    assert result.tokens == pytest.approx(tokens, rel=0.01)


def test_growth_that_came_with_a_miss_is_not_put_on_a_small_result(home):
    (result,) = results(home.new_session().turn(30_000, tool="Read").tool_result(TEXT).call(90_000, 0))
    assert result.tokens < 2_000


@pytest.mark.parametrize("first_row", ["prompt", "command", "our own line"])
def test_a_rewind_takes_the_abandoned_branch_out_of_the_context(home, first_row):
    session = with_results(home, 2)
    kept, cached = session.last_row, session.cached
    with_results(home, 3, size=7_000, session=session).last_row = kept
    if first_row == "command":
        session.prompt("<command-name>/effort</command-name>")
    elif first_row == "our own line":
        session.row("system", subtype="informational")
    session.prompt().call(10, cached, output=0, tool="Read").tool_result("x" * 9_000).call(4_000)
    assert [result.tokens for result in results(session)] == [10_000, 10_000, 4_000]


def test_the_branches_of_parallel_tools_are_no_rewind(home):
    session = with_results(home, 1).turn(10, tool="Read")
    asked = session.last_row
    session.tool_result(TEXT).tool_result(TEXT * 2, parentUuid=asked).call(5_000).turn(10)
    assert len(results(session)) == 3


def test_what_the_client_pruned_has_left(home):
    session = with_results(home, 5).turn(40_000, 15_000)
    assert len(results(session)) == 2


@given(st.lists(st.tuples(st.lists(st.integers(0, 9000), min_size=1, max_size=3), st.integers(1, 900)), max_size=8))
def test_the_items_add_up_to_the_growth_of_the_context(home, steps):
    session, output = home.new_session().turn(30_000, output=7, tool="Read"), 7
    for lengths, next_output in steps:
        for length in lengths:
            session.tool_result("x" * length)
        session.call(output + 20 * len(lengths) + sum(lengths) // 2, output=next_output, tool="Read")
        output = next_output
    items = read_session(str(session.save().path)).items
    assert sum(item.tokens for item in items if item.entered and item.left == NEVER) == session.cached - 30_000 + output


@pytest.mark.parametrize(("copy", "mark"), [({}, 0), ({"copyOf": "an earlier row"}, marks.TRIMMED)])
def test_a_summary_with_kept_rows_and_a_modules_addition_is_no_trim_and_no_prompt(home, copy, mark):
    session = with_results(home, 2).compact().row("attachment", attachment={"type": "date"})
    session.prompt("the summary", isCompactSummary=True, **copy).prompt("added", rowSource="hook")
    session.call(0, 0, output=0, tool="Read", usage={"input_tokens": 0}).tool_result(TEXT).call(35_000)
    read = read_session(str(session.save().path))
    assert read.calls[-1].marks & (marks.COMPACTED | marks.TRIMMED | marks.PROMPT) == marks.COMPACTED | mark
    assert len(read.live((SUMMARY,))) == 2
