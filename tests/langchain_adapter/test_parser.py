import copy
import gc
import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from langchain_core.documents import Document
from langchain_core.exceptions import OutputParserException
from langchain_core.output_parsers import (
    JsonOutputParser,
    PydanticOutputParser,
    PydanticToolsParser,
)
from langchain_core.runnables import RunnableLambda, RunnableParallel
from pydantic import BaseModel

import grounding_core
from grounding_lc import FabricationError, GroundedOutputParser, UncheckedError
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
    model,
    prompted,
    rag,
    texts,
)


class Link(BaseModel):
    url: str
    confidence: float = 0.93


def test_an_honest_answer_comes_back_as_a_string(run):
    reports = []
    assert run(rag(model(HONEST), GroundedOutputParser(on_report=reports.append))) == HONEST
    (report,) = reports
    assert (report.verdict, report.question) == ("grounded", QUESTION)
    assert texts(report) == [REFUNDS.page_content, SHIPPING.page_content]


def test_a_fabrication_raises_with_the_report(run):
    with pytest.raises(FabricationError) as raised:
        run(rag(model(INVENTED), GroundedOutputParser()))
    error = raised.value
    assert isinstance(error, OutputParserException)
    assert isinstance(error, grounding_core.FabricationError)
    assert (blocked(error.report), error.llm_output) == ([FAKE], INVENTED)
    assert pickle.loads(pickle.dumps(error)).observation == error.report.feedback()


@pytest.mark.parametrize("inner", [JsonOutputParser(), PydanticOutputParser(pydantic_object=Link)])
def test_a_wrapped_parsers_values_are_checked(run, inner):
    def reply(url):
        return json.dumps({"url": url, "confidence": 0.93})

    assert dict(run(rag(model(reply(REAL)), GroundedOutputParser(inner))))["url"] == REAL
    with pytest.raises(FabricationError, match=FAKE):
        run(rag(model(reply(FAKE)), GroundedOutputParser(inner)))
    assert GroundedOutputParser(inner).get_format_instructions() == inner.get_format_instructions()


def test_a_wrapped_tools_parser_is_checked(run):
    parser = GroundedOutputParser(PydanticToolsParser(tools=[Link], first_tool_only=True))
    assert run(rag(model(calls("Link", url=REAL)), parser)) == Link(url=REAL)
    with pytest.raises(FabricationError):
        run(rag(model(calls("Link", url=FAKE)), parser))


def test_two_chains_side_by_side_keep_their_own_evidence(run):
    reports = []
    parser = GroundedOutputParser(on_report=reports.append, block_on=["contradicted"])
    sides = {
        name: rag(model(HONEST), parser, retriever=Shelf(documents=[document]))
        for name, document in [("refunds", REFUNDS), ("shipping", SHIPPING)]
    }
    run(RunnableParallel(sides))
    assert {texts(report)[0]: (len(texts(report)), report.verdict) for report in reports} == {
        REFUNDS.page_content: (1, "grounded"),
        SHIPPING.page_content: (1, "ungrounded"),
    }


def test_chains_called_one_after_another_keep_their_own_evidence(run):
    first = rag(model("Nothing on that."), retriever=Shelf(documents=[REFUNDS]))
    second = rag(model(HONEST), GroundedOutputParser(), retriever=Shelf(documents=[]))
    with pytest.raises(FabricationError):
        run(RunnableLambda(lambda question: [first.invoke(question), second.invoke(question)]))


def test_with_retry_does_not_pile_up_the_documents_of_earlier_tries():
    shelves = iter([[Document(INVENTED)], [REFUNDS]])
    llm = model("See https://acme.io/nowhere now.", INVENTED)
    chain = rag(llm, GroundedOutputParser(), retriever=Shelf(documents=lambda _: next(shelves)))
    with pytest.raises(FabricationError) as raised:
        chain.with_retry(stop_after_attempt=2, wait_exponential_jitter=False).invoke(QUESTION)
    assert texts(raised.value.report) == [REFUNDS.page_content]


def test_it_works_in_the_users_own_threads():
    chain = rag(model(INVENTED), GroundedOutputParser())
    with ThreadPoolExecutor(1) as pool, pytest.raises(FabricationError):
        pool.submit(chain.invoke, QUESTION).result()


def test_it_can_be_built_in_the_middle_of_a_run(run):
    chain = RunnableLambda(lambda q: rag(model(HONEST), GroundedOutputParser()).invoke(q))
    assert run(chain) == HONEST


def test_a_stream_is_held_back_until_the_check_is_done():
    assert list(rag(model(HONEST), GroundedOutputParser()).stream(QUESTION)) == [HONEST]
    with pytest.raises(FabricationError):
        next(rag(model(INVENTED), GroundedOutputParser()).stream(QUESTION))


async def test_astream_events_still_shows_the_raw_tokens():
    tokens = []

    async def listen():
        async for event in rag(model(INVENTED), GroundedOutputParser()).astream_events(QUESTION):
            if event["event"] == "on_chat_model_stream":
                tokens.append(event["data"]["chunk"].text)

    with pytest.raises(FabricationError):
        await listen()
    assert "".join(tokens) == INVENTED


def test_outside_a_chain_it_says_that_it_has_no_evidence(caplog):
    for parse in (GroundedOutputParser().parse, GroundedOutputParser().invoke):
        with pytest.raises(UncheckedError, match=r"no_evidence_captured.*inside one chain"):
            parse(HONEST)
    assert GroundedOutputParser(on_unchecked="warn").invoke(HONEST) == HONEST
    assert "no_evidence_captured" in caplog.text


def test_a_tool_call_is_nothing_to_check(run):
    reports = []
    assert (
        run(prompted() | model(calls("search")) | GroundedOutputParser(on_report=reports.append))
        == ""
    )
    assert "only calls tools" in reports[0].detail


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda parser: pickle.loads(pickle.dumps(parser))]
)
def test_a_copy_works_after_the_original_is_gone(clone):
    parser = clone(GroundedOutputParser())
    gc.collect()
    assert rag(model(HONEST), parser).invoke(QUESTION) == HONEST


@pytest.mark.parametrize(
    ("arguments", "options", "fix"),
    [
        ([JsonOutputParser], {}, "instance"),
        ([], {"on_fail": "retry"}, "guard"),
        ([], {"allow": []}, "Checker"),
    ],
)
def test_bad_arguments_name_the_fix(arguments, options, fix):
    with pytest.raises(TypeError, match=fix):
        GroundedOutputParser(*arguments, **options)


HOOK = """
import gc
from langchain_core.runnables import RunnableLambda
from langchain_core.tracers.context import _configure_hooks as hooks
before = len(hooks)
from grounding_lc import GroundedOutputParser, ambient
open_runs = RunnableLambda(lambda _: len(ambient.RECORDER._open))
assert len(hooks) == before
parsers = [GroundedOutputParser(), GroundedOutputParser()]
assert (len(hooks), open_runs.invoke(0)) == (before + 1, 1)
del parsers
gc.collect()
assert open_runs.invoke(0) == 0
"""


def test_the_hook_is_registered_on_first_use_and_inert_without_a_parser(pytestconfig):
    subprocess.run([sys.executable, "-c", HOOK], check=True, cwd=pytestconfig.rootpath)
