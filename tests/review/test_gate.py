"""`required`, `appeals` and `strict`, through every way in of both adapters."""

import asyncio
import contextlib

import pytest
from langchain.agents import create_agent
from langchain_core.documents import Document
from llama_index.core.agent.workflow import FunctionAgent

import grounding_lc as lc
import grounding_li as li
from grounding_core import Checker, GroundingError, UncheckedError, check
from grounding_core.checks.base import Check
from grounding_core.model import Status
from grounding_core.review import FamilyError
from grounding_core.text.spans import Span
from tests.langchain_adapter import kit
from tests.llamaindex_adapter import fakes
from tests.review.support import Script, claim, finding, reply, report_of, reviewer

QUESTION = "What is the cap on hotels?"
SOURCE = "Hotels in London are capped at $350 a night."
ANSWER = "The cap on hotels in London is $350 a night."


class Mistaken(Check):
    """Blocks the right amount, as no built-in rule can be counted on to."""

    name = "number"

    def find(self, answer):
        start = answer.text.index("$350")
        return [Span(start, start + 4)]

    def judge(self, found, context):
        return [self.claim(context, found[0], Status.FABRICATED, "mistaken", "It is wrong.")]


def chain(parser=None):
    return kit.rag(kit.model(ANSWER), parser, retriever=kit.Shelf(documents=[Document(SOURCE)]))


def engine(**fields):
    return fakes.query_engine(fakes.model(ANSWER, **fields), [SOURCE])


def lc_handler(**options):
    chain().invoke(QUESTION, {"callbacks": [lc.GroundingCallbackHandler(**options)]})


def lc_evaluator(**options):
    outputs = {"answer": ANSWER, "context": SOURCE}
    return bool(lc.grounding_evaluator(**options)({"question": QUESTION}, outputs)["score"])


def lc_parser(**options):
    return chain(lc.GroundedOutputParser(**options)).invoke(QUESTION) == ANSWER


def lc_guard(**options):
    return "".join(lc.guard(chain(), on_fail="raise", **options).stream(QUESTION)) == ANSWER


def lc_middleware(**options):
    middleware = [lc.GroundingMiddleware(on_fail="retry", **options)]
    agent = create_agent(kit.model(ANSWER), system_prompt=SOURCE, middleware=middleware)
    return asyncio.run(agent.ainvoke({"messages": [QUESTION]}))["messages"][-1].text == ANSWER


def li_handler(**options):
    with li.GroundingCallbackHandler(**options):
        engine().query(QUESTION)


def li_evaluator(**options):
    return li.GroundingEvaluator(**options).evaluate(QUESTION, ANSWER, [SOURCE]).passing


def li_parser(**options):
    return str(engine(output_parser=li.GroundedOutputParser(**options)).query(QUESTION)) == ANSWER


def li_guard(**options):
    return str(li.guard(engine(), on_fail="raise", **options).query(QUESTION)) == ANSWER


def li_agent(**options):
    async def run():
        agent = FunctionAgent(llm=fakes.model(ANSWER), system_prompt=SOURCE)
        return await li.guard(agent, on_fail="raise", **options).run(QUESTION)

    return str(asyncio.run(run())) == ANSWER


GATES = [lc_parser, lc_guard, lc_middleware, li_parser, li_guard, li_agent]
WAYS_IN = [*GATES, lc_handler, lc_evaluator, li_handler, li_evaluator]


def outcome(way_in, said, checker=None, **options):
    """The one report that was published, which must agree with what the caller got."""
    reports, passed = [], False
    second = reviewer(Script(said), drafter_family="gpt", **options)
    with contextlib.suppress(GroundingError):
        passed = way_in(reviewer=second, checker=checker, on_report=reports.append)
    [report] = reports
    assert way_in in (lc_handler, li_handler) or bool(passed) is report.passed
    return report


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_required(way_in):
    assert outcome(way_in, TimeoutError(), required=True).reason == "review_failed"
    assert outcome(way_in, reply(), required=True).passed
    lenient = outcome(way_in, TimeoutError())
    assert lenient.passed
    assert "Not reviewed (timeout)" in lenient.summary()


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_appeals(way_in):
    said = reply(finding("supported", "$350", SOURCE))
    checker = Checker(only=(), extra_checks=[Mistaken()])
    assert outcome(way_in, said, checker, appeals=True).verdict == "contested"
    assert outcome(way_in, said, checker).verdict == "ungrounded"


@pytest.mark.parametrize("way_in", WAYS_IN)
def test_strict(way_in):
    said = reply(finding("overstated", ANSWER, material=True))
    assert outcome(way_in, said, strict=True).verdict == "ungrounded"


@pytest.mark.parametrize("gate", GATES)
def test_warning_of_the_unchecked_does_not_waive_a_required_review(gate):
    failing = reviewer(Script(TimeoutError()), drafter_family="gpt", required=True)
    with pytest.raises(UncheckedError, match="review_failed"):
        gate(reviewer=failing, on_unchecked="warn")


@pytest.mark.parametrize("gate", [lc_guard, lc_middleware, li_guard, li_agent])
def test_a_required_review_rules_out_early_release(gate):
    with pytest.raises(ValueError, match="required=True"):
        gate(reviewer=reviewer(required=True), release="sentence")


GROUNDED = report_of(claims=[claim("30 days", "supported")])


def test_a_spent_budget_is_a_failed_review():
    report = reviewer(required=True, max_calls=0).review(GROUNDED)
    assert report.reason == "review_failed"
    assert "max_calls=0" in report.summary()


def test_an_answer_that_was_not_due_passes():
    assert reviewer(Script(TimeoutError()), required=True, contested=True).review(GROUNDED).passed


def test_a_failed_review_can_be_made_good_and_keeps_the_clients_words_private():
    second = reviewer(Script(ConnectionError("bad key sk-123"), reply()), required=True)
    failed = second.review(GROUNDED)
    assert (failed.passed, "sk-123" in failed.summary()) == (False, False)
    again = second.review(failed)
    assert (again.verdict, again.detail, again.review.failure) == ("grounded", None, None)


def test_a_required_reviewer_of_the_same_family_fails_the_report():
    with pytest.raises(FamilyError) as raised:
        check(ANSWER, [SOURCE], reviewer=reviewer(required=True), drafter="claude-opus-4")
    assert raised.value.report.reason == "review_failed"
