"""Why a missing path need not be invented: it is the reader's own, or an agent's fair guess.

A how-to answer is full of the first: `sort sales.csv`, "this writes `out/report.xml`". A path is
held to the evidence when it leads into the project, or when the answer locates something in it.
An agent knows how projects are laid out, and often opens a real file that nothing has listed.
"""

from __future__ import annotations

import re
from functools import partial
from itertools import pairwise

from grounding_core.checks.base import Context, Flag, Softener
from grounding_core.checks.code.cues import cue, cue_words, surroundings
from grounding_core.checks.code.own_code import STRING_OR_COMMENT, programs
from grounding_core.checks.code.paths.known import known_paths
from grounding_core.checks.code.paths.mentions import PathMention
from grounding_core.checks.code.paths.resolve import PathIndex, has_path
from grounding_core.checks.code.symbols.resolve import identifiers_of
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code, is_exploring
from grounding_core.evidence.tools.file_names import (
    ends_with,
    file_words,
    folder_of,
    is_file_name,
    is_source_file,
    name_of,
    without_extension,
)
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold, stem, words_in

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_TEST_WORDS = frozenset({"test", "spec"})
_LONGEST_NAME = 80
_TOKEN = re.compile(r"[\w-]{3,80}+")
_BLOCK_FOLLOWS = re.compile(r"[`)]{0,2}[^\n`]{0,60}:\s{1,8}```")
_RUN_AS_SCRIPT = re.compile(r"(?:\b(?:python3?|bash|sh|node) \S*/\S*|`\./\S*\.sh)$")
_POINTS_AT_LINE = re.compile(r"`?(?::\d|#L\d)")
_POINTERS = ("(", "(`", "[", "[`", ": ", ": `")
_LOCATING_WORDS = 4


def _is_plausible(path: str, evidence: EvidenceIndex, about_to_look: bool) -> bool:
    """Whether a path leads from a known folder, by names that the evidence suggests.

    An agent that is `about_to_look` may try any plain name, or words of the evidence. One that
    states a path needs more: the name of a class or a module, or the tests of one.
    """
    index = evidence.view(PathIndex)
    folder, unknown = path, []
    while folder and not index.present.find(folder) and not index.modules.find(folder):
        unknown.append(name_of(folder))
        folder = folder_of(folder)
    if index.listed.find(folder):
        return False
    if path in file_words("conventional") | file_words("manifests"):
        return True
    if (not folder and len(unknown) > 1) or _is_moved(path, index, about_to_look):
        return False
    keys = [key for name in unknown if (key := _key(without_extension(name)))]
    suggested = _words_of if about_to_look else _subjects_of
    return all(
        (about_to_look and key.isalpha())
        or any(key in source.content.view(suggested) for source in evidence.supporting)
        for key in keys
    )


def _is_moved(path: str, index: PathIndex, about_to_look: bool) -> bool:
    """Whether it is a real file's path with one folder put in or changed.

    Sibling folders hold files of the same name, so an agent may look for one in the next folder.
    """
    *folders, name = path.split("/")
    if not is_file_name(name):
        return False
    reals = index.present.named(name)
    if reals and folders and "_" in without_extension(name).strip("_"):
        return True  # so particular a name is rarely used twice
    for position, folder in enumerate(folders):
        if index.present.find("/".join(folders[: position + 1])):
            continue
        outer, inner = folders[:position], [*folders[position + 1 :], name]
        may_be_sibling = about_to_look and len(inner) == 1
        if may_be_sibling and not _key(without_extension(name)):
            continue
        for real in reals:
            *rest, changed = real.split("/")[: -len(inner)] or [""]
            is_changed = changed not in ("", folder) and rest[len(rest) - len(outer) :] == outer
            if ends_with(real, "/".join(outer + inner)) or (
                is_changed and not may_be_sibling and ends_with(real, "/".join(inner))
            ):
                return True
    return False


def _stems(name: str) -> list[str]:
    return [stem(word.lower()) for word in _WORD.findall(name[:_LONGEST_NAME])]


def _key(name: str) -> str:
    """What a file's name is about: empty for `tests` and `__init__`."""
    if name in file_words("package_files"):
        return ""
    return " ".join(word for word in _stems(name) if word not in _TEST_WORDS)


def _words_of(content: Content) -> set[str]:
    """The stems of each identifier: alone, in pairs and all together."""
    words: set[str] = set()
    for name in content.view(identifiers_of):
        stems = _stems(name)
        words.update(stems, map(" ".join, pairwise(stems)), [_key(name)])
    return words


def _subjects_of(content: Content) -> set[str]:
    """What a file is likely to be named after: a class, or another file."""
    known = content.view(known_paths)
    classes = (name for name in content.view(identifiers_of) if name[0].isupper())
    return {_key(name) for name in (*classes, *known.stems)}


def _is_in_own_commands(flag: Flag[PathMention]) -> bool:
    """Whether the answer's code has the path's name, or a folder that it would be made in."""
    context, mention = flag.context, flag.found
    text, (*folders, name) = context.answer.text, mention.path.split("/")
    own = {name.lstrip(".").partition(".")[0], *folders} - file_words("common_folders")
    if context.evidence.view(is_exploring) or own.isdisjoint(context.answer.view(_words_in_code)):
        return False
    if _RUN_AS_SCRIPT.search(text, max(mention.start - 8, 0), mention.end):
        return False
    is_how_to = not _is_code_project(context) or cue("how_to").search(fold(context.question or ""))
    if folders and _has_real_part(mention.path, context):
        return bool(is_how_to) and bool(context.answer.regions.code_blocks)
    return bool(is_how_to) or not folders or not is_source_file(name)


def _commands(answer: Answer) -> list[Code]:
    return [code for code in answer.regions.inline_code if " " in code.text or '("' in code.text]


def _words_in_code(answer: Answer) -> frozenset[str]:
    """The words of its commands and, of its programs, those in paths and other strings."""
    own = programs(answer)
    strings = " ".join(text for code in own for text in STRING_OR_COMMENT.findall(code.text))
    texts = [word for word in strings.split() if not word.isalpha()]
    texts += [code.text for code in {*answer.regions.code_blocks, *_commands(answer)} - {*own}]
    return frozenset(_TOKEN.findall(" ".join(texts)))


def _is_only_named(flag: Flag[PathMention]) -> bool:
    """Whether nothing ties a path to the project, and the words place nothing in it."""
    context, mention = flag.context, flag.found
    is_project_code = _is_code_project(context) and is_source_file(mention.path)
    if is_project_code or context.evidence.view(is_exploring):
        return False
    heads_block = _BLOCK_FOLLOWS.match(context.answer.text, mention.end)
    is_loose = heads_block or not _locates(mention, context.answer)
    return bool(is_loose) and not _has_real_part(mention.path, context)


def _is_code_project(context: Context) -> bool:
    return context.workspace is not None or context.evidence.view(is_about_code)


def _has_real_part(path: str, context: Context) -> bool:
    """Whether the project has one of its folders or its name. Any manual has a `src`."""
    common = () if _is_code_project(context) else file_words("common_folders")
    parts = (part for part in path.split("/") if part.strip(".~") and part not in common)
    named = context.evidence.view(PathIndex).present.named
    return any(named(part) or has_path(context, part) for part in parts)


def _locates(mention: PathMention, answer: Answer) -> bool:
    """Whether the words place something in a file, or tell what it holds. A bare name does too."""
    text = answer.text
    if _POINTS_AT_LINE.match(text, mention.end) or text.endswith(_POINTERS, 0, mention.start):
        return True
    before, after = map(words_in, surroundings(answer, mention))
    verb = "" if before else "".join(after[:1]) or "is"
    acts = verb.endswith("s") and (not after or verb not in cue_words("said_of_samples"))
    return (
        acts
        or after[:2] == ["is", "the"]
        or not cue_words("before_location").isdisjoint(before[-_LOCATING_WORDS:])
        or not cue_words("after_location").isdisjoint(after[:_LOCATING_WORDS])
    )


def _is_fair_guess(flag: Flag[PathMention]) -> bool:
    evidence, answer = flag.context.evidence, flag.context.answer
    if flag.context.workspace:
        return False
    words = words_in(surroundings(answer, flag.claim)[0])
    looks = not cue_words("looking").isdisjoint(words) and words[0] not in ("see", "the")
    about_to_look = looks or answer.stance_at(flag.claim.start) is Stance.INTENT
    if not evidence.documents:
        return about_to_look and bool(evidence.background)
    return evidence.view(is_exploring) and _is_plausible(flag.found.path, evidence, about_to_look)


_doubt = partial(Softener, code="path_unconfirmed", softens=("path_not_found",))
SOFTENERS = (
    _doubt("readers_file", "it may be the reader's own file", _is_in_own_commands),
    _doubt("only_named", "it may be made up to show how something works", _is_only_named),
    _doubt("fair_guess", "it is a fair guess from what the tools showed", _is_fair_guess),
)
