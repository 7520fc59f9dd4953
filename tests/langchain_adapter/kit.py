"""A scripted model, small chains, and every way to run one. All but the model is real."""

import asyncio
import re
from typing import Any

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from langchain_core.tools import tool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field

from grounding_core import Role
from grounding_lc.outputs import joined

REAL = "https://acme.io/refunds"
FAKE = "https://acme.io/money-back"
QUESTION = "How do I get a refund?"
HONEST = f"Refunds are requested at {REAL} today."
INVENTED = f"Refunds are requested at {FAKE} today."
PRICES = "Express shipping costs $18 and takes two days. Returns are free for 30 days."
PRICE_QUESTION = "What does express shipping cost?"
GOOD = "Express shipping costs $18."
BAD = f"{GOOD} A handling fee of $47 applies."
REFUNDS = Document(
    f"Refunds are requested at {REAL} today.\nThey are free.",
    metadata={"source": "docs/refunds.md"},
)
SHIPPING = Document(
    "Parcels are tracked at https://acme.io/track by number.",
    metadata={"source": "docs/shipping.md"},
)
PROMPT = ChatPromptTemplate.from_messages(
    [("system", "Answer from the context.\n\n{context}"), ("human", "{question}")]
)


class ScriptedModel(BaseChatModel):
    """Gives its replies in order and then repeats the last. A reply may be a function."""

    replies: list[Any]
    prompts: list[Any] = Field(default_factory=list)
    model_name: str = "gpt-4o"
    answers_as: str = "gpt-4o-2024-08-06"
    keeps_prompts: bool = True

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **options):
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools])

    def _reply(self, messages):
        reply = self.replies[min(len(self.prompts), len(self.replies) - 1)]
        if self.keeps_prompts:
            self.prompts.append(messages)
        reply = reply(messages) if callable(reply) else reply
        if isinstance(reply, BaseException):
            raise reply
        reply = AIMessage(reply) if isinstance(reply, str) else reply
        metadata = {"model_name": self.answers_as, **reply.response_metadata}
        return reply.model_copy(update={"response_metadata": metadata})

    def _generate(self, messages, stop=None, run_manager=None, **options):
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages))])

    def _stream(self, messages, stop=None, run_manager=None, **options):
        reply = self._reply(messages)
        is_text = isinstance(reply.content, str)
        for piece in re.findall(r"\s*\S+|\s+", reply.content) if is_text else [reply.content]:
            yield ChatGenerationChunk(message=AIMessageChunk(piece))
        last = AIMessageChunk(
            "", tool_calls=reply.tool_calls, response_metadata=reply.response_metadata
        )
        yield ChatGenerationChunk(message=last)

    async def _agenerate(self, messages, stop=None, run_manager=None, **options):
        await asyncio.sleep(0)
        return self._generate(messages)

    async def _astream(self, messages, stop=None, run_manager=None, **options):
        for chunk in self._stream(messages):
            await asyncio.sleep(0)
            yield chunk


def model(*replies, **fields):
    return ScriptedModel(replies=list(replies), **fields)


def calls(name, text="", id="call-1", **arguments):
    return AIMessage(text, tool_calls=[{"name": name, "args": arguments, "id": id}])


class Shelf(BaseRetriever):
    """Returns its documents, or what a function of the query gives."""

    documents: Any = (REFUNDS, SHIPPING)
    queries: list[str] = Field(default_factory=list)

    def _get_relevant_documents(self, query, *, run_manager):
        if callable(self.documents):
            return self.documents(query)
        self.queries.append(query)
        return list(self.documents)


def stuff(documents):
    return "\n\n".join(document.page_content for document in documents)


def prompted(retriever=None, prompt=PROMPT, format=stuff):
    context = (retriever or Shelf()) | format
    return {"context": context, "question": RunnablePassthrough()} | prompt


def rag(llm, parser=None, **parts):
    return prompted(**parts) | llm | (parser or StrOutputParser())


def texts(report, role=Role.DOCUMENT):
    return [source.text for source in report.sources if source.role is role]


def blocked(report):
    return [claim.text for claim in report.blocking]


async def collect(stream):
    return [chunk async for chunk in stream]


def _events(chain, given, config):
    events = asyncio.run(collect(chain.astream_events(given, config)))
    return events[-1]["data"]["output"]


MODES = {
    "invoke": lambda chain, given, config: chain.invoke(given, config),
    "batch": lambda chain, given, config: chain.batch([given], config)[0],
    "stream": lambda chain, given, config: joined(list(chain.stream(given, config))),
    "ainvoke": lambda chain, given, config: asyncio.run(chain.ainvoke(given, config)),
    "abatch": lambda chain, given, config: asyncio.run(chain.abatch([given], config))[0],
    "astream": lambda chain, given, config: joined(
        asyncio.run(collect(chain.astream(given, config)))
    ),
    "astream_events": _events,
}


@tool
def search(query: str) -> str:
    """Search the help pages."""
    return PRICES


SEARCH = calls("search", query="shipping")
ASKED = {"messages": [("user", PRICE_QUESTION)]}
THREAD = {"configurable": {"thread_id": "t"}}
