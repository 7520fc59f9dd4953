"""A report, read once for the reviewer and for its guard."""

from __future__ import annotations

from functools import cached_property

from grounding_core.checks.base import Context
from grounding_core.evidence.authorship import Author
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.model import Claim, Status
from grounding_core.report import Report
from grounding_core.text.answer import Answer
from grounding_core.text.words import content_terms

# Paths, lines, what tools did and written arithmetic are looked up, so no reading overturns them.
_OPEN_TO_APPEAL = frozenset({"number", "date", "time", "identifier", "name", "quote", "polarity"})


def appealable(report: Report) -> list[Claim]:
    """The claims for which the rules block an answer; none unless all are open to appeal."""
    blocks = [claim for claim in report.blocking if claim.status.hard]
    return blocks if all(claim.kind in _OPEN_TO_APPEAL for claim in blocks) else []


class Case:
    """What is under review."""

    def __init__(self, report: Report) -> None:
        self.report = report
        self.appealed = appealable(report)

    @cached_property
    def context(self) -> Context:
        """The parsed answer and the indexed evidence."""
        report = self.report
        evidence = EvidenceIndex(
            report.sources, question=report.question, history=report.history, about=report.answer
        )
        return Context(answer=Answer(report.answer), evidence=evidence)

    @cached_property
    def quotable(self) -> list[IndexedSource]:
        """The sources whose words can prove something: not the user's, and never a model's."""
        return self.context.evidence.written_by(Author.DOCUMENT, Author.APPLICATION, Author.INDEX)

    @cached_property
    def user_terms(self) -> frozenset[str]:
        """The content stems of all that the user wrote."""
        return content_terms("\n".join([*self.report.history, self.report.question or ""]))

    @cached_property
    def doubts(self) -> list[Claim]:
        """The claims that the rules left unverified."""
        return [claim for claim in self.report.claims if claim.status is Status.UNVERIFIED]
