from typing import TypedDict

import pytest
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langgraph.graph import START, StateGraph

from grounding_core.review import FamilyError
from grounding_lc.reviewer import Reviewer
from tests.review.support import CONTRADICTION, reply, report_of


class Fake(GenericFakeChatModel):
    model: str = "claude-sonnet-4-5"


def fake(**fields):
    return Fake(messages=iter([reply(CONTRADICTION)] * 5), **fields)


async def test_it_composes_and_batches():
    chain = RunnableLambda(report_of) | Reviewer(fake()) | (lambda report: report.passed)
    answers = ["Delivery is free.", "Delivery costs five euros."]
    assert chain.batch(answers) == await chain.abatch(answers) == [False, True]


def test_it_shows_in_traces():
    collector = RunCollectorCallbackHandler()
    Reviewer(fake()).invoke(report_of(), {"callbacks": [collector]})
    [run] = collector.traced_runs
    [call] = run.child_runs
    assert run.name == "Reviewer"
    assert {"nostream", "grounding:review"} <= set(call.tags)


@pytest.mark.parametrize(
    "model",
    [fake(), fake().bind(stop=["END"]).with_retry(), fake().with_fallbacks([fake()])],
    ids=["plain", "bound", "fallbacks"],
)
async def test_its_tokens_are_no_events(model):
    chain = RunnableLambda(Reviewer(model).areview)
    events = [event async for event in chain.astream_events(report_of())]
    assert not events[-1]["data"]["output"].passed
    assert "on_chat_model_stream" not in {event["event"] for event in events}


def test_its_reply_is_no_message_of_a_graph():
    class State(TypedDict):
        passed: bool

    reviewer = Reviewer(fake())
    graph = StateGraph(State)
    graph.add_node("review", lambda state: {"passed": reviewer.review(report_of()).passed})
    graph.add_edge(START, "review")
    chunks = list(graph.compile().stream({}, stream_mode=["messages", "updates"]))
    assert chunks == [("updates", {"review": {"passed": False}})]


def test_the_users_model_still_streams():
    model = fake()
    Reviewer(model)
    assert len(list(model.stream("Hello"))) > 1


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="init_chat_model"):
        Reviewer("claude-sonnet-4-5")
    with pytest.raises(FamilyError, match="family="):
        Reviewer(fake(model="prod-1"))
    with pytest.raises(TypeError, match="takes a Report"):
        Reviewer(fake()).invoke("An answer.")
