"""The real OpenAI integration, over a transport that answers from a script."""

import json

import httpx
import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI

from grounding_li import guard
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    POLICY,
    QUESTION,
    ask,
    engine_for,
)

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")
FUNCTION = {"name": "search", "arguments": '{"topic": "refunds"}'}
SEARCH = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": FUNCTION}]}


def scripted_openai(*replies):
    requests = []

    def respond(request):
        requests.append(json.loads(request.content))
        reply = replies[len(requests) - 1]
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        streams = requests[-1].get("stream")
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": "stop"}
        body = {"id": "1", "created": 0, "model": "gpt-4o", "choices": [choice]}
        if streams:
            return httpx.Response(200, text=f"data: {json.dumps(body)}\n\ndata: [DONE]\n\n")
        return httpx.Response(200, json=body)

    transport = httpx.MockTransport(respond)
    llm = OpenAI(
        model="gpt-4o",
        api_key="unused",
        max_retries=0,
        http_client=httpx.Client(transport=transport),
        async_http_client=httpx.AsyncClient(transport=transport),
    )
    return llm, requests


@pytest.mark.parametrize("mode", MODES)
async def test_an_engine_retries(handler, mode):
    llm, requests = scripted_openai(INVENTED, HONEST)
    _, text = await ask(guard(engine_for("query", mode, llm), on_fail="retry"), mode)
    assert text == HONEST
    assert requests[1]["messages"][:-2] == requests[0]["messages"]
    assert [(report.verdict, report.run.model) for report in handler.reports] == [
        ("grounded", "gpt-4o")
    ]


@pytest.mark.parametrize("streaming", [True, False])
async def test_an_agent_retries_and_sends_a_clean_history(streaming):
    def search(topic: str) -> str:
        return POLICY

    llm, requests = scripted_openai(SEARCH, INVENTED, HONEST, HONEST)
    agent = FunctionAgent(
        llm=llm, tools=[search], streaming=streaming, initial_tool_choice="search"
    )
    agent, memory = guard(agent, on_fail="retry"), ChatMemoryBuffer.from_defaults()
    await agent.run(QUESTION, memory=memory)
    report = (await agent.run("Again?", memory=memory))["grounding"]
    assert report.sources[0].tool_call.arguments == {"topic": "refunds"}
    assert requests[2]["tool_choice"] == "auto"
    history = requests[3]["messages"]
    assert [m["role"] for m in history] == ["user", "assistant", "tool", "assistant", "user"]
    assert FAKE not in str(history)
    assert "grounding" not in str(history)
