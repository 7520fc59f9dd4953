"""`check` takes what the frameworks return, as it is."""

import pytest
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from llama_index.core.base.response.schema import Response
from llama_index.core.llms import ChatMessage
from llama_index.core.schema import NodeWithScore, TextNode

from grounding_core import check

FEE = "The fee is $40."
NODE = NodeWithScore(node=TextNode(text=FEE, metadata={"page": 3}))


@pytest.mark.parametrize(
    "answer", [AIMessage(FEE, id="run-4711-0"), ChatMessage(FEE), Response(FEE)]
)
@pytest.mark.parametrize("sources", [[NODE], NODE, Document(FEE, metadata={"page": 3})])
def test_messages_documents_and_nodes(answer, sources):
    report = check(answer, sources)

    assert (report.answer, report.verdict) == (FEE, "grounded")
    assert [(source.text, source.metadata) for source in report.sources] == [(FEE, {"page": 3})]
