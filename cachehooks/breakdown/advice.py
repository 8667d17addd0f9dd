"""What to change about the context, each with what the thing has cost and the rule or command that stops it."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from cachehooks.breakdown.charges import Charge, Charges
from cachehooks.breakdown.figures import Breakdown, Finding, Part, PrefixPart
from cachehooks.breakdown.places import Place, configured_name, place_of
from cachehooks.breakdown.things import IMAGES, RESULTS, THINKING
from cachehooks.text import counted, money, named, tokens
from cachehooks.transcript.session import BUILT_IN_TOOL, FILE, INSTRUCTIONS, PROGRAM, SERVER, SKILL
from cachehooks.transcript.subjects import EDITING_TOOLS, GROUP_OF_TOOL

MOST_FINDINGS = 5
SMALLEST_SHARE = 0.005  # of the input's cost
LARGE_READ, LARGE_OUTPUT, LARGE_INSTRUCTIONS = 5_000, 1_500, 4_000  # tokens at a time
FEWEST_CALLS = 100  # in fewer, it says little that a built-in tool or a skill was not needed
# The client leans on these, also where a stretch of work did not call them.
CORE_TOOLS = (*GROUP_OF_TOOL, "Grep", "Glob", "ToolSearch", "AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
LARGE_KIND_SHARE = 0.2
# kind: (what it is called, what to do)
KIND_STEPS = {
    RESULTS: ("Carrying tool results", "Have a subagent do the searching and reading, and /clear between tasks."),
    THINKING: ("Carrying thinking", "Choose a lower /effort at the start of routine work."),
    IMAGES: ("Carrying images", "Have a subagent look at screenshots, or /compact once they have served."),
}
HOOK_NOTICES = ("hook_success", "hook_additional_context")
GENERATED = re.compile(
    r"(?:[.-]lock(?:\.json|\.yaml|b)?|shrinkwrap\.json|go\.sum|\.min\.(?:js|css)|\.(?:js|css)\.map)$"
    r"|(?:^|/)(?:dist|\.next|coverage)/"
)


def _cost(charge: Charge) -> str:
    return f"has cost {money(charge.usd)}" if charge.usd else f"has taken {tokens(charge.carried)} tokens to carry"


def _finding(cause: str, charge: Charge, avoidable: bool, subject: str, step: str) -> Finding:
    text = f"{subject} {_cost(charge)}. {step}"
    return Finding(
        cause=cause, cost_usd=charge.usd or None, carried_tokens=round(charge.carried), avoidable=avoidable, text=text
    )


def _sum(*parts: Part) -> Charge:
    return Charge(sum(part.carried_tokens for part in parts), sum(part.cost_usd or 0 for part in parts))


def _times(count: int) -> str:
    return "once" if count == 1 else counted(count, "time")


def deny_rule(place: Place) -> str:
    """As JSON. A rule is a gitignore pattern, in which // is the root and a Windows drive is a folder."""
    pattern = re.sub(r"([*?\[\]])", r"\\\1", place.path)
    anchored = re.sub(r"^([A-Za-z]):", lambda drive: f"/{drive[1].lower()}", pattern)
    return json.dumps(f"Read({'/' if anchored.startswith('/') else './'}{anchored})", ensure_ascii=False)


def _results(charges: Charges, group: str) -> dict[str, Charge]:
    sums = defaultdict[str, Charge](Charge)
    for thing, charge in charges.things.items():
        if thing.group == group and thing.name and thing.kind in (RESULTS, IMAGES) and thing.tool not in EDITING_TOOLS:
            sums[thing.name].add(charge)
    return {name: charge for name, charge in sums.items() if charge.count}


def _for_files(charges: Charges, least: Charge, with_paths: bool) -> Iterator[Finding]:
    edited = {thing.name for thing in charges.things if thing.tool in EDITING_TOOLS}
    for path, reads in _results(charges, FILE).items():
        if not _reaches(reads, least):
            continue
        place, size = place_of(path, charges.folders), reads.tokens // reads.count
        is_generated = bool(GENERATED.search(place.path)) and path not in edited
        settings = f"{place.project}'s .claude/settings.json" if place.project else "your settings.json"
        deny = f'{deny_rule(place)} to "permissions.deny" in {settings}'
        if not with_paths:
            shown, step = f"One {'generated ' * is_generated}file", "`cachehooks context` names it, with what to do."
        elif is_generated:
            shown, step = place.path, f"Add {deny}."
        elif path in edited:
            shown, step = place.path, f"A read takes {tokens(size)} tokens: split it, or name the part that you mean."
        else:
            shown, step = place.path, f"Name the part that you mean; or, if none of it is needed, add {deny}."
        if is_generated or size >= LARGE_READ:
            yield _finding("file", reads, is_generated, f"{shown}, read {_times(reads.count)},", step)


def _for_programs(charges: Charges) -> Iterator[Finding]:
    for name, runs in _results(charges, PROGRAM).items():
        if (size := runs.tokens // runs.count) >= LARGE_OUTPUT:
            subject = f"The output of `{name}`, run {_times(runs.count)} at {tokens(size)} tokens a run,"
            yield _finding("program", runs, False, subject, "Say in CLAUDE.md to run it quietly, or through `tail`.")


def _for_prefix(part: PrefixPart, folders: Collection[str], with_paths: bool) -> Iterator[Finding]:
    size = f"{tokens(part.tokens)} tokens on every call"
    if part.group == SERVER and part.unused:
        name = configured_name(part.name, folders)
        subject = f"The MCP server {name}, {size} and never used,"
        yield _finding("unused_server", _sum(part), True, subject, f"Type `/mcp disable {name}` in the project.")
    elif part.group == INSTRUCTIONS and part.name and part.tokens >= LARGE_INSTRUCTIONS and with_paths:
        step = "Move what few tasks need into a skill, or into .claude/rules/ with `paths:`."
        yield _finding("instructions", _sum(part), False, f"{place_of(part.name, folders)}, {size},", step)


def _for_the_unused(prefix: list[PrefixPart]) -> Iterator[Finding]:
    unused = [part for part in prefix if part.unused and part.name not in CORE_TOOLS]
    if tools := [part for part in unused if part.group == BUILT_IN_TOOL][:3]:
        rules = ", ".join(json.dumps(part.name) for part in tools)
        subject = f"Defining {named(tuple(part.name for part in tools))}, never used,"
        yield _finding("unused_tools", _sum(*tools), True, subject, f'Add {rules} to "permissions.deny".')
    if skills := [part for part in unused if part.group == SKILL and ":" not in part.name]:  # not a plugin's
        subject = f"Listing {named(tuple(part.name for part in skills))}, never used,"
        setting = json.dumps({skills[0].name: "user-invocable-only"})
        step = f'Set "skillOverrides": {setting} in settings.json, for each; you can still type them.'
        yield _finding("unused_skills", _sum(*skills), True, subject, step)


def _for_kinds(breakdown: Breakdown) -> Iterator[Finding]:
    for part in breakdown.kinds:
        if part.name in KIND_STEPS and part.carried_tokens >= LARGE_KIND_SHARE * breakdown.carried_tokens:
            yield _finding("kind", _sum(part), False, *KIND_STEPS[part.name])
    if hooks := [part for part in breakdown.attachments if part.name in HOOK_NOTICES]:
        step = "Have hooks print only what the model needs; /hooks lists them."
        yield _finding("hooks", _sum(*hooks), False, "The output of hooks", step)


def _reaches(charge: Charge, least: Charge) -> bool:
    return charge.usd >= least.usd if charge.usd else charge.carried >= least.carried


def advise(breakdown: Breakdown, charges: Charges, with_paths: bool) -> list[Finding]:
    """What can be avoided altogether comes first, and what names no one thing last."""
    least = Charge(SMALLEST_SHARE * breakdown.carried_tokens, SMALLEST_SHARE * (breakdown.cost_usd or 0))
    findings = [*_for_files(charges, least, with_paths), *_for_programs(charges), *_for_kinds(breakdown)]
    for part in breakdown.prefix:
        findings += _for_prefix(part, charges.folders, with_paths) if _reaches(_sum(part), least) else ()
    if breakdown.calls >= FEWEST_CALLS:
        findings += _for_the_unused(breakdown.prefix)
    findings = [item for item in findings if _reaches(Charge(item.carried_tokens, item.cost_usd or 0), least)]
    dearest = sorted(findings, key=lambda item: (item.cost_usd or 0, item.carried_tokens), reverse=True)
    return sorted(dearest, key=lambda item: (not item.avoidable, item.cause == "kind"))[:MOST_FINDINGS]
