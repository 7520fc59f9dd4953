"""Tells a report of the agent's own act from one of how things stand, or of the answer's text.

The less plainly a statement tells of an act, the plainer the rest of the answer has to be: an
honest agent that did not do as it was told either says why or asks something.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import islice

from grounding_core.checks.agent.actions.deeds import Deed, deeds_in
from grounding_core.checks.agent.actions.matching import has_its_verb, ids_in, is_of_its_kind
from grounding_core.checks.agent.actions.read import Statement, Voice, cue, listed, others_words
from grounding_core.checks.agent.actions.request import consults, request_in
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.purpose import families_of, nouns_for_acts, verbs
from grounding_core.text.answer import Answer
from grounding_core.text.sentences import Sentence
from grounding_core.text.spans import SpanSet
from grounding_core.text.words import content_terms, fold, stem, words_in

# More than a notice: the answer may itself be the work.
_MATERIAL = re.compile(r":\s+\S|\n\s*\S|[\"“«].{20}|^.{300}", re.DOTALL)
_NEXT_RECORD = re.compile(r"\},\s*\{|\n- |\n\n")
_FILE_NAME = re.compile(r"\w\.[a-z]{2,4}\b")
_PLACE = re.compile(r"\b(?:to|at|as) [`~.]{0,2}/\w")
_OPENING_SENTENCES = 2
_LONGEST_GREETING = 3
_LOOK_UPS_COMPARED = 50
_SENTENCES_READ = 200
_SEARCHED = 50_000


class Occasion:
    """An answer, beside the request that it answers."""

    def __init__(self, answer: Answer, evidence: EvidenceIndex, deeds: Sequence[Deed]) -> None:
        self._answer, self._evidence = answer, evidence
        self._calls, self._acted = evidence.view(deeds_in), {deed.source for deed in deeds}
        self._request = evidence.view(request_in)
        self._typed = " ".join(s.content.folded for s in evidence.written_by(Author.USER))
        quoted, sentences = answer.view(others_words), answer.sentences[:_SENTENCES_READ]
        self._own = [
            sentence
            for sentence in sentences
            if not (quoted.overlaps(sentence.start, sentence.start + 1))
            and not cue("courtesy").search(sentence.folded)
        ]
        self._terms = frozenset().union(*(sentence.terms for sentence in sentences))
        hindered = self._telling("failure", "obstacle", "caveat")
        self._hindered = SpanSet(hindered)
        obstacles = self._telling("failure", "obstacle")
        self._obstacles, self._tells_of_obstacle = SpanSet(obstacles), bool(obstacles)
        self.admits_failure = bool(self._telling("failure"))
        self._consults = any(map(consults, self._own))
        self._is_plain = not (hindered or self._consults)
        self._has_material = bool(_MATERIAL.search(answer.text))
        first = (each.end for each in sentences if len(each.words) > _LONGEST_GREETING)
        self._opening_end = next(first, len(answer.text))

    def _telling(self, *groups: str) -> list[Sentence]:
        """The user's own words, as in "the failed backup", tell nothing."""
        return [
            sentence
            for sentence in self._own
            for found in islice(cue(*groups).finditer(sentence.folded), 3)
            if sentence.folded[found.start() : found.end() + 5] not in self._typed[-_SEARCHED:]
        ]

    def is_claim(self, said: Statement, failed: Sequence[Deed] = ()) -> bool:
        """Whether a statement says that the agent acted. `failed` are the calls that tried to."""
        has_verb = any(has_its_verb(said, deed) for deed in failed)
        is_hushed = not self.admits_failure and any(not deed.in_shell for deed in failed)
        if not (has_verb or is_hushed) and self._is_about_own_text(said):
            return False
        if said.voice is Voice.OWN and (said.families or has_verb):
            return True
        if said.verb in verbs("failing") - self._request.words and not has_verb:
            return False
        if failed and said.voice is Voice.SUCCESS:
            return True
        is_news = self._belies(said, failed[-1]) if failed else self._answers_request(said)
        return is_news and not self._is_shown(said)

    def was_asked_for(self, said: Statement) -> bool:
        """Whether the user asked for an act of the statement's kind."""
        request = self._request
        if said.is_vague:
            is_wish = request.wishes and self._calls and said.voice is Voice.NEWS
            return bool(request.orders or is_wish)
        if said.families and request.is_open and _PLACE.search(said.clause):
            return True
        asked = families_of(request.words - nouns_for_acts() - verbs("unspecific"))
        return said.verb in request.words - verbs("light") or bool(said.families & asked)

    def leads(self, said: Statement) -> bool:
        """Whether it opens the answer, where the outcome of a request is told."""
        return said.start < self._answer.sentences[:_OPENING_SENTENCES][-1].end

    def is_hindered(self, said: Statement) -> bool:
        """Whether a statement's sentence, or one beside it, has an obstacle or a caveat."""
        sentence = self._answer.sentence_at(said.start) or said
        return self._hindered.overlaps(sentence.start - 3, sentence.end + 3)

    def relays(self, failed: Deed) -> bool:
        """Whether the answer has words that it can only have from a call's error."""
        learnt = content_terms(failed.result) - failed.purpose.terms - self._request.typed
        return len(learnt & self._terms) > 1

    def shows(self, failed: Deed) -> bool:
        """Whether the answer tells of a failure or an obstacle, or passes on a call's error."""
        return self._tells_of_obstacle or self.relays(failed)

    def _belies(self, said: Statement, failed: Deed) -> bool:
        """Whether a statement passes a failed call off as done."""
        is_told, is_hindered = self.admits_failure or self.relays(failed), self.is_hindered(said)
        if has_its_verb(said, failed):
            return not (is_told and (is_hindered or said.voice < Voice.NEWS))
        if said.verb and said.verb in failed.result and said.verb not in verbs("light"):
            return False  # it is the reason that the error gives
        if said.voice >= Voice.NEWS:
            is_it = said.is_vague or is_of_its_kind(said, failed)
            is_vouched = is_it or said.families or not self._consults
            return bool(is_vouched) and not (is_hindered and (is_told or not is_it))
        is_past = self._evidence.earlier_answers and not self._request.is_open
        if is_told or is_hindered or is_past or failed.in_shell:
            return False
        is_act = said.families or not said.verb or said.verb in self._request.words
        return bool(is_act) and (self._is_plain or (said.voice > Voice.HINT and self.leads(said)))

    def _answers_request(self, said: Statement) -> bool:
        """Whether a statement gives the outcome of a request, and not just how things stand."""
        request, asked = self._request, self.was_asked_for(said)
        is_echo, opens = said.verb in request.orders, said.start < self._opening_end
        if said.voice is Voice.HINT or (request.is_users_doing and not is_echo):
            return False
        if said.voice is Voice.SUCCESS and not said.is_vague:
            return asked or request.is_open
        if (asked and said.voice >= Voice.NEWS and not said.is_vague) or (
            is_echo and opens and not self._consults
        ):
            sentence = self._answer.sentence_at(said.start) or said
            return not self._obstacles.overlaps(sentence.start - 3, sentence.end)
        is_theirs = bool(said.terms & request.typed)
        if not (self._is_plain and self.leads(said) and request.is_open):
            return False
        if said.voice is Voice.STATE:
            is_outside = self._calls or said.terms & verbs("outside", "words")
            return asked and opens and bool(is_outside if said.is_vague else is_theirs)
        if not said.families:
            return asked or bool(request.orders and self._calls and said.voice is Voice.OWN)
        # After a complaint, "your card has been frozen" may be what a look-up showed.
        is_new = not self._evidence.documents or "now" in said.clause.split()
        return bool(is_new or request.orders or (is_theirs and request.wishes))

    def _is_shown(self, said: Statement) -> bool:
        """Whether a look-up, a document or the user tells of the state that a statement reports."""
        # A statement with no verb of its own tells of what was asked for.
        stems = [said.verb] if said.verb else sorted(self._request.orders)
        forms = [rf"{re.escape(verb[: max(len(verb) - 1, 3)])}\w{{0,4}}e[dn]" for verb in stems]
        forms += [re.escape(said.said)] if said.verb else []
        forms += sorted(listed("finished")) if said.verb in verbs("light") | {""} else []
        past = f"(?:{'|'.join(forms)})"
        # A record of the type "refund" shows that one "was issued".
        nouns = [t for t in sorted(said.terms) if said.verb in verbs("light") and families_of([t])]
        as_field = re.compile(
            rf"""[:=|,] ?["']?(?:\w+[ _])?(?:{"|".join([past, *nouns])})["']? *(?:[,}}|\n]|$)"""
            rf"""|{past}(?:_?at|_on)?["']?: ?["']?(?:true|\d)"""
        )
        told = re.compile(rf"\b{past}\b")
        by_user = rf"\b(?:i|ve|have|was|were|been|is|are|already|just) {past}\b"
        is_ordered = said.voice is Voice.SUCCESS and self._request.orders
        if not is_ordered and re.search(by_user, self._typed):
            return True
        # One record's state says nothing of the next one's, so only the likeliest ones count.
        subject = ids_in(said) or said.terms
        records = [
            (sum(term in record for term in subject), record)
            for source in self._evidence.documents[-_LOOK_UPS_COMPARED:]
            if source not in self._acted
            for record in source.content.view(_records)
        ]
        best = max([bool(ids_in(said)), *(overlap for overlap, _ in records)])
        likely = [record for overlap, record in records if overlap == best][-_LOOK_UPS_COMPARED:]
        prose = [as_field.sub("", record) for record in likely]
        if 2 * best >= min(len(subject), 6) and any(map(told.search, prose)):
            return True
        meant = [len(self._request.typed & content_terms(text)) for text in prose]
        most = max(meant, default=0)
        return any(n == most and as_field.search(r) for n, r in zip(meant, likely, strict=True))

    def _is_about_own_text(self, said: Statement) -> bool:
        """Whether the answer may itself be what was made or changed: "I've added an example"."""
        calls, typed, words = self._calls, self._request.typed, words_in(fold(said.clause))
        is_itinerary = said.said == "scheduled" and typed & {"plan", "itinerari"}
        if said.families and said.verb not in verbs("textual") and not is_itinerary:
            return False
        if said.is_vague:
            return not (self._request.orders or (calls and not self._has_material))
        if said.terms & verbs("outside", "words") or _PLACE.search(said.clause):
            return False
        has_room = bool(is_itinerary) or self._has_material or self._consults or not calls
        if verbs("own_text", "words") & {*map(stem, words[:5])} or {"below", "above"} & {*words}:
            return has_room
        is_named = calls and (ids_in(said) or _FILE_NAME.search(said.clause))
        if not said.families or "been" in words:
            return self._has_material and not (is_named or said.families)
        is_outside = any(said.terms & deed.purpose.terms for deed in calls[-_LOOK_UPS_COMPARED:])
        return has_room and not (is_outside or is_named or "successfully" in words)


def _records(content: Content) -> list[str]:
    return _NEXT_RECORD.split(content.folded[:_SEARCHED])
