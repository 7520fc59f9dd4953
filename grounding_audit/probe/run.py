"""The probe, from documents to a table."""

from __future__ import annotations

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeAlias

from grounding_audit.files import InputError
from grounding_audit.probe.arms import Answerer, Arm, Exchange
from grounding_audit.probe.corpus import Corpus, Design, corpus_name, prepare_corpus
from grounding_audit.probe.grader import Grader, grade_again
from grounding_audit.probe.journal import Journal
from grounding_audit.probe.records import save_records, saved_records
from grounding_audit.probe.results import ProbeResult, load_result
from grounding_audit.probe.retrieval import bm25_retriever, own_retriever
from grounding_audit.probe.speaker import OnProgress, Speaker, name_of
from grounding_audit.probe.system import System
from grounding_audit.saving import replace_file
from grounding_core import Checker
from grounding_core.review import ReviewerLike, as_review_step
from grounding_core.review.families import families_of
from grounding_core.runtime.policy import Policy

logger = logging.getLogger("grounding")

_Path: TypeAlias = str | os.PathLike[str]


def probe_corpus(
    documents: _Path | Sequence[_Path],
    *,
    out: _Path,
    model: object = None,
    system: object = None,
    retriever: object = None,
    name: str | None = None,
    questions: int = 40,
    unanswerable: float = 0.2,
    question_model: object = None,
    passage_chars: int = 600,
    top_k: int = 5,
    max_tokens: int | None = None,
    max_retries: int = 3,
    arms: Collection[str] | None = None,
    checker: Checker | None = None,
    reviewer: ReviewerLike | None = None,
    seed: int = 0,
    on_progress: Callable[[str, int, int], object] | None = None,
    encoding: str | None = None,
) -> ProbeResult:
    """Make questions from documents, have them answered in three arms, and grade the answers.

    Each reply is saved as it arrives, so the same call again asks only for what is missing.
    Calls with other models and the same `out` share the questions and add to one table.

    Args:
        documents: A file or a folder. Given several, each is a corpus of its own.
        out: The folder for questions and records. They quote the documents.
        model: `provider:name`, a LangChain or LlamaIndex model, or a function from prompt to text.
        system: Your own chain, query engine, or function from a question to `(answer, sources)`.
            It answers the `retrieved` arm; the other two need `model`.
        retriever: A LangChain or LlamaIndex retriever, or a function, in place of BM25.
        name: The row in the table. Replies are saved under it, so rename a system that changed.
        questions: How many sound questions to ask of each corpus.
        unanswerable: The share of them that the documents cannot answer.
        question_model: A model that writes the questions, in place of the rules.
        passage_chars: The longest passage.
        top_k: How many passages BM25 retrieves.
        max_tokens: The longest answer, for a model given as `provider:name`.
        max_retries: The most further drafts in the `retry` arm.
        arms: Only these of "retrieved", "right_passage" and "retry".
        checker: The settings for retrying and grading.
        reviewer: A model of another family, asked only about contested grades.
        seed: Decides which questions are made.
        on_progress: Called with a step's name, the replies that it has, and those that it needs.
        encoding: Of text files that are neither Unicode nor Windows-1252.
    """
    paths, chosen = _paths(documents), _arms(arms, model, system, retriever)
    writer = None if question_model is None else Speaker(question_model)
    design = Design(
        questions=questions,
        unanswerable=unanswerable,
        passage_chars=passage_chars,
        seed=seed,
        question_model=writer.name if writer else None,
    )
    design.require_sane()
    if top_k < 1:
        raise InputError(f"top_k is {top_k}; pass 1 or more")
    label = name or name_of(model if system is None else system)
    speaker = None if model is None else Speaker(model, max_tokens, name=name)
    policy = Policy(on_fail="retry", max_retries=max_retries, checker=checker)
    subject = _Subject(speaker, None if system is None else System(system, label), retriever, top_k)
    drafter = next(filter(families_of, (name_of(model), label)), label)
    step = None if reviewer is None else as_review_step(reviewer)
    if step:
        step.expect_drafter(drafter)
    if system is not None or not isinstance(model, str):
        _warn_of_reuse(Path(out), label)
    for corpus in [prepare_corpus(path, Path(out), design, writer, encoding) for path in paths]:
        journal = Journal(corpus.folder / "journal.jsonl")
        grader = Grader(
            corpus.name, label, drafter, policy.checker, journal, step, name_of(reviewer)
        )
        for arm in chosen:
            progress = on_progress and partial(on_progress, f"{label}, {corpus.name}, {arm}")
            exchanges = subject.answer(corpus, arm, journal, policy, progress)
            save_records(Path(out), [grader.record(arm, exchange) for exchange in exchanges])
    return _publish(Path(out))


def rebuild_probe(out: _Path, *, checker: Checker | None = None) -> ProbeResult:
    """Grade a probe's saved records again and rebuild its tables. No model is called."""
    if next(saved_records(Path(out)), None) is None:
        raise InputError(f"there are no probe records in {out}; pass the folder of an earlier run")
    grade_again(Path(out), checker or Checker())
    return _publish(Path(out))


@dataclass(frozen=True)
class _Subject:
    """What is being probed."""

    speaker: Speaker | None
    system: System | None
    retriever: object
    top_k: int

    def answer(
        self,
        corpus: Corpus,
        arm: Arm,
        journal: Journal,
        policy: Policy,
        progress: OnProgress | None,
    ) -> list[Exchange]:
        if self.system and arm is Arm.RETRIEVED:
            return self.system.answer(corpus.questions, journal, progress)
        assert self.speaker is not None
        answerer = Answerer(self.speaker, journal, progress)
        drafted = answerer.answer(list(self._with_passages(corpus, arm)))
        return answerer.retry(drafted, policy) if arm is Arm.RETRY else drafted

    def _with_passages(self, corpus: Corpus, arm: Arm) -> Iterator[Exchange]:
        if arm is not Arm.RETRIEVED:
            return (Exchange(q, [q.passage.as_source()]) for q in corpus.questions)
        if self.retriever is None:
            retrieve = bm25_retriever(corpus.passages, self.top_k)
        else:
            retrieve = own_retriever(self.retriever)
        return (Exchange(question, retrieve(question)) for question in corpus.questions)


def _paths(documents: _Path | Sequence[_Path]) -> list[Path]:
    paths = list(map(Path, [documents] if isinstance(documents, str | os.PathLike) else documents))
    if not paths:
        raise InputError("there are no documents; pass a file or a folder")
    name, count = Counter(map(corpus_name, paths)).most_common(1)[0]
    if count > 1:
        raise InputError(f"two corpora are called {name}; rename one, or pass their parent folder")
    return paths


def _arms(
    asked: Collection[str] | None, model: object, system: object, retriever: object
) -> list[Arm]:
    if model is None and system is None:
        raise InputError("there is nothing to probe; pass a model or a system")
    if system is not None and retriever is not None:
        raise InputError("a system retrieves for itself; pass either system or retriever")
    possible = [Arm.RETRIEVED] if model is None else list(Arm)
    names = [asked] if isinstance(asked, str) else asked or possible
    for name in names:
        if name not in possible:
            hint = "it needs a model" if name in list(Arm) else f"the arms are {', '.join(Arm)}"
            raise InputError(f"cannot run the arm {name!r}; {hint}")
    return [arm for arm in possible if arm in names]


def _warn_of_reuse(out: Path, label: str) -> None:
    """Nothing shows whether an object has changed since its answers were saved."""
    if any(records[0].model == label for records in saved_records(out)):
        logger.warning(
            "Reusing the answers saved for %s in %s. If it has changed, pass a new name=",
            label,
            out,
        )


def _publish(out: Path) -> ProbeResult:
    result = load_result(out)
    replace_file(out / "results.md", f"{result}\n")
    return result
