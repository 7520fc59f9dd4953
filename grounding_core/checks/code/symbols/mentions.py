"""The names from code that an answer uses: symbols, keys of settings, and calls in its blocks."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from grounding_core.checks.code.cues import cue, cue_words, has_noun, surroundings
from grounding_core.checks.code.own_code import STRING_OR_COMMENT, without_strings
from grounding_core.checks.code.paths.mentions import Shape, path_mentions
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.evidence.workspace.definitions import IDENTIFIER, parenthesised
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.spans import Span, SpanSet

_NAME = r"[A-Za-z_][A-Za-z0-9_]{0,200}+"
_CHAIN = rf"{_NAME}(?:(?:\.|::|->|#){_NAME}){{0,12}}+"
_WHOLE_CODE = re.compile(rf"(?:await |new |def |class |[@.&*]{{1,2}})?({_CHAIN})!?(\(.*\))?[;:]?")
_CALL = re.compile(rf"(?<![\w$\\])({_CHAIN})(?=\()")
_IN_PROSE = re.compile(
    r"(?<![\w./\\@#$-])(?:[A-Za-z][A-Za-z0-9]*+\.){0,4}+"
    r"(?:[A-Za-z0-9]*+_\w++|[a-z][a-z0-9]++[A-Z][a-z]\w*+|[A-Za-z]\w*+(?=\(\)))(?![/@-]|\.\w)"
)
_COMPOUND = re.compile(r"[A-Za-z0-9]_+[A-Za-z0-9]|[a-z][A-Z]|^_+[A-Za-z]{3}")
_CONSTANT = re.compile(r"[A-Z][A-Z0-9]*+(?:_[A-Z0-9]++)++")
_ENVIRONMENT_READ = re.compile(
    r"(?:export |\$\{?|\$env:|%|(?:process|import\.meta)\.env\."
    r"|.{0,20}(?i:env)\w{0,8}(?:\.\w{1,6})?[(\[]['\"])?"
    r"([A-Z][A-Z0-9_]{2,200}+)(?:[}%]|['\"].*|(?: ?=|:).*)?"
)
_KEY = re.compile(r"\[?([A-Za-z_][\w-]*+(?:\.[\w-]++)*+)\]?(?:(?: ?=|: ).*|:)?")
_ARGUMENT_TOKEN = re.compile(
    rf"(?:(?<=[{{,])|(?<=\n))\s*+[\"']?(?P<key>{_NAME})[\"']?:(?!:)|{STRING_OR_COMMENT.pattern}"
    rf"|[(\[{{}}\])]|(?<![\w.])(?P<keyword>{_NAME}) ?=(?![=>])"
)
_PASSED_TO = re.compile(rf"(?:Pass|(?:can|[Jj]ust) pass) `({_NAME})=[^`\n]{{1,40}}+` to `$")
_SETTINGS_FILE = re.compile(
    r"\bin (?:the |your )?`?[\w./-]*\.(?:ya?ml|toml|json|ini|cfg|conf|env|properties)\b"
)
_ASSIGNED = re.compile(
    r"(?<![\w.])(\w{1,80}+)(?:: ?\w{1,80}+)? :?= (?:await |new |&)?"
    r"(?:(?:\w{1,80}+\.)?(?:New(?=[A-Z]))?(\w{1,80}+)(?:::new)?(?=[({]))?"
)
_ENTERED = re.compile(r"\bwith (?:\w{1,80}+\.)?([A-Z]\w{0,80}+)\([^()\n]{0,200}+\) as (\w{1,80}+)")
_ANNOTATED = re.compile(r"[(,] ?(\w{1,80}+): ([A-Z]\w{0,80}+)(?=[,)])")
_BRACKET = re.compile(r"[()]")
_DEEPEST_CALL = 12
_FOLLOWED = re.compile(r"\s{0,40}+[.\[(?]")


@dataclass(frozen=True, slots=True)
class NameMention:
    """A name such as `Client.send`, or a key such as `server.port`.

    Attributes:
        names: Its dotted parts.
        parts: Where each of those stands.
        keywords: The keyword arguments that it is called with.
        option_keys: The keys of the object or dict that is written out as its last argument.
        called: Whether parentheses follow it.
        is_key: Whether it names a setting or an environment variable.
        embedded: Whether it is only a piece of an expression.
        in_block: Whether it is a call in a code block.
        owner: The class or function that made what it is called on; else that thing's name.
    """

    start: int
    end: int
    names: tuple[str, ...]
    parts: tuple[Span, ...]
    keywords: tuple[Span, ...] = ()
    option_keys: tuple[Span, ...] = ()
    called: bool = False
    is_key: bool = False
    embedded: bool = False
    in_block: bool = False
    owner: str | None = None


def is_compound(name: str) -> bool:
    """Whether a name is spelled as only code is: snake_case, camelCase or _private."""
    return _COMPOUND.search(name) is not None


def name_mentions(answer: Answer) -> list[NameMention]:
    """The names in an answer's inline code and prose. Use it as a view."""
    found = [name for code in answer.regions.inline_code for name in _in_code(answer, code)]
    has_nouns = not answer.words.isdisjoint(cue_words("definition_nouns"))
    if "_" in answer.prose or "()" in answer.prose or has_nouns:
        found += _in_prose(answer)
    if not found:
        return []
    paths = SpanSet(path for path in answer.view(path_mentions) if path.shape is not Shape.SLASHED)
    names = (name for name in found if not paths.overlaps(name.start, name.end))
    return sorted(names, key=lambda name: name.start)


def _mention_at(text: str, start: int, end: int, arguments: Span | None = None) -> NameMention:
    """The name in `text[start:end]`, with the call that follows it or the given arguments."""
    parts = tuple(Span(*part.span()) for part in IDENTIFIER.finditer(text, start, end))
    names = tuple(text[start:end] for start, end in parts)
    keywords, keys = _named_arguments(text, arguments or parenthesised(text, end) or Span(0, 0))
    return NameMention(start, end, names, parts, keywords, keys, text.startswith("(", end))


def _named_arguments(text: str, arguments: Span) -> tuple[tuple[Span, ...], tuple[Span, ...]]:
    """The keywords of a call, and the keys of a closing `{...}` that has no keyword."""
    keywords: list[Span] = []
    keys: list[Span] = []
    opened = ""
    for token in _ARGUMENT_TOKEN.finditer(text, *arguments):
        if token["keyword"] and not opened:
            keywords.append(Span(*token.span("keyword")))
        elif token["key"] and opened == "{":
            keys.append(Span(*token.span("key")))
        elif token[0] in "([{":
            keys = keys if opened else []
            opened += token[0]
        elif token[0] in ")]}":
            opened = opened[:-1]
    is_last = text[slice(*arguments)].rstrip(", \r\n").endswith("}") and not keywords
    return tuple(keywords), tuple(keys if is_last else ())


def _in_code(answer: Answer, code: Code) -> Iterator[NameMention]:
    if key := _key(answer, code):
        yield key
        return
    calls = _CALL.finditer(without_strings(code.text))
    if whole := _WHOLE_CODE.fullmatch(code.text):
        mention = _mention_at(answer.text, code.start + whole.start(1), code.start + whole.end(1))
        passed = _PASSED_TO.search(answer.text, max(code.start - 120, 0), code.start)
        yield replace(mention, keywords=(Span(*passed.span(1)),)) if passed else mention
        calls = (call for call in calls if call.start() >= whole.end(1))
    for call in calls:
        mention = _mention_at(answer.text, code.start + call.start(), code.start + call.end())
        yield replace(mention, embedded=True)


def _key(answer: Answer, code: Code) -> NameMention | None:
    found = _ENVIRONMENT_READ.fullmatch(code.text)
    if not found or not (found.start(1) or _CONSTANT.fullmatch(found[1])):
        found = _KEY.fullmatch(code.text)
        if not found or not _is_called_a_setting(answer, code):
            return None
    start, end = code.start + found.start(1), code.start + found.end(1)
    return NameMention(start, end, (found[1],), (Span(start, end),), is_key=True)


def _is_called_a_setting(answer: Answer, code: Code) -> bool:
    before, after = surroundings(answer, code)
    is_set = before.split()[-1:] == ["set"]
    is_dotted = "." in code.text and not code.text.startswith(("self.", "this."))
    if has_noun(answer, code, "config_nouns") or (is_set and is_dotted):
        return True
    in_file = _SETTINGS_FILE.search(answer.text, code.end, code.end + min(len(after) + 4, 80))
    return bool(in_file) and (is_set or after.startswith(("is set in", "in ")))


def _in_prose(answer: Answer) -> Iterator[NameMention]:
    """Bare names need parentheses or a noun: "COVID_19" is a word, "PayPal" always."""
    for found in _IN_PROSE.finditer(answer.prose):
        span = Span(*found.span())
        if _CONSTANT.fullmatch(found[0]):
            before, after = surroundings(answer, span)
            if cue("environment").search(f"{before[-30:]} {after[:30]}"):
                yield NameMention(*span, (found[0],), (span,), is_key=True)
        elif answer.prose.startswith("()", span.end) or (
            is_compound(found[0]) and has_noun(answer, span, "definition_nouns")
        ):
            yield _mention_at(answer.prose, *span)


def block_calls(answer: Answer) -> list[NameMention]:
    """The calls in the blocks that may hold a program. Use it as a view."""
    makers: dict[str, set[str | None]] = {}
    calls = []
    for block in answer.regions.code_blocks:
        if block.language and block.language not in standard("languages"):
            continue
        code = without_strings(block.text)
        closings = _closings(code)
        for variable, maker in _bindings(code, closings):
            makers.setdefault(variable, set()).add(maker)
        for call in _CALL.finditer(code):
            start, end = block.start + call.start(), block.start + call.end()
            arguments = Span(end + 1, block.start + closings.get(call.end(), call.end()))
            mention = _mention_at(answer.text, start, end, arguments)
            receiver, owner = mention.names[0], None
            if len(mention.names) == 2 and not code.endswith(".", 0, call.start()):
                # A variable that is bound in two ways may be of either class.
                owner, *others = makers.get(receiver, [receiver])
                owner = None if others else owner
            if owner or mention.keywords or mention.option_keys:
                calls.append(replace(mention, in_block=True, owner=owner))
    return calls


def _closings(code: str) -> dict[int, int]:
    """Where each opening parenthesis is closed, unless it is nested very deeply."""
    opened: list[int] = []
    closings: dict[int, int] = {}
    for bracket in _BRACKET.finditer(code):
        if bracket[0] == "(":
            opened.append(bracket.start())
        elif opened:
            opening = opened.pop()
            closings |= {opening: bracket.start()} if len(opened) < _DEEPEST_CALL else {}
    return closings


def _bindings(code: str, closings: dict[int, int]) -> list[tuple[str, str | None]]:
    """Each variable, with the class or function that gives its value if there is one."""
    bound = [(name, maker) for maker, name in _ENTERED.findall(code)] + _ANNOTATED.findall(code)
    for assigned in _ASSIGNED.finditer(code):
        closing = closings.get(assigned.end())
        goes_on = closing and _FOLLOWED.match(code, closing + 1)
        bound.append((assigned[1], None if goes_on else assigned[2]))
    return bound
