"""The real clients, against a loopback server."""

import pytest
from langchain_anthropic import ChatAnthropic
from langchain_openai import ChatOpenAI
from llama_index.llms.openai import OpenAI

from grounding_core.review import FamilyError
from grounding_lc.reviewer import Reviewer as LangChainReviewer
from grounding_li.reviewer import Reviewer as LlamaIndexReviewer
from tests.review.gateway import Served, running_gateway
from tests.review.support import CONTRADICTION, reply, report_of

FOUND = reply(CONTRADICTION)
REPORT = report_of(drafter="llama3")
CLIENT = {"api_key": "test", "max_retries": 0}


def langchain_openai(url, timeout=10, **options):
    model = ChatOpenAI(model="gpt-4o", base_url=url, timeout=timeout, streaming=True, **CLIENT)
    return LangChainReviewer(model, **options)


def langchain_anthropic(url, timeout=10, **options):
    model = ChatAnthropic(model="claude-haiku-4-5", base_url=url, timeout=timeout, **CLIENT)
    return LangChainReviewer(model, **options)


def llamaindex_openai(url, timeout=10, **options):
    llm = OpenAI(model="gpt-4o", api_base=url, timeout=timeout, **CLIENT)
    return LlamaIndexReviewer(llm, **options)


@pytest.fixture
def gateway():
    with running_gateway() as running:
        yield running


@pytest.fixture(params=[langchain_openai, langchain_anthropic, llamaindex_openai])
def client(request):
    return request.param


@pytest.fixture(params=["sync", "async"])
def review(request, client, gateway):
    async def run(*script, **options):
        gateway.script = script
        reviewer = client(gateway.url, **options)
        return (
            await reviewer.areview(REPORT) if request.param == "async" else reviewer.review(REPORT)
        )

    return run


def is_structured(request):
    return bool({"tools", "response_format", "output_config"} & request.keys())


async def test_structured_output_is_used(review, gateway):
    report = await review(Served(FOUND))
    [request] = gateway.requests
    assert is_structured(request)
    assert not request.get("stream")
    assert report.verdict == "ungrounded"
    assert report.review.model == request["model"]
    assert (report.review.input_tokens, report.review.output_tokens) == (100, 20)


@pytest.mark.parametrize(
    ("served", "failure", "calls"),
    [
        (Served("Slow down", status=429), "rate_limited", 1),
        (Served("Bad key", status=401), "error", 1),
        (Served("Not this", stop="refusal"), "refused", 1),
        (Served('{"findings": [', stop="length"), "unreadable_reply", 2),
        (Served('{"findings": ['), "unreadable_reply", 2),
    ],
)
async def test_failures(review, gateway, served, failure, calls):
    report = await review(served)
    assert (report.review.failure, len(gateway.requests)) == (failure, calls)
    assert report.claims == REPORT.claims


async def test_the_clients_own_time_out(review):
    assert (await review(Served(FOUND, hangs=True), timeout=0.05)).review.failure == "timeout"


@pytest.mark.parametrize(
    "first", [Served(FOUND[:40], stop="length"), Served("No schemas here", status=400)]
)
async def test_second_try_asks_for_plain_json(review, gateway, first):
    report = await review(first, Served(f"Here you are:\n```json\n{FOUND}\n```"))
    assert list(map(is_structured, gateway.requests)) == [True, False]
    assert (report.verdict, report.review.failure) == ("ungrounded", None)


async def test_gateway_that_serves_a_third_family(review):
    report = await review(Served(FOUND, model="qwen/qwen3-32b"))
    assert (report.review.model, report.review.family) == ("qwen/qwen3-32b", "qwen")


async def test_gateway_that_serves_the_drafters_family(review):
    with pytest.raises(FamilyError, match=r"served as 'meta-llama/llama-3\.3-70b'") as raised:
        await review(Served(FOUND, model="meta-llama/llama-3.3-70b"))
    assert raised.value.report.claims == REPORT.claims


def test_family_is_the_models_not_the_clients(gateway):
    model = ChatOpenAI(model="anthropic/claude-sonnet-4", base_url=gateway.url, **CLIENT)
    assert LangChainReviewer(model, drafter_family="gpt").family == "claude"
    with pytest.raises(FamilyError):
        LangChainReviewer(model, drafter_family="claude")
