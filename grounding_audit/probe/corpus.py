"""A corpus with its questions, which are made once and then shared by every model and arm."""

from __future__ import annotations

import logging
import random
from dataclasses import dataclass
from pathlib import Path

from grounding_audit.documents import read_documents
from grounding_audit.files import InputError
from grounding_audit.probe.journal import Journal
from grounding_audit.probe.passages import Passage, split_passages
from grounding_audit.probe.questions import Question, answerable_questions, unanswerable_questions
from grounding_audit.probe.speaker import Speaker
from grounding_audit.probe.vetting import Vetter
from grounding_audit.probe.writer import written_questions
from grounding_audit.saving import fingerprint, replace_file
from grounding_core import Source
from grounding_core.model import Frozen

logger = logging.getLogger("grounding")

QUESTIONS_FILE = "questions.json"
_SHORTEST_PASSAGE = 100


class Design(Frozen):
    """The settings that decide which questions are asked."""

    questions: int
    unanswerable: float
    passage_chars: int
    seed: int
    question_model: str | None

    def require_sane(self) -> None:
        if self.questions < 1:
            raise InputError(f"questions is {self.questions}; pass 1 or more")
        if not 0 <= self.unanswerable <= 1:
            raise InputError(f"unanswerable is {self.unanswerable}; pass a share from 0 to 1")
        if self.passage_chars < _SHORTEST_PASSAGE:
            raise InputError(
                f"passage_chars is {self.passage_chars}; pass {_SHORTEST_PASSAGE} or more"
            )


class QuestionSet(Frozen):
    """What `questions.json` holds: the sound questions and the dropped ones."""

    schema_version: int = 1
    corpus: str
    documents_digest: str
    design: Design
    questions: tuple[Question, ...]


@dataclass(frozen=True)
class Corpus:
    """Passages to retrieve, sound questions about them, and the folder for their records."""

    name: str
    folder: Path
    passages: list[Passage]
    questions: list[Question]


def corpus_name(path: Path) -> str:
    """What a file or folder is called in tables."""
    return path.resolve().name if path.is_dir() else path.stem


def prepare_corpus(
    path: Path, out: Path, design: Design, writer: Speaker | None, encoding: str | None
) -> Corpus:
    """Read the documents, and make their questions unless an earlier run has."""
    name = corpus_name(path)
    file = out / name / QUESTIONS_FILE
    passages = split_passages(_documents(path, out, encoding), design.passage_chars)
    digest = fingerprint([passage.text for passage in passages])
    if file.exists():
        made = QuestionSet.model_validate_json(file.read_bytes())
        _require_same(made, design, digest, file.parent)
    else:
        questions = _make_questions(passages, design, writer, file.parent)
        if all(question.dropped for question in questions):
            raise InputError(_no_questions(path, questions))
        made = QuestionSet(corpus=name, documents_digest=digest, design=design, questions=questions)
        replace_file(file, made.model_dump_json(indent=1))
    sound = [question for question in made.questions if not question.dropped]
    if len(sound) < design.questions:
        logger.warning("%s gave only %d of %d questions", name, len(sound), design.questions)
    return Corpus(name, file.parent, passages, sound)


def _documents(path: Path, out: Path, encoding: str | None) -> list[Source]:
    if path.resolve().is_relative_to(out.resolve()):
        raise InputError(
            f"{path} is inside the output folder; give the records a folder of their own"
        )
    documents = read_documents([path], encoding)
    for problem in documents.unread:
        logger.warning("Left out: %s", problem)
    root = path if path.is_dir() else path.parent
    files = [(Path(str(source.path)), source.text) for source in documents.sources]
    sources = [
        Source(id=file.relative_to(root).as_posix(), text=text)
        for file, text in files
        if text.strip() and not file.resolve().is_relative_to(out.resolve())
    ]
    if not sources:
        raise InputError(f"there is no text in {path}; pass text, PDF, Word or HTML files")
    return sources


def _require_same(made: QuestionSet, design: Design, digest: str, folder: Path) -> None:
    changes = [f"{key}={was}" for key, was in made.design if getattr(design, key) != was]
    if changes or digest != made.documents_digest:
        raise InputError(
            f"{folder} holds questions made with {', '.join(changes) or 'other documents'}; "
            "use the same again, or another output folder"
        )


def _make_questions(
    passages: list[Passage], design: Design, writer: Speaker | None, folder: Path
) -> tuple[Question, ...]:
    rng = random.Random(design.seed)
    vetter = Vetter(passages)
    unanswerable = round(design.questions * design.unanswerable)
    questions: list[Question] = []
    for answerable, count in ((True, design.questions - unanswerable), (False, unanswerable)):
        if writer:
            journal = Journal(folder / "question_model.journal.jsonl")
            candidates = written_questions(
                passages, rng, writer, journal, count=count, answerable=answerable
            )
        else:
            candidates = (answerable_questions if answerable else unanswerable_questions)(
                passages, rng
            )
        questions += vetter.select(candidates, count)
    return tuple(questions)


def _no_questions(path: Path, dropped: tuple[Question, ...]) -> str:
    cause = (
        f"all {len(dropped)} were malformed (the first because {dropped[0].dropped})"
        if dropped
        else "the rules need English sentences of 40 to 240 characters with amounts, "
        "percentages, dates or measures"
    )
    return f"no question could be made from {path}: {cause}; name a capable --question-model"
