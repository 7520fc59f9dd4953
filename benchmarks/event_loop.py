"""The event loop's longest stall while four async runs are checked against 150 chunks each.

python -m benchmarks.event_loop DATA [--rounds 5] [--no-full-collections] [--freeze] [--cpu]

Every round has chunks that no check has seen. "unchecked" is the framework's own share.
Full collections are also counted between rounds, where the framework's documents are made.
`--cpu` counts the process's CPU time during a stall, for a machine that is busy with other work.
"""

import argparse
import asyncio
import gc
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from llama_index.core.base.response.schema import Response
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.schema import NodeWithScore, TextNode

import grounding_lc
import grounding_li
from benchmarks.cases import read_cases
from grounding_core import Source
from grounding_core.runtime.policy import Policy
from grounding_core.turn import Turn

CHUNKS, CHUNK_CHARS, RUNS = 150, 1_000, 4
LONG_MS = 30
QUESTION = "What do the documents say?"
Run = Callable[[], Awaitable[object]]


class Shelf(BaseRetriever):
    documents: list[Document]

    def _get_relevant_documents(self, query: str, **_: Any) -> list[Document]:
        return self.documents


class Engine(CustomQueryEngine):
    """Answers at once. A stock synthesizer would stall the loop itself, counting tokens."""

    response: Any

    def custom_query(self, query_str: str) -> Response:
        return self.response


def chain(answer: str, chunks: list[str]) -> Any:
    shelf = Shelf(documents=[Document(chunk) for chunk in chunks])
    context = shelf | (lambda found: "\n\n".join(one.page_content for one in found))
    prompt = ChatPromptTemplate([("system", "{context}"), ("human", "{question}")])
    inputs = {"context": context, "question": RunnablePassthrough()}
    return inputs | prompt | FakeListChatModel(responses=[answer])


def engine(answer: str, chunks: list[str]) -> Engine:
    nodes = [NodeWithScore(node=TextNode(text=chunk)) for chunk in chunks]
    return Engine(response=Response(answer, nodes))


def prepared(way: str, answer: str, chunks: list[str], handlers: dict[str, Any]) -> Run:
    if way == "Policy.aassess":
        turn = Turn(answer, [Source(text=chunk) for chunk in chunks], QUESTION)
        return lambda: Policy().aassess(turn)
    if way.startswith("LangChain"):
        runnable = chain(answer, chunks)
        runnable = grounding_lc.guard(runnable) if way.endswith("guard") else runnable
        config = {"callbacks": [handlers["LangChain"]] if way.endswith("handler") else []}
        return lambda: runnable.ainvoke(QUESTION, config)
    asked = engine(answer, chunks)
    if way.endswith("unchecked"):
        return partial(asked.aquery, QUESTION)
    if way.endswith("guard"):
        return partial(grounding_li.guard(asked).aquery, QUESTION)

    async def observed() -> None:
        with handlers["LlamaIndex"] as handler:
            await asked.aquery(QUESTION)
            await handler.drain()

    return observed


async def longest_stall(runs: list[Run], clock: Callable[[], float]) -> float:
    work, longest = asyncio.gather(*(run() for run in runs)), 0.0
    while not work.done():
        started = clock()
        await asyncio.sleep(0.001)
        longest = max(longest, clock() - started)
    await work
    return longest * 1000


def fresh_runs(folder: Path) -> Iterator[tuple[str, list[str]]]:
    cases = list({case.group: case for case in read_cases(folder, "ragtruth")}.values())
    text = "\n".join(source.text for case in cases for source in case.sources)
    for number, case in enumerate(cycle(cases)):
        starts = range(number, len(text), CHUNK_CHARS)[: CHUNKS - 1]
        yield case.answer, [case.sources[0].text, *(text[at : at + CHUNK_CHARS] for at in starts)]


def _full_collections() -> int:
    return int(gc.get_stats()[-1]["collections"])


async def measure(folder: Path, rounds: int, clock: Callable[[], float], *, freeze: bool) -> None:
    fresh = fresh_runs(folder)
    handlers = {
        "LangChain": grounding_lc.GroundingCallbackHandler(),
        "LlamaIndex": grounding_li.GroundingCallbackHandler(),
    }
    ways = [
        "Policy.aassess",
        *(f"{name} {use}" for name in handlers for use in ("unchecked", "handler", "guard")),
    ]
    for way in ways:
        await prepared(way, *next(fresh), handlers)()  # imports and word lists
        if freeze:
            gc.freeze()
        collections = _full_collections()
        stalls = [
            await longest_stall([prepared(way, *next(fresh), handlers) for _ in range(RUNS)], clock)
            for _ in range(rounds)
        ]
        print(
            f"{way:20} median {median(stalls):4.0f} ms, worst {max(stalls):4.0f} ms, "
            f"{sum(stall > LONG_MS for stall in stalls)} of {rounds} rounds over {LONG_MS} ms, "
            f"{_full_collections() - collections} full collections"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--no-full-collections", action="store_true")
    parser.add_argument("--freeze", action="store_true", help="gc.freeze() after start-up")
    parser.add_argument("--cpu", action="store_true")
    arguments = parser.parse_args()
    if arguments.no_full_collections:  # each stops every thread while it walks the whole heap
        gc.set_threshold(*gc.get_threshold()[:2], 1_000_000)
    logging.disable(logging.WARNING)
    clock = time.process_time if arguments.cpu else time.perf_counter
    asyncio.run(measure(arguments.data, arguments.rounds, clock, freeze=arguments.freeze))
