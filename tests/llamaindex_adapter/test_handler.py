import asyncio
import gc
import multiprocessing
import threading

import pytest
from llama_index.core import Document, VectorStoreIndex
from llama_index.core.callbacks import CallbackManager
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.response_synthesizers import get_response_synthesizer
from llama_index.core.schema import MetadataMode, TextNode
from llama_index_instrumentation.dispatcher import instrument_tags

from grounding_core import Check, Checker
from grounding_li import FabricationError, GroundingCallbackHandler, guard
from tests.llamaindex_adapter.fakes import (
    CHAT_KINDS,
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    POLICY,
    QUESTION,
    Fixed,
    ask,
    blocked,
    calls,
    chat_engine,
    documents_of,
    engine_for,
    model,
    query_engine,
)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", *CHAT_KINDS])
async def test_each_answer_gets_one_report_and_is_unchanged(handler, kind, mode):
    for answer, flagged in ((HONEST, []), (INVENTED, [FAKE])):
        handler.clear()
        _, text = await ask(engine_for(kind, mode, model(answer)), mode)
        [report] = handler.reports
        assert text == report.answer == answer
        assert blocked(report) == flagged
        assert (report.question, documents_of(report)) == (QUESTION, [POLICY])
        assert report.run.model == "gpt-4o"
        assert report.run.evidence_from == (("prompt",) if kind == "simple" else ("retriever",))


def test_a_real_index(handler):
    document = Document(text=POLICY, metadata={"file_path": "docs/refunds.md"})
    index = VectorStoreIndex.from_documents([document], embed_model=MockEmbedding(embed_dim=4))
    response = index.as_query_engine(llm=model(INVENTED)).query(QUESTION)
    source = handler.last.sources[0]
    assert (source.id, source.path) == (response.source_nodes[0].node_id, "docs/refunds.md")
    assert blocked(handler.last) == [FAKE]
    assert "grounding" not in response.metadata


def test_it_sees_runs_only_while_attached():
    engine, handler = query_engine(model(HONEST)), GroundingCallbackHandler()
    engine.query("before")
    with handler:
        with handler:
            engine.query("twice attached")
        engine.query("once attached")
    engine.query("between")
    handler.attach().attach()
    engine.query("attached")
    handler.detach()
    engine.query("after")
    questions = [report.question for report in handler.reports]
    assert questions == ["twice attached", "once attached", "attached"]


def test_a_stream_that_began_in_the_block_is_followed_after_it():
    with GroundingCallbackHandler() as handler:
        response = query_engine(model(INVENTED), streaming=True).query(QUESTION)
        assert handler.reports == []
    assert "".join(response.response_gen) == INVENTED
    assert blocked(handler.last) == [FAKE]


def test_a_tag_names_the_run(handler):
    with instrument_tags({"run_id": "request-7", "tenant": "acme"}):
        query_engine(model(HONEST)).query(QUESTION)
    assert handler.get("request-7").run.metadata == {"tenant": "acme"}
    assert handler.last.run.time.tzinfo is not None


def test_a_synthesizer_alone_is_a_run(handler):
    synthesizer = get_response_synthesizer(llm=model(INVENTED))
    synthesizer.synthesize(QUESTION, Fixed().retrieve(QUESTION))
    synthesizer.get_response(QUESTION, [POLICY])
    assert [(blocked(r), documents_of(r)) for r in handler.reports] == [([FAKE], [POLICY])] * 2


async def test_a_model_alone_is_checked_against_its_prompt(handler):
    llm = model(INVENTED)
    messages = [ChatMessage(POLICY, role="system"), ChatMessage(QUESTION)]
    llm.chat(messages)
    list(llm.stream_chat(messages))
    await llm.acomplete(f"{POLICY}\n{QUESTION}")  # ends twice, since it calls complete
    assert [(blocked(r), documents_of(r)) for r in handler.reports] == [([FAKE], [POLICY])] * 3
    assert handler.last.run.evidence_from == ("prompt",)


async def test_a_model_that_serves_one_call_through_another_gives_one_report(handler):
    messages = [ChatMessage(POLICY)]
    await MockLLM().achat(messages)
    async for _ in await MockLLM().astream_chat(messages):
        pass
    assert [report.failure for report in handler.reports] == [None, None]


def test_it_keeps_the_report_of_a_guard_that_raised(handler):
    with pytest.raises(FabricationError) as raised:
        guard(query_engine(model(INVENTED)), on_fail="retry").query(QUESTION)
    assert handler.reports == [raised.value.report]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", "context"])
async def test_a_guards_note_and_retries_are_not_its_business(handler, kind, mode):
    await ask(guard(engine_for(kind, mode, model(INVENTED)), on_fail="annotate"), mode)
    await ask(guard(engine_for(kind, mode, model(INVENTED, HONEST)), on_fail="retry"), mode)
    assert [(r.answer, blocked(r)) for r in handler.reports] == [(INVENTED, [FAKE]), (HONEST, [])]


@pytest.mark.parametrize("reply", ["", calls("search")], ids=["empty", "only a tool call"])
def test_a_reply_without_text_has_nothing_to_check(handler, reply):
    assert str(query_engine(model(reply)).query(QUESTION)) == "Empty Response"
    assert (handler.last.reason, handler.last.answer) == ("nothing_to_check", "")
    assert "reply was empty" in handler.last.detail


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", "context"])
async def test_empty_retrieval_is_stated(handler, kind, mode):
    await ask(engine_for(kind, mode, model(INVENTED), []), mode)
    assert handler.last.reason == "nothing_to_check"
    assert "retrieval found nothing" in handler.last.detail


def test_an_error_hidden_behind_empty_response_is_no_pass(handler):
    assert str(query_engine(model(ValueError("bad"))).query(QUESTION)) == "Empty Response"
    assert (handler.last.reason, handler.last.passed) == ("incomplete_answer", False)


def test_a_failed_run_is_an_error(handler):
    with pytest.raises(ConnectionError):
        query_engine(model(ConnectionError("down"))).query(QUESTION)
    assert handler.last.summary() == "unchecked (error): the run raised ConnectionError"


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize("mode", ["stream", "astream"])
@pytest.mark.parametrize("kind", ["query", "context"])
async def test_a_stream_that_breaks_is_an_error(handler, kind, mode):
    with pytest.raises(ConnectionError):
        await ask(engine_for(kind, mode, model("Refunds are BOOM")), mode)
    assert [report.reason for report in handler.reports] == ["error"]


async def test_a_cancelled_run_is_incomplete(handler):
    task = asyncio.create_task(query_engine(model(HONEST)).aquery(QUESTION))
    await asyncio.sleep(0)
    task.cancel()
    await asyncio.wait([task])
    assert handler.last.summary().startswith("unchecked (incomplete_answer): the run was cancelled")


@pytest.mark.parametrize("ending", ["closed", "dropped", "never read", "in a cycle"])
def test_an_abandoned_stream_is_incomplete(handler, ending):
    response = query_engine(model(HONEST), streaming=True).query(QUESTION)
    text = "" if ending == "never read" else next(response.response_gen)
    if ending == "closed":
        response.response_gen.close()
    if ending == "in a cycle":
        response.metadata["self"] = response
    del response
    if ending == "in a cycle":
        gc.collect()
    [report] = handler.reports
    assert (report.reason, report.answer, report.passed) == ("incomplete_answer", text, False)


async def test_an_abandoned_async_stream_is_incomplete(handler):
    response = await query_engine(model(HONEST), streaming=True).aquery(QUESTION)
    await anext(response.response_gen)
    await response.response_gen.aclose()
    stream = model(HONEST).stream_complete(POLICY)
    next(stream)
    del stream
    assert [report.reason for report in handler.reports] == ["incomplete_answer"] * 2


def test_a_chat_stream_is_checked_whole_since_it_is_saved_whole(handler):
    response = chat_engine("context", model(INVENTED)).stream_chat(QUESTION)
    response.write_response_to_history_thread.join()
    assert blocked(handler.last) == [FAKE]


class Broken(Check):
    name = "broken"

    def find(self, answer):
        raise KeyError("oops")

    def judge(self, found, context):
        return []


def test_a_check_or_callback_that_raises_does_not_break_the_run(caplog):
    checker = Checker(extra_checks=[Broken()])
    with GroundingCallbackHandler(checker=checker, on_report=lambda report: 1 / 0) as handler:
        assert str(query_engine(model(HONEST)).query(QUESTION)) == HONEST
    assert (handler.last.reason, handler.last.passed) == ("error", False)
    assert "on_report raised" in caplog.text


def test_a_model_call_in_on_report_is_no_run():
    with GroundingCallbackHandler(on_report=lambda report: model("x").complete("y")) as handler:
        query_engine(model(HONEST)).query(QUESTION)
    assert len(handler.reports) == 1


async def test_a_large_check_leaves_the_event_loop_free():
    released, threads = threading.Event(), []

    class Waits(Broken):
        def find(self, answer):
            threads.append(threading.current_thread())
            released.wait(10)
            return []

    engine = query_engine(model(HONEST, window=100_000), [POLICY + " word" * 10_000])
    checker = Checker(only=["url"], extra_checks=[Waits()])
    with GroundingCallbackHandler(checker=checker, on_report=lambda _: handler.last) as handler:
        await engine.aquery("large")
        await query_engine(model(HONEST)).aquery("small")
    released.set()
    await handler.drain()
    assert [report.question for report in handler.reports] == ["large", "small"]
    assert threads[0] is not threading.current_thread()


def test_a_node_that_cannot_be_read_gives_an_error_report(handler):
    class Unreadable(TextNode):
        def get_content(self, metadata_mode=MetadataMode.NONE):
            if metadata_mode is MetadataMode.NONE:
                raise OSError("gone")
            return self.text

    assert str(query_engine(model(HONEST), [Unreadable(text=POLICY)]).query(QUESTION)) == HONEST
    assert (handler.last.reason, handler.last.answer) == ("error", HONEST)


def test_a_callback_manager_is_refused_with_the_way_in():
    manager = CallbackManager([GroundingCallbackHandler()])
    with pytest.raises(TypeError, match="attach"):
        query_engine(model(HONEST), callback_manager=manager).query(QUESTION)


def test_on_fail_is_refused():
    with pytest.raises(TypeError, match="use guard"):
        GroundingCallbackHandler(on_fail="raise")


LARGE = [POLICY, "Filler text. " * 2_000]


@pytest.mark.parametrize("documents", [[POLICY], LARGE], ids=["inline", "in a thread"])
async def test_an_async_on_report_runs_in_the_callers_loop(documents):
    loops = []

    async def keep(report):
        await asyncio.sleep(0.01)
        loops.append(asyncio.get_running_loop())

    with GroundingCallbackHandler(on_report=keep) as handler:
        await query_engine(model(HONEST, window=100_000), documents).aquery(QUESTION)
        await handler.drain()
    assert loops == [asyncio.get_running_loop()]


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_has_workers_of_its_own(handler):
    engine = query_engine(model(HONEST, window=100_000), LARGE)

    def serve():
        handler.clear()
        asyncio.run(engine.aquery(QUESTION))
        assert handler.last.passed

    serve()
    child = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0
