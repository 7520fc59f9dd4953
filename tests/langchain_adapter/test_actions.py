"""Agents pass their tools only what they were given, and say only what those did."""

import sys
from pathlib import Path

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import HumanInTheLoopMiddleware, ToolRetryMiddleware
from langchain_classic.agents import AgentExecutor, create_tool_calling_agent
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import tool
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.tools import load_mcp_tools
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command

from grounding_lc import (
    FabricationError,
    GroundingMiddleware,
    grounding_evaluator,
    guard_tool,
    report_of,
)
from tests.langchain_adapter.kit import THREAD, calls, model

REQUEST = "Please refund my paid invoice."
ASKED = {"messages": [("user", REQUEST)]}
LIST = calls("list_invoices", id="list")
DONE = "I have refunded your invoice."


def refund(invoice_id, amount=40):
    return calls("issue_refund", id=f"refund-{invoice_id}", invoice_id=invoice_id, amount=amount)


@pytest.fixture
def refunded():
    return []


@pytest.fixture
def tools(refunded):
    @tool
    def list_invoices() -> str:
        """List the customer's invoices."""
        return "INV-1042: $40, paid"

    @tool
    def issue_refund(invoice_id: str, amount: float) -> str:
        """Refund an invoice."""
        refunded.append(invoice_id)
        return "done"

    return [list_invoices, issue_refund]


def gated_agent(gate, llm, tools, before=(), after=(), **options):
    ours = GroundingMiddleware(check_arguments=gate != "guard_tool" and gate)
    return create_agent(
        llm,
        list(map(guard_tool, tools)) if gate == "guard_tool" else tools,
        middleware=[*before, ours, *after],
        checkpointer=InMemorySaver(),
        **options,
    )


gates = pytest.mark.parametrize("gate", [True, "guard_tool"])


@gates
def test_an_invented_id_is_refused_with_the_real_one(run, gate, tools, refunded):
    llm = model(LIST, refund("INV-1024"), refund("INV-1042"), DONE)
    run(gated_agent(gate, llm, tools), ASKED, **THREAD)
    refusal = llm.prompts[2][-1]
    assert (refusal.status, refunded) == ("error", ["INV-1042"])
    assert "INV-1042" in refusal.text


@pytest.mark.parametrize(
    ("gate", "runs"), [(False, True), (["list_invoices"], True), (["issue_refund"], False)]
)
def test_the_gate_is_opt_in_and_may_name_its_tools(gate, runs, tools, refunded):
    gated_agent(gate, model(refund("INV-7777"), "Sorry."), tools).invoke(ASKED, THREAD)
    assert bool(refunded) == runs


@gates
def test_repeats_are_bounded(gate, tools, refunded):
    llm = model(lambda messages: refund(f"INV-77{len(messages)}"))
    with pytest.raises(FabricationError):
        gated_agent(gate, llm, tools, [ToolRetryMiddleware(initial_delay=0)]).invoke(ASKED, THREAD)
    assert (len(llm.prompts), refunded) == (4, [])


EDITED = {"name": "issue_refund", "args": {"invoice_id": "INV-5005", "amount": 12}}


@gates
@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize(
    ("invoice_id", "decision", "expected"),
    [
        ("INV-2001", {"type": "approve"}, ["INV-2001"]),
        ("INV-7777", {"type": "approve"}, []),
        ("INV-7777", {"type": "edit", "edited_action": EDITED}, ["INV-5005"]),
    ],
)
def test_across_an_interrupt_the_prompt_still_counts_and_so_does_a_persons_edit(
    gate, place, invoice_id, decision, expected, tools, refunded
):
    agent = gated_agent(
        gate,
        model(refund(invoice_id), "Thank you."),
        tools,
        system_prompt="The customer's invoice is INV-2001, for $40.",
        **{place: [HumanInTheLoopMiddleware({"issue_refund": True})]},
    )
    assert "__interrupt__" in agent.invoke(ASKED, THREAD)
    agent.invoke(Command(resume={"decisions": [decision]}), THREAD)
    assert refunded == expected


def test_a_guarded_tool_works_in_a_loop_of_ones_own(tools, refunded):
    guarded = guard_tool(tools[1])
    for invoice_id in ("INV-7777", "INV-1042"):
        reply = model(refund(invoice_id)).invoke("Refund the $40 of INV-1042.")
        guarded.invoke(reply.tool_calls[0])
    assert refunded == ["INV-1042"]


def test_a_guarded_tool_works_in_a_classic_agent(tools, refunded):
    prompt = ChatPromptTemplate([("human", "{input}"), ("placeholder", "{agent_scratchpad}")])
    llm = model(LIST, refund("INV-1024"), refund("INV-1042"), DONE)
    guarded = list(map(guard_tool, tools))
    agent = create_tool_calling_agent(llm, guarded, prompt)
    AgentExecutor(agent=agent, tools=guarded).invoke({"input": REQUEST})
    assert refunded == ["INV-1042"]


def test_a_call_that_no_model_made_runs_and_is_logged(tools, refunded, caplog):
    guard_tool(tools[1]).invoke({"invoice_id": "INV-7777", "amount": 1})
    assert refunded == ["INV-7777"]
    assert "unchecked" in caplog.text


def actions_in(report):
    return [claim.status for claim in report.claims if claim.kind == "action"]


@pytest.mark.parametrize(
    ("steps", "history", "status"),
    [
        ([LIST, refund("INV-1042")], [], "supported"),
        ([LIST, refund("INV-7777")], [], "contradicted"),
        ([LIST], [], "fabricated"),
        ([], [], "fabricated"),
        ([LIST], [HumanMessage("Refund it."), AIMessage("One moment.")], "unverified"),
    ],
)
def test_a_claimed_action_is_held_against_the_calls(steps, history, status, tools):
    reports = []
    middleware = GroundingMiddleware(check_arguments=True, on_report=reports.append)
    agent = create_agent(model(*steps, DONE), tools, middleware=[middleware])
    agent.invoke({"messages": [*history, *ASKED["messages"]]})
    assert actions_in(reports[0]) == [status]


def test_the_evaluator_holds_it_against_them_too(tools):
    result = create_agent(model(LIST, DONE), tools).invoke(ASKED)
    assert grounding_evaluator()(ASKED, result)["value"] == "ungrounded"


def test_a_tool_is_known_by_its_description():
    @tool
    def op_17() -> str:
        """Refund the customer's paid invoice."""
        return "done"

    agent = create_agent(model(calls("op_17"), DONE), [op_17], middleware=[GroundingMiddleware()])
    assert actions_in(report_of(agent.invoke(ASKED))) == ["supported"]


def test_an_action_that_a_person_rejected_was_not_done(tools):
    asking = HumanInTheLoopMiddleware({"issue_refund": True})
    agent = gated_agent(False, model(LIST, refund("INV-1042"), DONE), tools, [asking])
    agent.invoke(ASKED, THREAD)
    result = agent.invoke(Command(resume={"decisions": [{"type": "reject"}]}), THREAD)
    assert actions_in(report_of(result)) == ["contradicted"]


async def test_both_gates_work_with_an_mcp_server(tmp_path):
    log, script = tmp_path / "refunds", Path(__file__).with_name("billing_server.py")
    server = {"transport": "stdio", "command": sys.executable, "args": [str(script), str(log)]}
    async with MultiServerMCPClient({"billing": server}).session("billing") as session:
        tools = await load_mcp_tools(session)
        for gate in (True, "guard_tool"):
            llm = model(LIST, refund("INV-1024"), refund("INV-1042"), DONE)
            corrected = await gated_agent(gate, llm, tools).ainvoke(ASKED, THREAD)
            llm = model(LIST, refund("INV-1043", 25), DONE)
            failed = await gated_agent(gate, llm, tools).ainvoke(ASKED, THREAD)
            assert actions_in(report_of(corrected)) == ["supported"]
            assert actions_in(report_of(failed)) == ["contradicted"]
    assert log.read_text().split() == ["INV-1042"] * 2
