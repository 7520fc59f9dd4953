"""Import statements in any common language, and what an answer says is imported or needed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from grounding_core.checks.code.cues import cue, has_noun, is_linked, surroundings, words_between
from grounding_core.checks.code.paths.mentions import path_mentions
from grounding_core.evidence.tools.file_names import file_words, is_file_name, name_of
from grounding_core.evidence.tools.standard_names import is_standard_namespace
from grounding_core.evidence.workspace.definitions import GUTTER, IDENTIFIER
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.spans import Span, SpanSet
from grounding_core.text.words import stopwords, words_in

_HINT = re.compile(r"import|depend|require|package|crate|\blist|\bpin|declare|include")
_NAME = re.compile(r"([@\w./][\w@./:-]{0,200}+)(?:\(\)|\[[\w,]+\])?(?: ?[<>=~^].{0,30})?")
_FROM_IMPORT = re.compile(
    r"^[ \t]*+from ([A-Za-z_][\w.]{0,200}+) import (\([^()]{1,2000}+\)|[^\n#]++)", re.MULTILINE
)
_IMPORTED_NAME = re.compile(r"(?<!as )\b(?!as\b)[A-Za-z_]\w*+")
_BARE_OBJECT = re.compile(r"`? imports ([a-z][\w-]{1,60}+)(?=[.,;](?:\s|$)|$)")
_LIST_JOINTS = ("", "and", "as well as")
_QUOTED = r"""["'<]([^"'<>\s]{1,300}+)["'>]"""
_STATEMENT = re.compile(
    rf"^{GUTTER}[ \t]{{0,40}}+(?P<statement>"
    r"from (?P<package>[\w.]{1,300}+) import (?:\([^()]{1,4000}+\)|[^\n]{1,400}+)"
    r"|(?P<group>import \([^()]{1,4000}+\))"
    r"""|(?:import|export)\b(?:[\w\s,*$]|\{[^{}]{0,4000}+\}){0,200}?["'][^"'\s]{1,300}+["']"""
    r"|(?:import(?: static)?|(?:pub )?use|(?:pub )?mod|using|extern crate) "
    r"(?P<dotted>\w[\w.:\\]{0,300}+)"
    r"(?:\{[^{}]{0,2000}+\}|\*|(?:, [\w.]{1,80}+| as \w{1,80}+){0,20}+)"
    r"(?=[ \t]*+(?:[;#\r\n]|$))"
    rf"|#include ?{_QUOTED}"
    rf"|[^\n]{{0,200}}?\b(?:require|import)(?:_relative)?[( ]{_QUOTED}"
    r")",
    re.MULTILINE,
)
_MODULE = re.compile(_QUOTED)
_KEYWORDS = frozenset({"import", "from", "as", "use", "pub", "const", "type", "export", "require"})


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
    for before, name, after in zip([None, *names], names, [*names[1:], None], strict=False):
        if before is None or words_between(answer, before, name) not in _LIST_JOINTS:
            running = _led_by(answer, before, name) or _called_a_dependency(answer, name)
        if said := running or _followed_by(answer, name, after):
            module = after.text if after and words_between(answer, name, after) == "from" else None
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


def _led_by(answer: Answer, subject: Code | None, name: Code) -> tuple[Relation, str] | None:
    links = {"imports": Relation.IMPORTS, "does_not_import": Relation.DOES_NOT_IMPORT}
    if subject is None:
        return None
    if name_of(subject.text) in file_words("manifests"):
        links = {"lists": Relation.DEPENDS_ON}
    linked = (links[link] for link in links if is_linked(answer, subject, link, name))
    return next(((relation, subject.text) for relation in linked), None)


def _followed_by(answer: Answer, name: Code, subject: Code | None) -> tuple[Relation, str] | None:
    if subject and is_linked(answer, name, "imported_by", subject):
        return Relation.IMPORTS, subject.text
    is_manifest = subject and name_of(subject.text) in file_words("manifests")
    if subject and is_manifest and is_linked(answer, name, "listed_in", subject):
        return Relation.DEPENDS_ON, subject.text
    is_package = has_noun(answer, name, "package_nouns") or cue("is_dependency").match(
        surroundings(answer, name)[1]
    )
    return (Relation.DEPENDS_ON, "") if is_package and _is_package_name(name.text) else None


def _called_a_dependency(answer: Answer, name: Code) -> tuple[Relation, str] | None:
    lead = " ".join(words_in(surroundings(answer, name)[0])[-6:])
    said = cue("depends_on").search(f"{lead} NAME") and _is_package_name(name.text)
    return (Relation.DEPENDS_ON, "") if said else None


def _is_package_name(name: str) -> bool:
    is_module = is_standard_namespace(name) or ("." in name and "/" not in name)
    return not is_module and not is_file_name(name)


def _imported_by(block: Code) -> Iterator[ImportMention]:
    for statement in _FROM_IMPORT.finditer(block.text):
        if not is_standard_namespace(statement[1].partition(".")[0]):
            for name in _IMPORTED_NAME.finditer(block.text, *statement.span(2)):
                start, end = block.start + name.start(), block.start + name.end()
                yield ImportMention(start, end, name[0], Relation.TAKEN_FROM, statement[1])


class Import(NamedTuple):
    """An import. `names` holds every identifier in it: the module's parts, members and aliases."""

    start: int
    end: int
    module: str
    names: frozenset[str]


def find_imports(code: str, within: Span | None = None) -> Iterator[Import]:
    """Each import in some code, in order."""
    for found in _STATEMENT.finditer(code, *(within or (0, len(code)))):
        statement = found["statement"]
        names = frozenset(IDENTIFIER.findall(statement)) - _KEYWORDS
        unquoted = found["package"] or found["dotted"]
        for module in [unquoted] if unquoted else _MODULE.findall(statement):
            yield Import(*found.span("statement"), module, names)
