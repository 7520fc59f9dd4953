import asyncio

import pytest
from llama_index.core.llms import ChatMessage
from llama_index.core.output_parsers import PydanticOutputParser
from llama_index.core.prompts import PromptTemplate
from llama_index.core.types import BaseOutputParser
from pydantic import BaseModel

from grounding_li import FabricationError, GroundedOutputParser, UncheckedError
from tests.llamaindex_adapter.fakes import (
    FAKE,
    HONEST,
    INVENTED,
    POLICY,
    QUESTION,
    REAL,
    ask,
    blocked,
    chat_engine,
    documents_of,
    engine_for,
    model,
    query_engine,
)


def parsing(*replies, parser=None, **fields):
    return model(*replies, output_parser=parser or GroundedOutputParser(), **fields)


@pytest.mark.parametrize("mode", ["sync", "async"])
@pytest.mark.parametrize("kind", ["query", "context", "condense_question"])
@pytest.mark.parametrize("is_chat", [True, False])
async def test_it_raises_from_the_query(kind, mode, is_chat):
    assert (await ask(engine_for(kind, mode, parsing(HONEST, is_chat=is_chat)), mode))[1] == HONEST
    with pytest.raises(FabricationError) as raised:
        await ask(engine_for(kind, mode, parsing(INVENTED, is_chat=is_chat)), mode)
    report = raised.value.report
    assert (blocked(report), documents_of(report), report.question) == ([FAKE], [POLICY], QUESTION)


def test_a_value_error_would_have_been_swallowed():
    class Raises(BaseOutputParser):
        def parse(self, output):
            raise ValueError("fabricated")

    assert str(query_engine(parsing(INVENTED, parser=Raises())).query(QUESTION)) == "Empty Response"
    assert not issubclass(FabricationError, ValueError)


def test_each_refine_step_is_checked_against_all_the_nodes():
    reports = []
    llm = parsing(HONEST, parser=GroundedOutputParser(on_report=reports.append))
    query_engine(llm, [POLICY, "The shop opens at nine."], response_mode="refine").query(QUESTION)
    assert [(r.verdict, len(documents_of(r))) for r in reports] == [("grounded", 2)] * 2


def test_a_rewritten_question_is_not_checked_and_not_evidence():
    llm = parsing(f"Refunds at {FAKE}", INVENTED)
    history = [ChatMessage("Hello"), ChatMessage("Hi.", role="assistant")]
    with pytest.raises(FabricationError) as raised:
        chat_engine("condense_question", llm, condenser=llm, chat_history=history).chat(QUESTION)
    assert raised.value.report.answer == INVENTED


def test_without_an_engine_the_prompt_is_the_evidence():
    template = PromptTemplate("{facts}\nWhere are refunds explained?")
    assert parsing(HONEST).predict(template, facts=POLICY) == HONEST
    with pytest.raises(FabricationError) as raised:
        parsing(INVENTED).predict(template, facts=POLICY)
    assert raised.value.report.run.evidence_from == ("prompt",)


class Link(BaseModel):
    url: str


def test_it_checks_an_inner_parsers_values():
    parser = GroundedOutputParser(PydanticOutputParser(Link))
    llm = parsing(f'From {FAKE}: {{"url": "{REAL}"}}', f'{{"url": "{FAKE}"}}', parser=parser)
    assert str(query_engine(llm).query(QUESTION)) == str(Link(url=REAL))
    assert "JSON schema" in llm.prompts[0]
    with pytest.raises(FabricationError):
        query_engine(llm).query(QUESTION)


async def test_concurrent_queries_keep_their_own_nodes():
    engine = query_engine(parsing(HONEST), lambda query: [POLICY if query == "own" else "Hello."])
    results = await asyncio.gather(
        *map(engine.aquery, ["own", "other"] * 5), return_exceptions=True
    )
    assert [isinstance(result, FabricationError) for result in results] == [False, True] * 5


@pytest.mark.parametrize("mode", ["stream", "astream"])
async def test_streaming_is_refused_with_the_way_out(mode):
    with pytest.raises(NotImplementedError, match="use guard"):
        await ask(engine_for("query", mode, parsing(HONEST)), mode)


def test_llamaindex_skips_it_for_chat():
    assert parsing(INVENTED).chat([ChatMessage(POLICY)]).message.content == INVENTED


def test_outside_a_model_call_it_does_not_pass():
    with pytest.raises(UncheckedError, match="output_parser"):
        GroundedOutputParser().parse(HONEST)
    assert GroundedOutputParser(on_unchecked="warn").parse(HONEST) == HONEST


def test_bad_arguments():
    with pytest.raises(TypeError, match="output parser"):
        GroundedOutputParser(Link)
    with pytest.raises(TypeError, match="use guard"):
        GroundedOutputParser(on_fail="warn")
