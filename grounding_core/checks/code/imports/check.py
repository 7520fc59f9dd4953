"""Imports and dependencies: "A imports B" against A, and packages against the manifests."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from grounding_core.checks.base import Context, Ruling, hard_if
from grounding_core.checks.code.imports.read import (
    Import,
    ImportMention,
    Relation,
    find_imports,
    import_mentions,
)
from grounding_core.checks.code.lines.resolve import FileView, view_file
from grounding_core.checks.code.lookup import ReferenceCheck, within_budget
from grounding_core.checks.code.name_table import dashed_names, quote_line
from grounding_core.checks.code.own_code import own_names
from grounding_core.checks.code.softening import for_missing_names
from grounding_core.checks.code.symbols.resolve import find_symbol, is_missing
from grounding_core.evidence.tools.file_names import (
    file_words,
    is_file_name,
    name_of,
    without_extension,
)
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.model import Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, nearest


class ImportCheck(ReferenceCheck[ImportMention]):
    """Reads the import statements of the file that the answer names, and the manifests."""

    name = "import"
    softeners = for_missing_names("import_unconfirmed")
    codes: ClassVar[Mapping[str, str]] = {
        "import_found": "The file imports it, or a manifest lists it.",
        "import_unconfirmed": "The import or dependency is not in the part of the file that was "
        "retrieved.",
        "import_not_found": "The file, seen whole, does not import it.",
        "import_denied": "The answer says that the file does not import it, and the file does.",
        "import_name_not_found": "A code block imports a name that the module, seen whole, lacks.",
        "dependency_not_found": "The manifests, seen whole, do not list the package.",
    }

    def find(self, answer: Answer) -> Iterator[ImportMention]:
        return import_mentions(answer)

    def is_asserted(self, mention: ImportMention, answer: Answer) -> bool:
        return mention.relation is Relation.DOES_NOT_IMPORT or super().is_asserted(mention, answer)

    def rule_on(self, mention: ImportMention, context: Context) -> Iterator[Ruling | None]:
        if not within_budget(context, "look up an import"):
            yield _unconfirmed(mention, "is one of too many imports to look up")
        elif mention.relation is Relation.DEPENDS_ON:
            yield _dependency(mention, context)
        elif file := _file_named(mention.subject, context):
            is_taken = mention.relation is Relation.TAKEN_FROM
            yield _taken_from(mention, file, context) if is_taken else _import(mention, file)


def _unconfirmed(mention: ImportMention, finding: str) -> Ruling:
    message = f"{excerpt(mention.name)} {finding}."
    return Ruling(mention, Status.UNVERIFIED, "import_unconfirmed", message)


def _found(mention: ImportMention, finding: str, shown: Evidence) -> Ruling:
    if shown.source_index is None:
        return _unconfirmed(mention, f"{finding}, but that was not retrieved")
    message = f"{excerpt(mention.name)} {finding}."
    return Ruling(mention, Status.SUPPORTED, "import_found", message, shown)


def _import(mention: ImportMention, file: FileView) -> Ruling | None:
    name, path = excerpt(mention.name), excerpt(file.path)
    statements = [(at, each) for at in file.shown_texts for each in find_imports(at.text, at.span)]
    matching = (
        quote_line(at.origin, at.text, each.start)
        for at, each in statements
        if all(_covers(each, wanted) for wanted in (mention.name, mention.module) if wanted)
    )
    shown = next(matching, None)
    if mention.relation is Relation.DOES_NOT_IMPORT:
        if shown is None or file.changed or shown.text[:1].isspace():
            return None
        status = Status.UNVERIFIED if shown.source_index is None else Status.CONTRADICTED
        message = f"{path} does import {name}: {excerpt(shown.text)}."
        return Ruling(mention, status, "import_denied", message, shown)
    if shown:
        return _found(mention, f"is imported by {path}", shown)
    if not file.lacks(_last_part(mention.name)):
        return _unconfirmed(mention, f"is not seen to be imported so by {path}")
    suggestions = nearest(mention.name, (each.module for _, each in statements), cutoff=0)
    hint = f"; it imports {', '.join(map(excerpt, suggestions))}" if suggestions else ""
    message = f"{path} does not import {name}{hint}."
    return Ruling(mention, Status.FABRICATED, "import_not_found", message, None, suggestions)


def _last_part(name: str) -> str:
    """Imports are often relative, so a module's last part is all that must match."""
    parts = reversed(IDENTIFIER.findall(without_extension(name)))
    return next((part for part in parts if part not in file_words("package_files")), name)


def _covers(statement: Import, name: str) -> bool:
    bare = name_of(without_extension(name))
    return bare in statement.module if "-" in bare else _last_part(name) in statement.names


def _taken_from(mention: ImportMention, file: FileView, context: Context) -> Ruling | None:
    """A name that a code block takes from one of the project's modules."""
    name = mention.name
    # A project's `celery.py` imports the library `celery`, which the block may mean too.
    is_namesake = not file.passes_names_on and mention.subject in file.names
    if not file.lacks(name) or is_namesake or "__getattr__" in file.names:
        return None
    if name in context.answer.view(own_names) or _file_named(f"{mention.subject}.{name}", context):
        return None
    message = f"{excerpt(file.path)} has no {excerpt(name)} to import."
    may_be_module = file.passes_names_on and not context.workspace
    status = hard_if(is_missing(context, name) and not may_be_module)
    suggestions = find_symbol(context, name).suggestions
    return Ruling(mention, status, "import_name_not_found", message, None, suggestions)


def _dependency(mention: ImportMention, context: Context) -> Ruling | None:
    paths = [mention.subject] if mention.subject else sorted(file_words("manifests"))
    views = (view_file(path, context.evidence, context.workspace) for path in paths)
    if not (files := [file for file in views if file.texts]):
        return None
    spelled = "[-_.]".join(map(re.escape, re.split("[-_.]", mention.name)))
    entry = re.compile(rf"(?<![\w-]){spelled}(?![\w-])", re.IGNORECASE)
    for at in (shown for file in files for shown in file.shown_texts):
        if listed := entry.search(at.text, *at.span):
            return _found(
                mention, "is a dependency", quote_line(at.origin, at.text, listed.start())
            )
    finding = f"is not listed in {', '.join(excerpt(file.path) for file in files[:3])}"
    # A package may be imported under another name than it is listed by.
    module = mention.name.replace("-", "_")
    is_known = mention.name in context.evidence.view(dashed_names) or not all(
        is_missing(context, name) for name in (module, module.lower())
    )
    is_seen_whole = mention.subject and all(file.complete for file in files)
    if any(file.changed for file in files) or (is_known and not is_seen_whole):
        return _unconfirmed(mention, finding)
    message = f"{excerpt(mention.name)} {finding}."
    return Ruling(mention, Status.FABRICATED, "dependency_not_found", message)


def _file_named(subject: str, context: Context) -> FileView | None:
    """The file that a path or a dotted module names, if anything is known of its text."""
    stem = subject.lstrip("./") if "/" in subject else subject.replace(".", "/")
    endings = ["/__init__.py", *(f".{each}" for each in sorted(file_words("module_extensions")))]
    paths = [subject] if is_file_name(subject) else (stem + ending for ending in endings)
    files = (view_file(path, context.evidence, context.workspace) for path in paths)
    return next((file for file in files if file.texts), None)
