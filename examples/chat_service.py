"""A shop's help chat that streams each sentence once it has passed, and drops those that fail.

    python examples/chat_service.py [--port 8000] [--model provider:name]
    curl -N localhost:8000/chat --json '{"question": "What does express shipping cost?"}'

The reply is server-sent events: `text` for each sentence, then `done` with the citations, or
`failed`. Spans and metrics are printed to the console. Without --model it needs no key: a stand-in
copies the help pages and invents a fee, so that there is something to repair.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import re
from collections.abc import AsyncIterator
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.responses import StreamingResponse
from langchain.chat_models import init_chat_model
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from opentelemetry import metrics, trace
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import ConsoleMetricExporter, PeriodicExportingMetricReader
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from pydantic import BaseModel, Field

from grounding_core import GroundingError, Report
from grounding_core.telemetry import OpenTelemetrySink
from grounding_lc import guard

PAGES = {
    "Shipping": "Express shipping costs $18 and takes two working days. Standard shipping is free "
    "on orders over $50. Every parcel gets a tracking number by email once it has left.",
    "Returns": "Returns are free for 30 days after delivery. A refund reaches the card that paid "
    "within five working days. Gift cards cannot be returned.",
}
PROMPT = ChatPromptTemplate(
    [("system", "Answer from these help pages alone.\n\n{context}"), ("human", "{question}")]
)


class HelpPages(BaseRetriever):
    """The pages that share a long word with the question. Put your own retriever here."""

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        words = re.findall(r"\w{5,}", query.lower())
        return [
            Document(text, metadata={"title": title})
            for title, text in PAGES.items()
            if any(word in text.lower() for word in words)
        ]


class StandIn(BaseChatModel):
    """Repeats the pages in its prompt, with an invented sentence after the first."""

    @property
    def _llm_type(self) -> str:
        return "stand-in"

    def _answer(self, messages: list[BaseMessage]) -> str:
        pages = messages[0].text.partition("\n\n")[2]
        if not pages:
            return "I could not find that in the help pages."
        return pages.replace(". ", ". A handling fee of $47 applies. ", 1)

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self._answer(messages)))])

    async def _astream(
        self, messages: list[BaseMessage], *_: Any, **__: Any
    ) -> AsyncIterator[ChatGenerationChunk]:
        for word in re.findall(r"\s*\S+", self._answer(messages)):
            await asyncio.sleep(0.02)
            yield ChatGenerationChunk(message=AIMessageChunk(content=word))


class Asked(BaseModel):
    question: str = Field(min_length=1, max_length=2_000)


def create_app(model: BaseChatModel) -> FastAPI:
    """The service around a chat model."""
    context = HelpPages() | (lambda pages: "\n\n".join(page.page_content for page in pages))
    chain = {"context": context, "question": RunnablePassthrough()} | PROMPT | model
    guarded = guard(
        chain | StrOutputParser(),
        on_fail="repair",
        release="sentence",
        return_report=True,
        on_report=OpenTelemetrySink(),
    )

    async def events(question: str) -> AsyncIterator[str]:
        with trace.get_tracer("chat").start_as_current_span("answer"):
            try:
                async for text, report in guarded.astream(question):
                    if text:
                        yield event("text", text)
                    if report:
                        yield event("done", closing(report))
            except GroundingError as error:
                # Its message quotes what was blocked, and so is not for the user.
                yield event("failed", {"verdict": error.report.verdict})

    app = FastAPI()

    @app.post("/chat")
    async def chat(asked: Asked) -> StreamingResponse:
        return StreamingResponse(events(asked.question), media_type="text/event-stream")

    return app


def closing(report: Report) -> dict[str, object]:
    """What a UI needs to mark up the text that it has shown."""
    citations = [
        {"start": at.start, "end": at.end, "title": at.metadata["title"], "quote": at.evidence.text}
        for at in report.citations()
    ]
    return {
        "verdict": report.verdict,
        "repairs": len(report.repairs),
        "cited": report.cited("[{title}]"),
        "citations": citations,
    }


def event(name: str, data: object) -> str:
    """A server-sent event."""
    return f"event: {name}\ndata: {json.dumps(data)}\n\n"


def print_telemetry() -> None:
    """Exchange these exporters for your collector's."""
    tracers = TracerProvider()
    tracers.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
    trace.set_tracer_provider(tracers)
    metrics.set_meter_provider(
        MeterProvider([PeriodicExportingMetricReader(ConsoleMetricExporter())])
    )


def main() -> None:
    """Serve on this machine only."""
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--model", help="a real model, such as openai:gpt-5.5")
    options = parser.parse_args()
    print_telemetry()
    model = init_chat_model(options.model) if options.model else StandIn()
    uvicorn.run(create_app(model), host="127.0.0.1", port=options.port)


if __name__ == "__main__":
    main()
