"""The base of every model: immutable, and always fit for JSON."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import to_jsonable_python


def _as_json_object(value: object) -> object:
    # Frameworks put arbitrary objects in metadata; a report must still survive JSON.
    if value is None:
        return {}
    return _as_json(value, depth=0) if isinstance(value, Mapping) else value


_MAX_METADATA_DEPTH = 32


def _as_json(value: object, depth: int) -> Any:
    if value is None or type(value) in (str, int, bool):
        return value
    if isinstance(value, float):
        return float(value) if value - value == 0 else str(value)
    if depth > _MAX_METADATA_DEPTH:
        raise ValueError(f"nested more than {_MAX_METADATA_DEPTH} deep, or contains itself")
    if isinstance(value, Mapping):
        return {str(key): _as_json(item, depth + 1) for key, item in value.items()}
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    if isinstance(value, list | tuple):
        return [_as_json(item, depth + 1) for item in value]
    return str(value)


JsonObject = Annotated[dict[str, Any], BeforeValidator(_as_json_object)]


class Frozen(BaseModel):
    """An immutable model whose JSON also carries lone surrogates."""

    model_config = ConfigDict(frozen=True, defer_build=True, extra="forbid")

    def model_dump_json(self, *, indent: int | None = None, **options: Any) -> str:
        try:
            return super().model_dump_json(indent=indent, **options)
        except ValueError:
            # Lone surrogates have no UTF-8 form, so only the escaping encoder can write them.
            options.pop("ensure_ascii", None)
            return json.dumps(self.model_dump(**options), indent=indent, default=to_jsonable_python)

    @classmethod
    def model_validate_json(cls, json_data: str | bytes | bytearray, **options: Any) -> Self:
        return cls.model_validate(json.loads(json_data), **options)
