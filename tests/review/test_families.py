import pickle

import pytest

from grounding_core import check
from grounding_core.review import FamilyError, Reply, Reviewer, as_review_step
from grounding_core.review.families import families_of, family_name
from tests.review.support import ANSWER, SOURCE, Script, reply, report_of, reviewer

NAMES = {
    "gpt": "gpt-4o gpt4o-mini gpt-35-turbo o1 o3-mini o4-mini-2025-04-16 chatgpt-4o-latest "
    "openai/gpt-oss-120b gpt-oss:20b azure/prod_gpt4_eastus openai:gpt-5 codex-mini-latest "
    "ft:gpt-4o-mini:nova-labs:claude-style:abc1 openai.gpt-oss-120b-1:0",
    "claude": "claude-sonnet-4-5 us.anthropic.claude-3-5-haiku-20241022-v1:0 opus-4 "
    "openai/claude-3-opus openrouter/anthropic/claude-3.5-sonnet claude-opus-4@20250514 "
    "arn:aws:bedrock:us-east-1:1:inference-profile/eu.anthropic.claude-sonnet-4-20250514-v1:0",
    "gemini": "models/gemini-2.5-pro gemma3:27b google/codegemma-7b gemma2-9b-it medgemma-4b",
    "llama": "llama3.2:3b meta.llama3-70b-instruct-v1:0 codellama:13b TinyLlama-1.1B vicuna-13b "
    "accounts/fireworks/models/llama-v3p1-8b NousResearch/Hermes-3-Llama-3.1-8B "
    "meta-llama/Llama-4-Scout/snapshots/0a1b",
    "mistral": "mistral-large-latest open-mixtral-8x7b codestral-2501 ministral-8b devstral "
    "ollama/mistral ollama:mistral dolphin-mixtral teknium/OpenHermes-2.5-Mistral-7B",
    "qwen": "Qwen/Qwen2.5-72B-Instruct qwen3:8b qwq-32b /opt/llama.cpp/models/qwen3.gguf",
    "deepseek": "deepseek-chat deepseek-r1:70b us.deepseek.r1-v1:0",
    "deepseek+llama": "deepseek-r1-distill-llama-70b",
    "deepseek+qwen": "deepseek-ai/DeepSeek-R1-Distill-Qwen-32B",
    "llama+nemotron": "nvidia/Llama-3.1-Nemotron-70B-Instruct",
    "grok": "x-ai/grok-4",
    "command": "command-r-plus cohere.command-r-v1:0 command-a-03-2025 aya-expanse-8b",
    "phi": "phi4 microsoft/Phi-3.5-mini-instruct",
    "nova": "us.amazon.nova-pro-v1:0 amazon.titan-text-express-v1",
    None: "prod-eastus openai/my-model dolphin innovation-bot commander ollama/mine delphi "
    "photo3 EleutherAI/gpt-j-6b llama.cpp casanova-2 o365-helper",
}


@pytest.mark.parametrize(("family", "names"), NAMES.items(), ids=map(str, NAMES))
def test_family_comes_from_the_name(family, names):
    assert {name: family_name(families_of(name)) for name in names.split()} == dict.fromkeys(
        names.split(), family
    )


@pytest.mark.parametrize("drafter", ["claude", "Anthropic", "claude-3-haiku"])
def test_same_family_fails_at_construction(drafter):
    with pytest.raises(FamilyError, match=r"both of the claude family.*another family"):
        reviewer(drafter_family=drafter)


def test_same_family_fails_when_the_drafter_is_named():
    step = as_review_step(reviewer())
    for name in ("gpt-4o", "prod-eastus", None):
        step.expect_drafter(name)
    with pytest.raises(FamilyError, match="claude-3-haiku"):
        step.expect_drafter("claude-3-haiku")


def test_same_family_fails_before_any_call_even_when_not_routed():
    script = Script()
    with pytest.raises(FamilyError) as raised:
        reviewer(script, model="llama3", sample=0).review(
            report_of(drafter="deepseek-r1-distill-llama-8b")
        )
    assert script.prompts == []
    assert pickle.loads(pickle.dumps(raised.value)).report.review.failure == "not_independent"


def test_unknown_names_ask_for_the_family():
    with pytest.raises(FamilyError, match=r"'prod-1'.* family="):
        reviewer(model="prod-1")
    with pytest.raises(FamilyError, match=" family="):
        Reviewer(Script())
    for drafter in ("prod-2", None):
        with pytest.raises(FamilyError, match="drafter_family="):
            reviewer().review(report_of(drafter=drafter))
    named = reviewer(model="prod-1", family="acme", drafter_family="gpt")
    assert named.review(report_of(drafter="prod-2")).review.family == "acme"


def test_the_model_that_answered_outranks_the_declared_one():
    with pytest.raises(FamilyError):
        reviewer(drafter_family="gpt").review(report_of(drafter="claude-3-haiku"))


async def test_first_reviewer_of_another_family_is_used():
    step = as_review_step([reviewer(model="gpt-5"), reviewer(), reviewer(model="gemini-2.5-pro")])
    step.expect_drafter("gpt-4o")
    assert step.review(report_of(drafter="o3")).review.family == "claude"
    assert (await step.areview(report_of(drafter="claude-3-haiku"))).review.family == "gpt"


def test_expected_drafter_stands_in_for_a_run_that_names_none():
    step = as_review_step([reviewer(model="gpt-5"), reviewer()])
    step.expect_drafter("gpt-4o")
    report = step.review(report_of(drafter=None))
    assert (report.review.family, report.run.model) == ("claude", None)


def test_next_reviewer_is_used_when_a_gateway_serves_the_drafters_family():
    swapped = reviewer(Script(Reply(reply(), model="gpt-4o-mini")))
    step = as_review_step([swapped, reviewer(model="qwen3")])
    assert step.review(report_of()).review.model == "qwen3"


def test_check_takes_a_reviewer_and_the_drafter():
    report = check(ANSWER, [SOURCE], reviewer=reviewer(), drafter="gpt-4o")
    assert (report.review.model, report.run.model) == ("claude-sonnet-4-5", "gpt-4o")
    with pytest.raises(FamilyError):
        check(ANSWER, [SOURCE], reviewer=reviewer(), drafter="claude-3-haiku")


def test_a_bare_function_has_no_family_until_a_reply_names_one():
    assert check(ANSWER, [SOURCE], reviewer=lambda prompt: reply()).review.family is None
    with pytest.raises(FamilyError):
        check(ANSWER, [SOURCE], reviewer=lambda _: Reply(reply(), model="o3"), drafter="gpt-4o")


@pytest.mark.parametrize("given", ["claude-3", Reviewer, [None], 7])
def test_what_is_no_reviewer_is_refused(given):
    with pytest.raises(TypeError, match=r"grounding_lc\.Reviewer"):
        as_review_step(given)
