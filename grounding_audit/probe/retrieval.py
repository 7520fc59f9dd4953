"""Finds the passages for a question: BM25, or the user's own retriever."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from grounding_audit.probe.passages import Passage
from grounding_audit.probe.questions import Question
from grounding_audit.probe.speaker import ModelError
from grounding_core import Source
from grounding_core.extras import needs_extra
from grounding_core.text.words import fold, stem, stopwords, word_pattern

Retrieve: TypeAlias = Callable[[Question], list[Source]]


def bm25_retriever(passages: Sequence[Passage], top_k: int) -> Retrieve:
    """The best `top_k` passages by BM25 over stemmed words."""
    with needs_extra("audit"):
        import bm25s

    index = bm25s.BM25()
    index.index([_tokens(passage.text) for passage in passages], show_progress=False)

    def retrieve(question: Question) -> list[Source]:
        scores = index.get_scores(_tokens(question.query))
        # A stable sort, so that ties fall the same way on every machine.
        best = (-scores).argsort(kind="stable")[:top_k]
        return [passages[position].as_source() for position in best if scores[position] > 0]

    return retrieve


def _tokens(text: str) -> list[str]:
    folded = fold(text)
    return [stem(word) for word in word_pattern(folded).findall(folded) if word not in stopwords()]


def own_retriever(retriever: Any) -> Retrieve:
    """A LangChain or LlamaIndex retriever, or a function from a query to texts."""
    search = getattr(retriever, "retrieve", None) or getattr(retriever, "invoke", retriever)
    if not callable(search):
        raise TypeError(
            f"the retriever is a {type(retriever).__name__}; pass a LangChain or LlamaIndex "
            "retriever, or a function from a query to a list of texts"
        )

    def retrieve(question: Question) -> list[Source]:
        try:
            found = search(question.query)
        except Exception as error:
            raise ModelError("the retriever", error) from error
        return retrieved_sources(found)

    return retrieve


def retrieved_sources(found: Any) -> list[Source]:
    """Documents, nodes, texts or sources, as sources."""
    items = [found] if isinstance(found, str) else found
    return [_as_source(item, str(number)) for number, item in enumerate(items, start=1)]


def _as_source(item: Any, number: str) -> Source:
    if isinstance(item, Source):
        return item
    text = item.get_content() if hasattr(item, "get_content") else item
    text = getattr(text, "page_content", text)
    if not isinstance(text, str):
        raise TypeError(f"a {type(item).__name__} was retrieved; return documents, nodes or texts")
    return Source(id=number, text=text, metadata=getattr(item, "metadata", {}))
