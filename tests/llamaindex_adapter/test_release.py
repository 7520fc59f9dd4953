import pytest
from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent
from pydantic import BaseModel

from grounding_li import FabricationError, guard
from tests.llamaindex_adapter.agent_kit import SEARCH, as_search, new_memory, saved, streamed, watch
from tests.llamaindex_adapter.fakes import (
    CHAT_KINDS,
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    POLICY,
    QUESTION,
    ask,
    calls,
    engine_for,
    model,
    query_engine,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore:is_running called",
    "ignore::pydantic.warnings.PydanticDeprecationWarning",
    "ignore:(?s).*SystemExit:pytest.PytestUnhandledThreadExceptionWarning",
)

STEP = "Staff read every request on working days."
TAIL = f" {STEP}" * 25
FAULTY = f"{HONEST} {INVENTED}{TAIL}"
DOCUMENTS = [f"{POLICY} {STEP}"]
TOOL = as_search(lambda input: DOCUMENTS[0])
STREAMS = [(kind, mode) for kind in ["query", *CHAT_KINDS] for mode in ["stream", "astream"]]


def by_sentence(kind, mode, llm, on_fail, **options):
    return guard(
        engine_for(kind, mode, llm, DOCUMENTS), on_fail=on_fail, release="sentence", **options
    )


def history(engine):
    return [message.content for message in getattr(engine, "chat_history", ())]


@pytest.mark.parametrize(("kind", "mode"), STREAMS)
async def test_an_honest_answer_comes_sentence_by_sentence(handler, kind, mode):
    seen, published, answer = [], [], f"{HONEST} {STEP}\n\n{STEP}"
    engine = by_sentence(kind, mode, model(answer), "raise", on_report=published.append)
    response, _ = await ask(engine, mode, seen=seen)
    assert seen == [HONEST, f" {STEP}", f"\n\n{STEP}"]
    assert published == [response.metadata["grounding"]]
    assert [report.claims for report in handler.reports] == [published[0].claims]


@pytest.mark.parametrize(("kind", "mode"), STREAMS)
async def test_a_failure_stops_the_model_and_leaves_the_memory_clean(kind, mode):
    # A chat engine reads its model in a thread or a task, which an instant model would outrun.
    seen, published, llm = [], [], model(FAULTY + TAIL * 8, seconds_a_token=0.002)
    engine = by_sentence(kind, mode, llm, "raise", on_report=published.append)
    with pytest.raises(FabricationError) as raised:
        await ask(engine, mode, seen=seen)
    assert (seen, published, history(engine)) == ([HONEST], [raised.value.report], [])
    assert llm.tokens_written < len((TAIL * 8).split())


@pytest.mark.parametrize(("kind", "mode"), STREAMS)
@pytest.mark.parametrize(("on_fail", "rest"), [("repair", TAIL), ("retry", f" {STEP}")])
async def test_the_stream_goes_on_after_a_failure(handler, kind, mode, on_fail, rest):
    engine = by_sentence(kind, mode, model(FAULTY, STEP), on_fail)
    response, text = await ask(engine, mode)
    assert text == response.metadata["grounding"].answer == HONEST + rest
    assert history(engine) == ([] if kind == "query" else [QUESTION, text])
    assert [report.answer for report in handler.reports] == [text]


async def test_a_stream_that_is_dropped_is_reported_once():
    published = []
    engine = by_sentence("query", "stream", model(FAULTY), "raise", on_report=published.append)
    tokens = engine.query(QUESTION).response_gen
    assert next(tokens) == HONEST
    tokens.close()
    assert [(report.answer, report.reason) for report in published] == [
        (HONEST, "incomplete_answer")
    ]


@pytest.mark.parametrize("mode", MODES)
async def test_a_whole_answer_is_repaired(mode):
    engine = guard(engine_for("context", mode, model(FAULTY), DOCUMENTS), on_fail="repair")
    response, text = await ask(engine, mode)
    assert history(engine) == [QUESTION, text] == [QUESTION, HONEST + TAIL]
    assert [change.text for change in response.metadata["grounding"].repairs] == [INVENTED]


def test_a_structured_answer_is_not_repaired():
    class Reply(BaseModel):
        first: str
        second: str

    reply = Reply(first=HONEST, second=INVENTED).model_dump_json()
    engine = query_engine(model(reply, is_chat=False), output_cls=Reply)
    with pytest.raises(FabricationError):
        guard(engine, on_fail="repair").query(QUESTION)


async def test_an_agents_honest_stream_is_the_models(agent_of):
    plain, guarded, answer = [], [], f"{HONEST} {STEP} {STEP}"
    await watch(agent_of(SEARCH, answer, tool=TOOL).run(QUESTION), plain)
    agent = guard(agent_of(SEARCH, answer, tool=TOOL), on_fail="raise", release="sentence")
    result = await watch(agent.run(QUESTION), guarded)
    assert streamed(guarded) == streamed(plain)
    assert [event.delta for event in guarded if hasattr(event, "delta")][-2:] == [f" {STEP}"] * 2
    assert (str(result), result["grounding"].verdict) == (answer, "grounded")


async def test_an_agents_failure_stops_its_model(agent_of):
    events, memory, agent = [], new_memory(), agent_of(SEARCH, FAULTY + TAIL * 8, tool=TOOL)
    agent.llm.seconds_a_token = 0.002
    guarded = guard(agent, on_fail="raise", release="sentence")
    with pytest.raises(FabricationError):
        await watch(guarded.run(QUESTION, memory=memory), events)
    assert streamed(events).endswith(HONEST)
    assert FAKE not in f"{streamed(events)} {saved(memory)}"
    assert agent.llm.tokens_written < len((TAIL * 8).split())


@pytest.mark.parametrize(
    ("on_fail", "release", "rest"),
    [("repair", "answer", TAIL), ("repair", "sentence", TAIL), ("retry", "sentence", f" {STEP}")],
)
async def test_an_agent_goes_on_after_a_failure(agent_of, on_fail, release, rest):
    events, memory = [], new_memory()
    agent = guard(agent_of(SEARCH, FAULTY, STEP, tool=TOOL), on_fail=on_fail, release=release)
    result = await watch(agent.run(QUESTION, memory=memory), events)
    assert str(result) == result["grounding"].answer == HONEST + rest
    assert streamed(events).endswith(HONEST + rest)
    assert saved(memory).endswith(HONEST + rest)
    assert FAKE not in f"{streamed(events)} {saved(memory)}"


@pytest.mark.parametrize(
    ("rest", "shown"), [(" Please wait.", " Please wait."), (f" {INVENTED}", "")]
)
async def test_narration_before_a_call_arrives_as_far_as_it_passes(rest, shown):
    events, opening = [], "One moment. I will look that up."
    llm = model(calls("search", opening + rest, input="refunds"), HONEST)
    agent = guard(FunctionAgent(llm=llm, tools=[TOOL]), on_fail="raise", release="sentence")
    await watch(AgentWorkflow([agent]).run(QUESTION), events)
    assert streamed(events) == opening + shown + HONEST
