"""SessionStart: logs the fingerprint, forecasts a resume, and reports a compaction."""

from __future__ import annotations

import os

from cachehooks.events.event import Event, say, watch_tick
from cachehooks.events.opening import opening_of
from cachehooks.fingerprint.scrub import scrub
from cachehooks.live.opening import open_session
from cachehooks.state.retention import sweep_is_due
from cachehooks.statusline.launcher import follow_plugin_update
from cachehooks.system import host
from cachehooks.system.files import make_private_folder
from cachehooks.system.paths import settings_path
from cachehooks.system.processes import launch_command, start_detached

TYPE_CHECKING = False
if TYPE_CHECKING:
    from cachehooks.events.wire import HookReply

SCRUB_SECONDS = 0.2


def handle(event: Event) -> HookReply:
    notes, source = event.notes, event.text("source")
    if not scrub(SCRUB_SECONDS):
        start_detached(launch_command("cachehooks.fingerprint.scrub"))
    start = open_session(notes, opening_of(event, source))
    make_private_folder(os.path.dirname(notes.tick_path))
    follow_plugin_update()
    if sweep_is_due():
        start_detached(launch_command("cachehooks.state.retention"))
    if start.host != host.UNATTENDED:
        from cachehooks.events.start_notices import start_notices
        from cachehooks.live.watchdog import ensure_timer

        notices = start_notices(event, source)
        ensure_timer(notes)
        return say(*notices) | watch_tick(notes)
    if os.path.exists(settings_path()):  # a policy may act in mid-turn, which the bridge learns from the outlook
        from cachehooks.live.refresh import refresh

        refresh(notes, event.transcript, event.now)
    return watch_tick(notes)  # any output makes the client record this start, which marks a resume for the ledger
