"""Real chains and agents with scripted models. Each gives a runnable and its input."""

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.language_models import FakeMessagesListChatModel
from langchain_core.messages import AIMessage
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.tools import ToolException, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

QUESTION = "What is the storage fee?"
ASKED = {"messages": [("user", QUESTION)]}
FEE, LATE = "The storage fee is $1,500 a year.", "Late payment costs $75."
INVENTED = "The storage fee is $950 a year."
LINK = "Pay at https://pay.example.net/fees today."
PROMPT = ChatPromptTemplate([("system", "Answer from:\n{context}"), ("human", "{question}")])


class Scripted(FakeMessagesListChatModel):
    @property
    def _identifying_params(self):
        return {"model_name": "gpt-4.1"}

    def bind_tools(self, tools, **options):
        return self.bind(tools=list(map(convert_to_openai_tool, tools)))


class Handbook(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(text, metadata={"source": "fees.md"}) for text in (FEE, LATE)]


def model(*replies):
    served = {"model_name": "gpt-4.1"}
    said = [reply if isinstance(reply, dict) else {"content": reply} for reply in replies]
    return Scripted(responses=[AIMessage(**{"response_metadata": served} | one) for one in said])


def rag(answer, kept=2):
    context = Handbook() | (lambda found: "\n\n".join(d.page_content for d in found[:kept]))
    inputs = {"context": context, "question": RunnablePassthrough()}
    return inputs | PROMPT | model(answer) | StrOutputParser()


def graded(answer):
    def grade(text):
        model("YES").invoke(f"Is this right? {text}")
        return text

    return rag(answer) | RunnableLambda(grade)


def condensed(answer):
    rewrite = model(f"Should I do this? {LINK}") | StrOutputParser()
    return rewrite | rag(answer)


def agent(helper, answer, **arguments):
    call = {"content": "", "tool_calls": [{"name": helper.name, "args": arguments, "id": "c1"}]}
    return create_agent(model(call, answer), [helper]), ASKED


@tool
def search(query: str) -> str:
    """Search the handbook."""
    return "\n".join(found.page_content for found in Handbook().invoke(query))


@tool
def ask_expert(query: str) -> str:
    """Ask another model."""
    return rag(LINK).invoke(query)


@tool
def cancel_order() -> str:
    """Cancel the order."""
    return "Cancelled."


@tool
def open_page(url: str) -> str:
    """Open a page."""
    raise ToolException(f"Cannot open {url}")


open_page.handle_tool_error = True
CUT_OFF = {"content": "The storage fee is $1", "response_metadata": {"finish_reason": "length"}}
IN_PROMPT = {"context": FEE, "question": QUESTION}

# For each: what to run, and whether its answer should pass.
APPLICATIONS = {
    "honest": (lambda: (rag(FEE), QUESTION), True),
    "invented": (lambda: (rag(INVENTED), QUESTION), False),
    "cited": (lambda: (rag("Late payment costs $75 [2]."), QUESTION), True),
    "not shown": (lambda: (rag(LATE, kept=1), QUESTION), False),
    "graded": (lambda: (graded(INVENTED), QUESTION), False),
    "condensed": (lambda: (condensed(LINK), QUESTION), False),
    "no retriever": (lambda: (PROMPT | model(FEE), IN_PROMPT), True),
    "no retriever, invented": (lambda: (PROMPT | model(INVENTED), IN_PROMPT), False),
    "cut off": (lambda: (rag(CUT_OFF), QUESTION), False),
    "agent, idle": (
        lambda: (create_agent(model("I cancelled your order."), [cancel_order]), ASKED),
        False,
    ),
    "agent": (lambda: agent(search, FEE, query="fee"), True),
    "agent, invented": (lambda: agent(search, INVENTED, query="fee of $950"), False),
    "sub-agent": (lambda: agent(ask_expert, FEE, query="fee"), True),
    "sub-agent, invented": (lambda: agent(ask_expert, LINK, query="fee"), False),
    "echo": (lambda: agent(open_page, LINK, url="https://pay.example.net/fees"), False),
}
