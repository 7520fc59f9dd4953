"""Repair, and callbacks that are async, in each entry that takes them."""

import asyncio

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ToolStrategy
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from pydantic import BaseModel

from grounding_lc import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    GroundingMiddleware,
    UncheckedError,
    guard,
    report_of,
)
from tests.langchain_adapter.kit import (
    ASKED,
    BAD,
    GOOD,
    PRICE_QUESTION,
    PRICES,
    SEARCH,
    Shelf,
    calls,
    model,
    prompted,
    rag,
    search,
)

SHELF = Shelf(documents=[Document(PRICES)])


def chain(*replies, parser=None):
    return rag(model(*replies), parser, retriever=SHELF)


def agent(*replies, response_format=None, **options):
    middleware = [GroundingMiddleware(**options)]
    return create_agent(
        model(SEARCH, *replies), [search], middleware=middleware, response_format=response_format
    )


def test_a_guard_repairs_a_text_and_a_message(run):
    assert run(guard(chain(BAD), on_fail="repair"), PRICE_QUESTION) == GOOD
    message = run(guard(prompted(SHELF) | model(BAD), on_fail="repair"), PRICE_QUESTION)
    assert (message.text, report_of(message).passed) == (GOOD, True)
    assert "$47" not in repr(message)


def test_an_agent_repairs_its_answer_and_its_state_says_what_changed():
    result = agent(BAD, on_fail="repair").invoke(ASKED)
    assert (result["messages"][-1].text, len(report_of(result).repairs)) == (GOOD, 1)
    assert "$47" not in repr(result["messages"])


class Price(BaseModel):
    answer: str


def test_what_no_text_can_replace_is_raised_instead():
    structured = agent(
        calls("Price", id="p", answer=BAD), response_format=ToolStrategy(Price), on_fail="repair"
    )
    with pytest.raises(FabricationError):
        structured.invoke(ASKED)
    with pytest.raises(FabricationError):
        guard(chain("A handling fee of $47 applies."), on_fail="repair").invoke(PRICE_QUESTION)


def test_a_retry_that_is_cut_off_does_not_pass():
    cut = AIMessage(GOOD, response_metadata={"finish_reason": "length"})
    with pytest.raises(UncheckedError):
        guard(chain(BAD, cut), on_fail="retry").invoke(PRICE_QUESTION)
    with pytest.raises(UncheckedError):
        agent(BAD, cut, on_fail="retry").invoke(ASKED)


ENTRIES = {
    "handler": lambda **o: chain(GOOD).with_config(callbacks=[GroundingCallbackHandler(**o)]),
    "parser": lambda **o: chain(GOOD, parser=GroundedOutputParser(**o)),
    "guard": lambda **o: guard(chain(GOOD), **o),
    "middleware": lambda **o: (lambda _: ASKED) | agent(GOOD, **o),
}


@pytest.mark.parametrize("entry", ENTRIES)
async def test_an_async_on_report_is_awaited_in_the_callers_loop(entry):
    loops = []

    async def on_report(report):
        await asyncio.sleep(0)
        loops.append(asyncio.get_running_loop())

    await ENTRIES[entry](on_report=on_report).ainvoke(PRICE_QUESTION)
    assert loops == [asyncio.get_running_loop()]


def test_on_fail_may_be_async(run):
    async def apologise(report):
        await asyncio.sleep(0)
        return "Sorry."

    assert run(guard(chain(BAD), on_fail=apologise), PRICE_QUESTION) == "Sorry."
