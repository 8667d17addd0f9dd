"""Which rows hold the user's own words, and how they are kept within a budget."""

import re
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from cachehooks.events.bridge.kept_words import within_budget, words_message
from cachehooks.transcript.words import Said, read_words


def texts(session):
    return [said.text for said in read_words(str(session.save().path))]


def test_only_what_a_person_said_counts(home):
    session = home.new_session().prompt("first").call(10, tool="Bash").tool_result("the user said: a trap").call(10)
    session.prompt("<task-notification>done").prompt("from a peer", origin={"kind": "peer"}).prompt("meta", isMeta=True)
    session.prompt("<command-name>/model</command-name>").prompt("<local-command-stdout>x").prompt(
        "[Request interrupted"
    )
    session.prompt("a subagent's task", isSidechain=True).last_row = session.rows[-2]["uuid"]
    blocks = [{"type": "text", "text": "<system-reminder>x"}, {"type": "image"}, {"type": "text", "text": "look"}]
    session.row("user", message={"content": blocks})
    session.row("attachment", attachment={"type": "queued_command", "prompt": "typed in mid-turn"})
    session.prompt(
        "<command-message>fix</command-message><command-name>/fix</command-name><command-args>it</command-args>"
    )
    session.tool_result(toolUseResult={"answers": {"Which?": "This"}})
    refusal = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nuse git"
    session.row("user", message={"content": [{"type": "tool_result", "is_error": True, "content": refusal}]})
    session.prompt("half a pair \ud83d")
    assert texts(session) == [
        *("first", "look", "typed in mid-turn", "/fix it"),
        *("Asked: Which?\nAnswered: This", "Refused a tool call: use git", "half a pair ?"),
    ]


def test_they_are_read_through_compactions_once_and_without_abandoned_branches(home):
    session = home.new_session().prompt("false start").call(10)
    session.last_row = None
    kept = session.prompt("first").call(10).prompt("go on").call(10).prompt("second").call(10).last_row
    session.prompt("abandoned").call(10)
    session.compact().rows[-1]["logicalParentUuid"] = kept
    session.prompt("The summary.", isCompactSummary=True).prompt("<user-words>", rowSource="hook").prompt("go on")
    with session.save().path.open("a") as file:
        file.write('null\n{"uuid": 7}\n{"torn')
    assert texts(session) == ["first", "second", "go on"]


def test_a_fork_has_them_from_the_message_that_kept_them(home):
    said = [Said("prompt", "first\nline two"), Said("answer", "older"), Said("prompt", "newer")]
    fork = home.new_session().compact().prompt("The summary.", isCompactSummary=True)
    fork.prompt(words_message(said, 1000, str(fork.path)), rowSource="hook").prompt("forked")
    assert read_words(str(fork.save().path)) == [*said, Said("prompt", "forked")]


def test_what_does_not_fit_is_in_a_file_beside_the_transcript(home):
    said = [Said("prompt", "start " + "é" * 50_000 + " end"), *(Said("prompt", f"task {n}") for n in range(900))]
    message = words_message(said, 4000, str(home.new_session().path))
    assert len(message.encode()) < 4200 * 2.4 and re.search("start é+.*cut here.*é+ end", message, re.DOTALL)
    assert message.index("task 899") < message.index("task 898") and "task 0" not in message
    path = Path(re.search(r"All 901 are whole in (.*)", message)[1])
    assert all(words.text in path.read_text("utf-8") for words in said) and not path.is_relative_to(home.state)


@given(st.lists(st.integers(1, 9000), min_size=1, max_size=30), st.integers(200, 5000))
def test_the_budget_holds_and_what_fits_is_whole(sizes, budget):
    said = [Said("prompt", f"{number}:" + "ü" * size) for number, size in enumerate(sizes)]
    kept = within_budget(said, budget)
    assert sum(len(words.text.encode()) for words in kept) <= budget * 2.4
    order = [int(words.text.partition(":")[0]) for words in kept]
    assert order == [0, *range(len(sizes) - 1, 0, -1)][: len(kept)]
    if sum(2 * size + 30 for size in sizes) <= budget * 2.4:
        assert sorted(kept) == sorted(said)
