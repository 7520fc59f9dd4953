"""What counts as evidence, and as the answer, in the chains that people build."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any, TypedDict

import pytest
from langchain_classic.chains import (
    ConversationalRetrievalChain,
    RetrievalQA,
    RetrievalQAWithSourcesChain,
    create_history_aware_retriever,
    create_retrieval_chain,
)
from langchain_classic.chains.combine_documents import create_stuff_documents_chain
from langchain_classic.retrievers import (
    ContextualCompressionRetriever,
    EnsembleRetriever,
    MultiQueryRetriever,
)
from langchain_core.chat_history import InMemoryChatMessageHistory
from langchain_core.documents import BaseDocumentCompressor, Document
from langchain_core.embeddings import DeterministicFakeEmbedding
from langchain_core.language_models import FakeListLLM
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.output_parsers import JsonOutputParser, StrOutputParser
from langchain_core.prompts import ChatPromptTemplate, MessagesPlaceholder, PromptTemplate
from langchain_core.runnables import RunnableLambda, RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tools import tool
from langchain_core.vectorstores import InMemoryVectorStore
from langgraph.graph import START, StateGraph

from grounding_core import Role
from grounding_lc import GroundedOutputParser, GroundingCallbackHandler, guard
from tests.langchain_adapter.kit import (
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    PROMPT,
    QUESTION,
    REAL,
    REFUNDS,
    SHIPPING,
    Shelf,
    blocked,
    model,
    prompted,
    rag,
    stuff,
    texts,
)

TRACK = "https://acme.io/track"
CHAT = ChatPromptTemplate.from_messages(
    [
        ("system", "{context}"),
        MessagesPlaceholder("chat_history", optional=True),
        ("human", "{input}"),
    ]
)


def statuses(report):
    return {claim.text: claim.status for claim in report.claims if claim.kind == "url"}


def observed(chain, given=QUESTION, mode="invoke"):
    handler = GroundingCallbackHandler()
    MODES[mode](chain, given, {"callbacks": [handler]})
    return handler.last


def test_create_retrieval_chain(observe):
    chain = create_retrieval_chain(Shelf(), create_stuff_documents_chain(model(INVENTED), CHAT))
    report = observe(chain, {"input": QUESTION})
    assert (report.answer, report.question, blocked(report)) == (INVENTED, QUESTION, [FAKE])
    assert texts(report) == [REFUNDS.page_content, SHIPPING.page_content]


class KeepFirst(BaseDocumentCompressor):
    def compress_documents(self, documents, query, callbacks=None):
        return [Document(documents[0].page_content.partition("\n")[0])]


@pytest.mark.parametrize(
    ("retriever", "expected"),
    [
        (
            lambda: ContextualCompressionRetriever(
                base_retriever=Shelf(), base_compressor=KeepFirst()
            ),
            [HONEST],
        ),
        (
            lambda: EnsembleRetriever(retrievers=[Shelf(), Shelf(documents=[REFUNDS])]),
            [REFUNDS.page_content, SHIPPING.page_content],
        ),
        (
            lambda: MultiQueryRetriever.from_llm(
                Shelf(documents=[REFUNDS]), model(f"{INVENTED}\nrefund")
            ),
            [REFUNDS.page_content],
        ),
    ],
    ids=["compression", "ensemble", "multi-query"],
)
def test_of_nested_retrievers_the_outermost_counts(observe, retriever, expected):
    report = observe(rag(model(INVENTED), retriever=retriever()))
    assert (texts(report), blocked(report)) == (expected, [FAKE])


def test_a_document_dropped_before_the_prompt_is_no_evidence(observe):
    report = observe(rag(model(f"See {TRACK} now."), format=lambda found: stuff(found[:1])))
    assert (texts(report), blocked(report)) == ([REFUNDS.page_content], [TRACK])


@pytest.mark.parametrize(
    "format",
    [
        str,
        lambda found: stuff(found).upper(),
        lambda found: " ".join(stuff(found).split()),
        lambda found: "\n".join(d.page_content[:55] for d in found),
    ],
    ids=["repr", "reworded", "one line", "cut short"],
)
def test_documents_count_however_they_are_formatted(format):
    report = observed(rag(model(HONEST), format=format))
    assert (texts(report), report.verdict) == (
        [REFUNDS.page_content, SHIPPING.page_content],
        "grounded",
    )


def test_sources_carry_the_order_and_labels_that_the_model_saw():
    def numbered(found):
        return "\n".join(f"[{n}] {d.page_content}" for n, d in enumerate(reversed(found), start=5))

    report = observed(rag(model(HONEST), format=numbered))
    assert [(s.label, s.path) for s in report.sources[:2]] == [
        ("5", "docs/shipping.md"),
        ("6", "docs/refunds.md"),
    ]


def test_a_chunk_knows_its_file_line_and_id():
    chunk = Document("def f(): ...", id="c7", metadata={"file_path": "app/f.py", "start_line": 40})
    source = observed(rag(model(HONEST), retriever=Shelf(documents=[chunk]))).sources[0]
    assert (source.id, source.path, source.start_line) == ("c7", "app/f.py", 40)


@pytest.mark.parametrize("format", [stuff, lambda found: found], ids=["joined", "passed on"])
def test_a_vector_store_called_directly_makes_the_prompt_the_evidence(observe, format):
    store = InMemoryVectorStore.from_documents(
        [REFUNDS, SHIPPING], DeterministicFakeEmbedding(size=4)
    )
    search = RunnableLambda(lambda question: format(store.similarity_search(question)))
    chain = (
        {"context": search, "question": RunnablePassthrough()}
        | PROMPT
        | model(f"{HONEST} Or {FAKE} too.")
    )
    report = observe(chain)
    assert statuses(report) == {REAL: "supported", FAKE: "fabricated"}
    assert (report.question, report.run.evidence_from) == (QUESTION, ("prompt",))


def test_documents_given_by_the_caller_count(observe):
    chain = create_stuff_documents_chain(model(HONEST), CHAT)
    report = observe(chain, {"input": QUESTION, "context": [REFUNDS]})
    assert (texts(report), report.verdict) == ([REFUNDS.page_content], "grounded")


@pytest.mark.parametrize("entry", ["handler", "parser", "guard"])
def test_facts_in_the_template_and_its_variables_count(run, entry):
    prompt = ChatPromptTemplate.from_messages(
        [
            ("system", "Our desk is https://acme.io/desk today."),
            ("human", "{context}\nAccount: {account}\nQuestion: {question}"),
        ]
    )
    answer = "See https://acme.io/desk and https://acme.io/u/ada and https://my.org/order now."
    filled = RunnablePassthrough.assign(context=itemgetter("question") | Shelf() | stuff)
    chain, reports = filled | prompt | model(answer), []
    chain = {
        "handler": lambda: chain.with_config(
            callbacks=[GroundingCallbackHandler(on_report=reports.append)]
        ),
        "parser": lambda: chain | GroundedOutputParser(on_report=reports.append),
        "guard": lambda: guard(chain, on_report=reports.append),
    }[entry]()
    asked = "Where is https://my.org/order now?"
    run(chain, {"question": asked, "account": "https://acme.io/u/ada"})
    assert set(statuses(reports[0]).values()) == {"supported"}
    assert (reports[0].question, len(texts(reports[0]))) == (asked, 2)


def test_a_stock_prompts_worked_examples_are_no_evidence(observe):
    llm = model(f"{HONEST}\nSOURCES: docs/refunds.md")
    report = observe(RetrievalQAWithSourcesChain.from_chain_type(llm, retriever=Shelf()))
    assert "28-pl" in llm.prompts[0][0].text
    assert not any("28-pl" in source.text for source in report.sources)
    assert report.passed


def test_a_chains_sources_output_is_a_claim(observe):
    llm = model(f"{HONEST}\nSOURCES: {FAKE}")
    assert blocked(
        observe(RetrievalQAWithSourcesChain.from_chain_type(llm, retriever=Shelf()))
    ) == [FAKE]


def test_a_condensed_question_is_neither_answer_nor_evidence(observe):
    llm = model(f"Is the refund page {FAKE} or not?", INVENTED)
    chain = ConversationalRetrievalChain.from_llm(llm, Shelf())
    report = observe(chain, {"question": QUESTION, "chat_history": [("Hi", "Hello there")]})
    assert (report.question, report.answer, blocked(report)) == (QUESTION, INVENTED, [FAKE])


@pytest.mark.parametrize(
    ("kind", "replies"), [("map_reduce", [INVENTED, "No relevant text."]), ("refine", [INVENTED])]
)
def test_an_earlier_calls_text_is_no_evidence_but_its_documents_are(kind, replies):
    llm = model(*replies, f"{HONEST} Or {FAKE} too.", custom_get_token_ids=lambda text: [0])
    report = observed(RetrievalQA.from_chain_type(llm, kind, retriever=Shelf()))
    assert statuses(report) == {REAL: "supported", FAKE: "fabricated"}


@pytest.mark.parametrize("template", ["Shorten this.\n{draft}", "Put {draft} in fewer words."])
def test_a_draft_passed_to_a_second_model_is_no_evidence(observe, template):
    draft = rag(model(f'{{"draft": "{HONEST} Or {FAKE} too."}}'), JsonOutputParser())
    report = observe(
        draft | PromptTemplate.from_template(template) | model(f"See {REAL} or {FAKE} now.")
    )
    assert statuses(report) == {REAL: "supported", FAKE: "fabricated"}


@pytest.mark.filterwarnings("ignore:.*MessageHistory")
def test_a_follow_up_is_not_blocked_when_its_sources_are_gone(run):
    shelf = Shelf(documents=lambda query: [REFUNDS] if "refund" in query else [SHIPPING])
    condense = ChatPromptTemplate.from_messages(
        [MessagesPlaceholder("chat_history"), ("human", "{input}")]
    )
    retriever = create_history_aware_retriever(model("Summarise the answer."), shelf, condense)
    inner = create_retrieval_chain(retriever, create_stuff_documents_chain(model(HONEST), CHAT))
    history, handler = InMemoryChatMessageHistory(), GroundingCallbackHandler()
    chain = RunnableWithMessageHistory(
        guard(inner, on_fail="raise"),
        lambda _: history,
        input_messages_key="input",
        history_messages_key="chat_history",
        output_messages_key="answer",
    )
    for asked in (QUESTION, "Summarise that."):
        run(chain, {"input": asked}, callbacks=[handler], configurable={"session_id": "s"})
    assert [(r.question, r.passed) for r in handler.reports] == [
        (QUESTION, True),
        ("Summarise that.", True),
    ]
    assert statuses(handler.last) == {REAL: "unverified"}


@pytest.mark.parametrize("flat", [True, False], ids=["text model", "pasted history"])
def test_an_earlier_answer_flattened_into_the_prompt_proves_nothing(flat):
    history = [HumanMessage("My page is https://my.org/me ok?"), AIMessage(INVENTED)]
    answer = f"See {FAKE} or {REAL} or https://my.org/me now."
    if flat:
        chain = CHAT | FakeListLLM(responses=[answer])
    else:
        history = f"Human: {history[0].text}\nAssistant: {INVENTED}"
        chain = PromptTemplate.from_template("{chat_history}\n\n{context}\n\nQ: {input}") | model(
            answer
        )
    filled = RunnablePassthrough.assign(context=itemgetter("input") | Shelf() | stuff)
    report = observed(filled | chain, {"input": QUESTION, "chat_history": history})
    assert statuses(report) == {
        FAKE: "unverified",
        REAL: "supported",
        "https://my.org/me": "supported",
    }


def test_a_retrieved_transcript_stays_a_document():
    transcript = Document(f"User: Where?\nAssistant: {HONEST}\nUser: Thanks.")
    report = observed(rag(model(HONEST), retriever=Shelf(documents=[transcript])))
    assert (report.verdict, texts(report, Role.EARLIER_ANSWER)) == ("grounded", [])


class State(TypedDict, total=False):
    question: str
    documents: list
    generation: str
    final_reply: str
    result: str
    grade: str


@dataclass
class ObjectState:
    question: str
    documents: Any = field(default_factory=list)
    generation: str = ""
    result: str = ""
    grade: str = ""


@pytest.mark.parametrize(
    ("schema", "key"), [(State, "generation"), (State, "final_reply"), (ObjectState, "generation")]
)
def test_a_graph_that_retrieves_grades_and_answers(observe, schema, key):
    def read(state, name):
        return state[name] if isinstance(state, dict) else getattr(state, name)

    grader = model(lambda messages: "yes" if "Refunds" in messages[0].text else "no")

    def retrieve(state):
        found = Shelf().invoke(read(state, "question"))
        return {
            "documents": [d for d in found if grader.invoke(d.page_content).text == "yes"],
            "result": "They are free.",
        }

    def generate(state):
        given = {"context": stuff(read(state, "documents")), "question": read(state, "question")}
        return {
            key: (PROMPT | model(f"{HONEST} Or {TRACK} too.") | StrOutputParser()).invoke(given)
        }

    def grade(state):
        return {"grade": grader.invoke(read(state, key)).text}

    graph = StateGraph(schema).add_sequence([retrieve, generate, grade]).add_edge(START, "retrieve")
    report = observe(graph.compile(), {"question": QUESTION})
    assert statuses(report) == {REAL: "supported", TRACK: "fabricated"}
    assert (texts(report), report.run.evidence_from) == ([REFUNDS.page_content], ("retriever",))


def test_a_tool_that_a_chain_calls_is_evidence(observe):
    @tool
    def lookup(query: str) -> dict:
        """Look a page up."""
        return {"page": REAL}

    report = observe(
        {"context": lookup, "question": RunnablePassthrough()} | PROMPT | model(HONEST)
    )
    assert (statuses(report), report.run.evidence_from) == ({REAL: "supported"}, ("tool",))
    assert report.sources[0].tool_call.name == "lookup"


@pytest.mark.parametrize(
    "block",
    [
        {
            "type": "document",
            "source": {"type": "text", "media_type": "text/plain", "data": HONEST},
        },
        {
            "type": "document",
            "source": {"type": "content", "content": [{"type": "text", "text": HONEST}]},
        },
        {
            "type": "search_result",
            "source": "kb",
            "title": "Refunds",
            "content": [{"type": "text", "text": HONEST}],
        },
        {"type": "text-plain", "mime_type": "text/plain", "text": HONEST},
    ],
)
def test_document_blocks_are_evidence(observe, block):
    message = HumanMessage([block, {"type": "text", "text": QUESTION}])
    report = observe(model(f"{HONEST} Or {FAKE} too."), [message])
    assert (texts(report), blocked(report)) == ([HONEST], [FAKE])


@pytest.mark.parametrize(
    "block",
    [
        {"type": "image", "base64": "AAAA", "mime_type": "image/png"},
        {
            "type": "document",
            "source": {"type": "base64", "media_type": "application/pdf", "data": "AAAA"},
        },
    ],
)
def test_beside_an_image_absence_proves_nothing(block):
    message = HumanMessage([block, {"type": "text", "text": QUESTION}])
    report = observed(model(INVENTED), [("system", SHIPPING.page_content), message])
    assert statuses(report) == {FAKE: "unverified"}


def test_a_providers_own_search_is_evidence_that_is_only_partly_shown():
    reply = AIMessage(
        [
            {"type": "server_tool_call", "id": "s", "name": "web_search", "args": {"query": FAKE}},
            {
                "type": "server_tool_result",
                "tool_call_id": "s",
                "status": "success",
                "output": [{"url": REAL}],
            },
            {"type": "text", "text": f"{HONEST} Or {FAKE} too."},
        ]
    )
    assert statuses(observed(model(reply))) == {REAL: "supported", FAKE: "unverified"}


def test_the_descriptions_of_bound_tools_count():
    @tool
    def status() -> str:
        """Reads https://acme.io/status for outages."""

    llm = model("I can read https://acme.io/status for you.").bind_tools([status])
    assert statuses(observed(prompted() | llm)) == {"https://acme.io/status": "supported"}


@pytest.mark.parametrize("key", ["answer", "result", "output", "anything"])
def test_the_answer_is_found_under_any_key(key):
    assert observed(rag(model(INVENTED)) | (lambda text: {"n": 3, key: text})).answer == INVENTED


def test_all_parsed_values_are_checked_not_only_the_answer_field(observe):
    llm = model(f'{{"answer": "{HONEST}", "link": "{FAKE}"}}')
    assert blocked(observe(rag(llm, JsonOutputParser()))) == [FAKE]


def test_history_in_a_prompt_with_no_user_message_does_not_block_a_follow_up():
    prompt = ChatPromptTemplate.from_messages(
        [("system", "{context}\n\n{history}\n\nAnswer: {input}")]
    )
    given = {
        "context": SHIPPING.page_content,
        "history": f"Human: {QUESTION}\nAI: {HONEST}",
        "input": "Again.",
    }
    assert statuses(observed(prompt | model(HONEST), given)) == {REAL: "unverified"}


def test_what_an_earlier_call_only_copied_from_the_prompt_still_counts():
    prompt = PromptTemplate.from_template("Our desk:\n" + REAL + "\n{topic}")
    topic = prompt | model(REAL) | StrOutputParser()
    assert statuses(observed({"topic": topic} | prompt | model(HONEST), {"topic": "refunds"})) == {
        REAL: "supported"
    }


def test_a_dropped_document_is_not_kept_for_sharing_a_header():
    header = "ACME Corporation help centre, all rights reserved. "
    shelf = Shelf(documents=[Document(header + HONEST), Document(header + INVENTED)])
    report = observed(rag(model(INVENTED), retriever=shelf, format=lambda found: stuff(found[:1])))
    assert blocked(report) == [FAKE]
