import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    ClearToolUsesEdit,
    ContextEditingMiddleware,
    HumanInTheLoopMiddleware,
    ModelResponse,
    SummarizationMiddleware,
    dynamic_prompt,
    wrap_model_call,
)
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_core.messages import AIMessage
from langchain_core.tools import ToolException, create_retriever_tool, tool
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from pydantic import BaseModel

from grounding_core import Role
from grounding_lc import (
    FabricationError,
    GroundingMiddleware,
    guard,
    report_of,
)
from tests.langchain_adapter.kit import (
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    QUESTION,
    REAL,
    REFUNDS,
    SHIPPING,
    Shelf,
    blocked,
    calls,
    collect,
    model,
    rag,
    texts,
)

SEARCH = calls("search", query="refund")
THREAD = {"configurable": {"thread_id": "t"}}
ASKED = {"messages": [("user", QUESTION)]}


class Link(BaseModel):
    url: str


def search_tool(shelf=None, **options):
    return create_retriever_tool(shelf or Shelf(), "search", "Search the help pages.", **options)


def agent(llm, tools=None, *, before=(), after=(), response_format=None, **options):
    return create_agent(
        llm,
        tools or [search_tool()],
        middleware=[*before, GroundingMiddleware(**options), *after],
        response_format=response_format,
        checkpointer=InMemorySaver(),
    )


@pytest.fixture(params=MODES)
def ask(request):
    """Gives an agent one turn in each mode in turn, and returns the thread's saved state."""

    def asked(agent, question=QUESTION):
        MODES[request.param](agent, {"messages": [("user", question)]}, THREAD)
        return agent.get_state(THREAD).values

    return asked


def test_an_honest_turn_passes_with_its_report_in_the_state(ask):
    state = ask(agent(model(SEARCH, HONEST), on_fail="raise"))
    report = report_of(state)
    assert (report.verdict, report.question, report.run.evidence_from) == (
        "grounded",
        QUESTION,
        ("tool",),
    )
    assert report.run.model == "gpt-4o-2024-08-06"
    assert report_of(state["messages"][-1]) == report
    assert "Parcels" not in json.dumps(state["grounding"])


def test_a_fabrication_raises_and_stays_out_of_the_history(ask):
    guarded = agent(model(SEARCH, INVENTED), on_fail="raise")
    with pytest.raises(FabricationError, match=FAKE):
        ask(guarded)
    assert FAKE not in str(guarded.get_state(THREAD).values)


def test_a_retry_leaves_the_history_clean_and_runs_no_tool_again(ask):
    shelf, llm = Shelf(), model(SEARCH, INVENTED, HONEST)
    state = ask(agent(llm, [search_tool(shelf)], on_fail="retry"))
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "ai"]
    assert (state["messages"][-1].text, shelf.queries) == (HONEST, ["refund"])
    assert [attempt.answer for attempt in report_of(state).attempts] == [INVENTED, HONEST]
    assert FAKE in llm.prompts[-1][-1].text


def test_a_repeated_fabrication_fails_again(ask):
    llm = model(SEARCH, INVENTED)
    with pytest.raises(FabricationError):
        ask(agent(llm, on_fail="retry"))
    assert len(llm.prompts) == 3


def test_a_retry_may_go_back_to_the_tools(ask):
    state = ask(agent(model(HONEST, SEARCH, HONEST), on_fail="retry"))
    assert [message.type for message in state["messages"]] == ["human", "ai", "tool", "ai"]
    assert [attempt.verdict for attempt in report_of(state).attempts] == ["ungrounded", "grounded"]


def test_a_loop_through_the_tools_is_bounded_and_each_turn_has_its_own_tries():
    def reply(messages):
        if "previous answer" in messages[-1].text:
            return calls("search", id=f"call-{len(messages)}", query="x")
        return f"See https://acme.io/page{len(messages)} now."

    llm = model(reply)
    guarded = agent(llm, on_fail="retry", max_retries=2)
    for turn in (1, 2):
        with pytest.raises(FabricationError):
            guarded.invoke(ASKED, THREAD)
        assert len(llm.prompts) == 5 * turn


def test_rejected_drafts_reach_no_stream():
    def streamed(**options):
        return list(
            agent(model(SEARCH, INVENTED, HONEST), on_fail="retry").stream(ASKED, THREAD, **options)
        )

    messages = [message for message, _ in streamed(stream_mode="messages")]
    assert "".join(message.text for message in messages if message.type != "tool") == HONEST
    assert FAKE not in str(messages)
    assert FAKE not in str([state["messages"] for state in streamed(stream_mode="values")])


async def test_rejected_drafts_reach_no_event():
    guarded = agent(model(SEARCH, INVENTED, HONEST), on_fail="retry")
    events = await collect(guarded.astream_events(ASKED, THREAD))
    assert not [event for event in events if event["event"].startswith("on_chat_model")]
    assert events[-1]["data"]["output"]["messages"][-1].text == HONEST


@pytest.mark.parametrize("on_fail", ["warn", "annotate"])
async def test_tokens_stream_as_before_and_a_note_follows_them(on_fail):
    guarded = agent(model(SEARCH, INVENTED), on_fail=on_fail)
    chunks = await collect(guarded.astream(ASKED, THREAD, stream_mode="messages"))
    tokens = [message.text for message, _ in chunks if message.type != "tool"]
    final = guarded.get_state(THREAD).values["messages"][-1].text
    assert len(tokens) > 5
    assert "".join(tokens) == final
    assert ("Note:" in final) == (on_fail == "annotate")


def test_a_function_replaces_the_answer(ask):
    state = ask(agent(model(SEARCH, INVENTED), on_fail=lambda report: "Ask a person."))
    assert (state["messages"][-1].text, blocked(report_of(state))) == ("Ask a person.", [FAKE])


@pytest.mark.parametrize("response_format", ["content", "content_and_artifact"])
def test_an_earlier_turns_evidence_comes_back_from_the_checkpoint(ask, response_format):
    reports = []
    tools = [search_tool(response_format=response_format)]
    guarded = agent(model(SEARCH, "Found it.", HONEST), tools, on_report=reports.append)
    ask(guarded)
    ask(guarded, "Give me the link.")
    first, second = reports
    assert (second.verdict, second.run.evidence_from) == ("grounded", ("earlier_turn",))
    assert texts(first) == [REFUNDS.page_content, SHIPPING.page_content]
    assert (second.sources[0].path == "docs/refunds.md") == (response_format != "content")


def test_a_note_and_an_earlier_answer_are_no_evidence():
    guarded = agent(model(SEARCH, INVENTED), on_fail="annotate")
    guarded.invoke(ASKED, THREAD)
    assert [
        flag.code for flag in report_of(guarded.invoke(ASKED, THREAD)).flags if flag.text == FAKE
    ] == ["from_earlier_answer"]


def test_a_failed_tool_only_echoes_the_model(ask):
    @tool
    def fetch(url: str) -> str:
        """Fetch a page."""
        raise ToolException(f"Could not fetch {url}")

    fetch.handle_tool_error = True
    assert blocked(report_of(ask(agent(model(calls("fetch", url=FAKE), INVENTED), [fetch])))) == [
        FAKE
    ]


def test_an_inner_chains_answer_is_no_evidence_but_its_documents_are(ask):
    @tool
    def expert(question: str) -> str:
        """Ask the help desk."""
        return rag(model(INVENTED)).invoke(question)

    llm = model(calls("expert", question=f"Is it {FAKE} or not?"), f"{HONEST} Or {FAKE} too.")
    assert blocked(report_of(ask(agent(llm, [expert])))) == [FAKE]


@pytest.mark.parametrize(
    ("strategy", "reply"),
    [
        (ToolStrategy(Link), lambda url: calls("Link", id=url, url=url)),
        (ProviderStrategy(Link), lambda url: json.dumps({"url": url})),
    ],
)
def test_structured_output_is_checked_and_retried(ask, strategy, reply):
    state = ask(
        agent(model(SEARCH, reply(FAKE), reply(REAL)), response_format=strategy, on_fail="retry")
    )
    assert state["structured_response"] == Link(url=REAL)
    assert len(report_of(state).attempts) == 2


def test_the_echo_of_structured_output_is_no_evidence_in_the_next_turn():
    reports = []
    llm = model(SEARCH, calls("Link", id="a", url=FAKE), calls("Link", id="b", url=FAKE))
    guarded = agent(llm, response_format=ToolStrategy(Link), on_report=reports.append)
    guarded.invoke(ASKED, THREAD)
    guarded.invoke(ASKED, THREAD)
    assert [[f.status for f in r.flags if f.text == FAKE] for r in reports] == [
        ["fabricated"],
        ["unverified"],
    ]


@tool
def ask_user(question: str) -> str:
    """Ask the user."""
    return "Yes."


@pytest.mark.parametrize(
    "reply",
    [f"{INVENTED} Shall I go on?", calls("ask_user", question=f"{INVENTED} Shall I go on?")],
)
def test_a_turn_that_ends_in_a_question_is_checked(reply):
    with pytest.raises(FabricationError, match=FAKE):
        agent(model(SEARCH, reply), [search_tool(), ask_user], on_fail="raise").invoke(
            ASKED, THREAD
        )


@pytest.mark.parametrize("place", ["before", "after"])
def test_context_that_another_middleware_adds_counts(ask, place):
    context = dynamic_prompt(lambda request: REFUNDS.page_content)
    report = report_of(ask(agent(model(HONEST), **{place: [context]})))
    assert (report.verdict, report.run.evidence_from) == ("grounded", ("prompt",))


def test_tool_results_cleared_from_the_prompt_still_count():
    clearing = ContextEditingMiddleware(edits=[ClearToolUsesEdit(trigger=1, keep=0)])
    llm = model(SEARCH, HONEST)
    assert report_of(agent(llm, before=[clearing]).invoke(ASKED, THREAD)).verdict == "grounded"
    assert REAL not in str(llm.prompts[-1])


def test_a_summary_of_the_thread_proves_nothing_and_blocks_nothing():
    summarising = SummarizationMiddleware(
        model(HONEST), trigger=("messages", 5), keep=("messages", 1)
    )
    guarded = agent(model(SEARCH, "Found it.", "Yes.", HONEST), before=[summarising])
    for asked in (QUESTION, "Are you sure?", "The link, please."):
        state = guarded.invoke({"messages": [asked]}, THREAD)
    assert "tool" not in [message.type for message in state["messages"]]
    assert [f.code for f in report_of(state).flags if f.text == REAL] == ["from_earlier_answer"]


def test_an_answer_from_another_middlewares_cache_is_checked():
    cache = wrap_model_call(
        lambda request, handler: ModelResponse([AIMessage(INVENTED)]), name="cache"
    )
    with pytest.raises(FabricationError):
        agent(model(HONEST), after=[cache], on_fail="raise").invoke(ASKED, THREAD)


def test_an_interrupted_turn_has_no_stale_report_and_is_checked_when_it_resumes():
    approval = HumanInTheLoopMiddleware(interrupt_on={"search": True})
    guarded = agent(model("Hello!", SEARCH, HONEST), before=[approval])
    guarded.invoke({"messages": ["Hi"]}, THREAD)
    assert report_of(guarded.invoke(ASKED, THREAD)) is None
    resumed = guarded.invoke(Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert (report_of(resumed).verdict, report_of(resumed).question) == ("grounded", QUESTION)


def test_the_citation_policy_is_injected_and_is_no_evidence():
    llm, reports = model(SEARCH, HONEST), []
    middleware = GroundingMiddleware(citation_policy=True, on_report=reports.append)
    create_agent(llm, [search_tool()], system_prompt="Be brief.", middleware=[middleware]).invoke(
        ASKED
    )
    system = llm.prompts[-1][0].text
    assert system.startswith("Be brief.\n\n")
    assert "Read(" in system
    assert texts(reports[0], Role.INSTRUCTIONS)[0] == "Be brief."


def test_the_handler_observes_an_agent(observe):
    report = observe(
        create_agent(model(SEARCH, f"{HONEST} Or {FAKE} too."), [search_tool()]), ASKED
    )
    assert (blocked(report), report.question) == ([FAKE], QUESTION)
    assert texts(report) == [REFUNDS.page_content, SHIPPING.page_content]


def test_the_handler_reads_an_agents_structured_response(observe):
    llm = model(SEARCH, calls("Link", id="a", url=FAKE))
    assert blocked(
        observe(create_agent(llm, [search_tool()], response_format=ToolStrategy(Link)), ASKED)
    ) == [FAKE]


def test_a_handler_beside_the_middleware_sees_only_the_final_answer(observe):
    report = observe(agent(model(SEARCH, INVENTED, HONEST), on_fail="retry"), ASKED, **THREAD)
    assert (report.answer, report.verdict) == (HONEST, "grounded")
    assert not any(FAKE in source.text for source in report.sources)


def test_guard_wraps_an_agent_with_a_checkpointer():
    guarded = guard(
        create_agent(
            model(SEARCH, "Found it.", HONEST), [search_tool()], checkpointer=InMemorySaver()
        )
    )
    guarded.invoke(ASKED, THREAD)
    assert guarded.invoke(ASKED, THREAD)["grounding"].verdict == "grounded"


@pytest.mark.parametrize("inner", [HONEST, INVENTED])
def test_what_a_model_wrote_inside_a_return_direct_tool_is_checked(ask, inner):
    @tool(return_direct=True)
    def search(query: str) -> str:
        """Answers from the help pages."""
        return rag(model(inner)).invoke(query)

    state = ask(agent(model(SEARCH), [search]))
    guarded = guard(create_agent(model(SEARCH), [search])).invoke(ASKED)

    assert state["messages"][-1].text == inner
    for report in (report_of(state), report_of(guarded)):
        assert (report.answer, blocked(report)) == (inner, [FAKE] * (inner == INVENTED))


def test_a_tool_that_finds_nothing_does_not_prove_the_models_query():
    @tool
    def search(query: str) -> str:
        """Searches the help pages."""
        return f"No results for {query}"

    llm = model(calls("search", query=FAKE), INVENTED)

    assert FAKE in blocked(report_of(agent(llm, [search]).invoke(ASKED, THREAD)))


def test_a_draft_that_a_guarded_graph_saved_does_not_excuse_its_repeat():
    graph = create_agent(model(SEARCH, INVENTED), [search_tool()], checkpointer=InMemorySaver())
    guarded = guard(graph, on_fail="raise")

    for _ in range(2):
        with pytest.raises(FabricationError):
            guarded.invoke(ASKED, THREAD)
