"""A guarded graph returns and streams in the shapes of the graph itself."""

import pytest
from langchain.agents import create_agent
from langchain_core.messages import BaseMessage
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from pydantic import BaseModel

from grounding_lc import FabricationError, GroundingMiddleware, guard, report_of
from tests.langchain_adapter.kit import (
    ASKED,
    BAD,
    GOOD,
    PRICE_QUESTION,
    PRICES,
    SEARCH,
    THREAD,
    model,
    search,
)

pytestmark = pytest.mark.filterwarnings("ignore:.*stream_events.*deprecated")

STREAMS = [
    {},
    {"stream_mode": "values"},
    {"stream_mode": "messages"},
    {"stream_mode": ["messages", "updates"]},
    {"stream_mode": "messages", "subgraphs": True},
    {"stream_mode": ["values", "debug"], "subgraphs": True},
    {"stream_mode": ["messages", "updates", "values"], "version": "v2"},
]


def guarded(*replies, **options):
    llm = model(SEARCH, *replies)
    retrying = {"model": llm} if options.get("on_fail") == "retry" else {}
    return guard(create_agent(llm, [search]), **options, **retrying)


def shape(value):
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items() if key != "payload"}
    if isinstance(value, list | tuple):
        return [shape(item) for item in value]
    return (value.type, str(value.text)) if isinstance(value, BaseMessage) else type(value)


@pytest.mark.parametrize("options", STREAMS, ids=str)
@pytest.mark.parametrize("on_fail", ["retry", lambda report: GOOD])
def test_a_corrected_stream_is_as_if_the_model_had_been_right(options, on_fail):
    corrected = list(guarded(BAD, GOOD, on_fail=on_fail).stream(ASKED, **options))
    assert shape(corrected) == shape(list(guarded(GOOD, on_fail="raise").stream(ASKED, **options)))
    assert "$47" not in str(corrected)


@pytest.mark.parametrize("options", STREAMS, ids=str)
def test_a_note_follows_in_each_mode(options):
    assert "Note:" in str(list(guarded(BAD, on_fail="annotate").stream(ASKED, **options))[-1])


@pytest.mark.parametrize("on_fail", ["retry", lambda report: GOOD])
def test_version_2_keeps_its_envelope(on_fail):
    result = guarded(BAD, GOOD, on_fail=on_fail).invoke(ASKED, version="v2")
    assert (result.value["messages"][-1].text, result.interrupts) == (GOOD, ())
    assert report_of(result).passed == (on_fail == "retry")


class State(BaseModel):
    question: str
    answer: str = ""


def test_a_state_that_is_an_object_keeps_its_class():
    def answer(state):
        return {"answer": model(BAD).invoke([("system", PRICES), ("user", state.question)]).text}

    graph = StateGraph(State).add_node(answer).add_edge(START, "answer").compile()
    replacing, given = guard(graph, on_fail=lambda report: GOOD), {"question": PRICE_QUESTION}
    *_, streamed = replacing.stream(given, stream_mode="values", version="v2")
    expected = State(question=PRICE_QUESTION, answer=GOOD)
    assert replacing.invoke(given, version="v2").value == streamed["data"] == expected


def said_in(events):
    return "".join("".join(message.text) for message in events.messages)


def test_version_3_of_the_events_is_guarded():
    assert said_in(guarded(GOOD).stream_events(ASKED, version="v3")) == GOOD
    assert said_in(guarded(BAD, GOOD, on_fail="retry").stream_events(ASKED, version="v3")) == GOOD
    with pytest.raises(FabricationError):
        said_in(guarded(BAD, on_fail="raise").stream_events(ASKED, version="v3"))


async def test_so_is_its_async_twin():
    events = await guarded(BAD, GOOD, on_fail="retry").astream_events(ASKED, version="v3")
    assert "".join([await message.text async for message in events.messages]) == GOOD


def test_a_note_reaches_version_3_of_the_events():
    noting = GroundingMiddleware(on_fail="annotate")
    agent = create_agent(model(SEARCH, BAD), [search], middleware=[noting])
    for noted in (agent, guarded(BAD, on_fail="annotate")):
        assert said_in(noted.stream_events(ASKED, version="v3")).startswith(f"{BAD}\n\nNote:")


def test_the_state_can_be_read_and_nothing_that_runs_the_graph_is_passed_on():
    graph = guard(create_agent(model(SEARCH, GOOD), [search], checkpointer=InMemorySaver()))
    graph.invoke(ASKED, THREAD)
    assert graph.get_state(THREAD).values["messages"][-1].text == GOOD
    assert not hasattr(graph, "builder")
