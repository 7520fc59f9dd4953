import json

import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent

from grounding_li import GroundingCallbackHandler
from tests.llamaindex_adapter.agent_kit import search
from tests.llamaindex_adapter.fakes import calls, model


@pytest.fixture
def handler():
    with GroundingCallbackHandler() as attached:
        yield attached


@pytest.fixture(params=[FunctionAgent, ReActAgent])
def agent_of(request):
    """Makes an agent whose model gives these answers and (tool, arguments) calls in turn."""

    def written(reply):
        if request.param is FunctionAgent:
            return reply if isinstance(reply, str) else calls(reply[0], **reply[1])
        if isinstance(reply, str):
            return f"Thought: I know now.\nAnswer: {reply}"
        return f"Thought: I will look.\nAction: {reply[0]}\nAction Input: {json.dumps(reply[1])}"

    def make(*replies, tool=search, tools=None, **settings):
        return request.param(llm=model(*map(written, replies)), tools=tools or [tool], **settings)

    return make
