"""The hooks module has loaded. Dispatch notes that for every message from it, so nothing is left to do."""

from cachehooks.events.event import Event


def handle(event: Event) -> dict[str, object]:
    return {}
