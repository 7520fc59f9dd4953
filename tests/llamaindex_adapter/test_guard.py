import pytest
from llama_index.core.base.response.schema import Response
from llama_index.core.llms import ChatMessage
from llama_index.core.memory import Memory
from llama_index.core.prompts import PromptTemplate
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.storage.chat_store.base_db import MessageStatus
from pydantic import BaseModel

from grounding_li import FabricationError, UncheckedError, guard
from tests.llamaindex_adapter.fakes import (
    CHAT_KINDS,
    FAKE,
    HONEST,
    INVENTED,
    INVENTED_AGAIN,
    MODES,
    POLICY,
    QUESTION,
    REAL,
    Fixed,
    ask,
    blocked,
    calls,
    chat_engine,
    engine_for,
    model,
    query_engine,
)

everywhere = pytest.mark.parametrize(
    ("kind", "mode"), [(kind, mode) for kind in ["query", *CHAT_KINDS] for mode in MODES]
)


def saved(engine):
    return [message.content for message in engine.chat_history]


@everywhere
async def test_warn_logs_and_passes_the_answer_on(kind, mode, caplog):
    seen = []
    response, text = await ask(guard(engine_for(kind, mode, model(INVENTED))), mode, seen=seen)
    assert text == str(response) == INVENTED
    assert blocked(response.metadata["grounding"]) == [FAKE]
    assert FAKE in caplog.text
    assert len(seen) == (5 if "stream" in mode else 0)


@everywhere
async def test_annotate_appends_a_note(kind, mode):
    _, text = await ask(guard(engine_for(kind, mode, model(INVENTED)), on_fail="annotate"), mode)
    assert text.startswith(f"{INVENTED}\n\nNote:")
    assert text.count(FAKE) == 2


@everywhere
async def test_raise_lets_no_text_out(kind, mode):
    seen = []
    engine = guard(engine_for(kind, mode, model(INVENTED, HONEST)), on_fail="raise")
    with pytest.raises(FabricationError) as raised:
        await ask(engine, mode, seen=seen)
    assert (blocked(raised.value.report), seen) == ([FAKE], [])
    assert (await ask(engine, mode))[1] == HONEST
    assert kind == "query" or saved(engine) == [QUESTION, HONEST]


@everywhere
async def test_retry_asks_the_model_again_with_its_prompt_draft_and_feedback(kind, mode):
    llm, reports = model(INVENTED, HONEST), []
    engine = guard(engine_for(kind, mode, llm), on_fail="retry", on_report=reports.append)
    response, text = await ask(engine, mode)
    assert text == HONEST
    assert reports == [response.metadata["grounding"]]
    assert [attempt.answer for attempt in reports[0].attempts] == [INVENTED, HONEST]
    assert llm.prompts[1].startswith(f"{llm.prompts[0]}\nassistant: {INVENTED}\nuser: Your prev")
    assert kind == "query" or saved(engine) == [QUESTION, HONEST]


@everywhere
async def test_a_function_replaces_the_answer(kind, mode):
    engine = guard(engine_for(kind, mode, model(INVENTED)), on_fail=lambda report: "Sorry.")
    assert (await ask(engine, mode))[1] == "Sorry."
    assert kind == "query" or saved(engine) == [QUESTION, "Sorry."]


def test_feedback_is_not_evidence_and_nothing_is_retrieved_again():
    llm = model(INVENTED)
    engine = guard(query_engine(llm), on_fail="retry")
    with pytest.raises(FabricationError) as raised:
        engine.query(QUESTION)
    assert len(raised.value.report.attempts) == len(llm.prompts) == 2
    assert engine.retriever.count == 1


def test_retries_are_bounded():
    llm = model(INVENTED, INVENTED_AGAIN, INVENTED, INVENTED_AGAIN, HONEST)
    with pytest.raises(FabricationError):
        guard(query_engine(llm), on_fail="retry").query(QUESTION)
    assert len(llm.prompts) == 4


def test_under_warn_a_token_arrives_before_the_answer_is_whole():
    response = guard(query_engine(model("Refunds are BOOM"), streaming=True)).query(QUESTION)
    assert next(response.response_gen) == "Refunds "
    with pytest.raises(ConnectionError):
        list(response.response_gen)
    assert response.metadata["grounding"].reason == "error"


@pytest.mark.parametrize("tokens_read", [0, 1])
@pytest.mark.parametrize("kind", ["query", "context"])
def test_an_abandoned_stream_is_incomplete(kind, tokens_read):
    reports = []
    engine = guard(engine_for(kind, "stream", model(HONEST)), on_report=reports.append)
    response = engine.query(QUESTION) if kind == "query" else engine.stream_chat(QUESTION)
    for _ in range(tokens_read):
        next(response.response_gen)
    del response
    assert [report.reason for report in reports] == ["incomplete_answer"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("kind", ["query", "context"])
async def test_return_report_gives_a_pair(kind, mode):
    engine = guard(engine_for(kind, mode, model(INVENTED)), return_report=True)
    reports = []

    class Unpaired:
        def __getattr__(self, name):
            method = getattr(engine, name)

            def first(pair):
                reports.append(pair[1])
                return pair[0]

            async def call(question):
                return first(await method(question))

            return call if name.startswith("a") else lambda question: first(method(question))

    assert (await ask(Unpaired(), mode))[1] == INVENTED
    assert blocked(reports[0]) == [FAKE]


class Link(BaseModel):
    url: str


@pytest.mark.parametrize("way", ["output_cls", "structured_llm"])
def test_structured_answers_are_checked_and_retried(way):
    llm = model(calls("Link", url=FAKE), calls("Link", url=REAL))
    if way == "output_cls":
        engine = query_engine(llm, output_cls=Link)
    else:
        engine = query_engine(llm.as_structured_llm(Link))
    response = guard(engine, on_fail="retry").query(QUESTION)
    assert response.response == Link(url=REAL)
    assert len(response.metadata["grounding"].attempts) == 2


def test_annotate_leaves_a_structured_answer_whole(caplog):
    engine = guard(
        query_engine(model(calls("Link", url=FAKE)), output_cls=Link), on_fail="annotate"
    )
    assert engine.query(QUESTION).response == Link(url=FAKE)
    assert FAKE in caplog.text


class Foreign(CustomQueryEngine):
    """Calls a model through a client that LlamaIndex does not see."""

    answer: str | None = INVENTED
    with_nodes: bool = True

    def custom_query(self, query_str):
        return Response(self.answer, Fixed().retrieve(query_str) if self.with_nodes else [])


def test_an_engine_without_a_model_needs_one_to_retry():
    with pytest.raises(ValueError, match="model=llm"):
        guard(Foreign(), on_fail="retry")
    llm = model(HONEST)
    assert str(guard(Foreign(), on_fail="retry", model=llm).query(QUESTION)) == HONEST
    assert POLICY in llm.prompts[0]


@pytest.mark.parametrize(
    ("engine", "reason"),
    [
        (Foreign(with_nodes=False), "no_evidence_captured"),
        (Foreign(answer=None), "incomplete_answer"),
    ],
)
def test_what_cannot_be_checked_raises_or_warns(engine, reason):
    with pytest.raises(UncheckedError) as raised:
        guard(engine, on_fail="raise").query(QUESTION)
    assert raised.value.report.reason == reason
    response = guard(engine, on_fail="raise", on_unchecked="warn").query(QUESTION)
    assert not response.metadata["grounding"].passed


def test_the_guard_stands_in_for_its_engine():
    engine = query_engine(model(HONEST))
    guarded = guard(engine)
    key = "response_synthesizer:text_qa_template"
    guarded.update_prompts({key: PromptTemplate("{context_str} {query_str}")})
    assert guarded.get_prompts()[key] == engine.get_prompts()[key]
    assert guarded.retrieve(QUESTION)[0].text == POLICY
    assert "grounding" not in engine.query(QUESTION).metadata


@pytest.mark.parametrize("mode", ["sync", "astream"])
async def test_a_rejected_first_turn_leaves_the_default_memory_empty(mode):
    engine = chat_engine("context", model(INVENTED), memory=Memory.from_defaults())
    with pytest.raises(FabricationError):
        await ask(guard(engine, on_fail="raise"), mode)
    assert saved(engine) == []


def test_a_retry_leaves_archived_messages_archived():
    memory = Memory.from_defaults(token_limit=100, token_flush_size=10)
    for number in range(20):
        memory.put(ChatMessage(f"Message {number} " * 3, role=["user", "assistant"][number % 2]))
    engine = chat_engine("context", model(INVENTED, HONEST), memory=memory)
    guard(engine, on_fail="retry").chat(QUESTION)
    assert len(memory.get_all()) == 22
    assert memory.get_all(MessageStatus.ACTIVE)[0].content != "Message 0 " * 3
    assert saved(engine)[-2:] == [QUESTION, HONEST]


@pytest.mark.parametrize(
    ("target", "options", "error", "message"),
    [
        (Fixed(), {}, TypeError, "pass a query engine"),
        (Foreign(), {"model": "gpt-4o"}, TypeError, "LlamaIndex LLM"),
        (Foreign(), {"on_fail": "ignore"}, ValueError, "on_fail"),
        (Foreign(), {"allow": ["x"]}, TypeError, "Checker"),
    ],
)
def test_bad_arguments(target, options, error, message):
    with pytest.raises(error, match=message):
        guard(target, **options)
