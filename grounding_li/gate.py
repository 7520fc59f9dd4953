"""Puts an engine's answer, whole or streamed, through the policy."""

from __future__ import annotations

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterator, Sequence
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.llms import LLM, ChatMessage, ChatResponse
from llama_index.core.llms.structured_llm import StructuredLLM
from llama_index.core.schema import NodeWithScore
from pydantic import BaseModel

from grounding_core.report import GroundingError, Report
from grounding_core.runtime.endings import Draft
from grounding_core.runtime.policy import REPORT_KEY, Outcome, Policy
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_li import tracing
from grounding_li.memory import History
from grounding_li.prompts import calls_up_to_answer, chat_messages
from grounding_li.responses import unfinished
from grounding_li.runs import read_run, remember
from grounding_li.streams import Watch, afollowed, followed
from grounding_li.tracing import Step

logger = logging.getLogger("grounding")

Answer = str | BaseModel | None


class Gate:
    """One answer's way through the policy. Its report goes into `metadata`.

    Args:
        model: The model for retries. Without it, the one that wrote the answer is asked.
        history: The memory in which a chat engine has saved the answer.
    """

    def __init__(
        self,
        policy: Policy,
        run: Step,
        nodes: Sequence[NodeWithScore],
        metadata: dict[str, Any],
        *,
        model: LLM | None,
        history: History | None = None,
    ) -> None:
        self._policy = policy
        self._run = run
        self._nodes = nodes
        self._metadata = metadata
        self._model = model
        self._history = history or History(None)
        self._draft: Answer = None
        self._first: Turn | None = None
        self._suffix = ""
        self.answer: Answer = None
        self.after_stream: Callable[[], object] = lambda: None

    def settle(self, draft: Answer) -> Answer:
        """The answer to return in place of the engine's."""
        turn = self._begin(draft)
        try:
            with tracing.muted():
                self._end(self._policy.settle(turn, self._redraft, editable=self._is_text))
        except BaseException as error:
            self._rejected(error)
            self._history.replace(draft, None)
            raise
        self._history.replace(draft, self.answer)
        return self.answer

    async def asettle(self, draft: Answer) -> Answer:
        """The async twin of `settle`."""
        turn = await self._policy.off_loop(lambda: self._begin(draft))
        try:
            with tracing.muted():
                self._end(await self._policy.asettle(turn, self._aredraft, editable=self._is_text))
        except BaseException as error:
            self._rejected(error)
            await self._history.areplace(draft, None)
            raise
        await self._history.areplace(draft, self.answer)
        return self.answer

    def stream(self, tokens: Iterator[str]) -> Generator[str, None, None]:
        """The tokens to pass on, held back until the check if the policy says so."""
        watch = Watch(self._cut)
        return watch.over(self._stream(tokens, watch))

    def astream(self, tokens: AsyncIterator[str]) -> AsyncGenerator[str, None]:
        """The async twin of `stream`."""
        watch = Watch(self._cut)
        return watch.over(self._astream(tokens, watch))

    def _stream(self, tokens: Iterator[str], watch: Watch) -> Generator[str, None, None]:
        with closing(followed(iter(tokens), self._run, watch)) as drafted:
            for token in drafted:
                if not self._policy.holds_stream:
                    yield token
        watch.finish()
        self.settle("".join(watch.tokens))
        yield from self._rest(watch.tokens)
        self.after_stream()

    async def _astream(self, tokens: AsyncIterator[str], watch: Watch) -> AsyncGenerator[str, None]:
        async with aclosing(afollowed(tokens, self._run, watch)) as drafted:
            async for token in drafted:
                if not self._policy.holds_stream:
                    yield token
        watch.finish()
        await self.asettle("".join(watch.tokens))
        for token in self._rest(watch.tokens):
            yield token
        self.after_stream()

    def _rest(self, tokens: list[str]) -> list[str]:
        if self.answer == "".join(tokens):
            return tokens if self._policy.holds_stream else []
        return [str(self.answer) if self._policy.holds_stream else self._suffix]

    def _cut(self, text: str, error: BaseException) -> None:
        turn = read_run(self._run, text, self._nodes).cut_short(error)
        self._metadata[REPORT_KEY] = report = self._policy.checker.check_turn(turn)
        with tracing.muted():
            self._policy.publish(report)

    def _begin(self, draft: Answer) -> Turn:
        self._draft = draft
        self._first = read_run(
            self._run, None if draft is None else answer_text(draft), self._nodes
        )
        return self._first

    @property
    def _is_text(self) -> bool:
        return not isinstance(self._draft, BaseModel)

    def _end(self, outcome: Outcome) -> None:
        self._metadata[REPORT_KEY], self._suffix = outcome.report, outcome.suffix
        self.answer = self._draft if outcome.replacement is None else outcome.replacement
        if self._policy.on_fail == "annotate" and isinstance(self._draft, BaseModel):
            self.answer = self._draft
            if outcome.replacement is not None:
                logger.warning("A structured answer takes no note. It is %s", outcome.report)
        if isinstance(self.answer, str) and not outcome.report.failure:
            remember(self._run, self.answer, self._nodes)

    def _rejected(self, error: BaseException) -> None:
        if isinstance(error, GroundingError):
            self._metadata[REPORT_KEY] = error.report

    def _redraft(self, report: Report) -> Draft:
        llm, messages = self._retry_call(self._draft, report.feedback())
        return self._take(llm.chat(messages))

    async def _aredraft(self, report: Report) -> Draft:
        llm, messages = self._retry_call(self._draft, report.feedback())
        return self._take(await llm.achat(messages))

    def _take(self, reply: ChatResponse) -> Draft:
        self._draft = reply.message.content if self._is_text else reply.raw
        return Draft(answer_text(self._draft or ""), unfinished([reply]))

    def _retry_call(self, draft: Answer, feedback: str) -> tuple[LLM, list[ChatMessage]]:
        first = self._first or Turn("", None)
        calls = calls_up_to_answer(self._run, first.answer)
        llm = self._model or (calls[-1].instance if calls else None)
        if llm is None:
            raise RuntimeError(
                "no LlamaIndex model wrote this answer, so none can be asked again; pass "
                f"guard(engine, model=llm). {feedback}"
            )
        if isinstance(draft, BaseModel):
            llm = llm if isinstance(llm, StructuredLLM) else llm.as_structured_llm(type(draft))
            draft = draft.model_dump_json()
        return llm, [
            *(chat_messages(calls[-1]) if calls else [_plain_prompt(first)]),
            ChatMessage(role="assistant", content=draft),
            ChatMessage(role="user", content=feedback),
        ]


def _plain_prompt(turn: Turn) -> ChatMessage:
    sources = [f"[{s.label or n}] {s.text}" for n, s in enumerate(turn.sources or (), start=1)]
    return ChatMessage(role="user", content="\n\n".join([*sources, turn.question or ""]))
