import asyncio
import json

import pytest
from llama_index.core.agent.workflow import (
    AgentInput,
    AgentWorkflow,
    FunctionAgent,
    ReActAgent,
)
from llama_index.core.llms import ImageBlock
from llama_index.core.memory import ChatMemoryBuffer
from llama_index.core.tools import FunctionTool, QueryEngineTool, RetrieverTool
from llama_index.core.workflow import Context, JsonSerializer
from pydantic import BaseModel

from grounding_li import FabricationError, guard
from tests.llamaindex_adapter.agent_kit import (
    SEARCH,
    as_search,
    failing,
    new_memory,
    saved,
    search,
    streamed,
    watch,
)
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    INVENTED_AGAIN,
    POLICY,
    QUESTION,
    REAL,
    Fixed,
    blocked,
    calls,
    documents_of,
    model,
    query_engine,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore:is_running called",
    "ignore:Skipping serialization of known",
    "ignore::pydantic.warnings.PydanticDeprecationWarning",
)


@pytest.mark.parametrize(("answer", "flagged"), [(HONEST, []), (INVENTED, [FAKE])])
async def test_guard_and_handler_check_the_answer_against_the_tools(
    agent_of, handler, answer, flagged
):
    run = guard(agent_of(SEARCH, answer)).run(QUESTION)
    result = await run
    assert str(result) == answer
    for report in (result["grounding"], *handler.reports):
        assert (report.answer, report.question, blocked(report)) == (answer, QUESTION, flagged)
        assert report.sources[0].tool_call.arguments == {"input": "refunds"}
        assert (report.run.id, report.run.evidence_from) == (run.run_id, ("tool",))
    assert len(handler.reports) == 1


async def test_the_original_is_unchanged(agent_of):
    agent = agent_of(INVENTED)
    await agent.run(QUESTION)
    guarded = guard(agent, citation_policy=True)
    assert isinstance(guarded, type(agent))
    assert "grounding" in await guarded.run(QUESTION)
    assert "grounding" not in await agent.run(QUESTION)
    assert agent.llm.prompts[2] == agent.llm.prompts[0] != agent.llm.prompts[1]


@pytest.mark.parametrize("streaming", [True, False])
async def test_a_retry_leaves_no_trace_and_runs_no_tool(agent_of, streaming):
    runs, events, memory = [], [], new_memory()
    tool = as_search(lambda input: runs.append(input) or POLICY)
    agent = agent_of(SEARCH, INVENTED, HONEST, tool=tool, streaming=streaming)
    result = await watch(guard(agent, on_fail="retry").run(QUESTION, memory=memory), events)
    assert (str(result), len(runs)) == (HONEST, 1)
    assert [attempt.answer for attempt in result["grounding"].attempts] == [INVENTED, HONEST]
    assert INVENTED in agent.llm.prompts[-1]
    assert "do not support" in agent.llm.prompts[-1]
    assert streamed(events).endswith(HONEST) == streaming
    prompts = [str(event.input) for event in events if isinstance(event, AgentInput)]
    assert FAKE not in f"{streamed(events)} {prompts} {saved(memory)}"
    assert saved(memory).endswith(HONEST)


async def test_a_repeated_fabrication_raises_and_the_thread_goes_on_without_it(agent_of):
    agent = guard(agent_of(SEARCH, INVENTED, INVENTED, SEARCH, HONEST), on_fail="retry")
    context, events = Context(agent), []
    with pytest.raises(FabricationError) as raised:
        await watch(agent.run(QUESTION, ctx=context), events)
    assert len(raised.value.report.attempts) == 2
    assert FAKE not in streamed(events)
    result = await agent.run("Try again.", ctx=context)
    assert (str(result), result["grounding"].attempts) == (HONEST, ())
    assert FAKE not in agent.llm.prompts[-1]


async def test_the_model_may_answer_the_feedback_with_a_tool_call(agent_of):
    memory = new_memory()
    agent = guard(agent_of(INVENTED, SEARCH, HONEST), on_fail="retry")
    result = await agent.run(QUESTION, memory=memory)
    assert [attempt.answer for attempt in result["grounding"].attempts] == [INVENTED, HONEST]
    assert FAKE not in saved(memory)


async def test_tool_calls_between_drafts_do_not_renew_the_retries(agent_of):
    agent = agent_of(INVENTED, SEARCH, INVENTED_AGAIN, SEARCH, INVENTED, SEARCH, HONEST)
    with pytest.raises(FabricationError) as raised:
        await guard(agent, on_fail="retry", max_retries=2).run(QUESTION)
    assert len(raised.value.report.attempts) == 3


@pytest.mark.parametrize("on_fail", ["annotate", lambda report: "Sorry."])
async def test_the_stream_and_the_memory_get_what_is_returned(agent_of, on_fail):
    events, memory = [], new_memory()
    agent = guard(agent_of(SEARCH, INVENTED), on_fail=on_fail)
    text = str(await watch(agent.run(QUESTION, memory=memory), events))
    assert text.startswith(f"{INVENTED}\n\nNote:" if on_fail == "annotate" else "Sorry.")
    assert streamed(events).endswith(text)
    assert saved(memory).endswith(text)
    assert (FAKE in streamed(events)) == (on_fail == "annotate")


async def test_a_turn_that_ends_in_a_question_is_checked(agent_of):
    result = await guard(agent_of(SEARCH, f"{INVENTED} Shall I open it?")).run(QUESTION)
    assert blocked(result["grounding"]) == [FAKE]


def inner_agent():
    async def ask(input: str) -> str:
        llm = model(calls("search", input=input), INVENTED)
        return str(await FunctionAgent(llm=llm, tools=[search]).run(input))

    return as_search(ask)


TOOLS = {
    "retriever": lambda: RetrieverTool.from_defaults(Fixed(), name="search"),
    "engine": lambda: QueryEngineTool.from_defaults(query_engine(model(INVENTED)), name="search"),
    "function around an engine": lambda: as_search(
        lambda input: f"Found: {query_engine(model(INVENTED)).query(input)}"
    ),
    "function around an agent": inner_agent,
}


@pytest.mark.parametrize("tool", TOOLS)
async def test_what_a_tool_retrieved_counts_and_what_its_model_wrote_does_not(
    agent_of, handler, tool
):
    result = await guard(agent_of(SEARCH, f"{HONEST} {INVENTED}", tool=TOOLS[tool]())).run(QUESTION)
    assert blocked(result["grounding"]) == blocked(handler.last) == [FAKE]
    assert len(handler.reports) == 1


async def test_an_error_that_echoes_the_model_is_not_evidence_now_or_later(agent_of):
    agent = guard(agent_of(("search", {"input": FAKE}), "No.", INVENTED, tool=as_search(failing)))
    context = Context(agent)
    first = await agent.run(QUESTION, ctx=context)
    assert not first["grounding"].sources[0].tool_call.succeeded
    assert blocked((await agent.run("And?", ctx=context))["grounding"]) == [FAKE]


async def test_an_image_from_a_tool_makes_absence_no_proof(agent_of):
    tool = as_search(lambda input: ImageBlock(image=b"aGk="))
    result = await guard(agent_of(SEARCH, INVENTED, tool=tool)).run(QUESTION)
    assert not result["grounding"].blocking
    assert not result["grounding"].sources[0].readable


@pytest.mark.parametrize("kept_in", ["saved context", "memory", "trimmed memory"])
async def test_earlier_turns_tools_are_evidence(agent_of, kept_in):
    agent = guard(agent_of(SEARCH, "Found it.", HONEST))
    context = Context(agent)
    memory = ChatMemoryBuffer.from_defaults(token_limit=12 if "trimmed" in kept_in else 999)
    await agent.run(QUESTION, ctx=context, memory=memory)
    if kept_in == "saved context":
        state = json.loads(json.dumps(context.to_dict(JsonSerializer())))
        result = await agent.run("Where?", ctx=Context.from_dict(agent, state), memory=memory)
    else:
        result = await agent.run("Where?", memory=memory)
    assert result["grounding"].verdict == "grounded"
    assert result["grounding"].sources[0].tool_call.name == "search"


async def test_an_earlier_inner_engine_still_counts_by_its_nodes(agent_of):
    agent = guard(agent_of(SEARCH, "Found it.", f"{HONEST} {INVENTED}", tool=TOOLS["engine"]()))
    context, memory = Context(agent), new_memory()
    await agent.run(QUESTION, ctx=context, memory=memory)
    context = Context.from_dict(agent, json.loads(json.dumps(context.to_dict(JsonSerializer()))))
    report = (await agent.run("Where?", ctx=context, memory=memory))["grounding"]
    assert (documents_of(report), blocked(report)) == ([POLICY], [FAKE])


async def test_the_system_prompt_and_tool_descriptions_count(agent_of):
    tool = as_search(search, description=f"Searches {FAKE}")
    agent = agent_of(f"{HONEST} {INVENTED}", tool=tool, system_prompt=POLICY)
    assert blocked((await guard(agent).run(QUESTION))["grounding"]) == []


async def test_the_citation_policy_is_in_the_prompt_and_is_not_evidence(agent_of):
    agent = guard(agent_of(SEARCH, HONEST, system_prompt="Be brief."), citation_policy=True)
    report = (await agent.run(QUESTION))["grounding"]
    assert [prompt.count("Bash(") > 0 for prompt in agent.llm.prompts] == [True, True]
    assert "Be brief." in agent.llm.prompts[0]
    assert not any("Bash(" in source.text for source in report.sources)


async def test_a_directly_returned_engine_answer_is_checked(agent_of):
    def direct(answer):
        engine = query_engine(model(answer))
        tool = QueryEngineTool.from_defaults(engine, name="search", return_direct=True)
        return guard(agent_of(SEARCH, tool=tool), on_fail="raise")

    assert (await direct(HONEST).run(QUESTION))["grounding"].verdict == "grounded"
    with pytest.raises(FabricationError):
        await direct(INVENTED).run(QUESTION)


async def test_an_answer_forced_by_the_iteration_limit_is_checked(agent_of):
    agent = agent_of(SEARCH, SEARCH, INVENTED, early_stopping_method="generate")
    events, memory = [], new_memory()
    run = guard(agent, on_fail="raise").run(QUESTION, max_iterations=2, memory=memory)
    with pytest.raises(FabricationError):
        await watch(run, events)
    assert FAKE not in streamed(events) + saved(memory)


class Link(BaseModel):
    url: str


@pytest.mark.parametrize(("url", "flagged"), [(REAL, []), (FAKE, [FAKE])])
async def test_a_structured_response_is_checked(handler, url, flagged):
    llm = model(calls("search", input="refunds"), HONEST, calls("Link", url=url))
    result = await guard(FunctionAgent(llm=llm, tools=[search], output_cls=Link)).run(QUESTION)
    assert result.structured_response == {"url": url}
    assert blocked(result["grounding"]) == blocked(handler.last) == flagged


async def test_a_complaint_about_the_format_is_not_evidence():
    llm = model(f"Thought: maybe {FAKE}", f"Thought: Yes.\nAnswer: {INVENTED}")
    report = (await guard(ReActAgent(llm=llm, tools=[search])).run(QUESTION))["grounding"]
    assert (report.question, blocked(report)) == (QUESTION, [FAKE])


async def test_guarded_agents_work_in_a_workflow(handler):
    handoff = calls("handoff", to_agent="writer", reason=f"see {FAKE}")
    finder = FunctionAgent(
        name="finder", description="Finds.", llm=model(calls("search", input="x"), handoff)
    )
    finder.tools = [as_search(search)]
    writer = FunctionAgent(name="writer", description="Writes.", llm=model(INVENTED, HONEST))
    agents = [guard(agent, on_fail="retry") for agent in (finder, writer)]
    workflow = AgentWorkflow(agents, root_agent="finder")
    assert str(await workflow.run(QUESTION)) == HONEST
    assert [report.verdict for report in handler.reports] == ["grounded"]
    with pytest.raises(TypeError, match="guard the members"):
        guard(workflow)


async def test_return_report_gives_a_pair(agent_of):
    events = []
    result, report = await watch(guard(agent_of(INVENTED), return_report=True).run("Hi"), events)
    assert (str(result), blocked(report)) == (INVENTED, [FAKE])
    assert INVENTED in streamed(events)


async def test_a_cancelled_run_is_incomplete(agent_of, handler):
    started = asyncio.Event()

    async def hangs(input: str) -> str:
        started.set()
        await asyncio.Event().wait()

    run = agent_of(SEARCH, tool=as_search(hangs)).run(QUESTION)
    await started.wait()
    await run.cancel_run()
    assert [report.reason for report in handler.reports] == ["incomplete_answer"]


async def test_concurrent_runs_keep_their_own_tool_results(handler):
    def reply(prompt):
        asked = prompt.partition("\n")[0].removeprefix("user: ")
        return "Done." if "tool:" in prompt else calls("search", input=asked)

    agent = guard(FunctionAgent(llm=model(reply), tools=[as_search(lambda input: input)]))
    results = await asyncio.gather(*(agent.run(f"page {number}") for number in range(10)))
    reports = [*handler.reports, *(result["grounding"] for result in results)]
    assert len(reports) == 20
    for report in reports:
        assert [s.text for s in report.sources if s.role == "tool_result"] == [report.question]


def test_bad_arguments(agent_of):
    with pytest.raises(ValueError, match="already guarded"):
        guard(guard(agent_of("Hi.")))
    with pytest.raises(TypeError, match="its own llm"):
        guard(agent_of("Hi."), model=model("Hi."))


@pytest.mark.parametrize(
    ("name", "options"), [("ask_user", {}), ("confirm", {"question_tools": "confirm"})]
)
async def test_a_question_put_through_a_tool_is_checked(agent_of, name, options):
    asking = FunctionTool.from_defaults(search, name=name)
    agent = agent_of((name, {"input": f"{INVENTED} Shall I open it?"}), HONEST, tool=asking)

    with pytest.raises(FabricationError):
        await guard(agent, on_fail="raise", **options).run(QUESTION)
