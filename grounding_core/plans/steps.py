"""Reads a plan, in any of its usual shapes, as the values that its steps refer to."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator, Mapping
from enum import Enum
from typing import NamedTuple, get_args

from pydantic import BaseModel

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.actions import ActionKind, actions_of
from grounding_core.model import Source
from grounding_core.plans.fields import MustResolve
from grounding_core.plans.references import Refers
from grounding_core.runtime.tool_guard import Use, path_arguments
from grounding_core.text.lexicon import lexicon


class Reference(NamedTuple):
    """A value in a step."""

    field: str
    value: str
    refers: Refers
    use: Use


class Step(NamedTuple):
    """A step's tool, the values that must resolve, and its text."""

    tool: str
    references: list[Reference]
    prose: str = ""
    written: str = ""


def read_steps(plan: object) -> Iterator[Step]:
    """The steps of a list, or of the lists in a dict or a model, in order."""
    if isinstance(plan, str):
        yield Step("", [], prose=plan)
    elif isinstance(plan, list | tuple):
        for item in plan:
            yield from read_steps(item)
    elif (fields := _fields(plan)) is not None:
        yield from _steps_of(plan, fields)
    else:
        raise TypeError(
            f"a plan or step cannot be a {type(plan).__name__}; pass text, a dict, a pydantic "
            "model or a list of them"
        )


def _steps_of(step: object, fields: dict[str, object]) -> Iterator[Step]:
    words = lexicon("tool_arguments")
    if isinstance(call := fields.get("function"), Mapping):  # an OpenAI tool call
        fields = dict(call)
    typed = list(_typed_references(step))
    for reference in typed:
        fields.pop(reference.field, None)
    tool = _tool_name(step, fields)
    for name in words["step_argument_fields"]:
        if (arguments := _fields(fields.get(name))) is not None:
            typed += _typed_references(fields.pop(name))
            fields |= {k: v for k, v in arguments.items() if all(k != r.field for r in typed)}
    nested = [fields.pop(name) for name in list(fields) if _holds_steps(name, fields[name], tool)]
    named = (Reference(n, path, Refers.PATH, use) for n, path, use in path_arguments(tool, fields))
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    yield Step(
        tool,
        [*typed, *named, *_made_by_commands(texts)],
        prose="\n".join(texts[name] for name in words["step_text_fields"] if name in texts),
        written="\n".join(texts[name] for name in words["step_content_fields"] if name in texts),
    )
    for part in nested:
        yield from read_steps(part)


def _made_by_commands(texts: Mapping[str, str]) -> Iterator[Reference]:
    """The files that a step's shell command would write."""
    for name in lexicon("actions")["arguments"]["command"].split():
        actions = actions_of(Content(Source(text=f"$ {texts[name]}"))) if name in texts else ()
        for action in actions:
            if action.kind is ActionKind.WRITE and action.path:
                yield Reference(name, action.path, Refers.PATH, Use.CREATES)


def _fields(value: object) -> dict[str, object] | None:
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except ValueError:
            return None
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, BaseModel | Mapping):
        return {str(name): item for name, item in dict(value).items()}
    return None


def _tool_name(step: object, fields: Mapping[str, object]) -> str:
    for field in lexicon("tool_arguments")["step_tool_fields"]:
        name = fields.get(field)
        name = name.value if isinstance(name, Enum) else name
        if isinstance(name, str):
            return name
    return "" if isinstance(step, Mapping) else type(step).__name__


def _holds_steps(name: str, value: object, tool: str) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(item, BaseModel) or dataclasses.is_dataclass(item) for item in items):
        return True
    if name in lexicon("tool_arguments")["step_list_fields"]:
        return isinstance(value, list | tuple | Mapping)
    return not tool and bool(items) and all(isinstance(item, Mapping) for item in items)


def _typed_references(step: object) -> Iterator[Reference]:
    if not isinstance(step, BaseModel):
        return
    for name, field in type(step).model_fields.items():
        if marker := _marker_in([*field.metadata, field.annotation]):
            held = getattr(step, name)
            creates = marker.refers is Refers.NEW_PATH
            for value in held if isinstance(held, list | tuple) else [held]:
                if isinstance(value, str):
                    refers = Refers.PATH if creates else marker.refers
                    yield Reference(name, value, refers, Use.CREATES if creates else Use.NEEDS)


def _marker_in(annotations: list[object]) -> MustResolve | None:
    for annotation in annotations:
        if isinstance(annotation, MustResolve):
            return annotation
        if marker := _marker_in(list(get_args(annotation))):
            return marker
    return None
