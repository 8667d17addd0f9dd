import pytest

from cachehooks.transcript.results import tool_results

TEXT = "x" * 4000


def clearable(session):
    return [result.tool for result, safe in tool_results(str(session.call(10).save().path)) if safe]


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
