"""Takes a fingerprint of the inputs as they are now."""

from __future__ import annotations

import time

from cachehooks.fingerprint import git
from cachehooks.fingerprint.instructions import file_inputs
from cachehooks.fingerprint.log import REVISION, Fingerprint, hashed
from cachehooks.fingerprint.options import Flags, flag_inputs, json_argument, setting_inputs, tool_search_choice
from cachehooks.pricing.models import canonical_model
from cachehooks.system.client_settings import ClientSettings, repository_root
from cachehooks.system.host import is_on
from cachehooks.text import plain
from cachehooks.transcript.thread import EFFORTS


def capture(fingerprint: Fingerprint, flags: Flags, last_model: str, git_seconds: float | None = None) -> Fingerprint:
    """Fills in the inputs of a fingerprint that so far says only where and when."""
    project = fingerprint.project
    settings = ClientSettings(project)
    settings.layers += [json_argument(value, project) for value in flags.get("--settings", [])]

    pinned = fingerprint.model or (flags.get("--model") or [settings.variable("ANTHROPIC_MODEL")])[-1]
    fingerprint.model = plain(pinned or str(settings.get("model") or ""), 200)
    fingerprint.model_is_pinned = bool(pinned)
    fingerprint.tool_search = tool_search_choice(settings)
    fingerprint.replays_prompt = flags.get("--system-prompt-snapshot") != ["off"]
    fingerprint.revision = REVISION
    pinned_effort = settings.variable("CLAUDE_CODE_EFFORT_LEVEL") or (flags.get("--effort") or [""])[-1]
    effort = pinned_effort or settings.effort_for(canonical_model(last_model or fingerprint.model))
    fingerprint.effort = effort if effort in EFFORTS.values() else ""

    inputs = [
        hashed("client", "client version", fingerprint.version, from_client=True),
        hashed("model", "model", settings.get("model")),
        hashed("effort", "effort", effort or None, from_client=bool(pinned_effort)),
        hashed("date", "date", time.strftime("%Y-%m-%d")),
        *setting_inputs(settings, project),
        *flag_inputs(flags, project),
        *file_inputs(project, fingerprint.transcript, fingerprint.version),
    ]
    hides_git = settings.get("includeGitInstructions") is False or is_on(
        settings.variable("CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS")
    )
    if (root := repository_root(project)) and not hides_git:
        inputs += git.head_inputs(project)
        if status := git.status_input(project, git_seconds or git.brief_wait(root)):
            inputs.append(status)
        else:
            fingerprint.unseen = [git.STATUS]
    fingerprint.inputs = list({(item.kind, item.name): item for item in inputs}.values())
    return fingerprint


def capture_again(last: Fingerprint, last_model: str) -> Fingerprint:
    """The inputs of a logged session as they are now, assuming the same client and flags."""
    blank = Fingerprint(
        session_id=last.session_id,
        at=time.time(),
        source="now",
        project=last.project,
        transcript=last.transcript,
        version=last.version,
    )
    now = capture(blank, {}, last_model, git.PATIENT_SECONDS)
    now.replays_prompt = last.replays_prompt
    assumed = {(item.kind, item.name): item for item in last.inputs if item.from_client}
    now.inputs = [i for i in now.inputs if not i.from_client and (i.kind, i.name) not in assumed] + [*assumed.values()]
    if ("effort", "effort") in assumed:
        now.effort = last.effort
    return now
