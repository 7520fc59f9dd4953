"""Files and folders: a path that the answer uses must be real."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.foreign_names import FOREIGN_NAMES
from grounding_core.checks.code.lines.mentions import line_mentions
from grounding_core.checks.code.paths.guesses import is_plausible
from grounding_core.checks.code.paths.illustrations import is_illustration
from grounding_core.checks.code.paths.mentions import PathMention, Shape, path_mentions
from grounding_core.checks.code.paths.resolve import (
    PathIndex,
    Presence,
    Resolution,
    resolve_path,
    tails_of,
)
from grounding_core.checks.code.usage import Usage, usage_of
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.file_names import (
    file_words,
    folder_of,
    is_rooted,
    is_stand_in,
    normalise,
)
from grounding_core.evidence.tools.shell import read_command
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, not_in_sources

_SUGGESTED_PER_ANSWER = 200


class PathCheck(Check[PathMention]):
    """Compares paths by their segments, from the end, so that a shortened path matches."""

    name = "path"
    softeners = FOREIGN_NAMES
    phase = Phase.LOCATION
    reads_examples = True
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

    def judge(self, found: Sequence[PathMention], context: Context) -> Iterator[Claim]:
        resolved: dict[str, Resolution] = {}
        unseen = []
        for mention in found:
            if context.claimed(mention) or not _is_path(mention, context):
                continue
            if mention.path not in resolved:
                suggest = len(resolved) < _SUGGESTED_PER_ANSWER
                resolved[mention.path] = resolve_path(
                    mention.path, context.evidence, context.workspace, suggest=suggest
                )
            shown = resolved[mention.path].evidence
            if shown and resolved[mention.path].presence is Presence.SEEN:
                message = f"{excerpt(mention.path)} is in the sources."
                status = Status.SUPPORTED
                yield self.claim(context, mention, status, "path_found", message, evidence=[shown])
            elif mention.path in context.answer.view(_written_by_own_commands):
                unseen.append((mention, Usage.PROPOSED))
            else:
                unseen.append((mention, usage_of(context.answer, mention)))
        proposed = {
            tail
            for mention, usage in unseen
            if usage is Usage.PROPOSED
            for path in (mention.path, folder_of(mention.path))
            for tail in tails_of(path)
        }
        for mention, usage in unseen:
            if usage.is_claim and proposed.isdisjoint(tails_of(mention.path)):
                yield self._flag(mention, usage, resolved[mention.path], context)

    def _flag(
        self, mention: PathMention, usage: Usage, found: Resolution, context: Context
    ) -> Claim:
        path = excerpt(mention.path)
        status, code = Status.UNVERIFIED, "path_unconfirmed"
        message = not_in_sources(mention.path, found.suggestions)
        if found.presence is Presence.EXISTS:
            code, message = "path_not_retrieved", f"{path} exists, but it was not retrieved."
        elif found.presence is Presence.MISSING and _is_asserted(mention, usage, context):
            if found.evidence and not is_stand_in(mention.path):
                status, code = Status.FABRICATED, "path_reported_missing"
                message = message.replace("is not in the sources", "was reported missing by a tool")
            elif mention.shape is not Shape.DOUBTFUL and not _is_fair_guess(
                mention, usage, context
            ):
                status, code = Status.FABRICATED, "path_not_found"
        evidence = [found.evidence] if found.evidence else []
        return self.claim(
            context,
            mention,
            status,
            code,
            message,
            evidence=evidence,
            suggestions=found.suggestions,
        )


def _is_path(mention: PathMention, context: Context) -> bool:
    """Whether `a/b` is a path, which it is when a real folder is at one of its ends."""
    if mention.shape is not Shape.SLASHED:
        return True
    segments = mention.path.lstrip("/").split("/")
    if is_rooted(mention.path) and (
        len(segments) == 1 or segments[0] in file_words("system_folders")
    ):
        return context.evidence.view(PathIndex).folders.find(mention.path) is not None
    if context.answer.text.startswith(("./", "../", ".\\"), mention.start):
        return True
    ends = (segments[0], "/".join(segments[-2:]))
    folders = context.evidence.view(PathIndex).folders
    workspace = context.workspace
    return any(folders.find(end) or (workspace and workspace.find(end)) for end in ends)


def _is_asserted(mention: PathMention, usage: Usage, context: Context) -> bool:
    """An example is a real one when it points into the workspace, by a folder or at a line."""
    if usage is not Usage.EXAMPLE or context.workspace is None:
        return usage.asserts
    if mention in context.answer.view(_files_with_lines):
        return True
    return any(map(context.workspace.find, mention.path.split("/")[:-1]))


def _written_by_own_commands(answer: Answer) -> set[str]:
    """The files that the answer's own shell blocks are about to write."""
    blocks = (block.text for block in answer.regions.code_blocks if ">" in block.text)
    calls = (call for block in blocks for call in read_command(block)[0])
    return {normalise(call.target) for call in calls if call.target and not call.appends}


def _files_with_lines(answer: Answer) -> set[PathMention | None]:
    return {line.file for line in answer.view(line_mentions) if not line.loose}


def _is_fair_guess(mention: PathMention, usage: Usage, context: Context) -> bool:
    """Whether there are grounds to expect a path, as for an agent that has seen only a part."""
    evidence = context.evidence
    if not evidence.view(is_exploring) and is_illustration(
        mention, context.answer, evidence, context.question, context.workspace
    ):
        return True
    if context.workspace:
        return False
    if not evidence.documents:
        return usage is Usage.SOUGHT and bool(evidence.background)
    return evidence.view(is_exploring) and is_plausible(
        mention.path, evidence, about_to_look=usage is Usage.SOUGHT
    )
