"""A statement that something was done needs a call that did it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.agent.actions.deeds import Deed, deeds_in
from grounding_core.checks.agent.actions.matching import (
    closeness,
    is_of_its_kind,
    is_shown,
    left_out,
    may_bring_about,
    requests,
    was_asked_for,
)
from grounding_core.checks.agent.actions.read import (
    Statement,
    Voice,
    quoted_errors,
    read_statements,
)
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.tools.outcome import Outcome
from grounding_core.evidence.tools.purpose import verbs
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import Span
from grounding_core.text.words import fold, stem, words_in

_ADMITS_FAILURE = re.compile(
    r"\b(?:fail|error|unable|could(?: not|n't)|did(?: not|n't)|was(?: not|n't)|can(?:not|'t)|"
    r"unfortunately|instead|however|declined|rejected)"
)
_ADMITS_WAITING = re.compile(
    r"\b(?:pending|queue|await|waiting|approval|in progress|submit|request|initiat|start|trigger)"
)
_TEXTUAL = frozenset({"create", "update", "delete", "build", "merge"})
# These bound the work, which is their product.
_STATEMENTS_JUDGED = 200
_DEEDS_COMPARED = 500

Ruling = tuple[Status, str, str, Deed | None]


class ActionCheck(Check[Statement | Span]):
    """Matches by the words of a tool's name, description and arguments."""

    name = "action"
    phase = Phase.NAME
    codes: ClassVar[Mapping[str, str]] = {
        "action_done": "A call that does what the answer says succeeded.",
        "action_failed": "The call that would have done it failed, and no later try succeeded.",
        "action_not_taken": "No call in the conversation could have done it.",
        "action_pending": "The call's result says that it is not finished.",
        "action_unconfirmed": "No call is known to have done it, but one may have.",
        "error_reported": "A tool gave the quoted error.",
        "error_not_reported": "No tool gave the quoted error.",
    }

    def find(self, answer: Answer) -> Iterator[Statement | Span]:
        yield from read_statements(answer)
        yield from quoted_errors(answer)

    def judge(self, found: Sequence[Statement | Span], context: Context) -> Iterator[Claim]:
        statements = [each for each in found if isinstance(each, Statement)]
        judge = _Judge(statements[:_STATEMENTS_JUDGED], context)
        for number, each in enumerate(found):
            if not isinstance(each, Statement):
                ruling = judge.error(each)
            elif number < _STATEMENTS_JUDGED:
                ruling = judge.statement(each)
            else:
                ruling = _UNCONFIRMED if each.voice is Voice.OWN and judge.calls else None
            if ruling:
                status, code, finding, deed = ruling
                message = f'"{excerpt(context.answer.text[each.start : each.end])}": {finding}.'
                evidence = [deed.quote()] if deed else []
                yield self.claim(context, each, status, code, message, evidence=evidence)


_UNCONFIRMED: Ruling = Status.UNVERIFIED, "action_unconfirmed", "no tool result shows this", None


class _Judge:
    def __init__(self, statements: Sequence[Statement], context: Context) -> None:
        self._context = context
        self._statements = statements
        self.calls = context.evidence.view(deeds_in)
        writes = [deed for deed in self.calls if not deed.purpose.only_looks]
        self._deeds = writes[-_DEEDS_COMPARED:]
        self._saw_all = context.all_calls_seen and len(writes) <= _DEEDS_COMPARED

    def error(self, quoted: Span) -> Ruling | None:
        if not self.calls and not self._saw_all:
            return None
        words = set(words_in(fold(self._context.answer.text[slice(*quoted)])))
        for source in self._context.evidence.supporting:
            text = fold(source.content.source.text)
            # Models tidy an error's wording, so most of its words are enough.
            if 4 * sum(word in text for word in words) >= 3 * len(words):
                deed = next((deed for deed in self.calls if deed.source is source), None)
                return Status.SUPPORTED, "error_reported", "the evidence has this error", deed
        status = Status.FABRICATED if self._saw_all else Status.UNVERIFIED
        return status, "error_not_reported", "no tool gave this error", None

    def statement(self, said: Statement) -> Ruling | None:
        fitting = self._best_fits(said)
        worked = [deed for deed in fitting if deed.outcome is not Outcome.FAILED]
        if worked and (fitting[-1] is worked[-1] or not self._hides(fitting[-1], worked)):
            return self._worked(said, worked[-1])
        if not self._is_claim(said, fitting):
            return None
        others = [d for d in self._deeds if d.outcome is not Outcome.FAILED and d not in fitting]
        others = [deed for deed in others if may_bring_about(said, deed)]
        if fitting:
            failed = fitting[-1]
            if any(self._may_be_another_try(deed, failed) for deed in others):
                return _UNCONFIRMED
            return _failed(failed)
        if others:
            return (
                _UNCONFIRMED
                if said.voice is Voice.OWN and said.families and not any(d.in_shell for d in others)
                else None
            )
        lone = [deed for deed in self._deeds if not deed.in_shell and may_bring_about(said, deed)]
        if lone:
            return _failed(lone[-1])
        return self._not_taken(said)

    def _best_fits(self, said: Statement) -> list[Deed]:
        notes = [
            d for d in self.calls[-_DEEDS_COMPARED:] if d.purpose.only_looks and d.purpose.families
        ]
        kin = [
            deed
            for deed in self._deeds
            if is_of_its_kind(said, deed)
            or (
                not deed.in_shell
                and said.terms & deed.purpose.terms
                and may_bring_about(said, deed)
                and said.voice > Voice.STATE
            )
        ]
        kin += [
            deed
            for deed in notes
            if is_of_its_kind(said, deed)
            and (
                said.terms & deed.purpose.terms
                or (
                    not kin
                    and said.families & _TEXTUAL
                    and not said.terms & verbs("outside", "words") - {"task", "remind"}
                )
            )
        ]
        scores = [closeness(said, deed) for deed in kin]
        best = max(scores, default=0)
        return [deed for deed, score in zip(kin, scores, strict=True) if score == best]

    def _hides(self, failed: Deed, worked: Sequence[Deed]) -> bool:
        """Whether the last of several like calls failed, and nothing that the model said tells."""
        texts = [self._context.answer.folded]
        texts += [source.content.folded for source in self._context.evidence.earlier_answers[-1:]]
        is_repeat = any(deed.values == failed.values for deed in worked)
        return not (failed.in_shell or is_repeat or any(map(_ADMITS_FAILURE.search, texts)))

    def _worked(self, said: Statement, deed: Deed) -> Ruling | None:
        if said.voice > Voice.STATE and (id := left_out(said, self._deeds)) and not deed.in_shell:
            if failed := [each for each in self._deeds if id in " ".join(each.values)]:
                return _failed(failed[-1])
            if not any(
                value in said.clause for value in deed.values if len(value) > 4
            ) and self._is_claim(said, []):
                return self._not_taken(said)
        if deed.outcome is None:
            return _UNCONFIRMED if said.voice is Voice.OWN else None
        if deed.outcome is Outcome.PENDING and not _ADMITS_WAITING.search(
            self._context.answer.folded
        ):
            return (
                Status.UNVERIFIED,
                "action_pending",
                f"{excerpt(deed.name)} is still pending",
                deed,
            )
        if not is_of_its_kind(said, deed):
            return None
        return Status.SUPPORTED, "action_done", f"{excerpt(deed.name)} succeeded", deed

    def _is_claim(self, said: Statement, fitting: Sequence[Deed]) -> bool:
        """Whether it tells of the agent's act, and not of the world or of the answer's own text."""
        evidence = self._context.evidence
        if (
            said.verb in verbs("failing")
            and said.voice is not Voice.OWN
            and not any(said.verb in d.purpose.terms for d in fitting)
        ):
            return False
        if said.voice is Voice.OWN:
            return not self._is_about_own_text(said) or any(
                said.terms & d.purpose.terms for d in fitting
            )
        named = any(said.verb in deed.purpose.terms for deed in fitting)
        if not (
            named
            or was_asked_for(said, evidence)
            or (said.voice > Voice.STATE and fitting)
            or (said.voice is Voice.SUCCESS and evidence.view(requests))
        ):
            return False
        if said.voice is Voice.SUCCESS and fitting:
            return True
        return not is_shown(said, evidence, self._deeds) and not self._is_about_own_text(said)

    def _is_about_own_text(self, said: Statement) -> bool:
        if said.terms & verbs("outside", "words"):
            return False
        words = words_in(said.clause)
        if verbs("own_text", "words") & set(map(stem, words[:5])) or {"below", "above"} & set(
            words
        ):
            return said.families <= _TEXTUAL
        return bool(said.families) and said.families <= _TEXTUAL and not self.calls

    def _may_be_another_try(self, deed: Deed, failed: Deed) -> bool:
        """Whether a call that worked may have done the failed one's job, and no other's."""
        if failed.in_shell and deed.in_shell:
            return self._deeds.index(deed) > self._deeds.index(failed) or bool(
                failed.purpose.families & _TEXTUAL
            )
        if any(deed in self._best_fits(said) for said in self._statements):
            return False
        return self._deeds.index(deed) > self._deeds.index(failed)

    def _not_taken(self, said: Statement) -> Ruling | None:
        evidence = self._context.evidence
        asked = was_asked_for(said, evidence)
        if not (self.calls or self._saw_all or asked) or not (said.families or asked):
            return None
        is_plain = said.voice > Voice.STATE and (said.families or said.voice is not Voice.OWN)
        if not (self._saw_all and is_plain):
            return _UNCONFIRMED if said.voice > Voice.STATE or self._saw_all else None
        return Status.FABRICATED, "action_not_taken", "no tool call did this", None


def _failed(deed: Deed) -> Ruling:
    result = excerpt(deed.quote().text, 160).rstrip(".")
    return (
        Status.CONTRADICTED,
        "action_failed",
        f"{excerpt(deed.name)} failed{': ' if result else ''}{result}",
        deed,
    )
