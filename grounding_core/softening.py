"""The grounds, common to all checks, on which a flag is softened or dropped."""

from __future__ import annotations

import re
from collections.abc import Sequence

from grounding_core.checks.base import Context
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Stage, Status
from grounding_core.report import MARKED_UNVERIFIED_CODE
from grounding_core.text.messages import excerpt
from grounding_core.text.stance import Stance
from grounding_core.text.words import fold

CODES = {
    "allowed": "The text is on the allow list.",
    MARKED_UNVERIFIED_CODE: "The answer itself marks the claim unverified. It never blocks.",
    "guess": "A hard flag, softened because the answer offers the claim as a guess.",
    "example": "A hard flag, softened because the answer offers the claim as an example.",
    "from_earlier_answer": "A missing value that repeats an earlier answer, whose sources may "
    "be gone.",
    "of_another_tool": "A missing name or file that the answer gives to another product.",
    "from_a_pattern": "A missing name that fills in a template, such as `block_<name>`.",
    "from_own_code": "A missing name that the answer's own code picks, or a placeholder.",
    "evidence_unreadable": "A missing value that may be in evidence that could not be read.",
}

_NAMES_IN_CODE = (
    "path_not_found",
    "path_reported_missing",
    "symbol_not_found",
    "config_not_found",
    "option_not_found",
)

Allowed = str | re.Pattern[str]


def apply_leniency(
    claim: Claim, context: Context, allow: Sequence[Allowed] = (), *, reads_examples: bool = False
) -> Claim | None:
    """A flag as it should be reported; None when the answer does not assert it at all."""
    if any(_matches(entry, claim.text) for entry in allow):
        message = f"{excerpt(claim.text)} is on the allow list."
        update = {"status": Status.SUPPORTED, "code": "allowed", "message": message, "score": None}
        return claim.model_copy(update=update)
    stance = context.answer.stance_at(claim.start)
    missing = claim.status is Status.FABRICATED
    if stance is Stance.QUESTION or (stance is Stance.ABSENCE and missing):
        return None
    if stance is Stance.MARKED_UNVERIFIED:
        return _softened(claim, MARKED_UNVERIFIED_CODE, "the answer marks it unverified")
    if not claim.status.hard:
        return None if _is_next_step(claim, stance, context) else claim
    if stance is Stance.GUESS:
        return _softened(claim, "guess", "offered as a guess")
    if stance is Stance.EXAMPLE and not reads_examples:
        return _softened(claim, "example", "offered as an example")
    if missing and _said_earlier(claim.text, context):
        return _softened(claim, "from_earlier_answer", "it repeats an earlier answer")
    if missing and not context.evidence.readable:
        return _softened(claim, "evidence_unreadable", "part of the evidence could not be read")
    return _unless_from_outside(claim, context) if claim.code in _NAMES_IN_CODE else claim


def _unless_from_outside(claim: Claim, context: Context) -> Claim:
    from grounding_core.checks.code import foreign_names  # loads every code reader

    if foreign_names.is_of_another_tool(claim, context.answer, context.evidence):
        return _softened(claim, "of_another_tool", "it may belong to another product")
    if foreign_names.is_own_choice(claim.text, context.answer):
        return _softened(claim, "from_own_code", "it may be the answer's own choice")
    if foreign_names.fits_a_pattern(claim.text, context.answer, context.evidence):
        return _softened(claim, "from_a_pattern", "it may be made from a pattern")
    return claim


def _is_next_step(claim: Claim, stance: Stance, context: Context) -> bool:
    """Whether an agent names what it is about to look up or try, and will soon know of."""
    if stance is not Stance.INTENT or claim.stage is not Stage.RULE or context.workspace:
        return False
    return context.evidence.view(is_exploring)


def _matches(entry: Allowed, text: str) -> bool:
    return fold(entry) == fold(text) if isinstance(entry, str) else bool(entry.fullmatch(text))


def _said_earlier(text: str, context: Context) -> bool:
    earlier = context.evidence.earlier_answers
    if not earlier:
        return False
    whole = re.compile(rf"(?<![0-9a-z]){re.escape(fold(text))}(?![0-9a-z])")
    return any(whole.search(answer.content.folded) for answer in earlier)


def _softened(claim: Claim, code: str, why: str) -> Claim:
    message = f"{claim.message.removesuffix('.')} ({why})."
    return claim.model_copy(update={"status": Status.UNVERIFIED, "code": code, "message": message})
