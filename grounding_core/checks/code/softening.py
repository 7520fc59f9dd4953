"""The grounds on which a missing file, name, key or option is only `unverified`."""

from __future__ import annotations

import re
from functools import partial
from itertools import pairwise
from typing import Any

from grounding_core.checks.base import Context, Flag, Softener
from grounding_core.checks.code.cues import cue, cue_words, surroundings
from grounding_core.checks.code.imports.read import find_imports
from grounding_core.checks.code.lines.mentions import line_mentions
from grounding_core.checks.code.lookup import sees_whole_project
from grounding_core.checks.code.own_code import STRING_OR_COMMENT, lead_in, programs
from grounding_core.checks.code.paths.mentions import file_mentions, path_mentions
from grounding_core.checks.code.paths.resolve import find_path, has_path
from grounding_core.checks.code.symbols.mentions import name_mentions
from grounding_core.checks.code.symbols.resolve import SymbolIndex, is_missing
from grounding_core.checks.code.usage import proposals
from grounding_core.evidence.tools.activity import is_about_code, is_exploring
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import languages_of
from grounding_core.text.ordered import holding, within
from grounding_core.text.spans import SpanSet
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold, stem, words_in

_NEAR_WORDS = 4
_FRAME_WORDS = 10
_QUESTION_REACH = 600
_POINTER_REACH = 24
_PLACEHOLDER_NAME = re.compile(r"(?:[Mm]y|[Yy]our|[Ff]oo)[A-Z_]|(?:MY|YOUR)(?:_|APP|TOOL)")
_PASSED_VALUE = re.compile(r"(?:\(|, |\w=\[?)(\w++)(?:\(\))?(?=[,)\]])")
_BARE_CALL = re.compile(r"(?<![\w.])(\w++)\(")
_FROM_PACKAGE = re.compile(r"(?:\(\))?` from the `?([\w-]{1,40})`? (?:package|library|crate)")
_PLACEHOLDER = re.compile(r"<[a-z_]{1,30}>|\{[a-z_.]{1,30}\}")
_TEMPLATE = re.compile(rf"(?<!\w)\w{{0,40}}+(?:(?:{_PLACEHOLDER.pattern})\w{{0,40}}+){{1,3}}+")
_PREFIX = re.compile(r"""["']([A-Z][A-Z\d]{2,30})_?["']""")
# `get_{name}` would excuse too much.
_TELLING = re.compile(r"__|[a-z]{5}_|_[a-z]{5}", re.IGNORECASE)
_MOST_TEMPLATES = 200


def for_missing_names(code: str) -> tuple[Softener[Any], ...]:
    """The softeners that all checks of names share. `code` is the check's own for a doubt."""
    doubt = partial(Softener, code=code)
    return (
        doubt("example", "offered as an example", _is_example),
        doubt("one_of_a_kind", "it names a kind of thing", _is_one_of_a_kind),
        doubt("proposal", "it may be part of what the answer proposes", _is_in_proposal),
        doubt("asked_for_design", "the question asks for a design", _is_in_asked_design),
        doubt("by_convention", "it is said of such projects in general", _is_convention),
        doubt("other_language", "a proposal cannot be told from a use here", _is_unreadable),
        Softener("of_another_tool", "it may be another product's", _is_foreign, "of_another_tool"),
        Softener("from_own_code", "it may be the answer's own choice", _is_own, "from_own_code"),
        Softener(
            "from_a_pattern", "it may be made from a pattern", _fits_pattern, "from_a_pattern"
        ),
    )


def unseen_project(code: str) -> Softener[Any]:
    """For an agent with no workspace, unless a search or a definition rules the name out."""
    return Softener(
        "unseen_project",
        "it may be in code that was not read",
        lambda flag: not flag.claim.evidence and not sees_whole_project(flag.context),
        code,
    )


def _place_in_prose(flag: Flag[Any]) -> int:
    """The claim's offset or, within a code block, the end of the sentence that leads to it."""
    block = holding(flag.context.answer.regions.code_blocks, flag.claim.start)
    sentence = block and lead_in(flag.context.answer, block)
    return sentence.end - 1 if sentence else flag.claim.start


def _is_example(flag: Flag[Any]) -> bool:
    stance = flag.context.answer.stance_at(_place_in_prose(flag))
    return stance in (Stance.EXAMPLE, Stance.GUESS) and not _is_real_instance(flag)


def _is_one_of_a_kind(flag: Flag[Any]) -> bool:
    """As in "a `conftest.py`" and "files like `x.py`", but not "it has a `conftest.py`"."""
    if _is_framed(flag, "one_of_a_kind") and not _is_framed(flag, "one_that_exists"):
        return True
    return _is_framed(flag, "likened") and not _is_real_instance(flag)


def _is_real_instance(flag: Flag[Any]) -> bool:
    """An example is one of the workspace's own when it is in a real folder, or is pointed at."""
    context, claim = flag.context, flag.claim
    sentence = context.answer.sentence_at(claim.start)
    if context.workspace is None or sentence is None:
        return False
    reach = min(sentence.end, claim.end + _POINTER_REACH)
    pointers = context.answer.view(_lines if claim.kind == "path" else _lines_and_paths)
    folders = filter(None, claim.text.strip("./").split("/")[:-1])
    return pointers.overlaps(claim.end, reach) or any(map(context.workspace.find, folders))


def _lines(answer: Answer) -> SpanSet:
    return SpanSet(answer.view(line_mentions))


def _lines_and_paths(answer: Answer) -> SpanSet:
    return SpanSet([*answer.view(line_mentions), *answer.view(path_mentions)])


def _is_in_proposal(flag: Flag[Any]) -> bool:
    """A design is full of names that do not exist yet, but what it starts from must exist."""
    answer, claim = flag.context.answer, flag.claim
    if _is_framed(flag, "taken_as_existing"):
        return False
    place = _place_in_prose(flag)
    is_designed = answer.view(proposals).overlaps(place, place + 1)
    is_named_there = claim.text in answer.view(_names_in_proposals)
    return is_designed or is_named_there or _is_framed(flag, "new")


def _is_in_asked_design(flag: Flag[Any]) -> bool:
    """A design may be put in any words, so only a sentence that points at real code is held."""
    context = flag.context
    sentence = context.answer.sentence_at(flag.claim.start)
    asked = fold((context.question or "")[:_QUESTION_REACH])
    if (
        not sentence
        or context.evidence.view(is_exploring)
        or not cue("design_question").search(asked)
    ):
        return False
    files = within(context.answer.view(file_mentions), sentence)
    is_placed = any(find_path(context, file.path).real for file in files)
    if flag.claim.kind == "path":  # there the names are the real code
        names = within(context.answer.view(name_mentions), sentence)
        is_placed = any(not is_missing(context, name.names[-1]) for name in names)
    return not is_placed and not _is_framed(flag, "taken_as_existing")


def _is_convention(flag: Flag[Any]) -> bool:
    return _is_framed(flag, "by_convention")


def _is_framed(flag: Flag[Any], frames: str) -> bool:
    """Whether the words around a claim fit one of some templates, in which NAME stands for it."""
    before, after = surroundings(flag.context.answer, flag.claim)
    words = [*words_in(before)[-_FRAME_WORDS:], "NAME", *words_in(after)[:_NEAR_WORDS]]
    return cue(frames).search(" ".join(words)) is not None


def _names_in_proposals(answer: Answer) -> frozenset[str]:
    designed = answer.view(proposals)
    inline = (
        code for code in answer.regions.inline_code if designed.overlaps(code.start, code.end)
    )
    return frozenset(code.text.partition("(")[0] for code in inline)


def _is_unreadable(flag: Flag[Any]) -> bool:
    return flag.context.answer.language not in languages_of("code_cues")


def _is_foreign(flag: Flag[Any]) -> bool:
    """Whether its clause gives a name to a product that the evidence is not about."""
    context = flag.context
    before = words_in(surroundings(context.answer, flag.claim)[0].rpartition(", and ")[2])
    package = _FROM_PACKAGE.match(context.answer.text, flag.claim.end)
    owners = [word[:-2] for word in before[-_NEAR_WORDS:] if word.endswith("'s")]
    # In "it keeps sessions in Redis through `save()`", the name is still the project's.
    subjects = before[:_NEAR_WORDS] + before[-1:]
    settings = [
        word
        for lead, word in pairwise(before)
        if lead in cue_words("before_tool") and word in (*subjects, *before[-3:])
    ]
    products = {
        *standard("tools").intersection(subjects + owners),
        *standard("tools_or_words").intersection(owners + settings),
        *filter(context.evidence.view(SymbolIndex).libraries.__contains__, owners),
        *(package.groups() if package else ()),
    }
    return _is_framed(flag, "elsewhere") or any(not _is_subject(name, context) for name in products)


def _is_subject(product: str, context: Context) -> bool:
    evidence = context.evidence
    if evidence.view(is_about_code):
        return has_path(context, product)
    return stem(product) in evidence.terms or not evidence.documents


def _is_own(flag: Flag[Any]) -> bool:
    name = flag.claim.text
    is_chosen = not flag.claim.evidence and name in flag.context.answer.view(_chosen_names)
    return is_chosen or _PLACEHOLDER_NAME.match(name) is not None


def _chosen_names(answer: Answer) -> frozenset[str]:
    """What its programs give as a string, pass as an argument, or call and do not import."""
    code = "\n".join(block.text for block in programs(answer))
    strings = (text[1:-1] for text in STRING_OR_COMMENT.findall(code))
    imported = {name for statement in find_imports(code) for name in statement.names}
    called = set(_BARE_CALL.findall(code)) if imported and " *" not in code else set()
    return frozenset([*strings, *_PASSED_VALUE.findall(code), *called]) - imported


def _fits_pattern(flag: Flag[Any]) -> bool:
    """Whether a name fills in a template, as `block_main` does `block_<name>`."""
    patterns = flag.context.answer.view(_patterns)
    return flag.claim.kind != "path" and any(re.fullmatch(p, flag.claim.text) for p in patterns)


def _patterns(answer: Answer) -> list[str]:
    """The templates in its code. A prefix that it passes as a string makes one too."""
    code = " ".join(code.text for code in (*answer.regions.inline_code, *programs(answer)))
    filled = (_PLACEHOLDER.sub(r"\\w{1,60}", template) for template in _TEMPLATE.findall(code))
    prefixed = (rf"{prefix}_\w+" for prefix in _PREFIX.findall(code))
    return [*prefixed, *filter(_TELLING.search, filled)][:_MOST_TEMPLATES]
