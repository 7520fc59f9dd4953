"""Real models. The chat model is a poor reviewer, which makes it a good test of the guard."""

import pytest

from grounding_core import check
from grounding_core.review import NLIReviewer
from grounding_lc.reviewer import Reviewer
from tests.review.support import SOURCE

pytestmark = pytest.mark.models

CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TRIAL = "The drug lowered blood pressure in most patients. The board rejected the merger in May."


@pytest.fixture(scope="module")
def nli():
    return NLIReviewer()


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [
        ("In most patients, blood pressure fell with the drug.", False),
        ("The board turned the merger down in May.", False),
        ("The drug lowered blood pressure in hardly any patients.", True),
        ("The board waved the merger through in May.", True),
    ],
)
def test_nli_model_sees_flips_of_meaning(nli, answer, flagged):
    report = check(answer, [TRIAL], reviewer=nli)
    assert report.review.failure is None
    assert any(flag.stage == "review" for flag in report.flags) is flagged
    assert report.passed


def test_nli_model_loads_from_a_folder():
    from huggingface_hub import snapshot_download

    folder = snapshot_download(
        "cross-encoder/nli-deberta-v3-xsmall", allow_patterns=["*.json", "*.safetensors", "*.model"]
    )
    report = check(
        "The board waved the merger through.\ud800", [TRIAL], reviewer=NLIReviewer(folder)
    )
    assert "review_contradicted" in [flag.code for flag in report.flags]


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(OSError, match="could not be loaded"):
        NLIReviewer(tmp_path)


def test_a_poor_chat_model_cannot_block_a_copied_answer():
    from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline

    pipeline = HuggingFacePipeline.from_model_id(
        CHAT_MODEL,
        "text-generation",
        pipeline_kwargs={"max_new_tokens": 60, "do_sample": False, "return_full_text": False},
    )
    reviewer = Reviewer(ChatHuggingFace(llm=pipeline), timeout=None)
    answer = "Returns are accepted within 30 days."
    report = check(answer, [SOURCE], reviewer=reviewer, drafter="gpt-4o")
    assert report.review.family == "smollm"
    assert report.review.failure in (None, "unreadable_reply", "refused"), report.review.detail
    assert report.claims == check(answer, [SOURCE]).claims
