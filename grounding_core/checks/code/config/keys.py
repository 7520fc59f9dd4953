"""The keys of settings files, as dotted paths: YAML, TOML, JSON, INI, .env and properties.

Evidence holds fragments of such files, so keys are read by indentation and brackets, not parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.checks.code.excerpts import excerpts_of
from grounding_core.checks.code.name_table import NameTable
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.file_names import is_settings_file, is_source_file
from grounding_core.text.spans import Span

_ENTRY = re.compile(
    r"^(?: {0,8}\d{1,7}(?:\t|→))?(?P<indent>[ \t-]{0,80}+)(?:export )?"
    r"(?:\[\[?(?P<section>[\w.:-]{1,200}+)\]\]?[ \t\r]*+$"
    r"|[\"']?(?P<key>[A-Za-z_][\w.-]{0,200}+)[\"']?(?:[ \t]{0,40}+=|:(?!\S)))",
    re.MULTILINE,
)
_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]|\\.)*+)"(\s{0,8}+:)?|[{}]')
_DEEPEST = 8


def keys_in(text: str) -> dict[str, Span]:
    """Each key by its full dotted path, and where it stands."""
    entries = _json_keys(text) if '":' in text else _indented_keys(text)
    return dict(entries) or dict(_indented_keys(text))


def _indented_keys(text: str) -> Iterator[tuple[str, Span]]:
    section: list[str] = []
    parents: list[tuple[int, str]] = []
    for entry in _ENTRY.finditer(text):
        if entry["section"]:
            section, parents = [entry["section"]], []
            yield entry["section"], Span(*entry.span("section"))
            continue
        indent = len(entry["indent"])
        while parents and parents[-1][0] >= indent:
            parents.pop()
        parents.append((indent, entry["key"]))
        path = section + [key for _, key in parents[-_DEEPEST:]]
        yield ".".join(path), Span(*entry.span("key"))


def _json_keys(text: str) -> Iterator[tuple[str, Span]]:
    parents = [""]
    for token in _JSON_TOKEN.finditer(text):
        if token[0] == "{":
            parents.append("")
        elif token[0] == "}":
            del parents[max(len(parents) - 1, 1) :]
        elif token[2]:
            parents[-1] = token[1][:200]
            yield ".".join(filter(None, parents[-_DEEPEST:])), Span(*token.span(1))


def _keys_of(content: Content) -> dict[str, int]:
    """A source's keys, also without their first parts: `ruff.lint` for `tool.ruff.lint`."""
    paths = [content.path] if content.path else [e.path for e in content.view(excerpts_of)]
    if any(map(is_source_file, paths)) and not any(map(is_settings_file, paths)):
        return {}
    endings: dict[str, int] = {}
    for key, span in keys_in(content.text).items():
        while key and key not in endings:
            endings[key] = span.start
            key = key.partition(".")[2]
    return endings


def settings(evidence: EvidenceIndex) -> NameTable:
    """The keys in all of the evidence. Use it as a view."""
    return NameTable(evidence, _keys_of)


def sections(evidence: EvidenceIndex) -> set[str]:
    """The names that have keys under them. Use it as a view."""
    return {key.partition(".")[0] for key in evidence.view(settings).holders if "." in key}
