"""The tools that deny rules take out of the request. A rule's argument can hold a secret, so none of it gets out."""

from __future__ import annotations

import re
from collections.abc import Iterable

PREFIX = "denied tool "
NEVER_DEFERRED_TOOLS = ("Agent", "Bash", "Edit", "Read", "Write", "Skill")
# Where a word cannot be told from a part of an argument, only these names are taken for tools.
BUILT_IN_TOOLS = (
    *NEVER_DEFERRED_TOOLS,
    *("Artifact", "AskUserQuestion", "BashOutput", "CronCreate", "CronDelete", "CronList", "EnterPlanMode"),
    *("EnterWorktree", "ExitPlanMode", "ExitWorktree", "Glob", "Grep", "KillShell", "LS", "LSP", "ListAgents"),
    *("ListMcpResourcesTool", "Monitor", "MultiEdit", "NotebookEdit", "NotebookRead", "PowerShell"),
    *("PushNotification", "ReadMcpResourceTool", "RemoteTrigger", "ScheduleWakeup", "SendMessage", "SendUserFile"),
    *("SlashCommand", "Task", "TaskCreate", "TaskGet", "TaskList", "TaskOutput", "TaskStop", "TaskUpdate"),
    *("TodoWrite", "ToolSearch", "WebFetch", "WebSearch", "Workflow"),
)
WHOLE_TOOL = r"\s*([\w*-]+)(?:\(\*?\))?\s*"  # `Bash` and `Bash(*)`, but not `Bash(rm *)`


def is_tool_name(word: str) -> bool:
    return word in BUILT_IN_TOOLS or word.startswith("mcp__")


def may_be_an_argument(input_name: str) -> bool:
    return input_name.startswith(PREFIX) and not is_tool_name(input_name.removeprefix(PREFIX))


def denied_by_settings(rules: Iterable[str]) -> list[str]:
    return [found[1] for rule in rules if (found := re.fullmatch(WHOLE_TOOL, rule))]


def denied_by_flags(values: Iterable[str]) -> list[str]:
    """A flag lists its rules with commas or spaces between them, and an argument may hold both."""
    rules, depth = [""], 0
    for character in " ".join(values):
        depth = max(0, depth + (character == "(") - (character == ")"))
        if not depth and (character == "," or character.isspace()):
            rules.append("")
        else:
            rules[-1] += character
    return list(filter(is_tool_name, denied_by_settings(rules)))
