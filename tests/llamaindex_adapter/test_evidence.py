"""What the model saw is evidence, and what a model wrote is not."""

import json

import pytest
from llama_index.core import SQLDatabase
from llama_index.core.base.response.schema import Response
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.llms import ChatMessage
from llama_index.core.postprocessor import KeywordNodePostprocessor
from llama_index.core.postprocessor.types import BaseNodePostprocessor
from llama_index.core.prompts import PromptTemplate
from llama_index.core.query_engine import (
    CitationQueryEngine,
    CustomQueryEngine,
    NLSQLTableQueryEngine,
    SubQuestionQueryEngine,
)
from llama_index.core.question_gen import LLMQuestionGenerator
from llama_index.core.schema import ImageNode, IndexNode, TextNode
from llama_index.core.tools import QueryEngineTool
from sqlalchemy import create_engine, text

from grounding_li import guard
from tests.llamaindex_adapter.fakes import (
    CHAT_KINDS,
    FAKE,
    HONEST,
    INVENTED,
    MODES,
    POLICY,
    QUESTION,
    REAL,
    Fixed,
    ask,
    blocked,
    chat_engine,
    documents_of,
    model,
    query_engine,
)

HOURS = "The shop opens at nine."


@pytest.fixture(params=["handler", "guard"])
def report_of(request):
    """Asks an engine through one of the two ways in, and gives the report."""
    if request.param == "handler":
        handler = request.getfixturevalue("handler")

    async def asked(engine, question=QUESTION, mode="sync"):
        if request.param == "handler":
            await ask(engine, mode, question)
            return handler.last
        return (await ask(guard(engine), mode, question))[0].metadata["grounding"]

    return asked


def url_status(report):
    return next(claim.status for claim in report.claims if claim.kind == "url")


async def test_a_node_that_a_postprocessor_dropped_is_not_evidence(report_of):
    class Drops(BaseNodePostprocessor):
        def _postprocess_nodes(self, nodes, query_bundle=None):
            model(INVENTED).complete("Rank these.")
            return nodes[:1]

    engine = query_engine(model(INVENTED), [POLICY, INVENTED], node_postprocessors=[Drops()])
    report = await report_of(engine)
    assert (documents_of(report), blocked(report)) == ([POLICY], [FAKE])


@pytest.mark.parametrize(("hidden", "flagged"), [([], []), (["link"], [FAKE])])
async def test_metadata_counts_where_the_model_saw_it(report_of, hidden, flagged):
    node = TextNode(text=POLICY, metadata={"link": FAKE}, excluded_llm_metadata_keys=hidden)
    assert blocked(await report_of(query_engine(model(INVENTED), [node]))) == flagged


async def test_a_node_gives_its_path_and_first_line(report_of):
    node = TextNode(text=POLICY, metadata={"file_name": "faq.md", "start_line": 40})
    source = (await report_of(query_engine(model(HONEST), [node]))).sources[0]
    assert (source.path, source.start_line, source.text) == ("faq.md", 40, POLICY)


async def test_an_image_among_the_nodes_makes_absence_no_proof(report_of):
    picture = ImageNode(text="A receipt.", image="aGk=")
    report = await report_of(query_engine(model(INVENTED), [POLICY, picture]))
    assert [claim.code for claim in report.claims if claim.kind == "url"] == ["evidence_unreadable"]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("is_chat", [True, False])
async def test_a_templates_own_facts_count(report_of, mode, is_chat):
    template = PromptTemplate(f"Send people to {FAKE}\n{{context_str}}\n{{query_str}}")
    llm = model(INVENTED, is_chat=is_chat)
    engine = query_engine(llm, text_qa_template=template, streaming="stream" in mode)
    report = await report_of(engine, mode=mode)
    assert [(s.role, s.text) for s in report.sources] == [
        ("document", POLICY),
        ("instructions", f"Send people to {FAKE}"),
    ]
    assert url_status(report) == "supported"


@pytest.mark.parametrize("mode", ["sync", "astream"])
@pytest.mark.parametrize("synthesis", ["refine", "tree_summarize", "compact"])
async def test_a_synthesizers_earlier_drafts_are_not_evidence(report_of, synthesis, mode):
    llm = model(INVENTED, window=1_200)
    documents = [POLICY + " Yes." * 250, HOURS + " No." * 250]
    engine = query_engine(llm, documents, response_mode=synthesis, streaming="stream" in mode)
    assert blocked(await report_of(engine, mode=mode)) == [FAKE]
    assert FAKE in llm.prompts[-1]


@pytest.mark.parametrize("synthesis", ["accumulate", "simple_summarize"])
async def test_other_ways_to_synthesize_pass_an_honest_answer(report_of, synthesis):
    report = await report_of(query_engine(model(HONEST), [POLICY, HOURS], response_mode=synthesis))
    assert (blocked(report), url_status(report)) == ([], "supported")


def citation_engine(answer):
    long = f"{POLICY} " + "The desk is upstairs and has a bell. " * 3
    settings = {"citation_chunk_size": 24, "citation_chunk_overlap": 0}
    return CitationQueryEngine(Fixed([long, HOURS]), llm=model(answer), **settings)


async def test_citation_chunks_carry_the_labels_that_the_model_saw(report_of):
    nodes = citation_engine("").query(QUESTION).source_nodes
    last = len(nodes)
    report = await report_of(citation_engine(f"The shop opens at nine [{last}]."))
    assert last > 2
    assert [source.label for source in report.sources[:last]] == [str(n + 1) for n in range(last)]
    assert report.sources[last - 1].text.strip() == HOURS
    assert report.verdict == "grounded"
    assert blocked(await report_of(citation_engine(f"The shop opens at nine [{last + 1}].")))


async def test_chunks_that_share_an_id_are_all_kept(report_of):
    class Splits(KeywordNodePostprocessor):
        def _postprocess_nodes(self, nodes, query_bundle=None):
            nodes[1].node.id_ = nodes[0].node_id
            return nodes

    engine = query_engine(model(HONEST), [HOURS, POLICY], node_postprocessors=[Splits()])
    assert documents_of(await report_of(engine)) == [HOURS, POLICY]


@pytest.mark.parametrize("mode", ["sync", "async"])
async def test_sub_question_answers_are_not_evidence(report_of, mode):
    plan = json.dumps({"items": [{"sub_question": "Refunds?", "tool_name": "faq"}]})
    engine = SubQuestionQueryEngine.from_defaults(
        [QueryEngineTool.from_defaults(query_engine(model(INVENTED)), name="faq")],
        llm=model(INVENTED),
        question_gen=LLMQuestionGenerator.from_defaults(llm=model(plan)),
        verbose=False,
    )
    report = await report_of(engine, mode=mode)
    assert (documents_of(report), blocked(report)) == ([POLICY], [FAKE])


async def test_an_engine_behind_a_retriever_counts_by_its_nodes(report_of):
    link = IndexNode(text="FAQ", index_id="faq", obj=query_engine(model(INVENTED)))
    report = await report_of(query_engine(model(INVENTED), [link]))
    assert (documents_of(report), blocked(report)) == ([POLICY], [FAKE])


@pytest.mark.parametrize(("words", "reason"), [(True, None), (False, "no_evidence_captured")])
async def test_sql_rows_are_the_evidence(report_of, words, reason):
    database = create_engine("sqlite://")
    with database.begin() as connection:
        connection.execute(text(f"CREATE TABLE pages AS SELECT '{REAL}' AS url"))
    engine = NLSQLTableQueryEngine(
        SQLDatabase(database),
        llm=model("SELECT url FROM pages", HONEST),
        embed_model=MockEmbedding(embed_dim=1),
        synthesize_response=words,
    )
    report = await report_of(engine)
    assert (report.failure, report.blocking) == (reason, [])


class ByHand(CustomQueryEngine):
    retrieves: bool
    replies: list[str]

    def custom_query(self, query_str):
        llm = model(*self.replies)
        context = Fixed().retrieve(query_str)[0].text if self.retrieves else POLICY
        draft = llm.complete(f"{context}\nQuestion: {query_str}").text
        return Response(llm.complete(f"Polish this:\n{draft}").text)


@pytest.mark.parametrize("retrieves", [True, False])
async def test_a_custom_engine_without_source_nodes(report_of, retrieves):
    honest = await report_of(ByHand(retrieves=retrieves, replies=[HONEST]))
    assert url_status(honest) == "supported"
    assert honest.run.evidence_from[0] == ("retriever" if retrieves else "prompt")
    assert (
        url_status(await report_of(ByHand(retrieves=retrieves, replies=[INVENTED]))) != "supported"
    )


@pytest.mark.parametrize("is_chat", [True, False])
@pytest.mark.parametrize("kind", CHAT_KINDS)
async def test_an_earlier_answer_proves_nothing_and_the_user_does(report_of, kind, is_chat):
    for typed, status in ((QUESTION, "unverified"), (f"My link is {FAKE}", "supported")):
        history = [ChatMessage(typed), ChatMessage(INVENTED, role="assistant")]
        engine = chat_engine(kind, model(INVENTED, is_chat=is_chat), chat_history=history)
        assert url_status(await report_of(engine, "Summarise that.")) == status


@pytest.mark.parametrize("mode", ["sync", "astream"])
@pytest.mark.parametrize("kind", CHAT_KINDS[1:])
async def test_a_follow_up_keeps_the_threads_evidence_until_a_reset(report_of, kind, mode):
    found = iter([[POLICY], [HOURS], [HOURS]])
    engine = chat_engine(kind, model(HONEST), lambda query: next(found))
    await report_of(engine, mode=mode)
    follow_up = await report_of(engine, "Summarise that.", mode)
    assert follow_up.verdict == "grounded"
    assert follow_up.run.evidence_from == ("retriever", "earlier_turn")
    engine.reset()
    assert blocked(await report_of(engine, mode=mode)) == [REAL]


async def test_a_condensed_question_is_not_evidence(report_of):
    history = [ChatMessage("Hello"), ChatMessage("Hi.", role="assistant")]
    condenser = model(f"Are refunds explained at {FAKE}?")
    engine = chat_engine(
        "condense_question", model(INVENTED), condenser=condenser, chat_history=history
    )
    report = await report_of(engine)
    assert (report.question, blocked(report)) == (QUESTION, [FAKE])
