"""The reviewer is not trusted: a finding counts only when its quotes are really there."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from grounding_core import softening
from grounding_core.checks.base import Check, Context, Flag
from grounding_core.model import Claim, DropReason, Evidence, Finding, FindingKind, Stage, Status
from grounding_core.review.case import Case
from grounding_core.review.locate import Searchable, plain
from grounding_core.review.proof import Held, find_passage, holds_value, how_held, recompute
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import Located, Span
from grounding_core.text.stance import Stance
from grounding_core.text.words import WORD, content_terms

_CLAIM_KIND = "review"
_MOST_FINDINGS = 250
_STATEMENT_WORDS = 4
_SHARE_QUOTED = 0.8
_TERMS_OF_A_SUBJECT = 2
# The graver of two findings about one quote stands, and any flag outranks a clearing.
_PRECEDENCE = (FindingKind.CONTRADICTED, FindingKind.UNSUPPORTED, FindingKind.OVERSTATED)


class Powers(NamedTuple):
    """What a reviewer's findings may do, beyond raising and clearing doubts.

    Attributes:
        blocks: A contradiction is hard.
        strict: So is a material statement that is unsupported or overstated.
        appeals: The reviewer sees blocked answers, and proof lowers a block.
    """

    blocks: bool = False
    strict: bool = False
    appeals: bool = False


class _Findings(Check[Span]):
    """Stands for the reviewer where flags are softened. It has no softeners of its own."""

    name = _CLAIM_KIND

    def find(self, answer: Answer) -> list[Span]:
        return []

    def judge(self, found: Sequence[Span], context: Context) -> list[Claim]:
        return []


class Guard:
    """Applies the findings that it can verify to a report's claims.

    Attributes:
        claims: The report's claims, as changed so far.
    """

    def __init__(self, case: Case, powers: Powers, *, saw_all: bool) -> None:
        self.claims = list(case.report.claims)
        self._case = case
        self._powers = powers
        self._saw_all = saw_all
        self._flagged: list[Span] = []
        self._requests: set[Span] = set()

    def sift(self, findings: Sequence[Finding]) -> tuple[tuple[Finding, ...], tuple[Finding, ...]]:
        """Apply some findings. Returns those that were kept and those that were dropped."""
        kept, dropped = [], []
        for number, finding in enumerate(sorted(findings, key=_rank)):
            reason = self._apply(finding) if number < _MOST_FINDINGS else DropReason.TOO_MANY
            if reason:
                dropped.append(finding.model_copy(update={"drop_reason": reason}))
            else:
                kept.append(finding)
        return tuple(kept), tuple(dropped)

    @cached_property
    def _answer(self) -> Searchable:
        return Searchable(self._case.context.answer.regions.visible)

    def _apply(self, finding: Finding) -> DropReason | None:
        if finding.kind is None:
            return DropReason.MALFORMED
        if finding.kind is FindingKind.IGNORED_REQUEST:
            return self._note_request(finding)
        places = list(self._answer.find(finding.quote))
        if not places:
            return DropReason.QUOTE_NOT_FOUND
        passage = find_passage(finding.source_quote, self._case.quotable)
        if finding.kind is FindingKind.SUPPORTED:
            return self._clear(finding, places, passage)
        if finding.kind is FindingKind.CONTRADICTED and passage is None:
            return DropReason.SOURCE_QUOTE_NOT_FOUND
        return self._flag(finding, places[0], passage)

    def _note_request(self, finding: Finding) -> DropReason | None:
        request = next(Searchable(self._case.report.question or "").find(finding.quote), None)
        if request is None:
            return DropReason.QUOTE_NOT_FOUND
        if request in self._requests:
            return DropReason.DUPLICATE
        self._requests.add(request)
        return None

    def _flag(self, finding: Finding, span: Span, passage: Evidence | None) -> DropReason | None:
        claim = self._claim(finding, span, passage)
        if not content_terms(claim.text) and not self._is_sentence(span):
            return DropReason.NOT_ASSERTED
        if span in self._flagged:
            return DropReason.DUPLICATE
        if any(c.code == "allowed" and _covers(c, span) for c in self._case.report.claims):
            return DropReason.ALLOWED
        if self._sources_hold(finding, claim):
            return DropReason.SOURCES_HOLD_STATEMENT
        context = self._case.context
        softened = softening.as_reported(Flag(claim, span, context), _Findings(), (), ())
        # No passage can be quoted for what the sources lack, so only a contradiction counts.
        says_absent = context.answer.stance_at(span.start) is Stance.ABSENCE
        if softened is None or (says_absent and finding.kind is not FindingKind.CONTRADICTED):
            return DropReason.NOT_ASSERTED
        self.claims.append(softened)
        self._flagged.append(span)
        return None

    def _claim(self, finding: Finding, span: Span, passage: Evidence | None) -> Claim:
        text = self._case.report.answer[span.start : span.end]
        return Claim(
            kind=_CLAIM_KIND,
            text=text,
            start=span.start,
            end=span.end,
            status=self._status(finding),
            code=f"review_{finding.kind}",
            message=_message(finding.kind, text, passage),
            evidence=(passage,) if passage else (),
            stage=Stage.REVIEW,
            score=finding.score,
        )

    def _status(self, finding: Finding) -> Status:
        if finding.kind is FindingKind.CONTRADICTED:
            return Status.CONTRADICTED if self._powers.blocks else Status.UNVERIFIED
        # The support may lie in what the reviewer was not shown.
        blocks = self._powers.strict and finding.material and self._saw_all
        return Status.FABRICATED if blocks else Status.UNVERIFIED

    def _sentences_around(self, span: Located) -> str:
        answer = self._case.context.answer
        first, last = answer.sentence_at(span.start), answer.sentence_at(span.end - 1)
        return answer.text[first.start if first else span.start : last.end if last else span.end]

    def _is_sentence(self, span: Span) -> bool:
        quoted = self._case.report.answer[span.start : span.end]
        return plain(quoted) == plain(self._sentences_around(span))

    def _sources_hold(self, finding: Finding, claim: Claim) -> bool:
        """Whether the sources say this themselves. A few words alone are no statement."""
        sources = self._case.quotable
        sentence = self._sentences_around(claim)
        if finding.kind is not FindingKind.UNSUPPORTED and self._is_overruled(claim, sentence):
            return False
        in_context = how_held(sentence, sources)
        if _word_count(sentence) < _STATEMENT_WORDS and in_context is not Held.AS_SENTENCE:
            in_context = Held.NOT
        alone = Held.NOT
        if _word_count(claim.text) >= _STATEMENT_WORDS:
            alone = how_held(claim.text, sources)
        if Held.AS_SENTENCE in (in_context, alone):
            return True
        if finding.kind is FindingKind.CONTRADICTED:
            return bool(in_context) or plain(claim.text) == plain(claim.evidence[0].text)
        # What is overstated is often a source's own words, without their condition.
        return finding.kind is FindingKind.UNSUPPORTED and bool(in_context or alone)

    def _is_overruled(self, claim: Claim, sentence: str) -> bool:
        """Whether the passage adds to the subject, as an exception or a later version does."""
        if not claim.evidence:
            return False
        more = plain(claim.evidence[0].text)
        if more in plain(sentence):
            return False
        terms = content_terms(more.replace(plain(sentence), " ").replace(plain(claim.text), " "))
        stated = content_terms(sentence)
        of_this_user = self._case.user_terms - stated
        return len(terms & stated) >= _TERMS_OF_A_SUBJECT or bool(terms & of_this_user)

    def _clear(
        self, finding: Finding, places: Sequence[Span], passage: Evidence | None
    ) -> DropReason | None:
        if passage is None and not finding.working:
            return DropReason.SOURCE_QUOTE_NOT_FOUND
        quoted = [
            claim
            for claim in self.claims
            if claim.status is not Status.SUPPORTED
            and claim.stage is not Stage.REVIEW
            and any(_covers(at, claim) for at in places)
            and not any(_overlap(claim, flagged) for flagged in self._flagged)
        ]
        # One proof settles one claim: quoting the whole answer must not clear them all.
        for claim in sorted(quoted, key=lambda claim: not claim.status.hard):
            if settled := self._on_proof(claim, finding):
                self.claims[self.claims.index(claim)] = settled
                return None
        if not quoted:
            return DropReason.NOTHING_TO_CLEAR
        if any(claim in self._case.appealed for claim in quoted):
            return DropReason.NOT_PROVED
        # A softened flag is still one that a rule proved.
        if any(map(_is_proved, quoted)):
            return DropReason.PROVED_BY_RULE
        claim = max(quoted, key=lambda claim: len(claim.text))
        if passage is None or claim.kind == "number":
            return DropReason.NOT_PROVED
        self.claims[self.claims.index(claim)] = _settled(claim, passage, score=finding.score)
        return None

    def _on_proof(self, claim: Claim, finding: Finding) -> Claim | None:
        """A block or a number as it stands on working, or on a passage, that code verifies."""
        if claim.status.hard and claim not in self._case.appealed:
            return None
        if derivation := recompute(finding.working, claim, self._case.context.evidence):
            return _settled(claim, derivation=derivation)
        if not claim.status.hard and (claim.kind != "number" or _is_proved(claim)):
            return None
        subject = content_terms(self._sentences_around(claim)) | self._case.user_terms
        passage = holds_value(finding.source_quote, claim, subject, self._case.quotable)
        return _settled(claim, passage) if passage else None


def _rank(finding: Finding) -> int:
    return _PRECEDENCE.index(finding.kind) if finding.kind in _PRECEDENCE else len(_PRECEDENCE)


def _is_proved(claim: Claim) -> bool:
    return claim.status.hard or (claim.stage is Stage.RULE and claim.code in softening.CODES)


def _word_count(text: str) -> int:
    return len(WORD.findall(text))


def _overlap(one: Located, other: Located) -> int:
    return max(min(one.end, other.end) - max(one.start, other.start), 0)


def _covers(outer: Located, inner: Located) -> bool:
    return _overlap(outer, inner) >= _SHARE_QUOTED * (inner.end - inner.start)


def _message(kind: FindingKind | None, text: str, passage: Evidence | None) -> str:
    """Only verified quotes go in a message, since it reaches users and the retry prompt."""
    quote = f'"{excerpt(text)}"'
    if kind is FindingKind.UNSUPPORTED:
        return f"A reviewer finds no support in the sources for {quote}."
    verb = "goes further than" if kind is FindingKind.OVERSTATED else "conflicts with"
    against = f'the source\'s "{excerpt(passage.text, 200)}"' if passage else "the sources"
    return f"A reviewer finds that {quote} {verb} {against}."


def _settled(
    claim: Claim,
    passage: Evidence | None = None,
    derivation: str | None = None,
    score: float | None = None,
) -> Claim:
    """A doubt as cleared, or a block as lowered to a doubt."""
    ground = f"the working {derivation}" if derivation else "the quoted passage"
    found = f'reviewer finds "{excerpt(claim.text)}" supported by {ground}.'
    update: dict[str, object] = {
        "status": Status.SUPPORTED,
        "code": "review_cleared",
        "message": f"A {found}",
        "evidence": (passage,) if passage else (),
        "derivation": derivation,
        "suggestions": (),
        "stage": Stage.REVIEW,
        "score": score,
        "softened_by": None,
    }
    if claim.status.hard:
        message = f"{claim.message.removesuffix('.')}, but a {found}"
        update |= {
            "status": Status.UNVERIFIED,
            "code": "review_appealed",
            "message": message,
            "softened_by": "appeal",
        }
    return claim.model_copy(update=update)
