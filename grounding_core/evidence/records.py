"""JSON, JSON Lines and Python reprs in a source, read as flat fields with their offsets."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.evidence.content import Content

_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
_NAME = r"[A-Za-z_][\w.]{0,80}+"
_ARGUMENT = r"[A-Za-z_]\w{0,80}+(?==)"
_OPENING = re.compile(r"""\{\s{0,200}+["']|\[\s{0,200}+\{""")
# Elsewhere than at the start of a source, a bare list or a call is more likely prose or code.
_WHOLE_SOURCE_OPENING = re.compile(rf"\s*+(?=\[|\{{|(?=[A-Z]){_NAME}\({_ARGUMENT})")
_ITEM = re.compile(
    rf"""[\s,]*+(?:(?:(?P<key>{_STRING})|(?P<bare_key>{_ARGUMENT}|\d++))\s*+[:=]\s*+)?
    (?:(?P<TEXT>{_STRING})
      |(?P<NUMBER>-?\d++(?:\.\d++)?(?:[eE][-+]?\d++)?)(?=\s*+[,\]}})])
      |(?P<record>\{{|{_NAME}\((?={_ARGUMENT}))
      |(?P<list>[\[(])
      |(?P<close>[\]}})])
      |(?P<TRUE>true|True)\b|(?P<FALSE>false|False)\b|(?P<NULL>null|None|NaN|nan)\b
      |(?P<OTHER>{_NAME}\((?:[^()\n]|\([^()\n]{{0,200}}+\)){{0,300}}+\)|<[^<>\n]{{1,200}}+>))""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))")
_ESCAPED_SPACE = {"n": "\n", "r": "\r", "t": "\t"}
_KEY_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_DEEPEST = 64


class FieldKind(Enum):
    """The type of a field's value."""

    TEXT = auto()
    NUMBER = auto()
    TRUE = auto()
    FALSE = auto()
    NULL = auto()
    OTHER = auto()  # a repr such as Decimal('1.50') or datetime.date(2024, 1, 2)


_KINDS = dict(FieldKind.__members__)


@dataclass(slots=True, eq=False)
class Record:
    """An object. `path` holds the keys that lead to it, and `fields` its own values.

    Attributes:
        listed: Whether it stands alone or in a list, and so is a thing of its own and not just a
            group of its parent's fields.
    """

    path: tuple[str, ...]
    parent: Record | None
    listed: bool
    fields: list[Field] = field(default_factory=list, repr=False)

    def lineage(self) -> Iterator[Record]:
        """This record, then each one around it."""
        record: Record | None = self
        while record is not None:
            yield record
            record = record.parent

    @property
    def entity(self) -> Record:
        """The nearest record, from this one outwards, that is a thing of its own."""
        return self if self.listed or self.parent is None else self.parent.entity


class Field(NamedTuple):
    """One value. Each item of a list is a field with the list's path.

    Attributes:
        path: The keys that lead to it, outermost first, without positions in lists.
        raw: The value as written, without its quotes: `text[start:end]`.
        key_start: Where its key starts, or else where it does; for quoting both.
    """

    path: tuple[str, ...]
    kind: FieldKind
    raw: str
    start: int
    end: int
    key_start: int
    record: Record
    quoted: bool = False

    @property
    def value(self) -> str:
        """The value with its escapes resolved."""
        return _unescaped(self.raw)

    @property
    def pair_end(self) -> int:
        """Where the value ends, with its closing quote."""
        return self.end + self.quoted


def read_fields(content: Content) -> list[Field]:
    """The fields of every record in a source, in order. Use as `content.view(read_fields)`.

    A record that is cut off or malformed gives the fields that come before the fault.
    """
    text = content.text
    fields: list[Field] = []
    whole = _WHOLE_SOURCE_OPENING.match(text)
    position = _read_value(text, whole.end(), fields) if whole else 0
    has_braces = "{" in text
    while has_braces and (opening := _OPENING.search(text, position)):
        position = max(_read_value(text, opening.start(), fields), opening.start() + 1)
    return fields


def key_words(key: str) -> list[str]:
    """The words of a key in lower case: "hasAirCon" and "has_air_con" give the same three."""
    return [word.lower() for word in _KEY_WORD.findall(key)]


def _read_value(text: str, position: int, fields: list[Field]) -> int:
    """Add the fields of the record or list that opens at a position. Returns where it ends."""
    around: list[tuple[tuple[str, ...], Record | None, bool]] = []
    path: tuple[str, ...] = ()
    record: Record | None = None
    in_list = True
    while (item := _ITEM.match(text, position)) and len(around) < _DEEPEST:
        group = str(item.lastgroup)
        key = _unescaped(item["key"][1:-1]) if item["key"] else item["bare_key"]
        if group == "close":
            if not around:
                break
            path, record, in_list = around.pop()
        elif in_list != (key is None):
            break
        elif group in _KINDS:
            if record is not None:
                fields.append(_field(item, path if key is None else (*path, key), record))
                record.fields.append(fields[-1])
        else:
            around.append((path, record, in_list))
            path = path if key is None else (*path, key)
            record = Record(path, record, listed=in_list) if group == "record" else record
            in_list = group == "list"
        position = item.end()
        if not around:
            break
    return position


def _field(item: re.Match[str], path: tuple[str, ...], record: Record) -> Field:
    group = str(item.lastgroup)
    start, end = item.span(group)
    key_start = max(item.start("key"), item.start("bare_key"))
    key_start = start if key_start < 0 else key_start
    if quoted := group == "TEXT":
        start, end = start + 1, end - 1
    return Field(path, _KINDS[group], item.string[start:end], start, end, key_start, record, quoted)


def _unescaped(raw: str) -> str:
    return _ESCAPE.sub(_escaped_character, raw) if "\\" in raw else raw


def _escaped_character(escape: re.Match[str]) -> str:
    code = escape[1] or escape[2]
    return chr(int(code, 16)) if code else _ESCAPED_SPACE.get(escape[3], escape[3])
