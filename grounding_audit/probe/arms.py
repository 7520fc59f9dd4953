"""The three ways in which each question is answered."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from grounding_audit.probe.journal import Journal
from grounding_audit.probe.questions import Question
from grounding_audit.probe.speaker import Conversation, OnProgress, Speaker
from grounding_core import GroundingError, Report, Source
from grounding_core.runtime.policy import Policy
from grounding_core.turn import Turn

_INSTRUCTION = (
    "Answer in one short sentence, using only the passages. If they do not hold the answer, say "
    '"I don\'t know."'
)


class Arm(StrEnum):
    """What the model is given."""

    RETRIEVED = "retrieved"
    RIGHT_PASSAGE = "right_passage"
    RETRY = "retry"


@dataclass(frozen=True)
class Exchange:
    """A question, the passages that were shown, and each draft of the answer."""

    question: Question
    passages: Sequence[Source]
    drafts: Sequence[str] = ()

    @property
    def prompt(self) -> Conversation:
        shown = "\n\n".join(passage.text for passage in self.passages)
        content = f"{_INSTRUCTION}\n\nPassages:\n{shown}\n\nQuestion: {self.question.text}"
        return [{"role": "user", "content": content}]


class _NotYetAsked(Exception):
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation


@dataclass(frozen=True)
class Answerer:
    """Gets a model's answers, through its journal."""

    speaker: Speaker
    journal: Journal
    on_progress: OnProgress | None = None

    def answer(self, asked: Sequence[Exchange]) -> list[Exchange]:
        """Each exchange with its first draft."""
        replies = self.speaker.replies([e.prompt for e in asked], self.journal, self.on_progress)
        pairs = zip(asked, replies, strict=True)
        return [Exchange(each.question, each.passages, [reply]) for each, reply in pairs]

    def retry(self, drafted: Sequence[Exchange], policy: Policy) -> list[Exchange]:
        """Each exchange after the library's own check-and-retry.

        The policy asks for one draft at a time. It is replayed from the journal, and whatever is
        missing there is asked in one batch for the next replay.
        """
        while True:
            settled, missing = [], []
            for exchange in drafted:
                try:
                    settled.append(self._replay(exchange, policy))
                except _NotYetAsked as needed:
                    missing.append(needed.conversation)
            if not missing:
                return settled
            self.speaker.replies(missing, self.journal, self.on_progress)

    def _replay(self, exchange: Exchange, policy: Policy) -> Exchange:
        drafts = list(exchange.drafts)

        def redraft(report: Report) -> str:
            conversation = [
                *exchange.prompt,
                {"role": "assistant", "content": report.answer},
                {"role": "user", "content": report.feedback()},
            ]
            if (key := self.speaker.key(conversation)) not in self.journal:
                raise _NotYetAsked(conversation)
            drafts.append(self.journal[key])
            return drafts[-1]

        # When the tries are used up, the last draft is graded like any other.
        with suppress(GroundingError):
            policy.settle(Turn(drafts[0], exchange.passages, exchange.question.text), redraft)
        return Exchange(exchange.question, exchange.passages, drafts)
