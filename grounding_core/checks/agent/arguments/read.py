"""Picks out the arguments of a call that need a source, by their names and their shapes."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from grounding_core.evidence.tools.names import keeps_notes, leaves, name_words, unwrapped, word_set
from grounding_core.evidence.tools.outcome import as_record
from grounding_core.evidence.tools.path_arguments import Use, path_arguments
from grounding_core.evidence.tools.purpose import purpose_of
from grounding_core.model import ToolCall

EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d][\w-]+")
_URL = re.compile(r"(?:[a-z]{2,10}://|www\.)\S+", re.IGNORECASE)
_DATE = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ][\d:.+Z-]*)?")
_NUMBER = re.compile(r"[-$€£]{0,2}\d[\d,]{0,20}(?:\.\d+)?")
# One token of letters and digits, a long number, or an IP address; not a version or a time.
_ID_SHAPE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])#?\w[\w.-]{4,}|\d{6,}|\d+(?:\.\d+){3}")
# Versions, times, subnets and git's revisions are worked out, not handed over.
_WORKED_OUT = re.compile(r"v\d+(?:\.\d+)+\S*|\d{8}T\d{4,6}Z?|[\d.]+/\d\d?|HEAD[~^]\d*")
_LONGEST_VALUE = 500


class Holds(StrEnum):
    """What an argument holds."""

    ID = "id"
    CODE = "code"  # looks like an id, though its name does not say so
    EMAIL = "email"
    STREET = "street"
    URL = "url"
    PATH = "path"
    AMOUNT = "amount"
    DATE = "date"


class Argument(NamedTuple):
    """A value that must have come from somewhere."""

    name: str
    value: str
    holds: Holds
    is_for_look_up: bool = False


def read_arguments(
    call: ToolCall, schema: Mapping[str, object] | None = None, exempt: Collection[str] = ()
) -> Iterator[Argument]:
    """The values in a call, nested ones included, that need a source."""
    call = unwrapped(call)
    paths = {(path.name, path.path): path.use for path in path_arguments(call.name, call.arguments)}
    offered = {
        str(value) for keys, value in leaves(schema) if keys[-1] in ("enum", "default", "const")
    }
    tool, purpose = name_words(call.name), purpose_of(call)
    for keys, given in _values(call.arguments):
        name, value = keys[-1], str(given).strip()
        value = value.removesuffix(".0") if isinstance(given, float) else value
        words = [word.removesuffix("s") if word[-2:] != "ss" else word for word in name_words(name)]
        if isinstance(given, bool) or value in offered or any(key in exempt for key in keys):
            continue
        if not words or not 0 < len(value) <= _LONGEST_VALUE or _is_free(words, value, tool):
            continue
        if emails := EMAIL.findall(value) if "/" not in value else []:
            yield from (Argument(name, email, Holds.EMAIL) for email in emails)
        elif use := paths.get((name, value)):
            if use is not Use.CREATES:
                yield Argument(name, value, Holds.PATH)
        elif (holds := _holds(words, value)) and not (keeps_notes(call) and keys[1:]):
            # A look-up's price and date only narrow a search.
            is_filter = purpose.only_looks and holds in (Holds.AMOUNT, Holds.DATE)
            is_new = words == ["name"] and not (purpose.only_looks or purpose.families - {"create"})
            if not is_filter and not (holds is Holds.CODE and (is_new or given != value)):
                yield Argument(name, value, holds, purpose.only_looks)


def _values(arguments: Mapping[str, object]) -> Iterator[tuple[tuple[str, ...], object]]:
    """Models often pass a list or an object as a string of JSON."""
    for keys, value in leaves(arguments):
        record = as_record(value) if isinstance(value, str) else None
        yield from leaves(record, keys) if record is not None else [(keys, value)]


def _named(words: Collection[str], group: str, table: str = "holds") -> bool:
    return not word_set("tool_arguments", table, group).isdisjoint(words)


def _is_free(words: list[str], value: str, tool: list[str]) -> bool:
    """Whether the value is the model's to choose: free text, a query, a setting or a new name."""
    last = words[-1:]
    if _named(last, "free_text") or _named(words, "made_up", "words"):
        return True
    if _named([value.lower()], "conventional", "words") or _WORKED_OUT.fullmatch(value):
        return True
    if _named(last, "setting"):
        return not _URL.match(value)
    creates = _named(tool, "makes_new", "words")
    # `create_project(project_id=...)` names the new thing; `create_task(project_id=...)` does not.
    is_own = creates and words[:-1] in ([], tool[-1:])
    if _named(tool, "searches", "words") and last in (["name"], ["filename"]):
        return True
    if _named(last, "new_name"):
        return is_own or "new" in words or (creates and last == tool[-1:])
    return is_own and last in (["id"], ["ref"]) and not _named(tool[-1:], "free_text")


def _holds(words: list[str], value: str) -> Holds | None:
    last, has_digits = words[-1:], any(map(str.isdigit, value))
    is_short = len(value.split()) <= 2 or not re.search(r"[a-z]{3}|\n", value)
    if _URL.fullmatch(value) or (last in (["url"], ["uri"], ["link"]) and "." in value):
        return Holds.URL
    if _DATE.fullmatch(value):
        return Holds.DATE if _named(words, "date") else None
    if (_named(last, "id") and is_short) or (last == ["address"] and " " not in value):
        return Holds.ID
    if _NUMBER.fullmatch(value) and (_named(last, "amount") or words[0] == "amount"):
        return Holds.AMOUNT
    if _named(words[-2:], "street") and " " in value and has_digits:
        return Holds.STREET
    is_position = value.isdigit() and len(value) < 4 and not _named(words, "numbered_things")
    is_code = (has_digits or (value.isupper() and len(value) > 4)) and "(" not in value
    if (_named(last, "numbered") or _named(last, "numbered_things")) and is_short:
        return Holds.ID if is_code and not is_position else None
    # Alone, "to" may as well be an airport, a language or a unit.
    if _named(last, "party") and is_short and (last != ["to"] or re.search(r"^[@#]|\d{5}", value)):
        return Holds.ID
    return Holds.CODE if _ID_SHAPE.fullmatch(value) else None
