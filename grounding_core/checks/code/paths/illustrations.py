"""Whether a missing path is the reader's own file, or one made up to show how something works.

A how-to answer is full of these: `sort sales.csv`, "this writes `out/report.xml`". A path is
held to the evidence when it leads into the project, or when the answer locates something in it.
"""

from __future__ import annotations

import re

from grounding_core.checks.code.cues import cue, cue_words
from grounding_core.checks.code.own_code import given_text
from grounding_core.checks.code.paths.mentions import PathMention
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.usage import surroundings
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.evidence.tools.file_names import file_words, is_source_file
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.text.answer import Answer
from grounding_core.text.words import fold, words_in

_TOKEN = re.compile(r"[\w-]{3,80}+")
_BLOCK_FOLLOWS = re.compile(r"[`*)]{0,3}[^\n`]{0,60}:\s{1,8}```")
_INTERPRETERS = ("python ", "python3 ", "bash ", "sh ", "node ")
_POINTERS = ("(", "(`", "[", "[`", ": ", ": `")
_POINTS_AT_LINE = re.compile(r"`?(?::\d|#L\d)")
_LAST_COMMA = re.compile(r", (?=so |then |but )")
_LOCATING_WORDS = 4


def is_illustration(
    mention: PathMention,
    answer: Answer,
    evidence: EvidenceIndex,
    question: str | None,
    workspace: Workspace | None,
) -> bool:
    """Whether a path that nothing holds need not exist."""
    about_code = bool(workspace) or evidence.view(is_about_code)
    has_real_part = _has_real_part(mention.path, evidence, workspace, about_code)
    of_project = has_real_part or (about_code and is_source_file(mention.path))
    is_how_to = not about_code or bool(cue("how_to").search(fold(question or "")[:200]))
    may_be_own = is_how_to or not of_project or "/" not in mention.path
    if may_be_own and _is_in(mention, answer.view(_in_blocks)):
        return True
    if has_real_part or _is_run_as_script(mention, answer):
        return False
    if may_be_own and _is_in(mention, answer.view(_in_commands)):
        return True
    if of_project:
        return False
    return bool(_BLOCK_FOLLOWS.match(answer.text, mention.end)) or not _locates(mention, answer)


def _has_real_part(
    path: str, evidence: EvidenceIndex, workspace: Workspace | None, about_code: bool
) -> bool:
    """Whether the project has one of its folders or its name. Any manual has a `src`."""
    *folders, name = path.split("/")
    if not about_code:
        folders = [folder for folder in folders if folder not in file_words("common_folders")]
    index = evidence.view(PathIndex)
    real = (part for part in (*folders, name) if part.strip(".~"))
    return any(
        index.folders.find(part)
        or index.present.named(part)
        or (workspace and workspace.find(part))
        for part in real
    )


def _is_run_as_script(mention: PathMention, answer: Answer) -> bool:
    """As in `python scripts/deploy.py`, which says that the project has such a script."""
    is_run = answer.text.endswith(_INTERPRETERS, 0, mention.start) or (
        answer.text.endswith("`", 0, mention.start)
        and mention.path.endswith(".sh")
        and answer.text.startswith("./", mention.start)
    )
    return is_run and "/" in answer.text[mention.start : mention.end]


def _is_in(mention: PathMention, tokens: frozenset[str]) -> bool:
    """Whether own code has the path's name, or a folder that it would be made in."""
    *folders, name = mention.path.split("/")
    own = [name.lstrip(".").partition(".")[0], *folders]
    return any(part in tokens for part in own if part not in file_words("common_folders"))


def _in_blocks(answer: Answer) -> frozenset[str]:
    """The words of what the answer's code blocks pass as a string or to a command."""
    blocks = answer.regions.code_blocks
    return frozenset(word for block in blocks for word in _TOKEN.findall(given_text(block)))


def _in_commands(answer: Answer) -> frozenset[str]:
    """The same for inline code that is more than a name."""
    commands = (
        code.text for code in answer.regions.inline_code if " " in code.text or '("' in code.text
    )
    return frozenset(word for text in commands for word in _TOKEN.findall(text))


def _locates(mention: PathMention, answer: Answer) -> bool:
    """Whether the words place something in a file, or tell what it holds. A bare name does too."""
    text = answer.text
    if _POINTS_AT_LINE.match(text, mention.end) or text.endswith(_POINTERS, 0, mention.start):
        return True
    lead, rest = surroundings(answer, mention)
    before, after = words_in(_LAST_COMMA.split(lead)[-1]), words_in(rest)
    if not before and not after:
        return not text.startswith("|", text.rfind("\n", 0, mention.start) + 1)
    verb = after[0] if after and not before else ""
    acts = after[:2] == ["is", "the"] or (
        verb.endswith("s") and verb not in cue_words("said_of_samples")
    )
    return acts or not (
        cue_words("before_location").isdisjoint(before[-_LOCATING_WORDS:])
        and cue_words("after_location").isdisjoint(after[:_LOCATING_WORDS])
    )
