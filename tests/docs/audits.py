import json
from pathlib import Path

from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough

FEE = "The annual storage fee for gold members was $1,500 in 2020."
DAMAGE = "Damaged parcels must be reported to the depot within 14 days."


class FeesOnly(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(FEE)]


def given():
    rows = [
        {"answer": f"The fee was {fee}.", "contexts": [FEE], "model": model}
        for fee, model in (("$1,500", "large"), ("$950", "small"))
    ]
    Path("answers.jsonl").write_text("\n".join(map(json.dumps, rows)))
    Path("handbook").mkdir()
    Path("handbook/fees.md").write_text(FEE)
    Path("handbook/damage.md").write_text(DAMAGE)
    chain = (
        {"context": FeesOnly(), "question": RunnablePassthrough()}
        | ChatPromptTemplate.from_template("{context}\n\n{question}")
        | FakeListChatModel(responses=["It was $1,500."])
        | StrOutputParser()
    )
    return {"chain": chain}
