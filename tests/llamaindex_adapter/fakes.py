"""Scripted models, and real engines over a few documents."""

import asyncio
import re
import time
from typing import Any
from uuid import uuid4

from llama_index.core.base.llms.types import ToolCallBlock
from llama_index.core.chat_engine import (
    CondensePlusContextChatEngine,
    CondenseQuestionChatEngine,
    ContextChatEngine,
    SimpleChatEngine,
)
from llama_index.core.llms import ChatMessage, ChatResponse, CompletionResponse, LLMMetadata
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeWithScore, TextNode
from pydantic import Field

REAL = "https://docs.acme.dev/refunds"
FAKE = "https://docs.acme.dev/made-up-page"
OTHER_FAKE = "https://docs.acme.dev/also-invented"
POLICY = f"Refunds are explained at {REAL}."
HONEST = POLICY
INVENTED = f"Refunds are explained at {FAKE}."
INVENTED_AGAIN = f"Refunds are explained at {OTHER_FAKE}."
QUESTION = "Where are refunds explained?"


def calls(name, narration="", **arguments):
    """A reply that calls a tool."""
    block = ToolCallBlock(tool_call_id=str(uuid4()), tool_name=name, tool_kwargs=arguments)
    message = ChatMessage(role="assistant", content=narration or None)
    message.blocks.append(block)
    return message


class Scripted(FunctionCallingLLM):
    """Gives its replies in turn, then repeats the last. A function gets the prompt's text."""

    replies: list[Any]
    prompts: list[str] = Field(default_factory=list)
    name: str = "gpt-4o"
    is_chat: bool = True
    window: int = 8_000
    tokens_written: int = 0
    seconds_a_token: float = 0

    @property
    def metadata(self):
        return LLMMetadata(
            model_name=self.name,
            is_chat_model=self.is_chat,
            is_function_calling_model=self.is_chat,
            context_window=self.window,
        )

    def _reply(self, prompt):
        if not isinstance(prompt, str):
            prompt = "\n".join(map(str, prompt))
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        self.prompts.append(prompt)
        reply = reply(prompt) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        return reply if isinstance(reply, ChatMessage) else ChatMessage(reply, role="assistant")

    def _chunks(self, prompt):
        message, text = self._reply(prompt), ""
        for token in re.findall(r"\S+\s*", message.content or ""):
            if token.startswith("BOOM"):
                raise ConnectionError("the connection dropped")
            text += token
            self.tokens_written += 1
            time.sleep(self.seconds_a_token)
            yield ChatResponse(message=ChatMessage(text, role="assistant"), delta=token)
        if any(isinstance(block, ToolCallBlock) for block in message.blocks):
            yield ChatResponse(message=message, delta="")

    def _completions(self, prompt):
        for chunk in self._chunks(prompt):
            yield CompletionResponse(text=chunk.message.content, delta=chunk.delta)

    @llm_chat_callback()
    def chat(self, messages, **kwargs):
        return ChatResponse(message=self._reply(messages))

    @llm_chat_callback()
    async def achat(self, messages, **kwargs):
        await asyncio.sleep(0)
        return ChatResponse(message=self._reply(messages))

    @llm_chat_callback()
    def stream_chat(self, messages, **kwargs):
        return self._chunks(messages)

    @llm_chat_callback()
    async def astream_chat(self, messages, **kwargs):
        return _slowly(self._chunks(messages))

    @llm_completion_callback()
    def complete(self, prompt, formatted=False, **kwargs):
        return CompletionResponse(text=self._reply(prompt).content)

    @llm_completion_callback()
    async def acomplete(self, prompt, formatted=False, **kwargs):
        return self.complete(prompt)

    @llm_completion_callback()
    def stream_complete(self, prompt, formatted=False, **kwargs):
        return self._completions(prompt)

    @llm_completion_callback()
    async def astream_complete(self, prompt, formatted=False, **kwargs):
        return _slowly(self._completions(prompt))

    def _prepare_chat_with_tools(self, tools, user_msg=None, chat_history=None, **kwargs):
        asked = [ChatMessage(user_msg)] if isinstance(user_msg, str) else []
        return {"messages": [*(chat_history or ()), *asked]}

    def get_tool_calls_from_response(self, response, **kwargs):
        return [
            ToolSelection(tool_id=b.tool_call_id, tool_name=b.tool_name, tool_kwargs=b.tool_kwargs)
            for b in response.message.blocks
            if isinstance(b, ToolCallBlock)
        ]


async def _slowly(items):
    for item in items:
        await asyncio.sleep(0)
        yield item


def model(*replies, **fields):
    return Scripted(replies=list(replies), **fields)


class Fixed(BaseRetriever):
    """Retrieves the given texts or nodes, or those that a function of the query gives."""

    def __init__(self, documents=(POLICY,)):
        super().__init__()
        self.documents = documents
        self.count = 0

    def _retrieve(self, query_bundle):
        self.count += 1
        found = self.documents
        found = found(query_bundle.query_str) if callable(found) else found
        nodes = [TextNode(text=item) if isinstance(item, str) else item for item in found]
        return [NodeWithScore(node=node, score=1.0) for node in nodes]

    async def _aretrieve(self, query_bundle):
        await asyncio.sleep(0)
        return self._retrieve(query_bundle)


def query_engine(llm, documents=(POLICY,), **settings):
    return RetrieverQueryEngine.from_args(Fixed(documents), llm=llm, **settings)


def chat_engine(kind, llm, documents=(POLICY,), **settings):
    """A chat engine. Those that condense the question do so with a model of their own."""
    history = settings.pop("chat_history", None)
    settings.setdefault("memory", ChatMemoryBuffer.from_defaults(chat_history=history))
    if kind == "simple":
        return SimpleChatEngine.from_defaults(llm=llm, system_prompt=POLICY, **settings)
    if kind == "context":
        return ContextChatEngine.from_defaults(Fixed(documents), llm=llm, **settings)
    if kind == "condense_question":
        condenser = settings.pop("condenser", None) or model("What else?")
        inner = query_engine(llm, documents)
        return CondenseQuestionChatEngine.from_defaults(inner, llm=condenser, **settings)
    return CondensePlusContextChatEngine.from_defaults(
        Fixed(documents), llm=llm, skip_condense=True, **settings
    )


CHAT_KINDS = ["simple", "context", "condense_question", "condense_plus_context"]
MODES = ["sync", "async", "stream", "astream"]


async def ask(engine, mode, question=QUESTION, seen=None):
    """The response and its text. Streamed tokens are also put in `seen`."""
    seen = [] if seen is None else seen
    if hasattr(engine, "chat_history"):
        method = {"sync": "chat", "async": "achat"}.get(mode, f"{mode}_chat")
    else:
        method = "aquery" if mode.startswith("a") else "query"
    response = getattr(engine, method)(question)
    response = await response if mode.startswith("a") else response
    if mode == "stream":
        for token in response.response_gen:
            seen.append(token)
    elif mode == "astream":
        async for token in response.async_response_gen():
            seen.append(token)
    return response, "".join(seen) if "stream" in mode else str(response)


def engine_for(kind, mode, llm, documents=(POLICY,)):
    if kind == "query":
        return query_engine(llm, documents, streaming="stream" in mode)
    return chat_engine(kind, llm, documents)


def blocked(report):
    """The texts of the claims that block."""
    assert report.failure is None, report.detail
    return [claim.text for claim in report.blocking]


def documents_of(report):
    return [source.text for source in report.sources if source.role == "document"]
