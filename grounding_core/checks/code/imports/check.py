"""Imports and dependencies: "A imports B" against A, and packages against the manifests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.imports.dependencies import Manifests, import_in
from grounding_core.checks.code.imports.mentions import ImportMention, Relation, import_mentions
from grounding_core.checks.code.lines.resolve import FileView, view_file
from grounding_core.checks.code.paths.resolve import Presence, resolve_path
from grounding_core.checks.code.symbols.mentions import own_names
from grounding_core.checks.code.symbols.resolve import resolve_symbol
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.tools.file_names import is_file_name, name_of, without_extension
from grounding_core.evidence.workspace.definitions import IDENTIFIER
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, nearest

_LOOKED_UP_PER_ANSWER = 500


class ImportCheck(Check[ImportMention]):
    """Reads the import statements of the file that the answer names, and the manifests."""

    name = "import"
    phase = Phase.LOCATION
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

    def judge(self, found: Sequence[ImportMention], context: Context) -> Iterator[Claim]:
        manifests = Manifests(context.evidence, context.workspace)
        for number, mention in enumerate(found):
            if context.claimed(mention):
                continue
            if number >= _LOOKED_UP_PER_ANSWER:
                message = f"{excerpt(mention.name)} is one of too many imports to look up."
                claim: Claim | None = self._unconfirmed(mention, message, context)
            elif mention.relation is Relation.DEPENDS_ON:
                claim = self._dependency(mention, manifests, context)
            elif mention.relation is Relation.TAKEN_FROM:
                claim = self._taken_from(mention, context)
            else:
                claim = self._import(mention, context)
            if claim:
                yield claim

    def _unconfirmed(self, mention: ImportMention, message: str, context: Context) -> Claim:
        return self.claim(context, mention, Status.UNVERIFIED, "import_unconfirmed", message)

    def _import(self, mention: ImportMention, context: Context) -> Claim | None:
        file = _file_named(mention.subject, context)
        if file is None:
            return None
        name, path = excerpt(mention.name), excerpt(file.path)
        statement = import_in(file, mention.name, mention.module)
        if mention.relation is Relation.DOES_NOT_IMPORT:
            if statement is None or file.changed or statement.text[:1].isspace():
                return None
            message = f"{path} does import {name}: {excerpt(statement.text)}."
            status = (
                Status.CONTRADICTED if statement.source_index is not None else Status.UNVERIFIED
            )
            return self.claim(
                context, mention, status, "import_denied", message, evidence=[statement]
            )
        if statement and statement.source_index is not None:
            message = f"{path} imports {name}."
            return self.claim(
                context, mention, Status.SUPPORTED, "import_found", message, evidence=[statement]
            )
        if statement:
            return self._unconfirmed(
                mention, f"{path} imports {name}, but that was not retrieved.", context
            )
        wanted = (
            name_of(without_extension(mention.name)) if is_file_name(mention.name) else mention.name
        )
        absent = not all(map(file.mentions, IDENTIFIER.findall(wanted)[-1:]))
        if not (absent and _is_settled(file) and usage_of(context.answer, mention) is Usage.USED):
            source = f" from {excerpt(mention.module)}" if mention.module else ""
            return self._unconfirmed(
                mention, f"{path} is not seen to import {name}{source}.", context
            )
        suggestions = nearest(mention.name, file.imported_modules, cutoff=0)
        hint = f"; it imports {', '.join(map(excerpt, suggestions))}" if suggestions else ""
        message = f"{path} does not import {name}{hint}."
        return self.claim(
            context,
            mention,
            Status.FABRICATED,
            "import_not_found",
            message,
            suggestions=suggestions,
        )

    def _taken_from(self, mention: ImportMention, context: Context) -> Claim | None:
        """A name that a code block imports from one of the project's modules."""
        file = _file_named(mention.subject, context)
        name = mention.name
        if file is None or file.mentions(name) or name in context.answer.view(own_names):
            return None
        submodule = f"{mention.subject}.{name}"
        if not _is_settled(file) or file.mentions("__getattr__") or _file_named(submodule, context):
            return None
        found = resolve_symbol(name, context.evidence, context.workspace)
        message = f"{excerpt(file.path)} has no {excerpt(name)} to import."
        status = Status.FABRICATED if found.presence is Presence.MISSING else Status.UNVERIFIED
        return self.claim(
            context,
            mention,
            status,
            "import_name_not_found",
            message,
            suggestions=found.suggestions,
        )

    def _dependency(
        self, mention: ImportMention, manifests: Manifests, context: Context
    ) -> Claim | None:
        files = manifests.files(mention.subject)
        usage = usage_of(context.answer, mention)
        if not files or not usage.is_claim:
            return None
        name = excerpt(mention.name)
        if entry := manifests.entry(mention.name, files):
            if entry.source_index is None:
                return self._unconfirmed(
                    mention, f"{name} is in a manifest that was not retrieved.", context
                )
            message = f"{name} is listed as a dependency."
            return self.claim(
                context, mention, Status.SUPPORTED, "import_found", message, evidence=[entry]
            )
        message = f"{name} is not listed in {', '.join(excerpt(file.path) for file in files[:3])}."
        elsewhere = not mention.subject and manifests.is_named_elsewhere(mention.name)
        if elsewhere or not usage.asserts or any(file.changed for file in files):
            return self._unconfirmed(mention, message, context)
        seen_in_part = mention.subject and not all(file.complete for file in files)
        if seen_in_part and manifests.is_named_elsewhere(mention.name):
            return self._unconfirmed(mention, message, context)
        return self.claim(context, mention, Status.FABRICATED, "dependency_not_found", message)


def _is_settled(file: FileView) -> bool:
    """Whether what a file does not mention is surely not in it."""
    return file.complete and not file.changed and not file.has_wildcard_import


def _file_named(subject: str, context: Context) -> FileView | None:
    """The file that a path or a dotted module names, if anything is known of its text."""
    stem = subject.replace(".", "/") if "/" not in subject else subject.lstrip("./")
    candidates = [subject] if is_file_name(subject) else [f"{stem}/__init__.py", stem]
    for candidate in candidates:
        found = resolve_path(candidate, context.evidence, context.workspace, suggest=False)
        if found.real and is_file_name(found.real):
            path = candidate if is_file_name(candidate) else found.real
            file = view_file(path, context.evidence, context.workspace)
            if file.texts or is_file_name(subject):
                return file
    return None
