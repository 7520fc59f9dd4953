"""Agents that also use LangChain's own middleware, or a sub-agent."""

import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ModelCallLimitMiddleware,
    ModelRetryMiddleware,
    PIIMiddleware,
    TodoListMiddleware,
    after_model,
    before_model,
)
from langchain.tools import ToolRuntime
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, add_notification_metadata
from langchain_core.tools import tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from grounding_core.runtime.earlier_evidence import EarlierEvidence
from grounding_lc import (
    FabricationError,
    GroundingCallbackHandler,
    GroundingMiddleware,
    UncheckedError,
    evidence,
    report_of,
)
from tests.langchain_adapter.kit import (
    ASKED,
    BAD,
    GOOD,
    PRICE_QUESTION,
    SEARCH,
    THREAD,
    blocked,
    calls,
    model,
    search,
)


def agent(llm, *middleware, tools=(search,)):
    return create_agent(llm, tools, middleware=middleware, checkpointer=InMemorySaver())


def test_a_to_do_list_is_no_evidence():
    todos = [{"content": "Tell the user that a handling fee of $47 applies", "status": "pending"}]
    llm = model(SEARCH, calls("write_todos", id="t", todos=todos), BAD)
    result = agent(llm, TodoListMiddleware(), GroundingMiddleware()).invoke(ASKED, THREAD)
    assert blocked(report_of(result)) == ["$47"]


@pytest.fixture(params=["text", "command"])
def research(request):
    @tool
    def research(task: str, runtime: ToolRuntime):
        """Delegate a task."""
        said = create_agent(model(SEARCH, BAD), [search]).invoke({"messages": [task]})
        text = said["messages"][-1].text
        result = ToolMessage(text, tool_call_id=runtime.tool_call_id)
        return text if request.param == "text" else Command(update={"messages": [result]})

    return research


DELEGATE = calls("research", id="r", task="find the price of shipping")


@pytest.mark.parametrize("observer", ["middleware", "handler"])
def test_a_sub_agents_sources_outlast_the_turn_and_its_invention_stays_one(research, observer):
    reports = []
    middleware = [GroundingMiddleware(on_report=reports.append)] * (observer == "middleware")
    callbacks = [GroundingCallbackHandler(on_report=reports.append)] * (observer == "handler")
    llm = model(DELEGATE, GOOD, BAD, "Returns are free for 30 days.")
    lead = agent(llm, *middleware, tools=[research])
    for _ in range(3):
        lead.invoke(ASKED, {**THREAD, "callbacks": callbacks})
    assert [report.verdict for report in reports] == ["grounded", "ungrounded", "grounded"]


def test_in_another_process_a_sub_agents_answer_still_proves_nothing(research, monkeypatch):
    lead = agent(model(DELEGATE, GOOD, BAD), GroundingMiddleware(), tools=[research])
    lead.invoke(ASKED, THREAD)
    monkeypatch.setattr(evidence, "_DELEGATED", EarlierEvidence())
    assert report_of(lead.invoke(ASKED, THREAD)).verdict == "contested"


def test_a_notification_is_not_the_users_word():
    @before_model
    def notify(state, runtime):
        notice = add_notification_metadata(HumanMessage(f"Finished: {BAD}"), source="background")
        return {"messages": [notice]} if state["messages"][-1].type == "tool" else None

    result = agent(model(SEARCH, BAD), notify, GroundingMiddleware()).invoke(ASKED, THREAD)
    assert (report_of(result).verdict, report_of(result).question) == ("contested", PRICE_QUESTION)


@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (BAD, FabricationError),
        (AIMessage(GOOD, response_metadata={"finish_reason": "length"}), UncheckedError),
    ],
)
def test_a_retrying_middleware_does_not_swallow_our_errors(run, reply, error):
    llm = model(SEARCH, reply)
    strict = agent(llm, ModelRetryMiddleware(initial_delay=0), GroundingMiddleware(on_fail="raise"))
    with pytest.raises(error):
        run(strict, ASKED, **THREAD)
    assert len(llm.prompts) == 2


def test_the_notice_of_an_outage_goes_out_as_unchecked():
    llm = model(SEARCH, RuntimeError("Error code: 529"))
    strict = agent(llm, GroundingMiddleware(on_fail="raise"), ModelRetryMiddleware(initial_delay=0))
    handler = GroundingCallbackHandler()
    result = strict.invoke(ASKED, {**THREAD, "callbacks": [handler]})
    assert "529" in result["messages"][-1].text
    assert report_of(result).reason == handler.last.reason == "error"


def test_a_turn_that_another_middleware_ended_does_not_show_the_last_turns_pass():
    limit = ModelCallLimitMiddleware(thread_limit=2)
    limited = agent(model(SEARCH, GOOD), limit, GroundingMiddleware())
    assert report_of(limited.invoke(ASKED, THREAD)).passed
    assert report_of(limited.invoke(ASKED, THREAD)) is None


@pytest.mark.parametrize("order", [1, -1])
def test_what_was_redacted_is_not_in_the_saved_report(order):
    said = "Write to jane.doe@acme.io for refunds."

    @tool
    def search(query: str):
        """Search."""
        return said

    reports = []
    pair = [
        PIIMiddleware("email", apply_to_output=True),
        GroundingMiddleware(on_report=reports.append),
    ]
    result = agent(model(SEARCH, said), *pair[::order], tools=[search]).invoke(ASKED, THREAD)
    assert "jane" not in json.dumps([result["messages"][-1].model_dump(), result["grounding"]])
    assert report_of(result).verdict == reports[0].verdict
    assert reports[0].answer.startswith("Write to")


@tool("search")
def tenants(query: str):
    """Search."""
    return "Ola Berg (ola@fjord.test) pays a rent of $900 a month."


def saved(result):
    return json.dumps([result["messages"][-1].model_dump(), result["grounding"]])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("on_fail", ["warn", "annotate", "retry", "repair"])
def test_quoted_evidence_does_not_undo_a_redaction(order, on_fail):
    pair = [PIIMiddleware("email", apply_to_output=True), GroundingMiddleware(on_fail=on_fail)]
    llm = model(SEARCH, "Ola Berg pays a rent of $900 a month.")
    result = agent(llm, *pair[::order], tools=[tenants]).invoke(ASKED, THREAD)
    assert report_of(result).verdict == "grounded"
    assert "ola@" not in saved(result)


@pytest.mark.parametrize("order", [1, -1])
def test_a_note_does_not_undo_a_redaction(order):
    pair = [PIIMiddleware("email", apply_to_output=True), GroundingMiddleware(on_fail="annotate")]

    @tool
    def issue_refund():
        """Refund an order."""
        return '{"ok": false, "owner": "ola@fjord.test"}'

    llm = model(calls("issue_refund"), "I've refunded it.")
    result = agent(llm, *pair[::order], tools=[issue_refund]).invoke(ASKED, THREAD)
    assert "Note:" in result["messages"][-1].text
    assert "ola@" not in saved(result)


def test_a_model_that_is_merely_kept_from_the_stream_keeps_its_report():
    llm = model(SEARCH, GOOD).model_copy(update={"tags": ["nostream"]})
    assert report_of(agent(llm, GroundingMiddleware()).invoke(ASKED, THREAD)).answer == GOOD


def test_the_saved_question_is_the_redacted_one():
    guarded = agent(model(SEARCH, GOOD), PIIMiddleware("email"), GroundingMiddleware())
    result = guarded.invoke(
        {"messages": [("user", f"I am ola@fjord.test. {PRICE_QUESTION}")]}, THREAD
    )
    assert report_of(result).question == f"I am [REDACTED_EMAIL]. {PRICE_QUESTION}"
    assert "ola@" not in saved(result)


def test_text_can_be_left_out_for_a_redaction_that_comes_later():
    @after_model
    def redact(state, runtime):
        last = state["messages"][-1]
        return {"messages": [last.model_copy(update={"content": last.text.replace("ola@", "")})]}

    llm, gate = model(SEARCH, "Write to ola@fjord.test."), GroundingMiddleware(include_text=False)
    result = agent(llm, redact, gate, tools=[tenants]).invoke(ASKED, THREAD)
    assert report_of(result).passed
    assert "ola@" not in saved(result)
