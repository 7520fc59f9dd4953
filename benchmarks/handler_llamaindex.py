"""The LlamaIndex handler's overhead, and its memory over many runs of which a fifth go wrong.

python -m benchmarks.handler_llamaindex [--runs 20000]
"""

from __future__ import annotations

import argparse
import asyncio
import gc
import itertools
import sys
import time
from collections import Counter
from contextlib import suppress
from statistics import median
from typing import Any, ClassVar

from llama_index.core.instrumentation import get_dispatcher
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.llms.callbacks import llm_completion_callback
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

from grounding_core import Checker, Report, Workspace
from grounding_core.evidence.cache import CONTENT_CACHE
from grounding_core.turn import Turn
from grounding_li import GroundingCallbackHandler

FAULTS = ("failed", "cancelled", "closed", "dropped")
BATCH = 100
KEPT_REPORTS = 100


class OwnPages(BaseRetriever):
    """Gives each query four documents that name it."""

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        text = f"The page for {query_bundle.query_str} is here."
        return [NodeWithScore(node=TextNode(text=f"{text} Part {part}.")) for part in "ABCD"]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        await asyncio.sleep(0)
        return self._retrieve(query_bundle)


class Scripted(CustomLLM):
    """Answers at once, or raises if the query asks for that."""

    @property
    def metadata(self) -> LLMMetadata:
        return LLMMetadata()

    @llm_completion_callback()
    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        if "failed" in prompt:
            raise ConnectionError
        return CompletionResponse(text="The page is here.")

    @llm_completion_callback()
    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> Any:
        return (CompletionResponse(text="", delta=token) for token in ("The page ", "is here."))


class Load:
    """Runs queries through one handler, and counts what its reports say."""

    def __init__(self) -> None:
        self.whole = RetrieverQueryEngine.from_args(OwnPages(), llm=Scripted())
        self.streamed = RetrieverQueryEngine.from_args(OwnPages(), llm=Scripted(), streaming=True)
        self.handler = GroundingCallbackHandler(max_reports=KEPT_REPORTS, on_report=self._count)
        self.counts: Counter[str] = Counter()
        self._numbers = itertools.count()

    def _count(self, report: Report) -> None:
        self.counts[report.failure or "checked"] += 1
        documents = [source.text for source in report.sources if source.role == "document"]
        self.counts["mixed"] += any(f" {report.question} " not in text for text in documents)
        self.counts["without sources"] += not report.failure and not documents

    async def run(self, runs: int) -> None:
        """Run that many queries, a batch at a time."""
        for start in range(0, runs, BATCH):
            numbers = itertools.islice(self._numbers, min(BATCH, runs - start))
            await asyncio.gather(*map(self._one, numbers))
        await self.handler.drain()

    async def _one(self, number: int) -> None:
        fault = FAULTS[number // 5 % len(FAULTS)] if number % 5 == 0 else "fine"
        query = f"{fault}-{number}"
        if fault == "cancelled":
            task = asyncio.create_task(self.whole.aquery(query))
            await asyncio.sleep(0)
            task.cancel()
            await asyncio.wait([task])
        elif fault == "failed" or (fault == "fine" and number % 2):
            with suppress(ConnectionError):
                await self.whole.aquery(query)
        else:
            response: Any = await self.streamed.aquery(query)
            if fault == "closed":
                await anext(response.response_gen)
                await response.response_gen.aclose()
            elif fault == "fine":
                await response.get_response()


class TimedChecker(Checker):
    """Notes the CPU time of each check, so that it can be set apart from the handler's."""

    seconds: ClassVar[list[float]] = []

    def check_turn(self, turn: Turn, workspace: Workspace | None = None) -> Report:
        start = time.process_time()
        report = super().check_turn(turn, workspace)
        self.seconds.append(time.process_time() - start)
        return report


def print_overhead() -> None:
    """Time queries with and without a handler, in turns, so that both meet the same noise."""
    engine = RetrieverQueryEngine.from_args(OwnPages(), llm=Scripted())
    handler = GroundingCallbackHandler(checker=TimedChecker())

    def seconds(number: int) -> float:
        start = time.process_time()
        engine.query(f"fine-{number}")
        return time.process_time() - start

    bare, observed = [], []
    for number in range(1_000):
        get_dispatcher().span_handlers, get_dispatcher().event_handlers = [], []
        bare.append(seconds(number))
        with handler:
            observed.append(seconds(number) - TimedChecker.seconds.pop())
    without, extra = median(bare), median(observed) - median(bare)
    print(
        f"median query: {without * 1e3:.2f} ms; the handler adds {extra * 1e3:.2f} ms and the check"
    )


async def blocks_after(load: Load, runs: int) -> int:
    """The memory blocks that Python holds after some more runs."""
    await load.run(runs)
    # The core's cache of sources, bounded on its own, would hide a leak while it fills.
    CONTENT_CACHE.clear()
    gc.collect()
    return sys.getallocatedblocks()


async def print_memory(runs: int) -> None:
    """Memory as the runs go by, beside what LlamaIndex itself keeps of each."""
    quarter = runs // 4
    bare = Load()
    start = await blocks_after(bare, BATCH)
    own = (await blocks_after(bare, quarter) - start) / quarter
    load = Load()
    with load.handler:
        blocks = [await blocks_after(load, quarter) for _ in range(4)]
    print("memory blocks after each quarter:", ", ".join(f"{count:,}" for count in blocks))
    growth = (blocks[3] - blocks[1]) / (2 * quarter)
    print(f"growth a run in the second half: {growth:.1f} blocks; without a handler: {own:.1f}")
    print(", ".join(f"{name}: {count:,}" for name, count in sorted(load.counts.items())))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=20_000)
    asyncio.run(print_memory(parser.parse_args().runs))
    print_overhead()
