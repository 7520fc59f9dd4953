"""The figures of a probe, all counted from its records."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from grounding_audit.probe.arms import Arm
from grounding_audit.probe.corpus import QUESTIONS_FILE, QuestionSet
from grounding_audit.probe.grading import Cause
from grounding_audit.probe.questions import Question
from grounding_audit.probe.records import Record, saved_records
from grounding_audit.rates import Rate
from grounding_core import Verdict
from grounding_core.text.messages import excerpt

_MARKDOWN_ESCAPES = str.maketrans({mark: f"\\{mark}" for mark in "|<[`*$"})


@dataclass(frozen=True, repr=False)
class ProbeResult:
    """Every record in an output folder. Printing it gives the tables.

    Attributes:
        dropped: For each corpus, the malformed questions that no arm was asked.
    """

    records: Sequence[Record]
    dropped: dict[str, list[Question]]

    def accuracy(
        self, arm: str | None = None, *, model: str | None = None, corpus: str | None = None
    ) -> Rate:
        """The share of correct answers, among all or those of one arm, model or corpus."""
        wanted = Arm(arm) if arm else None
        return _rate(
            record.grade.correct
            for record in self.records
            if wanted in (None, record.arm)
            and model in (None, record.model)
            and corpus in (None, record.corpus)
        )

    def __str__(self) -> str:
        parts = {
            "Correct answers, with 95% intervals": self._accuracy_table(),
            "Questions lost (-) and won (+) from one arm to another": self._changes_table(),
            "Causes of failure": self._causes_table(),
            "Malformed questions, dropped from every arm": self._dropped_table(),
        }
        return "\n\n".join(f"{title}\n\n{table}" for title, table in parts.items())

    def __repr__(self) -> str:
        return f"<ProbeResult: {len(self.records)} answers, {self.accuracy().text(0)} correct>"

    def _repr_markdown_(self) -> str:
        return str(self)

    def _cells(self) -> Iterable[tuple[str, str, list[Record]]]:
        """The records of each model on each corpus, and on all where there are several."""
        ordered = sorted(self.records, key=lambda record: (record.model, record.corpus))
        for model, group in groupby(ordered, key=lambda record: record.model):
            records = list(group)
            for corpus, cell in groupby(records, key=lambda record: record.corpus):
                yield model, corpus, list(cell)
            if records[0].corpus != records[-1].corpus:
                yield model, "all", records

    def _accuracy_table(self) -> str:
        rows = []
        for model, corpus, records in self._cells():
            shown = (r.grade.evidence_shown for r in records if r.arm is Arm.RETRIEVED)
            rates = [_rate(r.grade.correct for r in records if r.arm is arm) for arm in Arm]
            rates.append(_rate(found for found in shown if found is not None))
            questions = max(rate.total for rate in rates)
            rows.append([model, corpus, questions, *(rate.text(0) for rate in rates)])
        return _table(["model", "corpus", "questions", *Arm, "evidence retrieved"], rows)

    def _changes_table(self) -> str:
        rows = [
            [
                *(model, corpus),
                _change(records, Arm.RIGHT_PASSAGE, Arm.RETRIEVED),
                _change(records, Arm.RIGHT_PASSAGE, Arm.RETRY),
                sum(len(record.drafts) > 1 for record in records),
            ]
            for model, corpus, records in self._cells()
        ]
        return _table(["model", "corpus", "by retrieval", "by checking", "retried"], rows)

    def _causes_table(self) -> str:
        seen = {record.grade.cause for record in self.records}
        causes = [cause for cause in Cause if cause is not Cause.UNCHECKED or cause in seen]
        rows = []
        for model in sorted({record.model for record in self.records}):
            for arm in Arm:
                if records := [r for r in self.records if r.model == model and r.arm is arm]:
                    counts = Counter(record.grade.cause for record in records)
                    rows.append([model, arm, *(counts[c] for c in causes), *_routing(records)])
        return _table(["model", "arm", *causes, "blocked", "contested", "reviewed"], rows)

    def _dropped_table(self) -> str:
        rows = [
            [corpus, reason, count]
            for corpus, questions in self.dropped.items()
            for reason, count in Counter(q.dropped for q in questions).most_common()
        ]
        return _table(["corpus", "because", "questions"], rows) if rows else "None."


def load_result(out: Path) -> ProbeResult:
    """What an output folder holds."""
    files = sorted(out.glob(f"*/{QUESTIONS_FILE}"))
    sets = [QuestionSet.model_validate_json(file.read_bytes()) for file in files]
    return ProbeResult(
        records=[record for records in saved_records(out) for record in records],
        dropped={made.corpus: [q for q in made.questions if q.dropped] for made in sets},
    )


def _rate(outcomes: Iterable[bool]) -> Rate:
    counts = Counter(outcomes)
    return Rate(count=counts[True], total=counts.total())


def _change(records: Sequence[Record], before: Arm, after: Arm) -> str:
    """Paired by question, which shows a difference that overlapping intervals would hide."""
    was = {(r.corpus, r.question.text): r.grade.correct for r in records if r.arm is before}
    moves = Counter(
        record.grade.correct - was[key]
        for record in records
        if record.arm is after and (key := (record.corpus, record.question.text)) in was
    )
    return f"-{moves[-1]} +{moves[1]}" if moves else "n/a"


def _routing(records: Sequence[Record]) -> list[object]:
    reviews = [r.reviewed.review for r in records if r.reviewed and r.grade.contested]
    return [
        sum(record.grade.verdict is Verdict.UNGROUNDED for record in records),
        _rate(record.grade.contested for record in records).text(0),
        sum(review is not None and review.failure is None for review in reviews),
    ]


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [
        [title.replace("_", " ") for title in header],
        *([excerpt(str(cell)).translate(_MARKDOWN_ESCAPES) for cell in row] for row in rows),
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
