import asyncio
import gc
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda, RunnableParallel

from grounding_core import Check, Checker
from grounding_lc import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    guard,
    runs,
)
from tests.langchain_adapter.kit import (
    FAKE,
    HONEST,
    INVENTED,
    QUESTION,
    REAL,
    REFUNDS,
    SHIPPING,
    Shelf,
    blocked,
    calls,
    collect,
    model,
    prompted,
    rag,
    texts,
)


class Probe(Check):
    name = "probe"

    def __init__(self, action):
        self.action = action

    def find(self, answer):
        self.action()
        return []

    def judge(self, found, context):
        return []


def test_an_honest_answer_passes_against_what_was_retrieved(observe):
    report = observe(rag(model(HONEST)))
    assert (report.verdict, report.question, report.answer) == ("grounded", QUESTION, HONEST)
    assert texts(report) == [REFUNDS.page_content, SHIPPING.page_content]
    assert report.sources[0].path == "docs/refunds.md"


def test_a_fabrication_is_reported_and_the_run_is_unchanged(run):
    handler = GroundingCallbackHandler()
    assert run(rag(model(INVENTED)), callbacks=[handler]) == INVENTED
    assert blocked(handler.last) == [FAKE]
    assert REAL in handler.last.blocking[0].suggestions


def test_the_report_describes_its_run(run):
    handler, run_id = GroundingCallbackHandler(), uuid.uuid4()
    run(rag(model(HONEST)), callbacks=[handler], run_id=run_id, tags=["shop"], metadata={"user": 7})
    info = handler.get(run_id).run
    assert (info.tags, info.metadata["user"], info.evidence_from) == (("shop",), 7, ("retriever",))
    assert info.model == "gpt-4o-2024-08-06"
    assert info.time is not None


def own_document(query):
    return [Document(f"The page is https://acme.io/{query}/page for you.")]


def echo_context(messages):
    return messages[0].text.rpartition("\n")[2]


@pytest.mark.parametrize("mode", ["threads", "batch", "streams", "abatch", "astreams", "events"])
def test_200_concurrent_runs_each_get_their_own_documents(mode):
    handler = GroundingCallbackHandler()
    chain = rag(model(echo_context), retriever=Shelf(documents=own_document))
    config, asked = {"callbacks": [handler]}, [f"q{number}" for number in range(200)]

    async def together(stream):
        await asyncio.gather(*(collect(stream(question, config)) for question in asked))

    with ThreadPoolExecutor(16) as pool:
        {
            "threads": lambda: list(pool.map(lambda q: chain.invoke(q, config), asked)),
            "batch": lambda: chain.batch(asked, config),
            "streams": lambda: list(pool.map(lambda q: list(chain.stream(q, config)), asked)),
            "abatch": lambda: asyncio.run(chain.abatch(asked, config)),
            "astreams": lambda: asyncio.run(together(chain.astream)),
            "events": lambda: asyncio.run(together(chain.astream_events)),
        }[mode]()
    assert sorted(report.question for report in handler.reports) == sorted(asked)
    for report in handler.reports:
        assert texts(report) == [own_document(report.question)[0].page_content]
        assert report.verdict == "grounded"


def test_a_handler_on_the_model_alone_uses_the_prompt(run):
    handler = GroundingCallbackHandler()
    run(rag(model(f"{HONEST} See {FAKE} too.", callbacks=[handler])))
    (report,) = handler.reports
    assert (blocked(report), report.run.evidence_from) == ([FAKE], ("prompt",))


def test_a_handler_on_a_sub_chain_treats_it_as_the_root(run):
    handler = GroundingCallbackHandler()
    run(RunnableLambda(str.strip) | rag(model(INVENTED)).with_config(callbacks=[handler]) | len)
    (report,) = handler.reports
    assert (blocked(report), report.run.evidence_from) == ([FAKE], ("retriever",))


def test_a_handler_attached_twice_reports_once(run):
    handler = GroundingCallbackHandler()
    run(rag(model(HONEST)).with_config(callbacks=[handler]), callbacks=[handler, handler])
    assert [report.verdict for report in handler.reports] == ["grounded"]


def test_answers_side_by_side_are_all_checked(observe):
    report = observe(RunnableParallel(first=rag(model(INVENTED)), second=rag(model(HONEST))))
    assert blocked(report) == [FAKE]
    assert HONEST in report.answer


@pytest.mark.parametrize("chunks", [1, 3])
@pytest.mark.parametrize(
    "build", [rag, lambda llm: prompted() | llm, lambda llm: llm, lambda llm: guard(rag(llm))]
)
def test_a_sync_stream_closed_early_is_incomplete(build, chunks):
    handler = GroundingCallbackHandler()
    stream = build(model(INVENTED)).stream(QUESTION, {"callbacks": [handler]})
    for _ in range(chunks):
        next(stream)
    stream.close()
    gc.collect()
    assert [(r.reason, r.passed) for r in handler.reports] == [("incomplete_answer", False)]
    assert not handler._open


async def test_an_async_stream_closed_early_is_incomplete():
    handler = GroundingCallbackHandler()
    stream = rag(model(HONEST)).astream(QUESTION, {"callbacks": [handler]})
    await anext(stream)
    await stream.aclose()
    await asyncio.sleep(0.05)
    assert [report.reason for report in handler.reports] == ["incomplete_answer"]


class Stuck(Shelf):
    async def _aget_relevant_documents(self, query, *, run_manager):
        await asyncio.Event().wait()


@pytest.mark.parametrize(
    "start",
    [
        lambda c, config: c.ainvoke(QUESTION, config),
        lambda c, config: collect(c.astream(QUESTION, config)),
    ],
)
async def test_a_run_cancelled_in_its_retriever_is_incomplete_and_freed(start):
    handler = GroundingCallbackHandler()
    task = asyncio.create_task(
        start(rag(model(HONEST), retriever=Stuck()), {"callbacks": [handler]})
    )
    while not any(run.kind is runs.RunKind.RETRIEVER for run in list(handler._open.values())):
        await asyncio.sleep(0.001)
    task.cancel()
    await asyncio.wait([task])
    del task
    await asyncio.sleep(0.01)
    assert [report.reason for report in handler.reports] == ["incomplete_answer"]
    assert not any(run.root.steps for run in handler._open.values())


def test_streams_that_are_merely_held_are_capped(monkeypatch):
    monkeypatch.setattr(runs, "MAX_OPEN_RUNS", 12)
    handler = GroundingCallbackHandler()
    held = [rag(model(HONEST)).stream(QUESTION, {"callbacks": [handler]}) for _ in range(10)]
    for stream in held:
        next(stream)
    assert len(handler._open) <= 12
    assert {report.reason for report in handler.reports} == {"incomplete_answer"}


def test_a_failed_run_is_reported_and_keeps_its_own_error(run):
    handler = GroundingCallbackHandler()
    with pytest.raises(ConnectionError):
        run(rag(model(ConnectionError("key sk-secret"))), callbacks=[handler])
    assert (handler.last.reason, handler.last.detail) == ("error", "the run raised ConnectionError")


def test_a_parsers_verdict_is_kept_when_it_raises(run):
    handler, run_id = GroundingCallbackHandler(), uuid.uuid4()
    with pytest.raises(FabricationError):
        run(rag(model(INVENTED), GroundedOutputParser()), callbacks=[handler], run_id=run_id)
    assert blocked(handler.get(run_id)) == [FAKE]


def test_a_check_and_a_sink_that_raise_do_not_break_the_run(run, caplog):
    handler = GroundingCallbackHandler(
        checker=Checker(extra_checks=[Probe(lambda: 1 / 0)]), on_report=lambda report: {}["sink"]
    )
    assert run(rag(model(HONEST)), callbacks=[handler]) == HONEST
    assert (handler.last.reason, handler.last.passed) == ("error", False)
    assert "on_report raised" in caplog.text


def test_batch_with_return_exceptions_is_undisturbed():
    handler = GroundingCallbackHandler()
    llm = model(lambda messages: KeyError() if messages[-1].text == "fail" else INVENTED)
    outputs = rag(llm).batch(["ok", "fail"], {"callbacks": [handler]}, return_exceptions=True)
    assert (outputs[0], type(outputs[1])) == (INVENTED, KeyError)
    assert sorted(report.verdict for report in handler.reports) == ["unchecked", "ungrounded"]


@pytest.mark.parametrize(
    ("reply", "detail"),
    [("", "empty"), ("  \n", "empty"), (calls("search", query=FAKE), "only calls tools")],
)
def test_a_reply_without_text_is_nothing_to_check(observe, reply, detail):
    report = observe(prompted() | model(reply))
    assert (report.reason, report.passed) == ("nothing_to_check", True)
    assert detail in report.detail


@pytest.mark.parametrize(
    "chain", [rag(model(HONEST)) | (lambda _: None), RunnableLambda(lambda _: {"rows": 3})]
)
def test_a_run_that_returns_no_answer_does_not_pass(observe, chain):
    report = observe(chain)
    assert (report.reason, report.passed) == ("incomplete_answer", False)


def test_an_answer_with_no_evidence_at_all_does_not_pass(observe):
    report = observe(RunnableLambda(lambda _: INVENTED))
    assert (report.reason, report.passed) == ("no_evidence_captured", False)


def test_empty_retrieval_supports_nothing(observe):
    report = observe(rag(model(HONEST), retriever=Shelf(documents=[])))
    assert (blocked(report), report.run.evidence_from) == ([REAL], ("retriever",))


def test_reasoning_is_not_part_of_the_answer(observe):
    blocks = [
        {"type": "reasoning", "reasoning": INVENTED},
        {"type": "text", "text": f"<think>{INVENTED}</think>{HONEST}"},
    ]
    assert observe(prompted() | model(AIMessage(blocks))).verdict == "grounded"


def test_metadata_that_contains_itself_gives_a_stated_error(observe):
    loop = {}
    loop["self"] = loop
    report = observe(
        rag(model(HONEST), retriever=Shelf(documents=[Document(HONEST, metadata=loop)]))
    )
    assert (report.reason, report.answer) == ("error", HONEST)


def test_a_retriever_on_its_own_gives_no_report():
    handler = GroundingCallbackHandler()
    Shelf().invoke(QUESTION, {"callbacks": [handler]})
    assert handler.reports == []


def test_reports_are_bounded():
    handler = GroundingCallbackHandler(max_reports=2)
    rag(model(HONEST)).batch([QUESTION] * 5, {"callbacks": [handler]})
    assert len(handler.reports) == 2


def test_on_fail_is_refused_with_the_fix():
    with pytest.raises(TypeError, match="guard"):
        GroundingCallbackHandler(on_fail="raise")


@pytest.mark.parametrize("entry", ["handler", "model handler", "parser", "guard"])
async def test_a_large_check_leaves_the_event_loop_free(entry):
    loop, loop_ran, reports = asyncio.get_running_loop(), threading.Event(), []

    def wait_for_the_loop():
        loop.call_soon_threadsafe(loop_ran.set)
        assert loop_ran.wait(5)

    options = {
        "checker": Checker(only=["url"], extra_checks=[Probe(wait_for_the_loop)]),
        "on_report": reports.append,
    }
    handler, llm = GroundingCallbackHandler(**options), model(HONEST)
    large = Shelf(documents=[Document(f"{HONEST}\n" * 1000)])
    await {
        "handler": lambda: rag(llm, retriever=large).with_config(callbacks=[handler]),
        "model handler": lambda: rag(model(HONEST, callbacks=[handler]), retriever=large),
        "parser": lambda: rag(llm, GroundedOutputParser(**options), retriever=large),
        "guard": lambda: guard(rag(llm, retriever=large), **options),
    }[entry]().ainvoke(QUESTION)
    assert [report.verdict for report in reports] == ["grounded"]


async def test_a_sync_call_inside_a_running_loop_is_checked():
    handler = GroundingCallbackHandler()
    rag(model(INVENTED)).invoke(QUESTION, {"callbacks": [handler]})
    assert blocked(handler.last) == [FAKE]
