import sys
from pathlib import Path

import pytest
from llama_index.core import SummaryIndex
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ToolCallResult
from llama_index.core.llms import ChatMessage
from llama_index.core.objects import ObjectIndex
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context, HumanResponseEvent, InputRequiredEvent
from llama_index.tools.mcp import McpToolSpec
from mcp import ClientSession, StdioServerParameters, stdio_client

from grounding_li import FabricationError, guard, guard_tool
from tests.llamaindex_adapter.agent_kit import new_memory, watch
from tests.llamaindex_adapter.fakes import calls, model, query_engine

pytestmark = pytest.mark.filterwarnings(
    "ignore:is_running called",
    "ignore:Skipping serialization of known",
    "ignore::pydantic.warnings.PydanticDeprecationWarning",
)

ASKED = "Please refund Dana's invoice."
FIND = ("find_invoice", {"customer": "Dana"})
RIGHT = ("issue_refund", {"invoice_id": "INV-1042", "amount": 40})
WRONG = ("issue_refund", {"invoice_id": "INV-1043", "amount": 40})
DONE = "I have issued the refund."


def find_invoice(customer: str) -> str:
    """Finds a customer's open invoice."""
    return "Invoice: INV-1042\nAmount: $40"


@pytest.fixture
def refunded():
    return []


@pytest.fixture
def issue_refund(refunded):
    def issue_refund(invoice_id: str, amount: float) -> str:
        """Refunds an invoice."""
        refunded.append(invoice_id)
        return "Refunded."

    return issue_refund


@pytest.mark.parametrize("way", ["all", "named", "guard_tool", "workflow"])
async def test_an_invented_id_is_refused_with_the_real_one(agent_of, issue_refund, refunded, way):
    tools = [find_invoice, guard_tool(issue_refund) if way == "guard_tool" else issue_refund]
    agent = agent_of(FIND, WRONG, RIGHT, DONE, tools=tools)
    if way != "guard_tool":
        agent = guard(agent, check_arguments=["issue_refund"] if way == "named" else True)
    events = []
    await watch((AgentWorkflow([agent]) if way == "workflow" else agent).run(ASKED), events)
    refusal = [event.tool_output for event in events if isinstance(event, ToolCallResult)][1]
    assert refunded == ["INV-1042"]
    assert refusal.is_error
    assert "INV-1042" in refusal.content


async def test_retrieved_tools_are_guarded_too(agent_of, issue_refund, refunded):
    index = ObjectIndex.from_objects(
        [FunctionTool.from_defaults(issue_refund)], index_cls=SummaryIndex
    )
    agent = agent_of(
        FIND, WRONG, RIGHT, DONE, tool=find_invoice, tool_retriever=index.as_retriever()
    )
    await guard(agent, check_arguments=True).run(ASKED)
    assert refunded == ["INV-1042"]


@pytest.mark.parametrize("options", [{}, {"check_arguments": ["find_invoice"]}])
async def test_other_tools_run_as_before(agent_of, issue_refund, refunded, options):
    await guard(agent_of(WRONG, DONE, tools=[find_invoice, issue_refund]), **options).run(ASKED)
    assert refunded == ["INV-1043"]


async def test_repeats_end_the_run(agent_of, issue_refund, refunded):
    published, agent = [], agent_of(FIND, WRONG, tools=[find_invoice, issue_refund])
    guarded = guard(agent, check_arguments=True, max_refusals=2, on_report=published.append)
    with pytest.raises(FabricationError, match="INV-1043") as raised:
        await guarded.run(ASKED)
    assert (refunded, len(agent.llm.prompts), published) == ([], 4, [raised.value.report])


async def test_an_earlier_turn_gives_the_value(agent_of, issue_refund, refunded):
    agent = agent_of(FIND, "I found it.", RIGHT, DONE, tools=[find_invoice, issue_refund])
    agent, memory = guard(agent, check_arguments=True, on_fail="raise"), new_memory()
    await agent.run("Find Dana's invoice.", memory=memory)
    await agent.run("Refund it.", memory=memory)
    assert refunded == ["INV-1042"]


def test_a_wrong_option_names_the_fix(issue_refund):
    with pytest.raises(ValueError, match="issue_refund"):
        guard(FunctionAgent(llm=model(""), tools=[issue_refund]), check_arguments=["refund"])
    with pytest.raises(TypeError, match="for agents"):
        guard(query_engine(model("")), check_arguments=True)


def test_outside_an_agent_the_tool_runs_and_says_so(issue_refund, refunded, caplog):
    guard_tool(issue_refund)(**WRONG[1])
    assert (refunded, "ran unchecked" in caplog.text) == (["INV-1043"], True)


@pytest.mark.parametrize("restored", [False, True])
async def test_a_person_is_asked_only_about_a_call_that_passed(refunded, restored):
    async def issue_refund(ctx: Context, invoice_id: str, amount: float) -> str:
        """Refunds an invoice."""
        asking = InputRequiredEvent(prefix=invoice_id)
        await ctx.wait_for_event(HumanResponseEvent, asking, waiter_id=invoice_id)
        refunded.append(invoice_id)
        return "Refunded."

    llm = model(*(calls(name, **arguments) for name, arguments in (FIND, WRONG, RIGHT)), DONE)
    agent = FunctionAgent(llm=llm, tools=[find_invoice, issue_refund])
    agent = guard(agent, check_arguments=True, on_fail="raise")
    run = agent.run(ASKED)
    async for event in run.stream_events():
        if isinstance(event, InputRequiredEvent):
            break
    if restored:
        saved = run.ctx.to_dict()
        await run.cancel_run()
        context = Context.from_dict(agent, saved)
        await context.store.set("memory", new_memory())
        run = agent.run(ctx=context)
    run.ctx.send_event(HumanResponseEvent(response="yes"))
    assert (await run)["grounding"].verdict == "grounded"
    assert (event.prefix, refunded) == ("INV-1042", ["INV-1042"])


async def test_a_real_mcp_server_gets_no_invented_id_and_its_failure_is_read(tmp_path):
    ledger, script = tmp_path / "ledger", Path(__file__).with_name("mcp_server.py")
    server = StdioServerParameters(command=sys.executable, args=[str(script), str(ledger)])
    llm = model(*(calls(name, **arguments) for name, arguments in (FIND, WRONG, RIGHT)), DONE)
    async with stdio_client(server) as streams, ClientSession(*streams) as session:
        await session.initialize()
        tools = await McpToolSpec(session).to_tool_list_async()
        result = await guard(FunctionAgent(llm=llm, tools=tools), check_arguments=True).run(ASKED)
    report = result["grounding"]
    assert ledger.read_text() == "INV-1042"
    assert report.sources[0].text == "Invoice: INV-1042\nAmount: $40"
    assert [(claim.kind, claim.status) for claim in report.blocking] == [("action", "contradicted")]


async def test_a_deed_with_no_call_is_fabricated_only_where_all_calls_are_seen(
    agent_of, issue_refund, handler
):
    agent, memory = guard(agent_of("Which one?", DONE, tool=issue_refund)), new_memory()
    await agent.run(ASKED, memory=memory)
    whole = await agent.run("The last one.", memory=memory)
    assert whole["grounding"].verdict == handler.last.verdict == "ungrounded"
    texts = [ChatMessage(ASKED), ChatMessage("One moment.", role="assistant")]
    assert (await agent.run("And?", chat_history=texts))["grounding"].verdict == "contested"
