"""A small RAG chain over the help pages of a made-up shop."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from grounding_core.extras import needs_extra
from grounding_core.text.words import content_terms

with needs_extra("langchain"):
    from langchain_core.documents import Document
    from langchain_core.language_models import BaseChatModel, SimpleChatModel
    from langchain_core.messages import BaseMessage
    from langchain_core.output_parsers import StrOutputParser
    from langchain_core.prompts import ChatPromptTemplate
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.runnables import Runnable, RunnableParallel, RunnablePassthrough

DOCUMENTS = Path(__file__).with_name("documents")

SCRIPT = {
    "How long is the warranty on a tent?": "Tents have a warranty of 2 years.",
    "What does express shipping cost?": "Express shipping costs $15 and takes 2 business days.",
    "Can I get a refund on a sale item?": "Sale items are refundable.",
    "Where are failed charges retried?": "Failed charges are retried in billing/retry.ts.",
    "Do you offer shipping to Iceland?": "The documents don't say anything about Iceland.",
}
"""The demo's questions, and the scripted model's answers. Three of them are wrong."""

PROMPT = ChatPromptTemplate(
    [
        ("system", "Answer briefly, using only these documents.\n\n{context}"),
        ("human", "{question}"),
    ]
)


class KeywordRetriever(BaseRetriever):
    """Returns the documents that share most word stems with the query."""

    documents: list[Document]
    limit: int = 2

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        wanted = content_terms(query)
        scored = [(len(wanted & content_terms(doc.page_content)), doc) for doc in self.documents]
        scored.sort(key=lambda pair: -pair[0])
        return [document for shared, document in scored[: self.limit] if shared]


class ScriptedModel(SimpleChatModel):
    """Stands in for a model, by reading its answers from `SCRIPT`."""

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def _call(self, messages: list[BaseMessage], *_: Any, **__: Any) -> str:
        return SCRIPT.get(messages[-1].text, "I don't know.")


def build_retriever() -> KeywordRetriever:
    """A retriever over the shipped documents."""
    return KeywordRetriever(
        documents=[
            Document(file.read_text(encoding="utf-8"), metadata={"source": file.name})
            for file in sorted(DOCUMENTS.glob("*.md"))
        ]
    )


def build_chain(model: BaseChatModel) -> Runnable[str, str]:
    """An ordinary chain, which knows nothing of grounding."""
    gather: Runnable[str, dict[str, Any]] = RunnableParallel(
        context=build_retriever() | _joined, question=RunnablePassthrough()
    )
    return gather | PROMPT | model | StrOutputParser()


def _joined(documents: list[Document]) -> str:
    return "\n\n".join(document.page_content for document in documents)
