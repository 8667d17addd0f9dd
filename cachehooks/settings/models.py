"""The schema as strict pydantic models, made from its plain tuples so that each default stands once."""

import contextlib
from typing import Annotated, Any, Optional, get_type_hints

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, create_model

from cachehooks.settings.schema import BoundedHistory, Price, Settings
from cachehooks.text import parse_count


def _from_text(value: Any) -> Any:
    with contextlib.suppress(ValueError):
        return parse_count(value) if isinstance(value, str) else value
    return value


Amount = Annotated[float, Field(ge=0, le=1e12, allow_inf_nan=False)]
Count = Annotated[Amount, Field(multiple_of=1), AfterValidator(int), BeforeValidator(_from_text)]
Switch = Annotated[bool, Field(strict=False)]  # "yes" and 1 leave no doubt


def _ordered(bounds: Any) -> Any:
    if bounds.low_tokens >= bounds.high_tokens:
        raise ValueError("needs low_tokens below high_tokens")
    return bounds


def _checked_type(hint: Any) -> Any:
    if hint == dict[str, Price]:
        return dict[str, _model_of(Price)]  # type: ignore[misc]
    if hint is BoundedHistory:
        return Annotated[_model_of(hint), AfterValidator(_ordered)]
    if hasattr(hint, "_fields"):
        return _model_of(hint)
    return {float: Amount, Optional[float]: Amount, int: Count, bool: Switch}.get(hint, hint)


def _model_of(table: Any) -> type[BaseModel]:
    fields: dict[str, Any] = {
        name: (_checked_type(hint), table._field_defaults.get(name, ...))
        for name, hint in get_type_hints(table).items()
    }
    return create_model(table.__name__, __config__=ConfigDict(strict=True, extra="forbid"), **fields)


SettingsFile = _model_of(Settings)
