"""Files and folders: a path that the answer uses must be real."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

from grounding_core.checks.base import Context, Ruling
from grounding_core.checks.code.lookup import Presence, ReferenceCheck, ruling_for
from grounding_core.checks.code.own_code import file_changes, shell_blocks
from grounding_core.checks.code.paths.mentions import PathMention, Shape, path_mentions
from grounding_core.checks.code.paths.resolve import PathIndex, find_path, has_path, tails_of
from grounding_core.checks.code.paths.softening import SOFTENERS
from grounding_core.checks.code.softening import for_missing_names
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.tools.actions import ActionKind
from grounding_core.evidence.tools.file_names import file_words, folder_of, is_rooted, is_stand_in
from grounding_core.model import Status
from grounding_core.text.answer import Answer


class PathCheck(ReferenceCheck[PathMention]):
    """Compares paths by their segments, from the end, so that a shortened path matches."""

    name = "path"
    softeners = (*for_missing_names("path_unconfirmed"), *SOFTENERS)
    codes: ClassVar[Mapping[str, str]] = {
        "path_found": "The file or folder is in the evidence.",
        "path_not_retrieved": "The path exists in the workspace, but was not retrieved.",
        "path_unconfirmed": "The path is not in the evidence, but the answer is unsure of it, or "
        "it may be the reader's own file, or be put together from real parts.",
        "path_not_found": "The path is in neither the evidence nor the workspace.",
        "path_reported_missing": "A tool said that there is no such file or folder.",
    }

    def find(self, answer: Answer) -> list[PathMention]:
        return answer.view(path_mentions)

    def is_asserted(self, mention: PathMention, answer: Answer) -> bool:
        return super().is_asserted(mention, answer) and mention.path not in answer.view(_new_tails)

    def rule_on(self, mention: PathMention, context: Context) -> Iterator[Ruling]:
        if mention.shape is Shape.SLASHED and not _is_path(mention, context):
            return
        found = find_path(context, mention.path)
        ruling = ruling_for(self.name, mention, mention.path, found)
        if found.presence is Presence.MISSING and found.evidence and not is_stand_in(mention.path):
            said = ruling.message.replace("is not in the sources", "was reported missing by a tool")
            ruling = ruling._replace(code="path_reported_missing", message=said)
        elif found.presence is Presence.MISSING and mention.shape is Shape.DOUBTFUL:
            ruling = ruling._replace(status=Status.UNVERIFIED, code="path_unconfirmed")
        yield ruling


def proposed_paths(answer: Answer) -> list[str]:
    """The paths that an answer proposes, or that its shell blocks would write."""
    changes = (change for block in shell_blocks(answer) for change in file_changes(block.text))
    named = (
        path for path in answer.view(path_mentions) if usage_of(answer, path) is Usage.PROPOSED
    )
    written = (change.path or "" for change in changes if change.kind is ActionKind.WRITE)
    return [*written, *(mention.path for mention in named)]


def _new_tails(answer: Answer) -> set[str]:
    paths = (each for path in proposed_paths(answer) for each in (path, folder_of(path)))
    return {tail for path in paths for tail in tails_of(path)}


def _is_path(mention: PathMention, context: Context) -> bool:
    """Whether `a/b` is a path, which it is when a real folder is at one of its ends."""
    segments = mention.path.lstrip("/").split("/")
    may_be_system = len(segments) == 1 or segments[0] in file_words("system_folders")
    if is_rooted(mention.path) and may_be_system:
        return context.evidence.view(PathIndex).folders.find(mention.path) is not None
    is_relative = context.answer.text.startswith(("./", "../", ".\\"), mention.start)
    return (
        is_relative or has_path(context, segments[0]) or has_path(context, "/".join(segments[-2:]))
    )
