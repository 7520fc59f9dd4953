"""Settings and environment variables: a key that the answer uses must be real.

Evidence holds fragments of settings files (YAML, TOML, JSON, INI, .env, properties), so keys are
read as dotted paths by indentation and brackets, not parsed.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from grounding_core.checks.base import Context, Flag, Ruling, Softener
from grounding_core.checks.code.excerpts import excerpts_of
from grounding_core.checks.code.lookup import (
    Presence,
    ReferenceCheck,
    Resolution,
    per_answer,
    ruling_for,
    within_budget,
)
from grounding_core.checks.code.name_table import NameTable, dashed_names, may_hold
from grounding_core.checks.code.own_code import programs
from grounding_core.checks.code.softening import for_missing_names, unseen_project
from grounding_core.checks.code.symbols.mentions import NameMention, name_mentions
from grounding_core.checks.code.symbols.resolve import SymbolIndex, find_symbol
from grounding_core.checks.code.usage import proposed_names
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.file_names import is_settings_file, is_source_file
from grounding_core.evidence.tools.standard_names import is_standard_name
from grounding_core.evidence.workspace.definitions import find_definitions
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Span

_ENTRY = re.compile(
    r"^(?: {0,8}\d{1,7}(?:\t|→))?(?P<indent>[ \t-]{0,80}+)(?:export )?"
    r"(?:\[\[?(?P<section>[\w.:-]{1,200}+)\]\]?[ \t\r]*+$"
    r"|[\"']?(?P<key>[A-Za-z_][\w.-]{0,200}+)[\"']?(?:[ \t]{0,40}+=|:(?!\S)))",
    re.MULTILINE,
)
_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]|\\.)*+)"(\s{0,8}+:)?|[{}]')
_DEEPEST = 8


def _may_be_made_from_key(flag: Flag[NameMention]) -> bool:
    """Whether a framework may make a variable from a key, as APP_PORT from `port`."""
    variable, evidence = flag.claim.text, flag.context.evidence
    symbols, (prefix, _, rest) = evidence.view(SymbolIndex), variable.partition("_")
    spellings = [variable.lower(), variable.upper()]
    spellings += [rest, rest.lower()] if f"{prefix}_" in symbols else []
    dotted = variable.lower().replace("__", ".")
    keys = (dotted, dotted.replace("_", "."), dotted.replace("_", ".", 1))
    return any(name in symbols for name in spellings) or any(
        key in evidence.view(settings) for key in keys
    )


class ConfigCheck(ReferenceCheck[NameMention]):
    """Looks a key up in settings files by its dotted path, and in code and prose as written."""

    name = "config"
    softeners = (
        *for_missing_names("config_unconfirmed"),
        unseen_project("config_unconfirmed"),
        Softener(
            "from_a_key", "it may be made from a key", _may_be_made_from_key, "config_unconfirmed"
        ),
    )
    codes: ClassVar[Mapping[str, str]] = {
        "config_found": "The key or variable is in the evidence.",
        "config_not_retrieved": "The key is in the workspace, but was not retrieved.",
        "config_unconfirmed": "The evidence holds the key's parts, but not joined in this way; or "
        "the key may be in files that an agent has not read.",
        "config_not_found": "The key or variable is in neither the evidence nor the workspace.",
    }

    def find(self, answer: Answer) -> list[NameMention]:
        names = answer.view(name_mentions)
        return [name for name in names if name.is_key or (len(name.parts) > 1 and not name.called)]

    def is_asserted(self, mention: NameMention, answer: Answer) -> bool:
        key = answer.text[mention.start : mention.end]
        is_proposed = key.rpartition(".")[2].rpartition("-")[2] in answer.view(proposed_names)
        is_exempt = is_proposed or key in answer.view(_defined_by_programs) or is_standard_name(key)
        return not is_exempt and super().is_asserted(mention, answer)

    def rule_on(self, mention: NameMention, context: Context) -> Iterator[Ruling]:
        if mention.is_key or _is_section(mention.names[0], context):
            key = context.answer.text[mention.start : mention.end]
            yield ruling_for(self.name, mention, key, find_key(context, key))


def _defined_by_programs(answer: Answer) -> frozenset[str]:
    """A shell or a settings file only sets a name."""
    return frozenset(each.name for code in programs(answer) for each in find_definitions(code.text))


def _is_section(root: str, context: Context) -> bool:
    """Whether a dotted name that the answer does not call a key starts at a section of settings."""
    symbols = context.evidence.view(SymbolIndex)
    if root not in symbols or root in ("self", "this") or context.evidence.view(is_exploring):
        return False
    return root in context.evidence.view(sections) and not symbols.definitions(root)


@per_answer
def find_key(context: Context, key: str) -> Resolution:
    """Look up a variable or a dotted key. One whose parts are all known is not missing."""
    if key.isidentifier():
        return find_symbol(context, key)
    keys, dashed = context.evidence.view(settings), context.evidence.view(dashed_names)
    if shown := dashed.find(key) or keys.find(key):
        return Resolution(Presence.SEEN, key, shown)
    parts = {
        Presence.EXISTS
        if "-" in part and may_hold(context.workspace, part)
        else find_symbol(context, part.replace("-", "_")).presence
        for part in key.split(".")
        if not (part.isdigit() or part in dashed or part in keys)
    }
    worst = next((p for p in (Presence.MISSING, Presence.EXISTS) if p in parts), Presence.UNKNOWN)
    suggest = within_budget(context, "suggest a key")
    return Resolution(
        worst, suggestions=keys.nearest(key) or dashed.nearest(key) if suggest else ()
    )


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
