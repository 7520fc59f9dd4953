"""The real OpenAI integration, over a transport that answers from a script."""

import json

import httpx
import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.llms.openai import OpenAI, OpenAIResponses

from grounding_li import UncheckedError, guard
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    POLICY,
    QUESTION,
    ask,
    engine_for,
    query_engine,
)

pytestmark = pytest.mark.filterwarnings("ignore::pydantic.warnings.PydanticDeprecationWarning")
FUNCTION = {"name": "search", "arguments": '{"topic": "refunds"}'}
SEARCH = {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": FUNCTION}]}


def scripted_openai(*replies, **settings):
    requests = []

    def respond(request):
        requests.append(json.loads(request.content))
        reply = replies[len(requests) - 1]
        reply, finish = reply if isinstance(reply, tuple) else (reply, "stop")
        message = {"role": "assistant", **({"content": reply} if isinstance(reply, str) else reply)}
        streams = requests[-1].get("stream")
        choice = {"index": 0, "delta" if streams else "message": message, "finish_reason": finish}
        body = {"id": "1", "created": 0, "model": "gpt-4o", "choices": [choice]}
        if streams:
            events = [json.dumps(body), json.dumps({**body, "choices": []}), "[DONE]"]
            return httpx.Response(200, text="".join(f"data: {event}\n\n" for event in events))
        return httpx.Response(200, json=body)

    transport = httpx.MockTransport(respond)
    llm = OpenAI(
        model="gpt-4o",
        api_key="unused",
        max_retries=0,
        http_client=httpx.Client(transport=transport),
        async_http_client=httpx.AsyncClient(transport=transport),
        **settings,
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


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", "context"])
@pytest.mark.parametrize("reply", [(HONEST[:-4], "length"), ("", "content_filter")])
async def test_a_reply_that_was_cut_or_filtered_is_unchecked(handler, kind, mode, reply):
    llm, _ = scripted_openai(reply, reply)
    await ask(engine_for(kind, mode, llm), mode)
    assert (handler.last.reason, handler.last.passed) == ("incomplete_answer", False)
    with pytest.raises(UncheckedError, match=reply[1]):
        await ask(guard(engine_for(kind, mode, llm), on_fail="raise"), mode)


@pytest.mark.parametrize("release", ["answer", "sentence"])
@pytest.mark.parametrize("replies", [[(HONEST, "length")], [INVENTED, (HONEST, "length")]])
async def test_a_cut_draft_or_retry_does_not_get_out(release, replies):
    options = {"on_fail": "retry", "release": release}
    engine = engine_for("query", "stream", scripted_openai(*replies)[0])
    agent = FunctionAgent(llm=scripted_openai(*replies)[0], system_prompt=POLICY)
    with pytest.raises(UncheckedError, match="cut off"):
        await ask(guard(engine, **options), "stream")
    with pytest.raises(UncheckedError, match="cut off"):
        await guard(agent, **options).run(QUESTION)


async def test_a_handler_sees_that_an_agent_was_cut_off(handler):
    await FunctionAgent(llm=scripted_openai((HONEST, "length"))[0]).run(QUESTION)
    assert handler.last.reason == "incomplete_answer"


def test_an_audio_reply_is_checked_by_its_transcript(handler):
    audio = {"id": "a", "data": "AAAA", "expires_at": 0, "transcript": INVENTED}
    llm, _ = scripted_openai({"audio": audio}, modalities=["text", "audio"])
    llm.chat([ChatMessage(POLICY, role="system"), ChatMessage(QUESTION)])
    assert [claim.text for claim in handler.last.blocking] == [FAKE]


@pytest.mark.parametrize("searched", [True, False])
def test_what_a_provider_side_search_may_have_found_is_not_blocked(searched):
    text = {"type": "output_text", "text": INVENTED, "annotations": []}
    output = [{"type": "file_search_call", "id": "s", "queries": [], "status": "completed"}]
    output = [*output[:searched], {"type": "message", "role": "assistant", "content": [text]}]
    usage = {"output_tokens_details": {"reasoning_tokens": 0}}
    body = {"id": "1", "status": "completed", "output": output, "usage": usage}
    client = httpx.Client(transport=httpx.MockTransport(lambda _: httpx.Response(200, json=body)))
    llm = OpenAIResponses(model="gpt-4o", api_key="unused", http_client=client)
    report = guard(query_engine(llm)).query(QUESTION).metadata["grounding"]
    assert report.verdict == ("contested" if searched else "ungrounded")
