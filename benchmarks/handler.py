"""The LangChain handler in a server: what it adds to a chain, and whether it leaks or mixes.

python -m benchmarks.handler [--runs 20000]
"""

from __future__ import annotations

import argparse
import asyncio
import gc
import statistics
import sys
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig, RunnablePassthrough

from grounding_core import Checker, Report, Role
from grounding_lc import GroundingCallbackHandler

FAULTS = ("failed", "cancelled", "closed", "dropped")
CONCURRENT = 20
FILLER = "Parcels leave the warehouse on working days and are tracked by number. " * 14


def documents_for(question: str) -> list[str]:
    """Four documents of about 1,000 characters that no other question has."""
    return [
        f"Part {part} is at https://acme.io/{question}/{part} now.\n{FILLER}" for part in "abcd"
    ]


class Retriever(BaseRetriever):
    """Never returns for a question that is to be cancelled."""

    waiting: dict[str, asyncio.Event]

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        return [Document(text, metadata={"source": "help.md"}) for text in documents_for(query)]

    async def _aget_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        if query in self.waiting:
            self.waiting[query].set()
            await asyncio.Event().wait()
        return self._get_relevant_documents(query)


class EchoModel(BaseChatModel):
    """Answers with the first line of its context, or fails if the question says so."""

    @property
    def _llm_type(self) -> str:
        return "echo"

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        if messages[-1].text.startswith("failed"):
            raise ConnectionError
        answer = AIMessage(messages[0].text.partition("\n")[0])
        return ChatResult(generations=[ChatGeneration(message=answer)])

    async def _agenerate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        return self._generate(messages)

    def _stream(
        self, messages: list[BaseMessage], *_: Any, **__: Any
    ) -> Iterator[ChatGenerationChunk]:
        for word in self._generate(messages).generations[0].text.split():
            yield ChatGenerationChunk(message=AIMessageChunk(f"{word} "))


def rag_chain(retriever: Retriever) -> Runnable[str, str]:
    """The usual LCEL chain."""
    context = retriever | (lambda found: "\n\n".join(document.page_content for document in found))
    prompt = ChatPromptTemplate.from_messages([("system", "{context}"), ("human", "{question}")])
    inputs = {"context": context, "question": RunnablePassthrough()}
    return inputs | prompt | EchoModel() | StrOutputParser()


@dataclass
class Soak:
    """What became of many runs through one handler.

    Attributes:
        outcomes: How many reports had each verdict or reason.
        mixed: How many had a source that was not their own, or lacked one that was.
        blocks: The interpreter's live memory blocks after each tenth of the runs.
    """

    outcomes: Counter[str] = field(default_factory=Counter)
    mixed: int = 0
    blocks: list[int] = field(default_factory=list)

    def count(self, report: Report) -> None:
        self.outcomes[str(report.reason or report.verdict)] += 1
        assert report.run is not None
        own = [] if report.failure else documents_for(report.run.metadata["question"])
        self.mixed += [s.text for s in report.sources if s.role is Role.DOCUMENT] != own


async def soak(runs: int, *, distinct: int = 500, max_reports: int = 100) -> Soak:
    """Run a chain, 20 at a time, with every fifth run failed, cancelled or abandoned.

    Questions repeat after `distinct` runs, so that the core's own bounded caches fill early.
    """
    result, retriever = Soak(), Retriever(waiting={})
    handler = GroundingCallbackHandler(on_report=result.count, max_reports=max_reports)
    chain = rag_chain(retriever)

    async def run(number: int) -> None:
        fate = FAULTS[number // 5 % len(FAULTS)] if number % 5 == 0 else "served"
        question = f"{fate}{number % distinct}"
        config = RunnableConfig(callbacks=[handler], metadata={"question": question})
        if fate == "cancelled":
            started = retriever.waiting[question] = asyncio.Event()
            task = asyncio.create_task(chain.ainvoke(question, config))
            await started.wait()
            task.cancel()
            await asyncio.wait([task])
        elif fate == "closed":
            stream: Any = chain.astream(question, config)
            await anext(stream)
            await stream.aclose()
        elif fate == "dropped":
            await asyncio.to_thread(lambda: next(chain.stream(question, config)))
        elif number % 2:
            await asyncio.to_thread(chain.invoke, question, config)
        else:
            await chain.ainvoke(question, config)

    for start in range(0, runs, CONCURRENT):
        numbers = range(start, min(start + CONCURRENT, runs))
        await asyncio.gather(*map(run, numbers), return_exceptions=True)
        if numbers.stop * 10 // runs > len(result.blocks):
            await asyncio.sleep(0.05)  # for the loop to close the generators that were let go
            gc.collect()
            result.blocks.append(sys.getallocatedblocks())
    return result


class TimedChecker(Checker):
    """Notes the CPU time of the check itself, so that it can be taken off."""

    seconds: list[float] = []  # noqa: RUF012

    def check_turn(self, *arguments: Any) -> Report:
        start = time.process_time()
        report = super().check_turn(*arguments)
        self.seconds.append(time.process_time() - start)
        return report


async def overhead(mode: str, runs: int) -> tuple[float, float]:
    """The median CPU time of the bare chain, and what the handler adds beyond its check, in ms."""
    chain, checker = rag_chain(Retriever(waiting={})), TimedChecker()
    handler = GroundingCallbackHandler(checker=checker)

    async def timed(question: str, config: RunnableConfig) -> float:
        start = time.process_time()
        if mode == "ainvoke":
            await chain.ainvoke(question, config)
        elif mode == "stream":
            list(chain.stream(question, config))
        else:
            chain.invoke(question, config)
        return time.process_time() - start

    bare, added = [], []
    for number in range(runs):
        bare.append(await timed(f"q{number}", {}))
        observed = await timed(f"q{number}", {"callbacks": [handler]})
        added.append(observed - checker.seconds.pop() - bare[-1])
    return 1000 * statistics.median(bare), 1000 * statistics.median(added)


def main() -> None:
    """Print both measurements."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000, help="0 measures the overhead only")
    runs = parser.parse_args().runs
    for mode in ("invoke", "stream", "ainvoke"):
        bare, added = asyncio.run(overhead(mode, 300))
        print(f"{mode}: chain {bare:.2f} ms; the handler adds {added:.2f} ms beyond its check")
    if runs:
        result = asyncio.run(soak(runs))
        print(f"{runs:,} runs: {dict(result.outcomes)}; with wrong sources: {result.mixed}")
        print("live memory blocks after each tenth:", *(f"{count:,}" for count in result.blocks))


if __name__ == "__main__":
    main()
