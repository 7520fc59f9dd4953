"""Reads a plan, in any of its usual shapes, as the values that its steps refer to."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from itertools import product
from typing import NamedTuple, get_args

from pydantic import BaseModel

from grounding_core.checks.code.own_code import file_changes
from grounding_core.evidence.tools.actions import Action, ActionKind
from grounding_core.evidence.tools.file_names import join, normalise
from grounding_core.evidence.tools.names import leaves, name_words
from grounding_core.evidence.tools.path_arguments import Use, path_arguments
from grounding_core.plans.fields import MustResolve
from grounding_core.plans.references import Refers
from grounding_core.text.lexicon import lexicon


class Reference(NamedTuple):
    """A value in a step."""

    field: str
    value: str
    refers: Refers
    use: Use


class Move(NamedTuple):
    """A file or folder that a step moves or copies."""

    origin: str
    destination: str
    keeps_origin: bool = False


class Step(NamedTuple):
    """A step's tool, the values that must resolve, and its text.

    Attributes:
        written: The code that it writes, and the names that it brings in.
    """

    tool: str
    references: list[Reference]
    prose: str = ""
    written: str = ""
    moves: Sequence[Move] = ()
    arguments: Mapping[str, object] = {}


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
    own = {*words["step_text_fields"], *words["step_tool_fields"], "id"}
    passed = {name: value for name, value in fields.items() if name not in own}
    for name in words["step_argument_fields"]:
        if (arguments := _fields(fields.get(name))) is not None:
            passed = arguments
            typed += _typed_references(fields.pop(name))
            fields |= {k: v for k, v in arguments.items() if all(k != r.field for r in typed)}
    nested = [fields.pop(name) for name in list(fields) if _holds_steps(name, fields[name], tool)]
    named = [Reference(n, path, Refers.PATH, use) for n, path, use in path_arguments(tool, fields)]
    texts = {name: value for name, value in fields.items() if isinstance(value, str)}
    commands = [
        name for name in lexicon("actions")["arguments"]["command"].split() if name in texts
    ]
    changes = [(name, change) for name in commands for change in file_changes(texts[name])]
    writes = [(name, change) for name, change in changes if change.kind is ActionKind.WRITE]
    made = (Reference(name, each.path or "", Refers.PATH, Use.CREATES) for name, each in writes)
    moves = [
        Move(origin.value, destination.value)
        for origin, destination in product(named, named)
        if (origin.use, destination.use) == (Use.REMOVES, Use.CREATES)
    ]
    yield Step(
        tool,
        [*typed, *named, *made],
        prose="\n".join(texts[name] for name in words["step_text_fields"] if name in texts),
        written="\n".join(
            [*_written(tool, fields), *(change.written for _, change in changes)]
        ).strip(),
        moves=[*moves, *(move for _, each in writes for move in _moves(each))],
        arguments={name: value for name, value in passed.items() if name in fields},
    )
    for part in nested:
        yield from read_steps(part)


def _written(tool: str, fields: Mapping[str, object]) -> Iterator[str]:
    words = lexicon("tool_arguments")
    adds = not set(name_words(tool)).isdisjoint(words["creating_verbs"])
    names = {*words["step_content_fields"], *(words["step_name_fields"] if adds else ())}
    return (value for keys, value in leaves(fields) if keys[-1] in names and isinstance(value, str))


def _moves(write: Action) -> Iterator[Move]:
    """What `mv` or `cp` takes to the path that it writes."""
    if write.tool in ("mv", "cp") and write.path:
        *origins, destination = write.calls[0].operands
        folder = write.path.removesuffix(normalise(destination)).rstrip("/")
        yield from (Move(join(folder, at), write.path, write.tool == "cp") for at in origins)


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
