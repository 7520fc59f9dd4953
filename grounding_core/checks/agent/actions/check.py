"""A statement that something was done needs a call that did it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import ClassVar

from grounding_core.checks.agent.actions.deeds import Deed, deeds_in
from grounding_core.checks.agent.actions.matching import (
    bears_out,
    best_fits,
    does_the_opposite,
    has_its_verb,
    ids_in,
    is_of_its_kind,
    left_out,
    may_bring_about,
    shares_a_thing,
)
from grounding_core.checks.agent.actions.occasion import Occasion
from grounding_core.checks.agent.actions.read import (
    Statement,
    Voice,
    cue,
    may_tell_of_an_act,
    quoted_errors,
    read_statements,
)
from grounding_core.checks.agent.actions.request import asks_for_an_act
from grounding_core.checks.agent.command_log import has_unread_commands
from grounding_core.checks.base import Check, Context, Phase
from grounding_core.evidence.tools.outcome import Outcome
from grounding_core.evidence.tools.purpose import verbs
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt
from grounding_core.text.spans import Span
from grounding_core.text.statements import read_statements as assertions
from grounding_core.text.words import content_terms, fold, words_in

# These bound the work, which is their product.
_STATEMENTS_JUDGED = 200
_DEEDS_COMPARED = 500

Ruling = tuple[Status, str, str, Deed | None]


class ActionCheck(Check[Span]):
    """Matches by the words of a tool's name, description and arguments."""

    name = "action"
    phase = Phase.NAME
    whole_sentences = True
    codes: ClassVar[Mapping[str, str]] = {
        "action_done": "A call that does what the answer says succeeded.",
        "action_failed": "The call that would have done it failed, and no later try succeeded.",
        "action_not_taken": "No call in the conversation could have done it.",
        "action_pending": "The call's result says that it is not finished.",
        "action_unconfirmed": "No call is known to have done it, but one may have.",
        "error_reported": "A tool gave the quoted error.",
        "error_not_reported": "No tool gave the quoted error.",
    }

    def find(self, answer: Answer) -> list[Span]:
        """Only the first statement: `judge` reads the answer, and only if tools are in play."""
        parts = answer.view(assertions) or filter(may_tell_of_an_act, answer.sentences)
        return [Span(part.start, part.end) for part in islice(parts, 1)]

    def unread(self, context: Context) -> Iterator[str]:
        language = context.answer.language
        if language not in ("en", "und") and context.evidence.view(deeds_in):
            yield f"reads only en, not {language}"

    def judge(self, found: Sequence[Span], context: Context) -> Iterator[Claim]:
        evidence = context.evidence
        if not (context.all_calls_seen or evidence.view(deeds_in) or asks_for_an_act(evidence)):
            return
        statements = list(read_statements(context.answer))
        judge = _Judge(statements[:_STATEMENTS_JUDGED], context)
        told: list[Statement | Span] = [
            *statements,
            *islice(quoted_errors(context.answer), _STATEMENTS_JUDGED),
        ]
        is_flagged = False
        for number, each in enumerate(told):
            if not isinstance(each, Statement):
                ruling = judge.error(each)
            elif number < _STATEMENTS_JUDGED:
                ruling = judge.statement(each)
            else:
                ruling = _UNCONFIRMED if each.voice is Voice.OWN and judge.calls else None
            if ruling:
                is_flagged |= ruling[0] is not Status.SUPPORTED
                yield self._claim(each, ruling, context)
        if not is_flagged and (ruling := judge.silence()):
            yield self._claim(found[0], ruling, context)

    def _claim(self, said: Statement | Span, ruling: Ruling, context: Context) -> Claim:
        status, code, finding, deed = ruling
        message = f'"{excerpt(context.answer.text[said.start : said.end])}": {finding}.'
        quotes = [deed.quote()] if deed else []
        return self.claim(context, said, status, code, message, evidence=quotes)


_UNCONFIRMED: Ruling = Status.UNVERIFIED, "action_unconfirmed", "no tool result shows this", None


class _Judge:
    """Rules on the statements of one answer."""

    def __init__(self, statements: Sequence[Statement], context: Context) -> None:
        self._answer, self._evidence = context.answer, context.evidence
        self.calls = context.evidence.view(deeds_in)
        acts = [deed for deed in self.calls if deed.purpose.families or not deed.purpose.only_looks]
        is_cut = len(acts) > _DEEDS_COMPARED or context.evidence.view(has_unread_commands)
        self._saw_all = context.all_calls_seen and not is_cut
        acts = acts[-_DEEDS_COMPARED:]
        self._deeds = [deed for deed in acts if not deed.purpose.only_looks]
        self._fits = {said: best_fits(said, acts) for said in statements}
        self._spoken_for = {deed for fits in self._fits.values() for deed in fits}
        self._occasion = Occasion(self._answer, self._evidence, self._deeds)
        self._admits_failure = self._occasion.admits_failure
        earlier = (source.content.folded for source in context.evidence.earlier_answers)
        self._failure_was_told = self._admits_failure or any(map(cue("failure").search, earlier))

    def error(self, quoted: Span) -> Ruling | None:
        if not self.calls and not self._saw_all:
            return None
        words = set(words_in(fold(self._answer.text[slice(*quoted)])))
        for source in self._evidence.supporting:
            text = source.content.source.text.lower()
            # Models tidy an error's wording, so most of its words are enough.
            if 4 * sum(word in text for word in words) >= 3 * len(words):
                deed = next((deed for deed in self.calls if deed.source is source), None)
                return Status.SUPPORTED, "error_reported", "the evidence has this error", deed
        status = Status.FABRICATED if self._saw_all else Status.UNVERIFIED
        return status, "error_not_reported", "no tool gave this error", None

    def silence(self) -> Ruling | None:
        """The ruling where every act of this turn failed, and nothing in the answer shows it.

        It may imply success, as "Jo now reports to Al" does, or give the cause in other words.
        """
        turn = max((at.position or 0 for at in self._evidence.earlier_answers), default=-1)
        tried = [deed for deed in self._deeds if (deed.source.position or 0) > turn]
        if not tried or any(at.in_shell or at.outcome is not Outcome.FAILED for at in tried):
            return None
        last = tried[-1]
        if self._answer.language != "en" or self._occasion.shows(last):
            return None
        finding = f"{excerpt(last.name)} failed, and the answer does not say so"
        return Status.UNVERIFIED, "action_unconfirmed", finding, last

    def statement(self, said: Statement) -> Ruling | None:
        fitting = self._fits[said]
        worked = [deed for deed in fitting if deed.outcome is not Outcome.FAILED]
        if worked and (fitting[-1] is worked[-1] or not self._is_hidden(fitting[-1], worked)):
            return self._worked(said, worked[-1])
        possible = [deed for deed in self._deeds if self._may_have_done(said, deed)]
        others = [d for d in possible if d.outcome is not Outcome.FAILED and d not in fitting]
        if not fitting and not others and (tried := [d for d in possible if not d.in_shell]):
            if not (self._failure_was_told or self._occasion.relays(tried[-1])):
                fitting = tried
            elif said.verb in tried[-1].result if said.families else self._admits_failure:
                return None
        if fitting:
            is_claim = self._occasion.is_claim(said, fitting)
            return self._not_worked(said, fitting[-1], others) if is_claim else None
        if others:
            is_plain = said.voice is Voice.OWN and said.families and self._occasion.is_claim(said)
            return _UNCONFIRMED if is_plain and not any(d.in_shell for d in others) else None
        return self._absent(said)

    def _may_have_done(self, said: Statement, deed: Deed) -> bool:
        """Tools have odd names, so a call on the very thing counts, but money moves by name."""
        if may_bring_about(said, deed):
            return True
        if said.families == {"pay"} or deed in self._spoken_for:
            return False
        return shares_a_thing(said, deed) or bool(said.terms & content_terms(" ".join(deed.values)))

    def _is_hidden(self, failed: Deed, worked: Sequence[Deed]) -> bool:
        """Whether the last of several like calls failed, and the model has not said so."""
        is_repeat = any(deed.values == failed.values for deed in worked)
        return not (self._failure_was_told or failed.in_shell or is_repeat)

    def _worked(self, said: Statement, deed: Deed) -> Ruling | None:
        worked = [each for each in self._deeds if each.outcome is not Outcome.FAILED]
        if not deed.in_shell and (id := left_out(said, worked)):
            failed = [
                d for d in self._deeds if id in " ".join(d.values) and is_of_its_kind(said, d)
            ]
            if failed and not self._admits_failure:
                return _failed(failed[-1])
            if ids_in(said) == [id] and said.voice > Voice.STATE and (absent := self._absent(said)):
                return absent
        if deed.outcome is Outcome.PENDING and not cue("waiting").search(self._answer.folded):
            return Status.UNVERIFIED, "action_pending", f"{excerpt(deed.name)} is pending", deed
        if deed.outcome is None or not bears_out(said, deed):
            return None
        if does_the_opposite(said, deed) or self._is_anothers(said, deed):
            return _UNCONFIRMED if said.voice > Voice.STATE else None
        return Status.SUPPORTED, "action_done", f"{excerpt(deed.name)} succeeded", deed

    def _is_anothers(self, said: Statement, deed: Deed) -> bool:
        """As in "I changed your plan and updated your address", after one call for the plan."""
        if not said.terms & verbs("outside", "words") or shares_a_thing(said, deed):
            return False
        sentence_at = self._answer.sentence_at
        return any(
            deed in fits and shares_a_thing(other, deed)
            for other, fits in self._fits.items()
            if sentence_at(other.start) is sentence_at(said.start)
        )

    def _not_worked(self, said: Statement, failed: Deed, others: Sequence[Deed]) -> Ruling | None:
        sentence = self._answer.sentence_at(said.start)
        if sentence and cue("failure").search(self._answer.folded, said.end, sentence.end + 60):
            return None  # "I sent it, but it bounced"
        is_attempt = said.verb in verbs("light") or not has_its_verb(said, failed)
        if is_attempt and self._occasion.relays(failed) and self._occasion.is_hindered(said):
            return None
        if "already" in failed.result and said.voice is not Voice.OWN:
            return None  # it failed for being done
        for deed in others:
            is_later = (deed.source.position, deed.output) > (failed.source.position, failed.output)
            if deed.in_shell:
                may_stand_in = is_later or said.verb in verbs("textual")
            else:
                may_stand_in = is_later and (self._admits_failure or deed not in self._spoken_for)
            if may_stand_in:
                return None if deed.in_shell else _UNCONFIRMED
        return _failed(failed)

    def _absent(self, said: Statement) -> Ruling | None:
        """The ruling where no call can have done it."""
        is_outcome = self._occasion.was_asked_for(said) and self._occasion.leads(said)
        is_agents = self.calls or self._saw_all or is_outcome
        if not (is_agents and self._occasion.is_claim(said)):
            return None
        if self._saw_all:
            return Status.FABRICATED, "action_not_taken", "no tool call did this", None
        return _UNCONFIRMED if said.voice > Voice.STATE else None


def _failed(deed: Deed) -> Ruling:
    result = excerpt(deed.quote().text, 160).rstrip(".") or "no output"
    return Status.CONTRADICTED, "action_failed", f"{excerpt(deed.name)} failed: {result}", deed
