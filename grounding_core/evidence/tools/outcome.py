"""How a tool call ended. Many tools report a failure in their result instead of raising."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cache

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.names import leaves, name_words, word_set
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.words import stem

_FIELD = re.compile(r"^(\w[\w ]{0,24}) ?[:=] ?(.*)$", re.MULTILINE)
_ERROR_OPENING = re.compile(
    r"\W{0,4}(?:(?:\w+[ _.]){0,3}\w{0,40}(?:error|exception)"
    r"(?: ?[:>(\]!]| -?\d| executing| calling)"
    r"(?! ?(?:null|none|false|0)\b)|error\b(?!s|\W{1,3}(?:null|none|false|0)\b)"
    r"|traceback \(|fatal:"
    r"|(?:(?:http\S{0,4}|status(?: code)?:?|response) \[?)[45]\d\d\b"
    r"|[45]\d\d:? [a-z]+ ?[a-z]*(?:$|:)"
    r")|\s*[❌✗✘⛔🚫]",
    re.IGNORECASE,
)
_NO_TROUBLE = re.compile(
    r"\b(?:no|0|without|zero) (?:error|fail|conflict)\w*|\b(?:failed|errors?)\W+0"
)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")""")
_LONGEST_NOTICE = 400
_LONGEST_PARSED = 50_000
_DEEPEST = 3


class Outcome(IntEnum):
    """How a call ended, from best to worst."""

    DONE = 0
    PENDING = 1
    FAILED = 2


def outcome_of(content: Content) -> Outcome:
    """How the call behind a tool result ended. Use it as a view."""
    call = content.source.tool_call
    if call and not call.succeeded:
        return Outcome.FAILED
    given = [str(value) for _, value in leaves(call.arguments)] if call else []
    # "rejected" is the success of `reject_claim`, and of `set_status("rejected")`.
    asked = [call.name if call else "", *(value for value in given if len(value) < 20)]
    own = frozenset(stem(word) for name in asked for word in name_words(name))
    return _Reader(own, [value.lower() for value in given if " " in value]).read(
        content.source.text
    )


def as_record(text: str) -> object:
    """The value that a short text holds as JSON or as a Python literal; else None."""
    text = text.strip()
    if len(text) <= _LONGEST_PARSED and text.startswith(("{", "[")):
        for parse in (json.loads, ast.literal_eval):
            try:
                return parse(text)
            except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                continue
    return None


class _Reader:
    def __init__(self, own_stems: frozenset[str], echoes: list[str]) -> None:
        self._own_stems = own_stems
        self._echoes = echoes

    def read(self, result: object, depth: int = 0) -> Outcome:
        if isinstance(result, str):
            result = as_record(result) or result.strip()
        if isinstance(result, str):
            return self._text(result)
        if isinstance(result, list) and len(result) == 1:
            result = result[0]
        if isinstance(result, Mapping) and depth <= _DEEPEST:
            return max(self._fields(result, depth), default=Outcome.DONE)
        return Outcome.DONE

    def _fields(self, record: Mapping[object, object], depth: int) -> Iterator[Outcome]:
        fields = {"".join(name_words(str(key))): value for key, value in record.items()}
        confirmed = any(fields.get(key) is True for key in _words("success_keys"))
        # The text in a record of some thing is that thing's, not a notice about the call.
        is_thing = any(name_words(str(key))[-1:] == ["id"] for key in record)
        for key, value in fields.items():
            said = str(value)[:_LONGEST_NOTICE].lower().strip("'\" ")
            is_own_verb = key.endswith(("ed", "sent")) and stem(key) in self._own_stems | {"sent"}
            if (
                (said == "false" and (key in _words("success_keys") or is_own_verb))
                or (key in _words("error_keys") and said not in _lists()["no_error"])
                or (key in _words("exit_keys") and said not in ("0", "none"))
                or (key in _words("count_keys") and said == "0")
                or (key in _words("status_keys") and re.fullmatch(r"[45]\d\d", said))
            ):
                yield Outcome.FAILED
            elif key in _words("status_keys") and isinstance(value, str) and len(said) < 30:
                yield self._state(value)
            if key in _words("message_keys") and not (
                isinstance(value, str) and (confirmed or is_thing)
            ):
                yield self.read(value, depth + 1)

    def _state(self, state: str) -> Outcome:
        words = {word for word in name_words(state) if stem(word) not in self._own_stems}
        if words & _words("failed_states"):
            return Outcome.FAILED
        return Outcome.PENDING if words & _words("pending_states") else Outcome.DONE

    def _text(self, text: str) -> Outcome:
        head = text[:_LONGEST_NOTICE].lower()
        for echo in self._echoes:
            head = head.replace(echo[:_LONGEST_NOTICE], " ")
        if _ERROR_OPENING.match(head) or head == "false":
            return Outcome.FAILED
        fields = _FIELD.findall(text[:_LONGEST_PARSED])
        if len(fields) > 1 and _FIELD.match(text):
            return self.read(dict(fields), _DEEPEST)
        if len(text) > _LONGEST_NOTICE and "\n" not in head:
            head = head.partition(". ")[0]
        line = _QUOTED.sub(" ", _NO_TROUBLE.sub(" ", head.partition("\n")[0]))
        first = line.partition(" ")[0]
        if first.endswith("ed") and stem(first) in self._own_stems:  # "Deleted 14 files; 1 failed"
            return Outcome.DONE if " 0 " not in line[:20] else Outcome.FAILED
        for outcome, group in ((Outcome.FAILED, "failed"), (Outcome.PENDING, "pending")):
            for found in _phrases(group).finditer(line):
                is_afterthought = _phrases("succeeded").search(line, 0, found.start())
                if stem(found[0]) not in self._own_stems and not (
                    is_afterthought and outcome is Outcome.FAILED
                ):
                    return outcome
        return Outcome.DONE


def _lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = lexicon("actions")["outcome"]
    return lists


def _words(group: str) -> frozenset[str]:
    return word_set("actions", "outcome", group)


@cache
def _phrases(group: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z/.-]){any_of(_lists()[group])}(?![a-z]|[./-]\w)")
