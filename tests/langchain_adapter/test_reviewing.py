"""`reviewer=` through each entry point."""

from contextlib import suppress

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document

from grounding_core import GroundingError
from grounding_core.review import FamilyError
from grounding_lc import (
    FabricationError,
    GroundedOutputParser,
    GroundingCallbackHandler,
    GroundingMiddleware,
    Reviewer,
    grounding_evaluator,
    guard,
)
from tests.langchain_adapter.kit import QUESTION, Shelf, calls, collect, model, rag, texts

SOURCE = "The supplier pays the customer for the return postage."
ANSWER = "The customer pays the supplier for the return postage."
FINDING = {
    "quote": ANSWER,
    "source_quote": SOURCE,
    "explanation": "Roles swapped.",
    "kind": "contradicted",
}
SHELF = Shelf(documents=[Document(SOURCE)])


def reviewer(name="claude-sonnet-4-5"):
    reply = calls("report_findings", findings=[FINDING])
    return Reviewer(model(reply, model_name=name, answers_as=name), sample=1.0)


def test_the_handler_reviews_once_and_takes_no_review_for_an_answer(run):
    handler = GroundingCallbackHandler(reviewer=reviewer())
    assert run(rag(model(ANSWER), retriever=SHELF), callbacks=[handler]) == ANSWER
    (report,) = handler.reports
    assert "review" in [claim.stage for claim in report.blocking]


def test_the_parser_raises_on_a_reviewers_finding(run):
    with pytest.raises(FabricationError, match="A reviewer finds"):
        run(rag(model(ANSWER), GroundedOutputParser(reviewer=reviewer()), retriever=SHELF))


def test_guard_retries_on_a_finding_and_an_outer_handler_ignores_the_review(run):
    handler = GroundingCallbackHandler()
    chain = guard(rag(model(ANSWER, SOURCE), retriever=SHELF), on_fail="retry", reviewer=reviewer())
    assert run(chain, callbacks=[handler]) == SOURCE
    (report,) = handler.reports
    assert (texts(report), report.run.model) == ([SOURCE], "gpt-4o-2024-08-06")


async def test_the_middleware_reviews_without_streaming_the_review():
    reports = []
    middleware = GroundingMiddleware(reviewer=reviewer(), on_report=reports.append)
    agent = create_agent(model(ANSWER), system_prompt=SOURCE, middleware=[middleware])
    chunks = await collect(agent.astream({"messages": [QUESTION]}, stream_mode="messages"))
    assert "".join(message.text for message, _ in chunks) == ANSWER
    assert not any(message.tool_calls for message, _ in chunks)
    assert "review" in [claim.stage for claim in reports[0].blocking]


def test_the_evaluator_reviews_where_it_is_told_the_drafters_family():
    reply = calls("report_findings", findings=[FINDING])
    second = Reviewer(
        model(reply, model_name="claude-sonnet-4-5", answers_as="claude-sonnet-4-5"),
        sample=1.0,
        drafter_family="openai",
    )
    result = grounding_evaluator(reviewer=second)(
        {"question": QUESTION}, {"answer": ANSWER, "context": SOURCE}
    )
    assert "A reviewer finds" in result["comment"]


def test_a_reviewer_of_the_same_family_is_an_early_error():
    llm = model(ANSWER)
    with pytest.raises(FamilyError):
        guard(rag(llm), reviewer=reviewer("gpt-4o-mini"))
    agent = create_agent(llm, middleware=[GroundingMiddleware(reviewer=reviewer("gpt-4o-mini"))])
    with pytest.raises(FamilyError):
        agent.invoke({"messages": [QUESTION]})
    assert llm.prompts == []


def test_the_handler_keeps_the_rules_report_when_the_family_is_the_same(run):
    published = []
    handler = GroundingCallbackHandler(reviewer=reviewer("gpt-4o-mini"), on_report=published.append)
    assert run(rag(model(SOURCE), retriever=SHELF), callbacks=[handler]) == SOURCE
    assert [report.review.failure for report in handler.reports] == ["not_independent"]
    assert published == handler.reports


RATE = "Delivery costs $5 for each parcel. The order has 30 parcels. The customer is in Oslo."


def in_chain(answer, parser=None):
    return rag(model(answer), parser, retriever=Shelf(documents=[Document(RATE)]))


def in_agent(answer, **options):
    middleware = [GroundingMiddleware(on_fail="raise", **options)]
    return create_agent(model(answer), system_prompt=RATE, middleware=middleware)


ENTRIES = {
    "handler": lambda answer, **o: in_chain(answer).invoke(
        QUESTION, {"callbacks": [GroundingCallbackHandler(**o)]}
    ),
    "parser": lambda answer, **o: in_chain(answer, GroundedOutputParser(**o)).invoke(QUESTION),
    "guard": lambda answer, **o: guard(in_chain(answer), on_fail="raise", **o).invoke(QUESTION),
    "middleware": lambda answer, **o: in_agent(answer, **o).invoke({"messages": [QUESTION]}),
    "evaluator": lambda answer, **o: grounding_evaluator(**o)(
        {"question": QUESTION}, {"answer": answer, "context": RATE}
    ),
}


def judged(entry, answer, reply, shared=(), **gate):
    """The report, and whether the entry raised."""
    name, reports = "claude-sonnet-4-5", []
    llm = model(reply, model_name=name, answers_as=name)
    second = Reviewer(llm, sample=1.0, drafter_family="openai", **gate)
    with suppress(GroundingError):
        ENTRIES[entry](answer, reviewer=second, on_report=reports.append, **dict(shared))
        return reports[0], False
    return reports[0], True


@pytest.mark.parametrize("entry", ENTRIES)
def test_a_required_review_that_fails_fails_the_answer(entry):
    answer, outage = "Delivery costs $5 for each parcel.", RuntimeError("overloaded")
    assert judged(entry, answer, outage)[0].passed
    report, raised = judged(entry, answer, outage, {"on_unchecked": "warn"}, required=True)
    assert (report.reason, report.passed) == ("review_failed", False)
    assert raised == (entry not in ("handler", "evaluator"))


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_appeal_lifts_a_block_only_with_working_that_holds(entry):
    def appeal(working):
        finding = {"kind": "supported", "quote": "$4,500", "working": working, "material": True}
        return calls("report_findings", findings=[finding])

    answer = "The invoice is for $4,500."
    assert judged(entry, answer, appeal("30 * 30 * 5"))[0].verdict == "ungrounded"
    assert judged(entry, answer, appeal("900 * 5"), appeals=True)[0].verdict == "ungrounded"
    report, raised = judged(entry, answer, appeal("30 * 30 * 5"), appeals=True)
    assert (report.passed, raised) == (True, False)


def test_a_required_review_cannot_follow_sentences_that_are_out():
    llm = model("", model_name="claude-sonnet-4-5")
    options = {"on_fail": "raise", "release": "sentence", "reviewer": Reviewer(llm, required=True)}
    with pytest.raises(ValueError, match="required=True"):
        guard(in_chain(ANSWER), **options)
    with pytest.raises(ValueError, match="required=True"):
        GroundingMiddleware(**options)
