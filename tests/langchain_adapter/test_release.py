"""release="sentence", in every stream that a chain, a graph or an agent has."""

import asyncio
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import ModelRetryMiddleware, PIIMiddleware
from langchain_core.documents import Document
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.outputs import ChatGenerationChunk
from langchain_core.runnables import RunnableParallel, RunnablePassthrough
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph

from grounding_lc import FabricationError, GroundingMiddleware, UncheckedError, guard, report_of
from grounding_lc.outputs import joined
from tests.langchain_adapter.kit import (
    ASKED,
    GOOD,
    PRICE_QUESTION,
    PRICES,
    PROMPT,
    SEARCH,
    THREAD,
    ScriptedModel,
    Shelf,
    calls,
    collect,
    model,
    prompted,
    search,
    stuff,
)

FEE = " A handling fee of $47 applies."
RETURNS = "Returns are free for 30 days" + ", and the returns are free" * 10 + "."
REST = " It takes two days.\n\n" + " ".join([RETURNS] * 5)
HONEST, INVENTED = GOOD + REST, GOOD + FEE + REST
SHELF = Shelf(documents=[Document(PRICES)])


class Counting(ScriptedModel):
    """Knows how much of its replies it has written."""

    written: int = 0

    def _stream(self, *arguments, **options):
        for chunk in super()._stream(*arguments, **options):
            self.written += len(chunk.text)
            yield chunk


def chain(llm):
    return prompted(SHELF) | llm | StrOutputParser()


def with_documents(llm):
    answer = RunnablePassthrough.assign(context=lambda given: stuff(given["context"]))
    retrieve = RunnableParallel(context=SHELF, question=RunnablePassthrough())
    return retrieve.assign(answer=answer | PROMPT | llm | StrOutputParser())


def node_around(guarded, is_async=False):
    def answer(state):
        return {"messages": [guarded.invoke(PRICE_QUESTION)]}

    async def aanswer(state):
        return {"messages": [await guarded.ainvoke(PRICE_QUESTION)]}

    graph = StateGraph(MessagesState).add_node("answer", aanswer if is_async else answer)
    return graph.add_edge(START, "answer").compile()


def agent(llm, *, before=(), after=(), **options):
    middleware = [*before, GroundingMiddleware(release="sentence", **options), *after]
    return create_agent(llm, [search], middleware=middleware, checkpointer=InMemorySaver())


def said(pair):
    return pair[0].text if isinstance(pair[0], AIMessage) else ""


def token(event):
    return event["data"]["chunk"].text if event["event"] == "on_chat_model_stream" else ""


def by_sentence(runnable, **options):
    return guard(runnable, release="sentence", **options)


def guarded_agent(llm, **options):
    return by_sentence(create_agent(llm, [search]), model=llm, **options)


# Each gives what to stream, given a model and the options, and reads a chunk's text.
CHAINS = {
    "text": (lambda llm, **o: by_sentence(chain(llm), **o), str),
    "messages": (lambda llm, **o: by_sentence(prompted(SHELF) | llm, **o), lambda c: c.text),
    "dict": (lambda llm, **o: by_sentence(with_documents(llm), **o), lambda c: c.get("answer", "")),
}
GRAPHS = {
    "middleware": agent,
    "guarded graph": guarded_agent,
    "guard in a node": lambda llm, **o: node_around(by_sentence(prompted(SHELF) | llm, **o)),
}
WAYS = [
    *((name, mode) for name in (*CHAINS, *GRAPHS) for mode in ("stream", "astream")),
    ("text", "astream_events"),
    ("middleware", "astream_events"),
]


class Streamed:
    """Streams an answer in one way, and keeps what arrived even if the stream then raises."""

    def __init__(self, name, mode):
        self.name, self.mode = name, mode
        self.pieces, self.reports, self.written_at_first = [], [], None

    def __call__(self, *replies, **options):
        steps = [SEARCH] if self.name in ("middleware", "guarded graph") else []
        self.llm = Counting(replies=[*steps, *replies])
        build, read = CHAINS.get(self.name) or (GRAPHS[self.name], said)
        runnable = build(self.llm, on_report=self.reports.append, **options)
        given, how = (
            (PRICE_QUESTION, {}) if self.name in CHAINS else (ASKED, {"stream_mode": "messages"})
        )
        if self.mode == "astream_events":
            read, how = token, {}
        chunks = getattr(runnable, self.mode)(given, THREAD, **how)

        async def drain():
            async for chunk in chunks:
                self._keep(read(chunk))

        for chunk in chunks if self.mode == "stream" else asyncio.run(drain()) or ():
            self._keep(read(chunk))
        return self.text

    def _keep(self, text):
        if text and not self.pieces:
            self.written_at_first = self.llm.written
        self.pieces += [text] if text else []

    @property
    def text(self):
        return "".join(self.pieces)


@pytest.fixture(params=WAYS, ids=" ".join)
def streamed(request):
    return Streamed(*request.param)


def test_an_honest_answer_arrives_whole_and_in_sentences(streamed):
    assert streamed(HONEST, on_fail="raise") == HONEST
    assert streamed.pieces[0] == GOOD
    if streamed.name in CHAINS and streamed.mode != "astream_events":  # the others run ahead
        assert streamed.written_at_first < len(HONEST) / 10
    (report,) = streamed.reports
    whole = guard(chain(model(HONEST)), return_report=True).invoke(PRICE_QUESTION).report
    assert [(c.text, c.status) for c in report.claims] == [(c.text, c.status) for c in whole.claims]
    assert report.run.model == "gpt-4o-2024-08-06"


def test_raise_lets_out_what_came_before_and_stops_the_model(streamed):
    with pytest.raises(FabricationError, match=r"\$47"):
        streamed(INVENTED, on_fail="raise")
    assert streamed.text == GOOD
    assert [report.verdict for report in streamed.reports] == ["ungrounded"]
    assert (streamed.llm.written < len(INVENTED)) == (streamed.name != "guarded graph")


def test_repair_skips_the_sentence(streamed):
    assert streamed(INVENTED, on_fail="repair") == HONEST
    (report,) = streamed.reports
    assert (report.passed, report.answer, len(report.repairs)) == (True, HONEST, 1)


@pytest.mark.parametrize("again", [REST.lstrip(), HONEST], ids=["goes on", "starts over"])
def test_retry_goes_on_from_what_was_released(streamed, again):
    assert streamed(INVENTED, again, on_fail="retry") == HONEST
    assert [attempt.verdict for attempt in streamed.reports[0].attempts] == [
        "ungrounded",
        "grounded",
    ]
    assert "$47" in streamed.llm.prompts[-1][-1].text


def test_the_cut_end_of_an_answer_does_not_get_out(streamed):
    cut = AIMessage(f"{GOOD} Returns are free for 3", response_metadata={"finish_reason": "length"})
    with pytest.raises(UncheckedError):
        streamed(cut, on_fail="raise")
    assert streamed.text == GOOD


def test_a_function_may_end_the_answer_in_its_own_words(streamed):
    assert streamed(INVENTED, on_fail=lambda report: "Ask us.") == f"{GOOD}\n\nAsk us."


def test_documents_go_ahead_and_the_sum_is_what_invoke_returns():
    guarded = by_sentence(with_documents(model(INVENTED)), on_fail="repair")
    chunks = list(guarded.stream(PRICE_QUESTION))
    whole, returned = joined(chunks), guarded.invoke(PRICE_QUESTION)
    assert list(chunks[0]) == ["context"]
    assert whole.pop("grounding").answer == returned.pop("grounding").answer == HONEST
    assert whole == returned


def test_pairs_have_the_report_in_the_last():
    guarded = by_sentence(chain(model(HONEST)), on_fail="raise", return_report=True)
    *first, last = guarded.stream(PRICE_QUESTION)
    assert {pair.report for pair in first} == {None}
    assert (joined([*first, last]).output, last.report.passed) == (HONEST, True)


class InBlocks(ScriptedModel):
    def _stream(self, messages, stop=None, run_manager=None, **options):
        thought = {"type": "reasoning", "reasoning": "Look it up.", "index": 0}
        yield ChatGenerationChunk(message=AIMessageChunk([thought]))
        for word in re.findall(r"\s*\S+", self._reply(messages).text):
            yield ChatGenerationChunk(
                message=AIMessageChunk([{"type": "text", "text": word, "index": 1}])
            )
        usage = {"input_tokens": 1, "output_tokens": 2, "total_tokens": 3}
        yield ChatGenerationChunk(message=AIMessageChunk([], usage_metadata=usage))


def test_a_messages_blocks_and_usage_survive():
    bare = prompted(SHELF) | InBlocks(replies=[HONEST])
    guarded = joined(list(by_sentence(bare, on_fail="raise").stream(PRICE_QUESTION)))
    plain = joined(list(bare.stream(PRICE_QUESTION)))
    assert (guarded.content, guarded.usage_metadata) == (plain.content, plain.usage_metadata)
    assert report_of(guarded).passed


def test_what_is_not_the_models_text_is_held_whole():
    parsed = prompted(SHELF) | model('{"answer": "' + GOOD + FEE + '"}') | JsonOutputParser()
    for on_fail in ("raise", "repair"):
        with pytest.raises(FabricationError):
            next(by_sentence(parsed, on_fail=on_fail).stream(PRICE_QUESTION))
    edited = chain(model(HONEST)) | str.upper
    assert list(by_sentence(edited, on_fail="raise").stream(PRICE_QUESTION)) == [HONEST.upper()]


def test_a_model_that_may_search_at_its_provider_is_held_until_that_is_known():
    searching = prompted(SHELF) | model(HONEST).bind(tools=[{"type": "web_search"}])
    chunks = list(by_sentence(searching, on_fail="raise").stream(PRICE_QUESTION))
    assert [chunk.text for chunk in chunks] == [HONEST]


def test_closing_the_stream_stops_the_model_and_passes_nothing():
    llm, reports = Counting(replies=[HONEST]), []
    chunks = by_sentence(chain(llm), on_fail="raise", on_report=reports.append).stream(
        PRICE_QUESTION
    )
    next(chunks)
    chunks.close()
    assert llm.written < len(HONEST)
    assert [report.reason for report in reports] == ["incomplete_answer"]


@pytest.mark.parametrize("on_fail", ["repair", "retry"])
def test_an_agents_history_holds_just_what_the_user_got(on_fail):
    guarded = agent(model(SEARCH, INVENTED, HONEST), on_fail=on_fail)
    streamed = [m for m, _ in guarded.stream(ASKED, THREAD, stream_mode="messages")]
    *_, last = history = guarded.get_state(THREAD).values["messages"]
    assert [message.type for message in history] == ["human", "ai", "tool", "ai"]
    assert joined([m for m in streamed if m.id == last.id]).text == last.text == HONEST
    assert streamed[0].tool_calls[0]["name"] == "search"
    assert report_of(streamed[-1]).passed
    assert "$47" not in str([streamed, history])


@pytest.mark.parametrize("build", [agent, guarded_agent])
def test_text_before_a_tool_call_streams_if_sound_and_never_ends_the_run(build):
    for narration, shown in (
        ("Let me look.", "Let me look."),
        ("It may help. It is $47.", "It may help."),
    ):
        llm = model(calls("search", narration, query="shipping"), GOOD)
        chunks = build(llm, on_fail="raise").stream(ASKED, THREAD, stream_mode="messages")
        assert "".join(map(said, chunks)) == shown + GOOD


def test_a_retry_may_go_back_to_the_tools():
    again = calls("search", id="again", query="fees")
    guarded = agent(
        model(SEARCH, INVENTED, again, "Returns are free for 30 days."), on_fail="retry"
    )
    text = "".join(map(said, guarded.stream(ASKED, THREAD, stream_mode="messages")))
    assert text == f"{GOOD} Returns are free for 30 days."
    assert len(report_of(guarded.get_state(THREAD).values).attempts) == 2


def test_a_guarded_graphs_other_modes_get_the_repaired_answer():
    graph = guarded_agent(model(SEARCH, INVENTED), on_fail="repair")
    chunks = list(graph.stream(ASKED, stream_mode=["messages", "values"], version="v2"))
    assert chunks[-1]["data"]["messages"][-1].text == HONEST
    assert "$47" not in str(chunks)


@pytest.mark.parametrize("place", ["before", "after"])
def test_nothing_gets_around_a_middleware_that_redacts(place):
    redacting = PIIMiddleware("price", detector=r"\$18", apply_to_output=True)
    guarded = agent(model(SEARCH, HONEST), on_fail="raise", **{place: [redacting]})
    text = "".join(map(said, guarded.stream(ASKED, THREAD, stream_mode="messages")))
    assert text == HONEST.replace("$18", "[REDACTED_PRICE]")


def test_stopping_the_model_is_no_failure_for_a_retrying_middleware():
    llm = model(SEARCH, INVENTED)
    guarded = agent(llm, on_fail="raise", after=[ModelRetryMiddleware(initial_delay=0)])
    with pytest.raises(FabricationError):
        list(guarded.stream(ASKED, THREAD, stream_mode="messages"))
    assert len(llm.prompts) == 2


async def test_concurrent_streams_do_not_mix():
    guarded = by_sentence(
        chain(model(lambda prompt: INVENTED if "!" in prompt[-1].text else HONEST)),
        on_fail="repair",
    )
    streams = (collect(guarded.astream(PRICE_QUESTION + "!" * (n % 2))) for n in range(4))
    assert {"".join(chunks) for chunks in await asyncio.gather(*streams)} == {HONEST}


async def test_a_guard_in_an_async_node_streams_too():
    graph = node_around(
        by_sentence(prompted(SHELF) | model(INVENTED), on_fail="repair"), is_async=True
    )
    pieces = list(map(said, await collect(graph.astream(ASKED, stream_mode="messages"))))
    assert (pieces[0], "".join(pieces)) == (GOOD, HONEST)


@pytest.mark.filterwarnings("ignore:.*stream_events.*deprecated")
@pytest.mark.parametrize("build", [agent, guarded_agent])
def test_version_3_of_the_events_gets_the_answer_whole(build):
    events = build(model(SEARCH, INVENTED), on_fail="repair").stream_events(
        ASKED, THREAD, version="v3"
    )
    assert "".join("".join(message.text) for message in events.messages) == HONEST


def test_a_question_that_a_retry_puts_through_a_tool_is_checked():
    asking = calls("ask_user", id="ask", question="The fee is $47. Is that all right?")
    guarded = agent(model(SEARCH, INVENTED, asking, GOOD), on_fail="retry", max_retries=1)
    with pytest.raises(FabricationError, match="47"):
        list(guarded.stream(ASKED, THREAD, stream_mode="messages"))


def test_a_graph_whose_last_model_only_grades_streams_the_answer_first():
    def answer(state):
        return {"messages": [(prompted(SHELF) | model(HONEST)).invoke(PRICE_QUESTION)]}

    def grade(state):
        model("Fine.").invoke(state["messages"])

    graph = StateGraph(MessagesState).add_sequence([answer, grade]).add_edge(START, "answer")
    chunks = by_sentence(graph.compile(), on_fail="raise").stream(ASKED, stream_mode="messages")
    assert "".join(map(said, chunks)) == f"{HONEST}Fine."


async def test_closing_an_async_stream_stops_the_model_and_passes_nothing():
    llm, reports, published = Counting(replies=[HONEST]), [], asyncio.Event()

    def on_report(report):
        reports.append(report)
        published.set()

    chunks = by_sentence(chain(llm), on_fail="raise", on_report=on_report).astream(PRICE_QUESTION)
    await anext(chunks)
    await chunks.aclose()
    await asyncio.wait_for(published.wait(), 10)
    assert llm.written < len(HONEST)
    assert [report.reason for report in reports] == ["incomplete_answer"]
