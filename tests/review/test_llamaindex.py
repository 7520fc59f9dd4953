import pytest
from llama_index.core.llms import CompletionResponse, LLMMetadata, MockLLM

from grounding_core.review import FamilyError, is_reviewing
from grounding_li.reviewer import Reviewer
from tests.review.support import CONTRADICTION, reply, report_of


class Completing(MockLLM):
    @property
    def metadata(self):
        return LLMMetadata(model_name="mistral:7b")

    def complete(self, prompt, formatted=False, **kwargs):
        assert is_reviewing()
        assert "Delivery is free" in prompt
        return CompletionResponse(text=reply(CONTRADICTION), raw=object())


async def test_a_model_without_function_calls_is_asked_for_json():
    reviewer = Reviewer(Completing())
    for report in (reviewer.review(report_of()), await reviewer.areview(report_of())):
        assert (report.verdict, report.review.family) == ("ungrounded", "mistral")
        assert report.review.input_tokens is None


def test_bad_input_is_named():
    with pytest.raises(TypeError, match="LlamaIndex LLM"):
        Reviewer("gpt-4o")
    with pytest.raises(FamilyError, match="family="):
        Reviewer(MockLLM())
