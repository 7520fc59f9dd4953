"""Tools and small helpers for the tests of agents."""

from llama_index.core.agent.workflow import AgentStream
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.tools import FunctionTool

from tests.llamaindex_adapter.fakes import POLICY

SEARCH = ("search", {"input": "refunds"})


def search(input: str) -> str:
    """Searches the handbook."""
    return POLICY


def failing(input: str) -> str:
    raise LookupError(f"nothing at {input}")


def as_search(function, **settings):
    return FunctionTool.from_defaults(function, name="search", **settings)


async def watch(run, events):
    async for event in run.stream_events():
        events.append(event)
    return await run


def streamed(events):
    return "".join(event.delta for event in events if isinstance(event, AgentStream))


def new_memory():
    return ChatMemoryBuffer.from_defaults()


def saved(memory):
    return "\n".join(map(str, memory.get_all()))
