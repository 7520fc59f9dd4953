"""A report, read once for the reviewer and for its guard."""

from __future__ import annotations

from functools import cached_property

from grounding_core.checks.base import Context
from grounding_core.evidence.index import EvidenceIndex, IndexedSource
from grounding_core.model import Claim, Role, Status
from grounding_core.report import Report
from grounding_core.text.answer import Answer


class Case:
    """What is under review."""

    def __init__(self, report: Report) -> None:
        self.report = report

    @cached_property
    def context(self) -> Context:
        """The parsed answer and the indexed evidence."""
        evidence = EvidenceIndex(self.report.sources, question=self.report.question)
        return Context(answer=Answer(self.report.answer), evidence=evidence)

    @cached_property
    def quotable(self) -> list[IndexedSource]:
        """The sources whose words can prove something: not the user's, and never a model's."""
        supporting = self.context.evidence.supporting
        return [source for source in supporting if source.content.source.role is not Role.USER]

    @cached_property
    def doubts(self) -> list[Claim]:
        """The claims that the rules left unverified."""
        return [claim for claim in self.report.claims if claim.status is Status.UNVERIFIED]
