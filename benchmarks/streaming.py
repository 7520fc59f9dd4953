"""Streams `current`'s clean answers, and the same with a planted number, through guarded chains.

python -m benchmarks.streaming DATA [--part open|aside|all] [--sample N] [--misses]
"""

from __future__ import annotations

import argparse
import logging
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple, get_args

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnablePassthrough

from benchmarks.cases import Case, Part, read_cases
from benchmarks.planting import Planted, plant_number
from grounding_core import GroundingError, Report
from grounding_lc import guard

_PROMPT = ChatPromptTemplate([("system", "Use the context.\n\n{context}"), ("human", "{question}")])
# As a tokenizer does, it cuts within numbers and long words.
_TOKEN = re.compile(r"\s*(?:\d{1,3}|[^\W\d]{1,8}|\S)|\s+")
_LONG_ANSWER = 500


class _Replay(BaseChatModel):
    """Writes its answers in turn, and counts the characters that it has written."""

    answers: list[str]
    calls: int = 0
    written: int = 0

    @property
    def _llm_type(self) -> str:
        return "replay"

    def _next(self) -> str:
        self.calls += 1
        return self.answers[min(self.calls, len(self.answers)) - 1]

    def _generate(self, *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self._next()))])

    def _stream(self, *_: Any, **__: Any) -> Iterator[ChatGenerationChunk]:
        for token in _TOKEN.findall(self._next()):
            self.written += len(token)
            yield ChatGenerationChunk(message=AIMessageChunk(content=token))


class _Shelf(BaseRetriever):
    texts: list[str]

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        return list(map(Document, self.texts))


class Streamed(NamedTuple):
    """What a user got. `first` is how much the model had written when the first text arrived."""

    text: str
    report: Report
    first: int | None
    seconds: float


def _chain(case: Case, model: _Replay) -> Runnable[str, str]:
    shelf = _Shelf(texts=[source.text for source in case.sources])
    context = shelf | (lambda found: "\n\n".join(document.page_content for document in found))
    given = {"context": context, "question": RunnablePassthrough()}
    return given | _PROMPT | model | StrOutputParser()


def _question(case: Case) -> str:
    return case.question or "Summarise the context."


def unstreamed(case: Case, answer: str) -> Report:
    """The report on an answer that a chain returns whole."""
    chain = guard(_chain(case, _Replay(answers=[answer])), return_report=True)
    report: Report = chain.invoke(_question(case)).report
    return report


def streamed(case: Case, *answers: str, **options: Any) -> Streamed:
    """Stream a chain whose model writes these answers in turn."""
    model, reports, text, first = _Replay(answers=list(answers)), list[Report](), "", None
    chain = guard(_chain(case, model), on_report=reports.append, **options)
    started = time.process_time()
    try:
        for piece in chain.stream(_question(case)):
            text, first = text + piece, first or model.written
    except GroundingError:
        pass
    return Streamed(text, reports[-1], first, time.process_time() - started)


class Tally:
    """Shares and medians by name, and the cases that missed."""

    def __init__(self) -> None:
        self.shares: dict[str, list[bool]] = defaultdict(list)
        self.medians: dict[str, list[float]] = defaultdict(list)
        self.misses: list[str] = []

    def count(self, name: str, case: Case, holds: bool) -> None:
        """Add a case to a share."""
        self.shares[name].append(holds)
        if not holds:
            self.misses.append(f"{case.id}: {name}")

    def lines(self) -> Iterator[str]:
        """The figures, as rows of a Markdown table."""
        for name, held in self.shares.items():
            yield f"| {name} | {sum(held)} of {len(held)} ({sum(held) / len(held):.1%}) |"
        for name, values in self.medians.items():
            yield f"| {name}, median of {len(values)} | {median(values):.1f} |"


def _measure_clean(case: Case, whole: Report, tally: Tally) -> None:
    got = streamed(case, case.answer, on_fail="raise", release="sentence")
    tally.count("Passes unstreamed: arrives whole", case, got.text == case.answer)
    tally.count("Passes unstreamed: the same claims", case, got.report.claims == whole.claims)
    if len(case.answer) >= _LONG_ANSWER:
        share = (got.first or len(case.answer)) / len(case.answer)
        tally.medians["Written at the first release, % of the answer"].append(100 * share)
    tally.medians["CPU for a stream released by sentence, ms"].append(1000 * got.seconds)
    held = streamed(case, case.answer, on_fail="raise")
    tally.medians["CPU for a stream held whole, ms"].append(1000 * held.seconds)


def _measure_planted(clean: Case, planted: Planted, tally: Tally) -> None:
    faulty = planted.case.answer
    value = re.compile(rf"(?<![\d.,]){re.escape(faulty[planted.start : planted.end])}(?![.,]?\d)")
    for on_fail in ("raise", "retry", "repair"):
        got = streamed(clean, faulty, clean.answer, on_fail=on_fail, release="sentence")
        tally.count(f'Planted value kept in, "{on_fail}"', clean, not value.search(got.text))
        if on_fail == "retry":
            tally.count("Retry ends in the clean answer", clean, got.text == clean.answer)
    tally.count("Repair leaves an answer", clean, got.report.passed)
    if got.report.passed:
        tally.count("Repaired answer passes a new check", clean, unstreamed(clean, got.text).passed)
        tally.medians["Text kept by repair, %"].append(100 * len(got.text) / len(faulty))


def measure(cases: Sequence[Case]) -> Tally:
    """Of the clean answers that pass, and of the planted values in them that block."""
    tally = Tally()
    for case in cases:
        if not (whole := unstreamed(case, case.answer)).passed:
            continue
        _measure_clean(case, whole, tally)
        planted = plant_number(case)
        if planted and planted.is_blocked_by(unstreamed(case, planted.case.answer)):
            _measure_planted(case, planted, tally)
    return tally


def main() -> None:
    """Print the figures."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", choices=get_args(Part), default="open")
    parser.add_argument("--sample", type=int, default=120, help="how many clean answers")
    parser.add_argument("--misses", action="store_true", help="list the cases that missed")
    options = parser.parse_args()
    logging.getLogger("grounding").setLevel(logging.ERROR)
    clean = [case for case in read_cases(options.data, "current", options.part) if not case.faulty]
    tally = measure(random.Random(0).sample(clean, min(options.sample, len(clean))))
    print("| | |", "|---|---|", *tally.lines(), *tally.misses * options.misses, sep="\n")


if __name__ == "__main__":
    main()
