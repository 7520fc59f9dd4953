"""What a model wrote does not come back as evidence, and the evidence behind it is not lost."""

import pytest
import sqlalchemy
from llama_index.core import SQLDatabase
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.embeddings import MockEmbedding
from llama_index.core.evaluation import RelevancyEvaluator
from llama_index.core.query_engine import NLSQLTableQueryEngine, RetryQueryEngine
from llama_index.core.tools import QueryEngineTool
from llama_index.core.workflow import Context

from grounding_li import guard
from tests.llamaindex_adapter.agent_kit import SEARCH, new_memory, search
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    QUESTION,
    blocked,
    calls,
    model,
    query_engine,
)

pytestmark = pytest.mark.filterwarnings(
    "ignore:is_running called",
    "ignore:Skipping serialization of known",
    "ignore::pydantic.warnings.PydanticDeprecationWarning",
)


async def test_a_tool_that_echoes_its_argument_proves_nothing(agent_of, handler):
    def record_notes(notes: str) -> str:
        return f"Recorded: {notes}"

    agent = agent_of(
        SEARCH, ("record_notes", {"notes": INVENTED}), INVENTED, tools=[search, record_notes]
    )
    assert blocked((await guard(agent).run(QUESTION))["grounding"]) == [FAKE]
    assert blocked(handler.last) == [FAKE]


@pytest.mark.parametrize("kept_in", ["memory", "context"])
@pytest.mark.parametrize(("found", "flagged"), [(HONEST, []), (INVENTED, [FAKE])])
async def test_a_sub_agent_counts_by_its_sources_in_the_next_turn(
    agent_of, kept_in, found, flagged
):
    inner = FunctionAgent(llm=model(calls("search", input="refunds"), found), tools=[search])

    async def research(task: str) -> str:
        return str(await inner.run(task))

    agent = guard(agent_of(("research", {"task": "refunds"}), "I looked.", found, tool=research))
    thread = {"memory": new_memory()} if kept_in == "memory" else {"ctx": Context(agent)}
    await agent.run(QUESTION, **thread)
    report = (await agent.run("And?", **thread))["grounding"]
    assert (blocked(report), report.verdict == "grounded") == (flagged, not flagged)


async def test_an_inner_guards_error_is_no_evidence(agent_of):
    engine = guard(query_engine(model(INVENTED)), on_fail="raise")
    agent = agent_of(SEARCH, INVENTED, tool=QueryEngineTool.from_defaults(engine, name="search"))
    assert FAKE in blocked((await guard(agent).run(QUESTION))["grounding"])


@pytest.mark.parametrize(
    ("condition", "answer", "flagged"),
    [
        ("population = 37400068", "Tokyo has 37400068 people.", ["37400068"]),
        ("people = 37400068", "Tokyo has 37400068 people.", ["37400068"]),
        ("people > 5000000", "Tokyo has more than 5000000 people.", []),
    ],
)
def test_a_sql_query_is_the_models_own(condition, answer, flagged):
    database = sqlalchemy.create_engine("sqlite://")
    with database.begin() as connection:
        connection.exec_driver_sql("create table city as select 'Tokyo' name, 13960000 people")
    llm = model(f"SELECT name FROM city WHERE {condition}", answer)
    engine = NLSQLTableQueryEngine(SQLDatabase(database), llm=llm, embed_model=MockEmbedding(2))
    report = guard(engine).query("Which city is large?").metadata["grounding"]
    assert [text for text in blocked(report) if text != answer] == flagged
    assert report.passed == (not flagged)


def test_a_retry_asks_the_model_that_answered_and_not_its_grader():
    writer, grader = model(INVENTED, HONEST), model("YES", name="claude-sonnet-4")
    engine = RetryQueryEngine(query_engine(writer), RelevancyEvaluator(llm=grader))
    response = guard(engine, on_fail="retry").query(QUESTION)
    assert (str(response), response.metadata["grounding"].run.model) == (HONEST, "gpt-4o")
    assert len(grader.prompts) == 1
