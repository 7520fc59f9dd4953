import pytest
from langchain_core.documents import Document

from grounding_lc import FabricationError, GroundedOutputParser, GroundingCallbackHandler, guard
from tests.langchain_adapter.kit import Shelf, rag, texts

pytestmark = pytest.mark.models

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
BRIDGE = Document("The Orlen bridge is 412 metres long. It opened in 1987.")


@pytest.fixture(scope="module")
def llm():
    from langchain_huggingface import ChatHuggingFace, HuggingFacePipeline

    options = {"max_new_tokens": 24, "do_sample": False, "return_full_text": False}
    return ChatHuggingFace(
        llm=HuggingFacePipeline.from_model_id(MODEL, "text-generation", pipeline_kwargs=options)
    )


def test_a_real_models_answer_from_the_documents_passes(llm):
    handler = GroundingCallbackHandler()
    chain = rag(llm, GroundedOutputParser(), retriever=Shelf(documents=[BRIDGE]))
    answer = chain.invoke("How long is the Orlen bridge?", {"callbacks": [handler]})
    report = handler.last
    assert "412" in answer
    assert (report.answer, report.passed, texts(report)) == (answer, True, [BRIDGE.page_content])
    assert any("412" in claim.text and claim.status == "supported" for claim in report.claims)
    assert report.run.evidence_from == ("retriever",)


def test_a_real_models_invention_is_blocked(llm):
    chain = guard(rag(llm, retriever=Shelf(documents=[BRIDGE])), on_fail="raise")
    with pytest.raises(FabricationError) as raised:
        chain.invoke("In which year was the Eiffel Tower completed?")
    assert any(claim.text.strip().isdigit() for claim in raised.value.report.blocking)
