"""What an answer says is imported or depended on, and what its code blocks import."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.checks.code.cues import cue, cue_words, has_noun, words_between
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.checks.code.usage import surroundings
from grounding_core.evidence.tools.file_names import file_words, is_file_name, name_of
from grounding_core.evidence.tools.standard_names import is_standard_namespace
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.spans import SpanSet
from grounding_core.text.words import stopwords

_HINT = re.compile(r"import|depend|require|package|crate|\blist|\bpin|declare|include")
_NAME = re.compile(r"([@\w./][\w@./:-]{0,200}+)(?:\(\)|\[[\w,]+\])?(?: ?[<>=~^].{0,30})?")
_FROM_IMPORT = re.compile(
    r"^[ \t]*+from ([A-Za-z_][\w.]{0,200}+) import (\([^()]{1,2000}+\)|[^\n#]++)", re.MULTILINE
)
_IMPORTED_NAME = re.compile(r"(?<!as )\b(?!as\b)[A-Za-z_]\w*+")
_BARE_OBJECT = re.compile(r"[`*]{0,3} imports ([a-z][\w-]{1,60}+)(?=[.,;](?:\s|$)|$)")
_LIST_JOINTS = ("", "and", "as well as")


class Relation(Enum):
    """What is said of a name and its subject."""

    IMPORTS = auto()
    DOES_NOT_IMPORT = auto()
    DEPENDS_ON = auto()  # the subject is a manifest, or "" for the project
    TAKEN_FROM = auto()  # a code block imports the name from the subject


class ImportMention(NamedTuple):
    """An imported name or a package. `module` is what it is said to be imported from."""

    start: int
    end: int
    name: str
    relation: Relation
    subject: str
    module: str | None = None


def import_mentions(answer: Answer) -> Iterator[ImportMention]:
    """Each claim about an import or a dependency."""
    for block in answer.regions.code_blocks:
        yield from _imported_by(block)
    names_any = bool(answer.regions.inline_code) or bool(answer.view(path_mentions))
    names = _names(answer) if names_any and _HINT.search(answer.folded) else []
    running: tuple[Relation, str] | None = None
    for position, name in enumerate(names):
        before = names[position - 1] if position else None
        after = names[position + 1] if position + 1 < len(names) else None
        link_before = words_between(answer, before, name) if before else None
        link_after = words_between(answer, name, after) if after else None
        if link_before not in _LIST_JOINTS:
            running = _led_by(before, link_before) or _of_the_project(answer, name)
        said = running or _followed_by(after, link_after) or _called_a_package(answer, name)
        if said:
            module = after.text if after and link_after == "from" else None
            yield ImportMention(name.start, name.end, name.text, *said, module)
        elif (bare := _BARE_OBJECT.match(answer.text, name.end)) and bare[1] not in stopwords():
            yield ImportMention(*bare.span(1), bare[1], Relation.IMPORTS, name.text)


def _names(answer: Answer) -> list[Code]:
    """The inline code that is one name, and the paths in the prose."""
    inline = answer.regions.inline_code
    matches = ((code, _NAME.fullmatch(code.text)) for code in inline)
    names = [Code(code.start, code.end, found[1]) for code, found in matches if found]
    in_code = SpanSet(inline)
    for path in answer.view(path_mentions):
        if not in_code.overlaps(path.start, path.end):
            names.append(Code(path.start, path.end, path.path))
    return sorted(names, key=lambda name: name.start)


def _is_manifest(name: Code) -> bool:
    return name_of(name.text) in file_words("manifests")


def _led_by(subject: Code | None, link: str | None) -> tuple[Relation, str] | None:
    if subject is None or not link:
        return None
    if _is_manifest(subject) and cue("lists").fullmatch(link):
        return Relation.DEPENDS_ON, subject.text
    if cue("imports").fullmatch(link) or (
        link == "includes" and subject.text.endswith((".c", ".h", ".cpp", ".cc"))
    ):
        return Relation.IMPORTS, subject.text
    return (
        (Relation.DOES_NOT_IMPORT, subject.text) if cue("does_not_import").fullmatch(link) else None
    )


def _followed_by(subject: Code | None, link: str | None) -> tuple[Relation, str] | None:
    if subject is None or not link:
        return None
    if _is_manifest(subject) and cue("is_dependency").match(link):
        return Relation.DEPENDS_ON, subject.text
    return (Relation.IMPORTS, subject.text) if cue("imported_by").fullmatch(link) else None


def _of_the_project(answer: Answer, name: Code) -> tuple[Relation, str] | None:
    before = " ".join(surroundings(answer, name)[0].replace(":", " ").split()[-5:])
    verb = cue("depends_on").search(before)
    if not verb or before[verb.end() :] not in ("", " the") or not _is_package_name(name.text):
        return None
    subject = before[: verb.start()].split()
    about_project = not cue_words("project_nouns").isdisjoint(subject) or "dependenc" in verb[0]
    return (Relation.DEPENDS_ON, "") if about_project else None


def _called_a_package(answer: Answer, name: Code) -> tuple[Relation, str] | None:
    if not _is_package_name(name.text):
        return None
    after = surroundings(answer, name)[1]
    said = after.startswith(("is a dependency", "is a dev dependency"))
    return (Relation.DEPENDS_ON, "") if said or has_noun(answer, name, "package_nouns") else None


def _is_package_name(name: str) -> bool:
    return (
        not is_standard_namespace(name)
        and not is_file_name(name)
        and ("." not in name or "/" in name)
    )


def _imported_by(block: Code) -> Iterator[ImportMention]:
    for statement in _FROM_IMPORT.finditer(block.text):
        if not is_standard_namespace(statement[1].partition(".")[0]):
            for name in _IMPORTED_NAME.finditer(block.text, *statement.span(2)):
                start, end = block.start + name.start(), block.start + name.end()
                yield ImportMention(start, end, name[0], Relation.TAKEN_FROM, statement[1])
