"""Turns policies on in config.toml and the client's settings.json, and takes that back."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Literal, Optional

import msgspec

from cachehooks.errors import UserError
from cachehooks.policy.switches import SWITCHES
from cachehooks.settings.edit import ConfigFile
from cachehooks.system import files
from cachehooks.system.json_edit import value_text, with_member
from cachehooks.system.json_text import dumps
from cachehooks.system.paths import state_path
from cachehooks.system.user_files import NO_FILE, read_user_settings, write_user_file
from cachehooks.whatif.policies import client_settings


class Change(msgspec.Struct):
    table: str  # of config.toml; empty for a key of settings.json
    key: str
    before: Optional[str]  # as it was written
    after: str

    def __str__(self) -> str:
        was = "" if self.before is None else f" (was {self.before})"
        return f"[{self.table}] {self.key} = {self.after}{was}" if self.table else f'"{self.key}": {self.after}{was}'


class Applied(msgspec.Struct):
    """What an undo needs. Of settings.json, which may hold secrets, only our own keys are kept."""

    format: Literal[1] = 1
    changes: list[Change] = []
    had_settings: bool = True
    config_before: Optional[str] = None  # null if there was no file
    config_checksum: int = -1  # of what was written, while no other edit lies between that and `config_before`


def _record_path() -> str:
    return state_path("applied.json")


def _record() -> Applied | None:
    if not (data := files.read_bytes(_record_path())):
        return None
    try:
        return msgspec.json.decode(data, type=Applied)
    except msgspec.DecodeError:
        raise UserError(f"{_record_path()} is damaged or from a newer release. Nothing was changed.") from None


def _checksum(text: str | None) -> int:
    return zlib.crc32((text or "").encode())


def changes_for(policies: Iterable[str]) -> list[Change]:
    config, changes = ConfigFile(), []
    for name in policies:
        if switch := SWITCHES.get(name):
            changes.append(Change(switch.table, switch.key, config.get(switch.table, switch.key), dumps(switch.on)))
        else:
            key, value = client_settings()[name]
            changes.append(Change("", key, value_text(read_user_settings()[1], key), dumps(value)))
    return [change for change in changes if change.before != change.after]


def apply_changes(changes: list[Change]) -> None:
    """The record is written first, so that an undo also mends a run that was cut short."""
    config, (path, old_text, _) = ConfigFile(), read_user_settings()
    record, text = _record() or Applied(had_settings=path.exists()), old_text
    if not any(change.table for change in record.changes):
        record.config_before, record.config_checksum = config.original, _checksum(config.original)
    is_unedited = record.config_checksum == _checksum(config.original)
    for change in changes:
        if change.table:
            config.set(change.table, change.key, change.after)
        else:
            text = with_member(text, change.key, change.after)
    record.changes += changes
    record.config_checksum = _checksum(config.text) if is_unedited else -1
    files.write_whole(_record_path(), msgspec.json.encode(record))
    if any(change.table for change in changes):
        write_user_file(config.path, config.text)
    if text != old_text:
        write_user_file(path, text)


def undo_changes() -> tuple[list[Change], list[Change]]:
    """Those taken back, and those left because the user has changed them since."""
    if not (record := _record()):
        return [], []
    config, (path, old_text, _) = ConfigFile(), read_user_settings()
    text, undone, left = old_text, [], []
    for change in reversed(record.changes):
        present = config.get(change.table, change.key) if change.table else value_text(text, change.key)
        if present != change.after:
            left += [change] * (present != change.before)
            continue
        undone.append(change)
        if change.table:
            config.set(change.table, change.key, change.before)
        else:
            text = with_member(text, change.key, change.before)
    if any(change.table for change in undone):
        restored = record.config_before if record.config_checksum == _checksum(config.original) else config.text
        write_user_file(config.path, restored)
    if text != old_text:
        write_user_file(path, None if text == NO_FILE and not record.had_settings else text)
    files.remove(_record_path())
    return undone[::-1], left[::-1]
