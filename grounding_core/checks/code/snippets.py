"""Code blocks that set keys: as a quotation of a file or a record, or as settings to be used."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import ClassVar, NamedTuple

from grounding_core.checks.base import Context, Ruling
from grounding_core.checks.code.config import find_key, keys_in, sections
from grounding_core.checks.code.cues import cue
from grounding_core.checks.code.lines.resolve import Shown, view_file
from grounding_core.checks.code.lookup import Presence, ReferenceCheck, within_budget
from grounding_core.checks.code.name_table import quote_line
from grounding_core.checks.code.own_code import lead_in
from grounding_core.checks.code.paths.mentions import file_mentions
from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.file_names import file_words, is_env_file, is_file_name
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.messages import excerpt, not_in_sources
from grounding_core.text.ordered import within
from grounding_core.text.spans import Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold

_ENTRY = re.compile(
    r"""(?<![\w-])["']?(?P<key>[A-Za-z_][\w-]{0,80}+)["']?"""
    r"""(?:: [\w\[\]|]{1,40}+)? ?[:=][ \t]{0,40}+"""
    r"""(?P<value>"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|[\w./:@+-]{1,200}+)"""
    r"(?=[ \t]{0,40}+(?:[,;)}\]#\r\n]|//|$))"
)
# The fence around a record is markup, and is gone.
_RECORD = re.compile(r'^[\[{][\s{]{0,40}+".*+(?:\n[^\r\n].*+)*+', re.MULTILINE)
_NUMBER = re.compile(r"-?\d{1,30}(?:_\d{3}){0,9}(?:\.\d{1,30})?")
_PLACEHOLDER = re.compile(r"\.\.\.|…|\*\*\*|[<$]|(?i:xxx|your|redacted)")
# As in ```12:14:src/app.py
_CITED_FILE = re.compile(r"[`~]{3,}\d+:\d+:(\S+)")
_SYNONYMS = {"none": "null", "yes": "true", "no": "false"}


class Entry(NamedTuple):
    """A key with a plain value. The offsets are the value's, and `value` has one spelling."""

    start: int
    end: int
    key: str
    value: str


_Values = dict[str, tuple[Shown, Entry]]
"""The values that one key has in the original, and where each stands."""


class SnippetCheck(ReferenceCheck[Code]):
    """Holds the values in a block against the file or the record that it is said to show."""

    name = "snippet"
    codes: ClassVar[Mapping[str, str]] = {
        "snippet_found": "A code block shows a file or a record, which has this value.",
        "snippet_differs": "A code block shows a file or a record, which has another value there.",
        "snippet_unconfirmed": "A block of settings has a key that nothing else has, in a section "
        "that the sources show; or a value that is not in the part of its file that was retrieved.",
    }

    def find(self, answer: Answer) -> list[Code]:
        body = answer.regions.body
        records = _RECORD.finditer(body) if "{" in body else ()
        unfenced = (Code(*at.span(), at[0], "json", Span(*at.span())) for at in records)
        return [*answer.regions.code_blocks, *unfenced]

    def is_asserted(self, mention: Code, answer: Answer) -> bool:
        return True

    def rule_on(self, mention: Code, context: Context) -> Iterator[Ruling | None]:
        if not within_budget(context, "compare a block"):
            return
        entries = list(_entries(context.answer.text, Span(mention.start, mention.end)))
        originals, is_whole = _originals(mention, entries, context) if entries else ([], False)
        by_key: defaultdict[str, _Values] = defaultdict(dict)
        for shown in originals:
            for real in _entries(shown.text, shown.span):
                by_key[real.key].setdefault(real.value, (shown, real))
        for entry in entries:
            if entry.key in by_key:
                yield _compared(entry, by_key[entry.key], is_whole, context.answer)
        if mention.language in file_words("config_extensions"):
            yield from _unknown_keys(mention, context)


def _entries(text: str, span: Span) -> Iterator[Entry]:
    for found in _ENTRY.finditer(text, *span):
        value = found["value"].strip("\"'")
        start = found.start("value") + (value != found["value"])
        if value and not _PLACEHOLDER.search(value):
            plain = f"{Decimal(value).normalize():f}" if _NUMBER.fullmatch(value) else value.lower()
            yield Entry(start, start + len(value), found["key"], _SYNONYMS.get(plain, plain))


def _entries_of(content: Content) -> set[tuple[str, str]]:
    return {(e.key, e.value) for e in _entries(content.text, Span(0, len(content.text)))}


def _originals(block: Code, entries: list[Entry], context: Context) -> tuple[list[Shown], bool]:
    """The texts that a block is said to show, and whether they are all of the original."""
    answer, sentence = context.answer, lead_in(context.answer, block)
    said, asked = sentence.folded if sentence else "", fold(context.question or "")
    cited = _CITED_FILE.match(answer.text, block.outer.start)
    is_plain = sentence and answer.stance_at(sentence.end - 1) is Stance.ASSERTED
    is_shown = cue("showing_as_it_is").search(said) or (
        cue("showing").search(said) and not cue("changing").search(asked)
    )
    if cue("changing").search(said) or not (cited or (is_plain and is_shown)):
        return [], False
    named = [file.path for file in within(answer.view(file_mentions), sentence)] if sentence else []
    paths = [cited[1]] if cited and is_file_name(cited[1]) else named
    if not paths:
        return (_records_like(entries, context) if block.language == "json" else []), True
    files = [view_file(path, context.evidence, context.workspace) for path in paths]
    if any(file.changed or is_env_file(file.path) for file in files):
        return [], False
    texts = [shown for file in files for shown in file.shown_texts]
    return texts, all(file.complete for file in files)


def _records_like(entries: list[Entry], context: Context) -> list[Shown]:
    """The sources with all of a block's keys, if one of them also has most of its values."""
    keys, pairs = {entry.key for entry in entries}, {(e.key, e.value) for e in entries}
    held = {source: source.content.view(_entries_of) for source in context.evidence.supporting}
    alike = [source for source in held if keys <= {key for key, _ in held[source]}]
    if not any(2 * len(pairs & held[source]) >= len(pairs) for source in alike):
        return []
    return [Shown(at, at.content.text, Span(0, len(at.content.text))) for at in alike]


def _compared(entry: Entry, values: _Values, is_whole: bool, answer: Answer) -> Ruling | None:
    written, key = answer.text[entry.start : entry.end], excerpt(entry.key)
    shown, real = values.get(entry.value) or next(iter(values.values()))
    quoted = quote_line(shown.origin, shown.text, real.start)
    if real.value == entry.value:
        return Ruling(entry, Status.SUPPORTED, "snippet_found", f"{key} has this value.", quoted)
    # A name on the right is code, which a quotation may shorten; a literal is a fact.
    is_literal = not written.replace(".", "_").isidentifier() or entry.value in ("true", "false")
    if not is_literal and answer.text.endswith(("=", "= "), 0, entry.start):
        return None
    right = (shown.text[real.start : real.end],) if len(values) == 1 else ()
    said = f"is {excerpt(right[0])}, not" if right else "is nowhere"
    message = f"In the source, {key} {said} {excerpt(written)}."
    if is_whole or entry.key.isupper():  # a part of a file may lack a key's other places
        return Ruling(entry, Status.CONTRADICTED, "snippet_differs", message, quoted, right)
    return Ruling(entry, Status.UNVERIFIED, "snippet_unconfirmed", message, quoted, right)


def _unknown_keys(block: Code, context: Context) -> Iterator[Ruling]:
    """A settings file shows only the keys that are set, so it never rules another one out."""
    for key, span in keys_in(block.text).items():
        *parents, name = key.split(".")
        is_in_section = parents and parents[-1] in context.evidence.view(sections)
        if is_in_section and find_key(context, name).presence is Presence.MISSING:
            near = find_key(context, key).suggestions
            at = Span(block.start + span.start, block.start + span.end)
            message = not_in_sources(key, near)
            yield Ruling(at, Status.UNVERIFIED, "snippet_unconfirmed", message, None, near)
