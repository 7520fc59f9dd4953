"""A stand-in for FaithfulnessEvaluator that needs no LLM."""

from __future__ import annotations

import asyncio
import inspect
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Unpack

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.response.schema import AsyncStreamingResponse, StreamingResponse
from llama_index.core.chat_engine.types import StreamingAgentChatResponse
from llama_index.core.evaluation import BaseEvaluator, EvaluationResult
from llama_index.core.prompts.mixin import PromptDictType

from grounding_core.evidence.sources import as_sources
from grounding_core.model import ReviewFailure, Source
from grounding_core.own_words import without_own_words
from grounding_core.report import EvidenceOrigin, GroundingError, Report
from grounding_core.runtime.conversation import Conversation
from grounding_core.runtime.endings import crashed_turn
from grounding_core.runtime.policy import Options, Policy
from grounding_core.turn import Turn
from grounding_li.convert import sources_of, without_sub_answers
from grounding_li.responses import EMPTY_RESPONSE, nodes_of, text_of
from grounding_li.runs import incomplete

_NO_ANSWER = (
    "the response has no text, or its stream was already read; evaluate it unread, or pass the "
    "text with evaluate(response=..., contexts=...)"
)


class GroundingResult(EvaluationResult):
    """An evaluation's result, with the report behind it."""

    report: Report


class GroundingEvaluator(BaseEvaluator):
    """Evaluates whether a response is grounded in its source nodes or contexts.

    `passing` is the report's `passed` and `score` is 1 or 0. An answer that cannot be checked
    fails with `invalid_result` set; nothing is raised, since that would abort a whole batch.
    """

    def __init__(self, **options: Unpack[Options]) -> None:
        self._policy = Policy(**options)

    def _get_prompts(self) -> PromptDictType:
        return {}

    def _update_prompts(self, prompts_dict: PromptDictType) -> None:
        pass

    async def aevaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> GroundingResult:
        """Evaluate an answer's text against context strings."""
        try:
            sources = None if contexts is None else as_sources(contexts)
            return await self._evaluate(_turn(query, text_of(response), sources))
        except Exception as error:
            return await self._evaluate(_failed(query, error))

    def evaluate_response(
        self, query: str | None = None, response: Any = None, **kwargs: Any
    ) -> GroundingResult:
        """Evaluate an engine's response, with its nodes' metadata. A stream is read."""
        result: GroundingResult = asyncio_run(self.aevaluate_response(query, response))
        return result

    async def aevaluate_response(
        self, query: str | None = None, response: Any = None, **kwargs: Any
    ) -> GroundingResult:
        """The async twin of `evaluate_response`."""
        try:
            # A chat engine that used no retriever has no sources, and its prompt is not at hand.
            known = nodes_of(response) or getattr(
                response, "sources", hasattr(response, "source_nodes")
            )
            sources = without_sub_answers(sources_of(nodes_of(response))) if known else None
            return await self._evaluate(_turn(query, await _whole_text(response), sources))
        except GroundingError as error:  # from a guarded engine's stream
            return await self._result(error.report)
        except Exception as error:
            return await self._evaluate(_failed(query, error))

    async def _evaluate(self, turn: Turn) -> GroundingResult:
        return await self._result(await self._policy.aobserve(turn))

    async def _result(self, report: Report) -> GroundingResult:
        await self._policy.apublish(report)
        result = _as_result(report)
        if report.review and report.review.failure is ReviewFailure.NOT_INDEPENDENT:
            failing = {"passing": False, "score": 0.0, "invalid_result": True}
            return result.model_copy(update={**failing, "invalid_reason": report.review.detail})
        return result


def _as_result(report: Report) -> GroundingResult:
    return GroundingResult(
        query=report.question,
        response=report.answer,
        contexts=[source.text for source in report.sources],
        passing=report.passed,
        score=float(report.passed),
        feedback=report.summary(),
        invalid_result=report.failure is not None,
        invalid_reason=report.summary() if report.failure else None,
        report=report,
    )


def _turn(query: str | None, answer: str | None, sources: Sequence[Source] | None) -> Turn:
    given = None if sources is None else tuple(sources)
    conversation = Conversation(query, (), given, (EvidenceOrigin.CALLER,), numbering_known=True)
    turn = conversation.turn(without_own_words(answer or ""))
    if answer is None:
        return incomplete(turn, _NO_ANSWER)
    if answer != EMPTY_RESPONSE:
        return turn
    if sources:
        return incomplete(turn, f'"{EMPTY_RESPONSE}" stands for an empty reply or a hidden error')
    return replace(turn, answer="", detail="retrieval found nothing, so no model was asked")


async def _whole_text(response: Any) -> str | None:
    if isinstance(response, StreamingResponse | AsyncStreamingResponse):
        if await _is_half_read(response.response_gen):
            return None
        if isinstance(response, StreamingResponse):
            return (await asyncio.to_thread(response.get_response)).response or None
        return (await response.get_response()).response or None
    if isinstance(response, StreamingAgentChatResponse):
        if response.achat_stream is None:
            await asyncio.to_thread(list, response.response_gen)
        else:
            async for _ in response.async_response_gen():
                pass
    return text_of(response)


async def _is_half_read(stream: object) -> bool:
    if inspect.isgenerator(stream):
        return inspect.getgeneratorstate(stream) == inspect.GEN_SUSPENDED
    if not inspect.isasyncgen(stream) or stream.ag_frame is None:
        return False
    # Python 3.11 has no getasyncgenstate, but only a generator that has started takes a value.
    generator: Any = stream
    try:
        await generator.asend(True)
    except TypeError:
        return False
    except StopAsyncIteration:
        pass
    return True


def _failed(query: object, error: Exception) -> Turn:
    turn = crashed_turn("reading the response", error, "")
    return replace(turn, question=query if isinstance(query, str) else None)
