"""Takes a fingerprint of the inputs as they are now."""

from __future__ import annotations

import time

from cachehooks.fingerprint import git
from cachehooks.fingerprint.instructions import file_inputs, repository_root
from cachehooks.fingerprint.log import Fingerprint, hashed
from cachehooks.fingerprint.options import Flags, flag_inputs, json_argument, setting_inputs, tool_search_choice
from cachehooks.system.client_settings import ClientSettings
from cachehooks.system.host import is_on
from cachehooks.text import plain


def capture(fingerprint: Fingerprint, flags: Flags, git_seconds: float | None = None) -> Fingerprint:
    """Fills in the inputs of a fingerprint that so far says only where and when."""
    project = fingerprint.project
    settings = ClientSettings(project)
    settings.layers += [json_argument(value, project) for value in flags.get("--settings", [])]

    pinned = fingerprint.model or (flags.get("--model") or [settings.variable("ANTHROPIC_MODEL")])[-1]
    fingerprint.model = plain(pinned or str(settings.get("model") or ""), 200)
    fingerprint.model_is_pinned = bool(pinned)
    fingerprint.tool_search = tool_search_choice(settings)
    fingerprint.replays_prompt = flags.get("--system-prompt-snapshot") != ["off"]

    inputs = [
        hashed("client", "client version", fingerprint.version, from_client=True),
        hashed("model", "model", settings.get("model")),
        hashed("date", "date", time.strftime("%Y-%m-%d")),
        *setting_inputs(settings, project),
        *flag_inputs(flags, project),
        *file_inputs(project, fingerprint.transcript),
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


def capture_again(last: Fingerprint) -> Fingerprint:
    """The inputs of a logged session as they are now, assuming the same client and flags."""
    blank = Fingerprint(
        session_id=last.session_id,
        at=time.time(),
        source="now",
        project=last.project,
        transcript=last.transcript,
        version=last.version,
    )
    now = capture(blank, {}, git.PATIENT_SECONDS)
    now.replays_prompt = last.replays_prompt
    now.inputs = [item for item in now.inputs if not item.from_client] + [i for i in last.inputs if i.from_client]
    return now
