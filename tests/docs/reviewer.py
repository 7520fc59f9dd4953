from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough

from grounding_core import check
from tests.review.support import finding, reply

SOURCE = "The pilot cut waiting times in the northern branch. Costs rose during the pilot."
ANSWER = "The pilot cut waiting times and costs in the northern branch."
REVIEW = reply(
    finding("contradicted", "cut waiting times and costs", "Costs rose during the pilot")
)


class Model(FakeListChatModel):
    model: str


class Retriever(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(SOURCE)]


def given():
    chain = (
        {"context": Retriever(), "question": RunnablePassthrough()}
        | ChatPromptTemplate.from_template("{context}\n\n{question}")
        | Model(model="gpt-4o", responses=[ANSWER])
        | StrOutputParser()
    )
    answers = ["Costs rose during the pilot."] * 19 + ["Customers loved the friendly staff."]
    return {
        "ask_claude": lambda prompt: REVIEW,
        "claude": Model(model="claude-sonnet-4-5", responses=[REVIEW]),
        "chain": chain,
        "past_reports": [check(answer, [SOURCE]) for answer in answers],
    }
