"""What a definition rules out: members that a class lacks, keywords that a function refuses."""

from __future__ import annotations

import re
from typing import NamedTuple

from grounding_core.checks.base import Context
from grounding_core.checks.code.excerpts import Excerpt, excerpts_of
from grounding_core.checks.code.lookup import per_answer
from grounding_core.checks.code.symbols.resolve import Defined, SymbolIndex, definitions_by_name
from grounding_core.evidence.tools.actions import actions_of
from grounding_core.evidence.tools.file_names import is_source_file
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.evidence.workspace.definitions import (
    IDENTIFIER,
    Definition,
    body_of,
    find_definitions,
    parenthesised,
)

_CLASS_HEADER = re.compile(r"(?:\[[^\]]{0,200}\]|<[^>]{0,200}>)?(?: = (?=\{))?([^:{]{0,400}+)[:{]")
_DYNAMIC = re.compile(r"__getattr|setattr\(|metaclass|Proxy\(|\[\w+: string\]|\} [&|]")
_CONSTRUCTOR = re.compile(r"(?:def __init__|\bconstructor)(?=\()")
_FIELD = re.compile(r"^\W*+(?:readonly )?(\w++)\??:", re.MULTILINE)
_DECORATED = re.compile(
    r"@(?!(?:static|class|abstract)method|overr?(?:load|ide))\w[^\n]{0,200}+\n[^\n]{0,100}def $"
)
_RETURNED = re.compile(r"\)(?: ->|:) \"?(?:Promise<)?([A-Z]\w++)>?\"?(?=:| \{)")
_PARAMETER = re.compile(r"(?:^|,)\s*+(\w++)")
_LAST_PARAMETER = re.compile(
    r"(?:^|,)\s*+(?:\{(?P<keys>[^{}]*+)\}|\w++)\??"
    r"(?:: (?:Partial<)?(?P<type>[A-Z]\w++)>?(?: \| None)?)?"
    r"(?(keys)|(?(type)|(?!)))(?: ?= ?(?:\{\}|None))?,?\s*+$"
)
_MOST_ANCESTORS = 16


class Members(NamedTuple):
    """What a class and its known ancestors hold, or what a function takes.

    Attributes:
        mentioned: Every identifier in their bodies.
        defined: The names that they define.
        closed: Whether all of them were seen whole, so that there are no other members.
    """

    mentioned: frozenset[str]
    defined: frozenset[str]
    closed: bool
    source: Defined


def definitions(context: Context, name: str, *kinds: str) -> list[Defined]:
    """A name's definitions as a "type" or a "function": in the evidence, then in the workspace."""
    return [found for found in _definitions(context, name) if found.definition.kind in kinds]


@per_answer
def _definitions(context: Context, name: str) -> list[Defined]:
    found = context.evidence.view(SymbolIndex).definitions(name)
    for path, text in context.workspace.files_with(name) if context.workspace else ():
        if name not in (in_file := _defined_in(context, text)):
            break
        found += (Defined(definition, text, path) for definition in in_file[name])
    return found


@per_answer
def _defined_in(_: Context, text: str) -> dict[str, list[Definition]]:
    return definitions_by_name(text)


def file_of(found: Defined) -> str | None:
    """The file that holds a definition, if that is known."""
    shown = _excerpt_around(found)
    return found.origin if isinstance(found.origin, str) else shown.path if shown else None


def _excerpt_around(found: Defined) -> Excerpt | None:
    shown = [] if isinstance(found.origin, str) else found.origin.content.view(excerpts_of)
    at = found.definition.start
    return next((e for e in shown if e.verbatim and e.span.start <= at < e.span.end), None)


@per_answer
def members(context: Context, owner: str) -> Members | None:
    """The members of a class; None if no definition of it is known."""
    mentioned: set[str] = set()
    defined: set[str] = set()
    family, closed = [owner], True
    for name in family:
        classes = definitions(context, name, "type")
        closed &= any(map(_is_whole_class, classes)) and len(family) < _MOST_ANCESTORS
        for found in classes:
            body = found.code[slice(*body_of(found.code, found.definition)[0])]
            mentioned.update(IDENTIFIER.findall(body))
            defined.update((each.name for each in find_definitions(body)), _FIELD.findall(body))
            # A long string's lines may stand further left than the class, and cut it short.
            closed &= not _DYNAMIC.search(body) and not body.count('"""') % 2
            header = _CLASS_HEADER.match(body, len(name))
            bases = set(IDENTIFIER.findall(header[1] if header else "")) - standard("empty_bases")
            family += sorted(bases.difference(family))[: _MOST_ANCESTORS - len(family)]
    known = definitions(context, owner, "type")
    return Members(frozenset(mentioned), frozenset(defined), closed, known[0]) if known else None


@per_answer
def class_behind(context: Context, maker: str) -> str | None:
    """The class of a value that a class or an annotated function makes."""
    functions = definitions(context, maker, "function")
    if not functions:
        return maker if maker[1:] and maker[0].isupper() else None  # `G` is a graph
    ends = ((at.code, parenthesised(at.code, at.definition.end)) for at in functions)
    returned = (signature and _RETURNED.match(code, signature.end) for code, signature in ends)
    name, *others = {found[1] if found else None for found in returned}
    return None if others else name


@per_answer
def parameters(context: Context, name: str) -> Members | None:
    """The only keywords that a Python function or class takes; None if it may take others."""
    known = definitions(context, name, "function", "type")
    signatures = [_signature(found) for found in known]
    if known and all(each is None for each in signatures):
        return _fields(context, name)
    is_python = all(at.code.endswith(("def ", "class "), 0, at.definition.start) for at in known)
    if not known or not is_python or any(each is None or "**" in each for each in signatures):
        return None
    written = ",".join(filter(None, signatures))
    named = frozenset(_PARAMETER.findall(written)) - {"self", "cls"}
    # A decorator may give a function other arguments than it declares.
    starts = ((found.code, found.definition.start) for found in known)
    is_plain = not any(_DECORATED.search(code, max(at - 400, 0), at) for code, at in starts)
    return Members(frozenset(IDENTIFIER.findall(written)), named, is_plain, known[0])


def _fields(context: Context, name: str) -> Members | None:
    """The fields of a class that is seen whole and has no constructor but the one they make."""
    found = members(context, name)
    is_record = found and found.closed and found.mentioned.isdisjoint(standard("open_records"))
    return found if is_record else None


@per_answer
def option_keys(context: Context, name: str) -> Members | None:
    """The only keys in a function's last argument, if that is unpacked or of a known type."""
    known = definitions(context, name, "function", "type")
    signature, *others = {_signature(found) for found in known} or {None}
    last = _LAST_PARAMETER.search(signature) if signature and not others else None
    if last is None:
        return None
    if last["type"]:
        return members(context, last["type"])
    keys = frozenset(IDENTIFIER.findall(last["keys"]))
    return None if "..." in last["keys"] else Members(keys, keys, True, known[0])


def _signature(found: Defined) -> str | None:
    """The parameters of a function, or of a class's constructor, as they are written."""
    code, opening = found.code, found.definition.end
    if found.definition.kind == "type":
        constructor = _CONSTRUCTOR.search(code, *body_of(code, found.definition)[0])
        opening = constructor.end() if constructor else len(code)
    signature = parenthesised(code, opening)
    return code[slice(*signature)] if signature else None


def _is_whole_class(found: Defined) -> bool:
    """Whether all its members are shown: in a whole file, or in a chunk that has its end."""
    code, definition, origin = found.code, found.definition, found.origin
    is_object_type = code.startswith(" = {", definition.end)
    if not is_object_type and not code.endswith(("class ", "interface "), 0, definition.start):
        return False
    if isinstance(origin, str) or origin.content.source.whole_file:
        return True
    shown = _excerpt_around(found)
    is_chunk = is_source_file(origin.content.path or "") and not origin.content.view(actions_of)
    return bool(shown and shown.whole) or bool(is_chunk and body_of(code, definition)[1])
