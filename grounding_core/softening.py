"""The one place where a flag is lowered or dropped, and the grounds common to all checks."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from typing import Any

from grounding_core.checks.base import Check, Context, Flag, Softener
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.model import Claim, Stage, Status
from grounding_core.report import HARD_STATUSES, MARKED_UNVERIFIED_CODE
from grounding_core.text.markup.citations import RESULT_MARKER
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

Allowed = str | re.Pattern[str]


def _stance(flag: Flag[Any]) -> Stance:
    return flag.context.answer.stance_at(flag.claim.start)


def _repeats_earlier_answer(flag: Flag[Any]) -> bool:
    earlier = flag.context.evidence.earlier_answers
    if not earlier:
        return False
    whole = re.compile(rf"(?<![0-9a-z]){re.escape(fold(flag.claim.text))}(?![0-9a-z])")
    return any(whole.search(answer.content.folded) for answer in earlier)


_MARKED: Softener[Any] = Softener(
    MARKED_UNVERIFIED_CODE,
    "the answer marks it unverified",
    lambda flag: _stance(flag) is Stance.MARKED_UNVERIFIED,
    code=MARKED_UNVERIFIED_CODE,
    softens=(*HARD_STATUSES, Status.UNVERIFIED),
)
_GUESS: Softener[Any] = Softener(
    "guess",
    "offered as a guess",
    lambda flag: _stance(flag) is Stance.GUESS,
    code="guess",
    softens=HARD_STATUSES,
)
_EXAMPLE: Softener[Any] = Softener(
    "example",
    "offered as an example",
    lambda flag: _stance(flag) is Stance.EXAMPLE,
    code="example",
    softens=HARD_STATUSES,
)
_EARLIER: Softener[Any] = Softener(
    "from_earlier_answer",
    "it repeats an earlier answer",
    _repeats_earlier_answer,
    code="from_earlier_answer",
)
_UNREADABLE: Softener[Any] = Softener(
    "evidence_unreadable",
    "part of the evidence could not be read",
    lambda flag: not flag.context.evidence.readable,
    code="evidence_unreadable",
)
_OWN_NUMBERING: Softener[Any] = Softener(
    "provider_numbering",
    "the provider numbers its results itself",
    lambda flag: RESULT_MARKER.match(flag.context.answer.as_written(flag.claim)) is not None,
    code="citation_unresolved",
    softens=("citation_not_found",),
)


def softeners_of(check: Check[Any]) -> list[Softener[Any]]:
    """The softeners that a check's flags pass through, in order."""
    examples = [] if check.reads_examples else [_EXAMPLE]
    return [_MARKED, _GUESS, *examples, _EARLIER, _UNREADABLE, _OWN_NUMBERING, *check.softeners]


def as_reported(
    flag: Flag[Any], check: Check[Any], allow: Sequence[Allowed], disabled: Collection[str]
) -> Claim | None:
    """A flag as it should be reported; None when the answer does not assert it at all."""
    claim = flag.claim
    if any(_matches(entry, claim.text) for entry in allow):
        message = f"{excerpt(claim.text)} is on the allow list."
        update = {"status": Status.SUPPORTED, "code": "allowed", "message": message, "score": None}
        return claim.model_copy(update=update)
    stance = _stance(flag)
    if stance is Stance.QUESTION or (
        stance is Stance.ABSENCE and claim.status is Status.FABRICATED
    ):
        return None
    for softener in softeners_of(check):
        in_reach = claim.status in softener.softens or claim.code in softener.softens
        if in_reach and softener.name not in disabled and softener.applies(flag):
            claim = _softened(claim, softener)
            break
    return None if stance is Stance.INTENT and _is_next_step(claim, flag.context) else claim


def _is_next_step(claim: Claim, context: Context) -> bool:
    """Whether an agent names what it is about to look up or try, and will soon know of."""
    is_doubt = not claim.status.hard and claim.stage is Stage.RULE
    return is_doubt and context.workspace is None and context.evidence.view(is_exploring)


def _matches(entry: Allowed, text: str) -> bool:
    return fold(entry) == fold(text) if isinstance(entry, str) else bool(entry.fullmatch(text))


def _softened(claim: Claim, softener: Softener[Any]) -> Claim:
    return claim.model_copy(
        update={
            "status": Status.UNVERIFIED,
            "code": softener.code,
            "message": f"{claim.message.removesuffix('.')} ({softener.reason}).",
            "softened_by": softener.name,
        }
    )
