"""The real clients, against a loopback server."""

import boto3
import pytest
from botocore.config import Config
from langchain_anthropic import ChatAnthropic
from langchain_aws import ChatBedrockConverse
from langchain_openai import ChatOpenAI
from llama_index.llms.openai import OpenAI

from grounding_core.review import FamilyError
from grounding_lc.reviewer import Reviewer as LangChainReviewer
from grounding_li.reviewer import Reviewer as LlamaIndexReviewer
from tests.review.gateway import Served, running_gateway
from tests.review.support import CONTRADICTION, claim, finding, reply, report_of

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
    async def run(*script, report=REPORT, **options):
        gateway.script = script
        reviewer = client(gateway.url, **options)
        return (
            await reviewer.areview(report) if request.param == "async" else reviewer.review(report)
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


@pytest.mark.parametrize(
    "served", [Served("Slow down", status=429), Served("No", stop="refusal"), Served(hangs=True)]
)
async def test_required_fails_closed(review, served):
    report = await review(served, required=True, timeout=0.05 if served.hangs else 10)
    assert (report.verdict, report.reason, report.passed) == ("unchecked", "review_failed", False)


async def test_an_appeal_on_working(review, gateway):
    answer = "Delivery of 30 parcels costs 150 euros."
    block = claim("150 euros", "fabricated", answer=answer, kind="number")
    said = finding("supported", "150 euros", working="30 * 5", material=True)
    before = report_of(answer, claims=[block], drafter="llama3")
    report = await review(Served(reply(said)), report=before, appeals=True)
    assert (report.passed, report.flags[0].derivation) == (True, "30 * 5 = 150 euros")
    assert "<objection-" in str(gateway.requests[0]["messages"])


@pytest.mark.parametrize(
    ("first", "failure", "calls"),
    [
        (Served("This model doesn't support tool use.", status=400), None, 2),
        (Served("Slow down", status=429), "rate_limited", 1),
        (Served("Blocked by policy.", stop="refusal"), "refused", 1),
    ],
)
def test_bedrock(gateway, monkeypatch, first, failure, calls):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    settings = {
        "region_name": "us-east-1",
        "endpoint_url": gateway.url,
        "aws_access_key_id": "test",
        "aws_secret_access_key": "test",
        "config": Config(retries={"total_max_attempts": 1}),
    }
    model = ChatBedrockConverse(
        model="us.anthropic.claude-sonnet-4-6",
        client=boto3.client("bedrock-runtime", **settings),
        bedrock_client=boto3.client("bedrock", **settings),
        region_name="us-east-1",
    )
    gateway.script = [first, Served(FOUND)]
    report = LangChainReviewer(model).review(REPORT)
    assert (report.review.failure, report.passed) == (failure, bool(failure))
    assert ["toolConfig" in request for request in gateway.requests] == [True, False][:calls]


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
