"""Names that a project's code need not hold: another tool's, the answer's own, a pattern's."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from grounding_core.checks.base import Softener
from grounding_core.checks.code.cues import cue, cue_words
from grounding_core.checks.code.own_code import chosen_names
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.symbols.resolve import SymbolIndex
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.text.answer import Answer
from grounding_core.text.spans import Located
from grounding_core.text.words import stem, words_in

_REACH = 160
_OWNED_WORDS = 4
_PLACEHOLDER = re.compile(r"<[a-z_]{1,30}>|\{[a-z_.]{1,30}\}")
_TEMPLATE = re.compile(
    rf"(?<!\w)\w{{0,40}}+(?:(?:{_PLACEHOLDER.pattern})\w{{0,40}}+){{1,3}}+", re.IGNORECASE
)
_PLACEHOLDER_NAME = re.compile(r"(?:[Mm]y|[Yy]our)[A-Z_]|(?:MY|YOUR)(?:_|APP|TOOL)")
_FROM_A_PACKAGE = re.compile(r"(?:\(\))?` from the `?([\w-]{1,40})`? (?:package|library|crate)")
_LITERAL = re.compile(r"""["'](\w{3,30})_?["']""")
# `get_{name}` would excuse too much.
_FEWEST_FIXED_LETTERS = 5
_MOST_TEMPLATES = 200


def is_of_another_tool(span: Located, answer: Answer, evidence: EvidenceIndex) -> bool:
    """Whether its sentence gives a name to a product that the evidence is not about."""
    sentence = answer.sentence_at(span.start)
    if sentence is None:
        return False
    start = max(sentence.start, span.start - _REACH)
    around = answer.folded[start : min(sentence.end, span.end + _REACH)]
    if around.startswith("upstream") or cue("elsewhere").search(around):
        return True
    before = words_in(answer.folded[start : span.start])
    owners = [word[:-2] for word in before[-_OWNED_WORDS:] if word.endswith("'s")]
    leads = cue_words("before_tool")
    settings = [
        word
        for lead, word in pairwise(before)
        if lead in leads and word in (*before[:_OWNED_WORDS], *before[-3:])
    ]
    # In "it keeps sessions in Redis through `save()`", the name is still the project's.
    subjects = before[:_OWNED_WORDS] + before[-1:]
    tools = standard("tools").intersection(subjects + owners)
    tools |= standard("tools_or_words").intersection(owners + settings)
    libraries = filter(evidence.view(SymbolIndex).is_imported_library, owners)
    if package := _FROM_A_PACKAGE.match(answer.text, span.end):
        tools |= {package[1]}
    return any(not _is_subject(name, evidence) for name in (*tools, *libraries))


def _is_subject(product: str, evidence: EvidenceIndex) -> bool:
    if evidence.view(is_about_code):
        return evidence.view(PathIndex).folders.find(product) is not None
    return stem(product) in evidence.terms or not evidence.documents


def is_own_choice(name: str, answer: Answer) -> bool:
    """Whether a name stands for one of the reader's, or the answer's own program picks it."""
    return _PLACEHOLDER_NAME.match(name) is not None or name in answer.view(chosen_names)


def fits_a_pattern(name: str, answer: Answer, evidence: EvidenceIndex) -> bool:
    """Whether a name fills in a template, as `block_main` does `block_<name>`."""
    if not name.isidentifier() or "_" not in name:
        return False
    templates = (*answer.view(_own_templates), *evidence.view(_templates))
    return any(_pattern(template).fullmatch(name) for template in templates)


def _pattern(template: str) -> re.Pattern[str]:
    return re.compile(r"\w{1,60}".join(_PLACEHOLDER.split(template.lower())), re.IGNORECASE)


def _own_templates(answer: Answer) -> list[str]:
    """Those in the answer's inline code. A prefix that it passes as a string makes one too."""
    code = " ".join(code.text for code in answer.regions.inline_code)
    strings = (*_LITERAL.findall(code), *sorted(answer.view(chosen_names)))
    prefixes = [f"{text}_{{rest}}" for text in strings if text.isupper()]
    written = [text for text in _TEMPLATE.findall(code) if "__" in text or _is_telling(text)]
    return [*prefixes, *written][:_MOST_TEMPLATES]


def _templates(evidence: EvidenceIndex) -> list[str]:
    found = {text for source in evidence.documents for text in source.content.view(_templates_of)}
    return sorted(found)[:_MOST_TEMPLATES]


def _templates_of(content: Content) -> set[str]:
    if "}_" not in content.text and "_{" not in content.text and "_<" not in content.text:
        return set()
    return set(filter(_is_telling, _TEMPLATE.findall(content.text)))


def _is_telling(template: str) -> bool:
    fixed = _PLACEHOLDER.sub("", template.lower())
    return "_" in fixed and len(fixed.replace("_", "")) >= _FEWEST_FIXED_LETTERS


_MISSING_NAMES = (
    "path_not_found",
    "path_reported_missing",
    "symbol_not_found",
    "config_not_found",
    "option_not_found",
)

FOREIGN_NAMES: tuple[Softener[Any], ...] = (
    Softener(
        "of_another_tool",
        "it may belong to another product",
        lambda flag: is_of_another_tool(flag.claim, flag.context.answer, flag.context.evidence),
        code="of_another_tool",
        softens=_MISSING_NAMES,
    ),
    Softener(
        "from_own_code",
        "it may be the answer's own choice",
        lambda flag: is_own_choice(flag.claim.text, flag.context.answer),
        code="from_own_code",
        softens=_MISSING_NAMES,
    ),
    Softener(
        "from_a_pattern",
        "it may be made from a pattern",
        lambda flag: fits_a_pattern(flag.claim.text, flag.context.answer, flag.context.evidence),
        code="from_a_pattern",
        softens=_MISSING_NAMES,
    ),
)
