"""The names from code that an answer uses: symbols, and the keys of settings."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from grounding_core.checks.code.cues import cue, has_noun
from grounding_core.checks.code.paths.mentions import Shape, path_mentions
from grounding_core.checks.code.usage import surroundings
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.evidence.workspace.definitions import (
    IDENTIFIER,
    find_definitions,
    parenthesised,
)
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.spans import Span, SpanSet

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,200}+"
CHAIN = rf"{_NAME}(?:(?:\.|::|->|#){_NAME}){{0,12}}+"
_WHOLE_CODE = re.compile(rf"(?:await |new |def |class |[@.&*]{{1,2}})?({CHAIN})!?(\(.*\))?[;:]?")
CALL = re.compile(rf"(?<![\w$\\])({CHAIN})(?=\()")
_IN_PROSE = re.compile(
    r"(?<![\w./\\@#$-])(?:[A-Za-z][A-Za-z0-9]*+\.){0,4}+"
    r"(?:[A-Za-z0-9]*+_\w++|[A-Za-z][a-z0-9]++[A-Z]\w*+|[A-Za-z]\w*+(?=\(\)))(?![/@-]|\.\w)"
)
_PROSE_HINT = re.compile(r"[_)A-Z](?:(?<=_)|(?<=\(\))|(?<=[a-z][A-Z]))")
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|[a-z][A-Z]|^_+[A-Za-z]{3}")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
_ENVIRONMENT_READ = re.compile(
    r"(?:export |\$\{?|\$env:|%|(?:process|import\.meta)\.env\."
    r"|.{0,20}(?i:env)\w{0,8}(?:\.\w{1,6})?[(\[]['\"])?"
    r"([A-Z][A-Z0-9_]{2,200}+)(?:[}%]|['\"].*|(?: ?=|:).*)?"
)
_KEY = re.compile(r"\[?([A-Za-z_][\w-]*+(?:\.[\w-]++)*+)\]?(?:(?: ?=|: ).*|:)?")
_KEYWORD_ARGUMENT = re.compile(rf"[(\[{{]|[)\]}}]|(?<![\w.])({_NAME}) ?=(?![=>])")
_PASSED_TO = re.compile(rf"(?:Pass|(?:can|[Jj]ust) pass) `({_NAME})=[^`\n]{{1,40}}+` to `$")
STRING_OR_COMMENT = re.compile(
    r'"""(?s:.){0,4000}?"""|"(?:[^"\\\n]|\\.){0,400}+"|\'(?:[^\'\\\n]|\\.){0,400}+\'|(?:(?<!\S)#|//)[^\n]*+'
)
_BOUND = re.compile(
    rf"\b(?:for|as|lambda) ({_NAME})|^[ \t]*+({_NAME}(?:, {_NAME}){{1,8}}) =", re.MULTILINE
)


@dataclass(frozen=True, slots=True)
class NameMention:
    """A name such as `Client.send`, or a key such as `server.port`.

    Attributes:
        parts: Where each of its dotted parts stands.
        keywords: The keyword arguments that it is called with.
        called: Whether parentheses follow it.
        is_key: Whether it names a setting or an environment variable.
        embedded: Whether it is only a piece of an expression.
    """

    start: int
    end: int
    parts: tuple[Span, ...]
    keywords: tuple[Span, ...] = ()
    called: bool = False
    is_key: bool = False
    embedded: bool = False


def is_compound(name: str) -> bool:
    """Whether a name is spelled as only code is: snake_case, camelCase or _private."""
    return _COMPOUND.search(name) is not None


def name_mentions(answer: Answer) -> list[NameMention]:
    """The names in an answer's inline code and prose. Use it as a view."""
    found = [name for code in answer.regions.inline_code for name in _in_code(answer, code)]
    if _PROSE_HINT.search(answer.prose):
        found += _in_prose(answer)
    if not found:
        return []
    paths = SpanSet(path for path in answer.view(path_mentions) if path.shape is not Shape.SLASHED)
    names = (name for name in found if not paths.overlaps(name.start, name.end))
    return sorted(names, key=lambda name: name.start)


def mention_at(text: str, start: int, end: int) -> NameMention:
    """The name in `text[start:end]`, with the call that follows it."""
    parts = tuple(Span(*part.span()) for part in IDENTIFIER.finditer(text, start, end))
    arguments = parenthesised(text, end)
    keywords = tuple(_keywords(text, arguments)) if arguments else ()
    return NameMention(start, end, parts, keywords, called=text.startswith("(", end))


def _keywords(text: str, arguments: Span) -> Iterator[Span]:
    depth = 0
    code = without_strings(text[arguments.start : arguments.end])
    for token in _KEYWORD_ARGUMENT.finditer(code):
        if token[1] is None:
            depth += 1 if token[0] in "([{" else -1
        elif depth == 0:
            yield Span(arguments.start + token.start(1), arguments.start + token.end(1))


def without_strings(code: str) -> str:
    """Code with its strings and comments blank."""
    return STRING_OR_COMMENT.sub(lambda skipped: " " * len(skipped[0]), code)


def _in_code(answer: Answer, code: Code) -> Iterator[NameMention]:
    if key := _key(answer, code):
        yield key
        return
    calls = CALL.finditer(without_strings(code.text))
    if whole := _WHOLE_CODE.fullmatch(code.text):
        mention = mention_at(answer.text, code.start + whole.start(1), code.start + whole.end(1))
        if passed := _PASSED_TO.search(answer.text, max(code.start - 120, 0), code.start):
            mention = replace(mention, keywords=(*mention.keywords, Span(*passed.span(1))))
        yield mention
        calls = (call for call in calls if call.start() >= whole.end(1))
    for call in calls:
        mention = mention_at(answer.text, code.start + call.start(), code.start + call.end())
        yield replace(mention, embedded=True)


def _key(answer: Answer, code: Code) -> NameMention | None:
    found = _ENVIRONMENT_READ.fullmatch(code.text)
    if not found or not (found.start(1) or _CONSTANT.fullmatch(found[1])):
        found = _KEY.fullmatch(code.text)
        if not found or not _is_called_a_setting(answer, code):
            return None
    start, end = code.start + found.start(1), code.start + found.end(1)
    return NameMention(start, end, (Span(start, end),), is_key=True)


def _is_called_a_setting(answer: Answer, code: Code) -> bool:
    if has_noun(answer, code, "config_nouns"):
        return True
    before, after = surroundings(answer, code)
    if before.split()[-1:] != ["set"] and not after.startswith(("is set in", "in ")):
        return False
    sentence = answer.sentence_at(code.start)
    following = answer.text[code.end : min(sentence.end, code.end + 80)] if sentence else ""
    return _SETTINGS_FILE.search(following) is not None or (
        before.split()[-1:] == ["set"]
        and not code.text.startswith(("self.", "this."))
        and "." in code.text
    )


_SETTINGS_FILE = re.compile(
    r"\bin (?:the |your )?`?[\w./-]*\.(?:ya?ml|toml|json|ini|cfg|conf|env|properties)\b"
)


def _in_prose(answer: Answer) -> Iterator[NameMention]:
    """Without backticks a name needs parentheses or a noun: "iPhone" and "COVID_19" are words."""
    for found in _IN_PROSE.finditer(answer.prose):
        span = Span(*found.span())
        if _CONSTANT.fullmatch(found[0]):
            before, after = surroundings(answer, span)
            if cue("environment").search(f"{before[-30:]} {after[:30]}"):
                yield NameMention(*span, (span,), is_key=True)
        elif answer.prose.startswith("()", span.end) or (
            is_compound(found[0]) and has_noun(answer, span, "definition_nouns")
        ):
            yield mention_at(answer.prose, *span)


def own_names(answer: Answer) -> frozenset[str]:
    """The names that an answer's own code defines, binds or takes as parameters. Use as a view."""
    names: set[str] = set()
    for code in (*answer.regions.code_blocks, *answer.regions.inline_code):
        for definition in find_definitions(code.text):
            names.add(definition.name)
            if definition.kind == "function" and (
                taken := parenthesised(code.text, definition.end)
            ):
                names.update(IDENTIFIER.findall(code.text, *taken))
        for bound in _BOUND.finditer(code.text):
            names.update(IDENTIFIER.findall(bound[1] or bound[2]))
    return frozenset(names)


def names_defined_in_blocks(answer: Answer) -> frozenset[str]:
    """The names that an answer's programs define. A shell or a settings file only sets them."""
    blocks = (block for block in answer.regions.code_blocks if is_programming(block.language))
    return frozenset(found.name for block in blocks for found in find_definitions(block.text))


def is_programming(language: str) -> bool:
    """Whether a code block's label is that of a programming language."""
    return language in standard("languages")
