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
from grounding_core.evidence.tools.purpose import families_of, verbs
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.words import stem, words_in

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
# How a printed result object, a log or a bare code ends.
_FLAGGED = re.compile(
    r"\b(?:is_?[eE]rror=True|(?:success|ok)=False|exit(?:ed with)? (?:code|status) [1-9]\d*$)"
    r"|\nError: .*$|^E(?:RR)?_[A-Z_]+$"
)
_TEXT_OF_OBJECT = re.compile(r"""[^'"]{0,80}\(type='text', text=['"]""")
_NO_TROUBLE = re.compile(
    r"\b(?:no|0|without|zero) (?:error|fail|conflict|content|output|issue|problem|warning)\w*"
    r"|\b(?:failed|errors?)\W+0"
)
_OPENING_END = re.compile(r"[.;!:,] | - | \(")
_NEGATION = re.compile(
    r"(?<!will )(?<!^do )(?:\bnot|n't|\bcannot)\b"
    r"|^\W*(?:there (?:is|are) )?(?:no|nothing|unknown|missing) (?!further|action)"
)
_QUOTED = re.compile(r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")""")
_LONGEST_NOTICE = 400
_LONGEST_PARSED = 50_000
_DEEPEST = 4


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
    # So is "blocked" of `freeze_card`.
    own |= {verb for verb in verbs("failing") if families_of([verb]) & families_of(own)}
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
        if isinstance(result, list) and depth <= _DEEPEST:
            return min((self.read(each, depth + 1) for each in result[:20]), default=Outcome.DONE)
        if isinstance(result, Mapping) and depth <= _DEEPEST:
            return max(self._fields(result, depth), default=Outcome.DONE)
        return Outcome.DONE

    def _fields(self, record: Mapping[object, object], depth: int) -> Iterator[Outcome]:
        fields = {"".join(name_words(str(key))): value for key, value in record.items()}
        # The text in a record of some thing is that thing's, not a notice about the call.
        is_thing = any(name_words(str(key))[-1:] == ["id"] for key in record)
        own = {key for key in fields if key.endswith("ed") and stem(key) in self._own_stems}
        own |= fields.keys() & _words("done_keys")
        confirmed = any(fields.get(key) is True for key in _words("success_keys"))
        # `{"archived": 12, "errors": [...]}` did some of its work.
        if any(isinstance(count := fields[key], int) and count > 0 for key in own):
            return
        for key, value in fields.items():
            said = str(value)[:_LONGEST_NOTICE].lower().strip("'\" ")
            if (
                (said in ("false", "0") and (key in own or key in _words("success_keys")))
                or (key in _words("error_keys") and said not in _lists()["no_error"])
                or (key in _words("exit_keys") and said not in ("0", "none"))
                or (key in _words("count_keys") and said == "0")
                or (key in _words("status_keys") and re.fullmatch(r"[45]\d\d|-32\d{3}", said))
            ):
                yield Outcome.FAILED
            elif key in _words("status_keys") and isinstance(value, str) and len(said) < 30:
                yield self._state(value)
            is_notice = key in _words("message_keys") and not (confirmed or is_thing)
            is_envelope = key in _words("envelope_keys") or len(fields) == 1
            if is_notice or (is_envelope and not isinstance(value, str)):
                yield self.read(value, depth + 1)

    def _state(self, state: str) -> Outcome:
        words = {word for word in name_words(state) if stem(word) not in self._own_stems}
        if words & _words("failed_states"):
            return Outcome.FAILED
        return Outcome.PENDING if words & _words("pending_states") else Outcome.DONE

    def _text(self, text: str) -> Outcome:
        wrapper = _TEXT_OF_OBJECT.match(text)
        head = text[wrapper.end() if wrapper else 0 :][:_LONGEST_NOTICE].lower()
        for echo in self._echoes:
            head = head.replace(echo[:_LONGEST_NOTICE], " ")
        if (
            _ERROR_OPENING.match(head)
            or head == "false"
            or _FLAGGED.search(text[-_LONGEST_NOTICE:])
        ):
            return Outcome.FAILED
        fields = _FIELD.findall(text[:_LONGEST_PARSED])
        if len(fields) > 1 and _FIELD.match(text):
            return self.read(dict(fields), _DEEPEST)
        if len(text) > _LONGEST_NOTICE and "\n" not in head:
            head = head.partition(". ")[0]
        line = _QUOTED.sub(" ", _NO_TROUBLE.sub(" ", head.partition("\n")[0]))
        # What is told first decides: "Deleted 14 files; 1 failed", "Sent. It cannot be undone."
        opening = _OPENING_END.split(line)[0]
        words = words_in(opening)
        is_done = any(word in _lists()["succeeded"] or self._is_own(word) for word in words)
        if _NEGATION.search(opening) or (is_done and "0" in words[:3]):
            return Outcome.FAILED
        for outcome, group in ((Outcome.FAILED, "failed"), (Outcome.PENDING, "pending")):
            told = opening if is_done and outcome is Outcome.FAILED else line
            if any(
                stem(found[0]) not in self._own_stems for found in _phrases(group).finditer(told)
            ):
                return outcome
        return Outcome.DONE

    def _is_own(self, word: str) -> bool:
        """Whether a word is the participle of the call's own verb, or of one like it."""
        verb = stem(word)
        is_kin = verb in self._own_stems or families_of([verb]) & families_of(self._own_stems)
        is_past = word.endswith("ed") and verb not in verbs("failing")
        return bool(is_kin and is_past) or word in _words("irregular")


def _lists() -> dict[str, list[str]]:
    lists: dict[str, list[str]] = lexicon("actions")["outcome"]
    return lists


def _words(group: str) -> frozenset[str]:
    return word_set("actions", "outcome", group)


@cache
def _phrases(group: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z/.-]){any_of(_lists()[group])}(?![a-z]|[./-]\w)")
