import json
from operator import itemgetter

import pytest
from langchain_classic.chains import RetrievalQA, create_retrieval_chain
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.tools import tool
from langgraph.graph import START, MessagesState, StateGraph
from pydantic import BaseModel

from grounding_lc import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    UncheckedError,
    guard,
    report_of,
)
from tests.langchain_adapter.kit import (
    FAKE,
    HONEST,
    INVENTED,
    QUESTION,
    REAL,
    Shelf,
    blocked,
    calls,
    collect,
    model,
    prompted,
    rag,
)


class Link(BaseModel):
    url: str


def retrieval_chain(llm, retriever=None):
    prompt = ChatPromptTemplate.from_messages([("system", "{context}"), ("human", "{input}")])
    return create_retrieval_chain(retriever or Shelf(), create_stuff_documents_chain(llm, prompt))


def graph_around(chain):
    def answer(state: MessagesState):
        return {"messages": [chain.invoke(state["messages"][-1].text)]}

    return StateGraph(MessagesState).add_node(answer).add_edge(START, "answer").compile()


def test_warn_logs_and_returns_what_the_chain_returned(run, caplog):
    assert run(guard(rag(model(INVENTED)))) == INVENTED
    assert FAKE in caplog.text


def test_the_report_rides_on_a_dict(run):
    output = run(guard(retrieval_chain(model(INVENTED))), {"input": QUESTION})
    assert output.keys() == {"input", "context", "answer", "grounding"}
    assert (output["answer"], blocked(output["grounding"])) == (INVENTED, [FAKE])
    assert report_of(output) == output["grounding"]


@pytest.mark.parametrize("streams", [True, False])
def test_the_report_rides_on_a_message_as_plain_data(run, streams):
    message = run(guard(prompted() | model(INVENTED, disable_streaming=not streams)))
    assert (message.text, blocked(report_of(message))) == (INVENTED, [FAKE])
    assert "Parcels" not in json.dumps(message.response_metadata)


@pytest.mark.parametrize("on_fail", ["warn", "raise"])
def test_output_and_report_as_a_pair(run, on_fail):
    output, report = run(guard(rag(model(HONEST)), on_fail=on_fail, return_report=True))
    assert (output, report.verdict, report.question) == (HONEST, "grounded", QUESTION)


@pytest.mark.parametrize(
    ("build", "given", "text"),
    [
        (rag, QUESTION, str),
        (lambda llm: prompted() | llm, QUESTION, lambda message: message.text),
        (retrieval_chain, {"input": QUESTION}, itemgetter("answer")),
    ],
)
class TestEachShapeOfOutput:
    def test_annotate(self, run, build, given, text):
        answer = text(run(guard(build(model(INVENTED)), on_fail="annotate"), given))
        assert answer.startswith(f"{INVENTED}\n\nNote:")
        assert (answer.count("Note:"), answer.count(FAKE)) == (1, 2)

    def test_raise(self, run, build, given, text):
        assert text(run(guard(build(model(HONEST)), on_fail="raise"), given)) == HONEST
        with pytest.raises(FabricationError, match=FAKE):
            run(guard(build(model(INVENTED)), on_fail="raise"), given)

    def test_retry(self, run, build, given, text):
        assert text(run(guard(build(model(INVENTED, HONEST)), on_fail="retry"), given)) == HONEST

    def test_a_function_replaces_the_answer(self, run, build, given, text):
        chain = guard(build(model(INVENTED)), on_fail=lambda report: "Ask a person.")
        assert text(run(chain, given)) == "Ask a person."


def test_a_retry_calls_only_the_model_with_its_prompt_its_draft_and_the_feedback(run):
    llm, shelf = model(INVENTED, HONEST), Shelf()
    _, report = run(guard(rag(llm, retriever=shelf), on_fail="retry", return_report=True))
    first, (*prompt, draft, feedback) = llm.prompts
    assert (prompt, draft.text, shelf.queries) == (first, INVENTED, [QUESTION])
    assert FAKE in feedback.text
    assert REAL in feedback.text
    assert [(a.answer, a.verdict) for a in report.attempts] == [
        (INVENTED, "ungrounded"),
        (HONEST, "grounded"),
    ]


def test_a_repeated_fabrication_fails_again_and_stops_early(run):
    llm = model(INVENTED)
    with pytest.raises(FabricationError) as raised:
        run(guard(rag(llm), on_fail="retry"))
    assert len(llm.prompts) == len(raised.value.report.attempts) == 2


def test_retries_are_bounded(run):
    llm = model(*(f"See https://acme.io/page{letter} now." for letter in "abcdef"))
    with pytest.raises(FabricationError):
        run(guard(rag(llm), on_fail="retry"))
    assert len(llm.prompts) == 4
    assert "pagec" in llm.prompts[-1][-2].text


def test_an_outer_handler_does_not_take_feedback_or_a_note_for_evidence(run):
    handler = GroundingCallbackHandler()
    only_other = {"on_fail": "retry", "block_on": ["fabricated"]}
    run(guard(rag(model(INVENTED, HONEST)), **only_other), callbacks=[handler])
    assert (handler.last.answer, handler.last.verdict) == (HONEST, "grounded")
    assert not any(FAKE in source.text for source in handler.last.sources)
    run(guard(rag(model(INVENTED)), on_fail="annotate"), callbacks=[handler])
    assert blocked(handler.last) == [FAKE]


def as_json(url):
    return json.dumps({"link": url})


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda: rag(model(as_json(FAKE), as_json(REAL)), JsonOutputParser()), lambda o: o["link"]),
        (
            lambda: (
                prompted()
                | model(calls("Link", url=FAKE), calls("Link", url=REAL)).with_structured_output(
                    Link
                )
            ),
            lambda o: o.url,
        ),
        (
            lambda: (
                prompted()
                | model(calls("Link", url=FAKE), calls("Link", url=REAL)).with_structured_output(
                    Link, include_raw=True
                )
            ),
            lambda o: o["parsed"].url,
        ),
        (lambda: rag(model(FAKE, REAL).bind(stop=["."]).with_retry()), str),
        (lambda: rag(model(KeyError()).with_fallbacks([model(FAKE, REAL)])), str),
        (
            lambda: rag(model(FAKE, REAL).configurable_fields(model_name=ConfigurableField("m"))),
            str,
        ),
        (lambda: rag(FakeListLLM(responses=[FAKE, REAL])), str),
        (
            lambda: prompted() | model(FAKE, REAL) | (lambda m: {"reply": m.text}),
            lambda o: o["reply"],
        ),
        (lambda: rag(model(FAKE, REAL)).with_config(run_name="shop"), str),
    ],
)
def test_a_retry_reaches_the_model_in_each_form(run, build, expected):
    assert expected(run(guard(build(), on_fail="retry"))) == REAL


def test_a_bare_model_can_be_guarded_inside_a_chain(run):
    assert (
        run(prompted() | guard(model(INVENTED, HONEST), on_fail="retry") | StrOutputParser())
        == HONEST
    )


def test_where_the_model_is_out_of_reach_it_can_be_given(run):
    llm = model(INVENTED, HONEST)
    chain = RetrievalQA.from_chain_type(llm, retriever=Shelf())
    with pytest.raises(ValueError, match="model="):
        guard(chain, on_fail="retry")
    assert run(guard(chain, on_fail="retry", model=llm))["result"] == HONEST


@tool
def send(text: str) -> str:
    """Send a mail."""
    return text


@pytest.mark.parametrize(
    ("chain", "fix"),
    [
        (rag(model(HONEST)) | send, "model="),
        (rag(model(HONEST)) | (lambda text: send.invoke(text)), "model="),
        (graph_around(prompted() | model(HONEST)), "GroundingMiddleware"),
        (rag(model(HONEST), GroundedOutputParser()), "plain parser"),
    ],
)
def test_construction_says_where_it_cannot_retry(chain, fix):
    with pytest.raises(ValueError, match=fix):
        guard(chain, on_fail="retry")


def test_a_tool_that_construction_could_not_see_is_not_run_twice():
    llm, tools = model(INVENTED, HONEST), {"send": send}
    with pytest.raises(FabricationError):
        guard(rag(llm) | (lambda text: tools["send"].invoke(text)), on_fail="retry").invoke(
            QUESTION
        )
    assert len(llm.prompts) == 1


def test_under_warn_tokens_stream_as_before():
    reports, chain = [], rag(model(INVENTED))
    stream = guard(chain, on_report=reports.append).stream(QUESTION)
    first = next(stream)
    assert reports == []
    assert [first, *stream] == list(chain.stream(QUESTION))
    assert blocked(reports[0]) == [FAKE]


async def test_under_warn_events_stream_as_before():
    events = await collect(guard(rag(model(HONEST))).astream_events(QUESTION))
    tokens = [e["data"]["chunk"].text for e in events if e["event"] == "on_chat_model_stream"]
    assert "".join(tokens) == HONEST


@pytest.mark.parametrize("on_fail", ["raise", "retry"])
async def test_no_unchecked_text_reaches_a_stream(on_fail):
    chain = guard(rag(model(INVENTED)), on_fail=on_fail)
    with pytest.raises(FabricationError):
        next(chain.stream(QUESTION))
    with pytest.raises(FabricationError):
        await anext(chain.astream(QUESTION))


@pytest.mark.parametrize(
    "build", [rag, lambda llm: rag(llm.bind(stop=["x"])).with_config(tags=["a"])]
)
async def test_a_rejected_draft_reaches_no_event(build):
    chain = RunnableLambda(str.strip) | guard(build(model(INVENTED, HONEST)), on_fail="retry")
    events = str(await collect(chain.astream_events(QUESTION)))
    assert HONEST in events
    assert FAKE not in events


def test_a_rejected_draft_does_not_reach_an_outer_graphs_stream():
    graph = graph_around(guard(prompted() | model(INVENTED, HONEST), on_fail="retry"))
    chunks = graph.stream({"messages": [QUESTION]}, stream_mode="messages")
    assert "".join(message.text for message, _ in chunks) == HONEST


@pytest.mark.parametrize("mode", ["updates", "values", "messages"])
def test_a_graph_streams_in_each_of_its_modes(mode):
    reports, graph, given = [], graph_around(prompted() | model(INVENTED)), {"messages": [QUESTION]}
    chunks = list(guard(graph, on_report=reports.append).stream(given, stream_mode=mode))
    assert list(map(type, chunks)) == list(map(type, graph.stream(given, stream_mode=mode)))
    assert blocked(reports[0]) == [FAKE]
    with pytest.raises(FabricationError):
        next(guard(graph, on_fail="raise").stream(given, stream_mode=mode))


def test_a_graphs_last_message_is_annotated():
    graph = guard(graph_around(prompted() | model(INVENTED)), on_fail="annotate")
    assert "Note:" in graph.invoke({"messages": [QUESTION]})["messages"][-1].text


def test_outer_handlers_still_see_the_inner_runs(run):
    class Counter(BaseCallbackHandler):
        ends = 0

        def on_llm_end(self, response, **event):
            self.ends += 1

    counter = Counter()
    run(guard(rag(model(INVENTED, HONEST)), on_fail="retry"), callbacks=[counter])
    assert counter.ends == 2


def test_parsed_values_have_no_place_for_a_note_so_it_is_logged(run, caplog):
    output = run(guard(rag(model(as_json(FAKE)), JsonOutputParser()), on_fail="annotate"))
    assert (output["link"], blocked(output["grounding"])) == (FAKE, [FAKE])
    assert "no place for a note" in caplog.text


def test_content_blocks_are_kept_when_annotated():
    llm = model(AIMessage([{"type": "text", "text": INVENTED}]))
    message = guard(prompted() | llm, on_fail="annotate").invoke(QUESTION)
    assert [block["text"][:7] for block in message.content] == ["Refunds", "\n\nNote:"]


def test_an_abandoned_stream_is_reported_as_incomplete():
    reports = []
    stream = guard(rag(model(HONEST)), on_report=reports.append).stream(QUESTION)
    next(stream)
    stream.close()
    assert [report.reason for report in reports] == ["incomplete_answer"]


async def test_an_abandoned_async_stream_is_reported_as_incomplete():
    reports = []
    stream = guard(rag(model(HONEST)), on_report=reports.append).astream(QUESTION)
    await anext(stream)
    await stream.aclose()
    assert [report.reason for report in reports] == ["incomplete_answer"]


@pytest.mark.parametrize("returned", [INVENTED, None])
def test_what_cannot_be_checked_raises_its_own_error(run, returned):
    with pytest.raises(UncheckedError):
        run(guard(lambda _: returned, on_fail="raise"))
    assert run(guard(lambda _: returned, on_fail="raise", on_unchecked="warn")) == returned


@pytest.mark.parametrize(
    ("chain", "options", "fix"),
    [
        ("chain", {}, "Runnable"),
        (StateGraph(MessagesState), {}, "compile"),
        (len, {"model": "gpt-4o"}, "itself"),
    ],
)
def test_bad_arguments_name_the_fix(chain, options, fix):
    with pytest.raises(TypeError, match=fix):
        guard(chain, **options)
