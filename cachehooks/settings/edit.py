"""Changes keys in config.toml, and leaves the user's comments and layout."""

from __future__ import annotations

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from cachehooks.errors import UserError
from cachehooks.system.paths import settings_path

BOM = "\ufeff"


class ConfigFile:
    def __init__(self) -> None:
        self.path = Path(settings_path()).resolve()
        try:
            self.original = self.path.read_bytes().decode() if self.path.exists() else None
            self._document = tomlkit.parse((self.original or "").removeprefix(BOM))
        except (TOMLKitError, UnicodeDecodeError) as error:
            raise UserError(f"{self.path} is not valid TOML in UTF-8 ({error}). Nothing was changed.") from None

    def _table(self, name: str) -> MutableMapping[str, Any]:
        table = self._document.get(name, {})
        if not isinstance(table, MutableMapping):
            raise UserError(f"In {self.path}, {name} should be a table. Nothing was changed.")
        return table

    def get(self, table: str, key: str) -> str | None:
        """The value as it is written."""
        values = self._table(table)
        return tomlkit.item(values[key]).as_string() if key in values else None

    def set(self, table: str, key: str, value: str | None) -> None:
        """`value` is TOML text. None removes the key, and its table if not even a comment is left in it."""
        if value is not None:
            self._document.setdefault(table, tomlkit.table())[key] = tomlkit.value(value)
        elif key in (values := self._table(table)):
            del values[key]
            if not tomlkit.item(values).as_string().strip():
                del self._document[table]

    @property
    def text(self) -> str:
        original, text = self.original or "", self._document.as_string()
        if "\r\n" in original:
            text = text.replace("\r\n", "\n").replace("\n", "\r\n")
        return BOM * original.startswith(BOM) + text
