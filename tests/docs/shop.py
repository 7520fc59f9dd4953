"""The chain that the LangChain examples take as given."""

from langchain_core.documents import Document
from langchain_core.runnables import RunnablePassthrough

from tests.langchain_adapter.kit import PROMPT, Shelf, model, rag, stuff

SHIPPING = "Express shipping costs $18."


def shipping_reply(prompt):
    """Wrong at first, and right once it has been told so."""
    return SHIPPING if "$15" in str(prompt) else "Express shipping costs $15."


def chain_and_parts(document, reply):
    llm, retriever = model(reply), Shelf(documents=[Document(document)])
    inputs = {"context": retriever | stuff, "question": RunnablePassthrough()}
    return {"chain": rag(llm, retriever=retriever), "inputs": inputs, "prompt": PROMPT, "llm": llm}
