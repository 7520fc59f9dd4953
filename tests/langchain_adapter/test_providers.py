"""What the providers' real clients send and return is read as they mean it."""

import pytest
from google.genai import types
from langchain.agents import create_agent
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.output_parsers import StrOutputParser

from grounding_lc import (
    GroundedOutputParser,
    GroundingCallbackHandler,
    GroundingMiddleware,
    UncheckedError,
    grounding_evaluator,
    guard,
)
from tests.langchain_adapter.clients import (
    Providers,
    candidate,
    claude,
    completion,
    converse,
    response,
    streamed_candidate,
    streamed_claude,
    streamed_completion,
)
from tests.langchain_adapter.kit import BAD, GOOD, PRICE_QUESTION, PRICES, blocked, collect, search

GIVEN = [SystemMessage(f"Answer from the context.\n\n{PRICES}"), HumanMessage(PRICE_QUESTION)]
BARE = [SystemMessage("You are a helpful shop assistant."), HumanMessage(PRICE_QUESTION)]
CUT = "Express shipping costs $1"


@pytest.fixture(scope="module")
def providers():
    with pytest.MonkeyPatch.context() as patch, Providers() as server:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield server
        server.shutdown()


def report_on(llm, messages, **settings):
    handler = GroundingCallbackHandler()
    llm.invoke(messages, {"callbacks": [handler]}, **settings)
    return handler.last


def incomplete(text):
    return response(text, status="incomplete", incomplete_details={"reason": "max_output_tokens"})


UNFINISHED = {
    "openai, in a number": lambda p: p.openai(completion(CUT, "length")),
    "openai, after a true fact": lambda p: p.openai(completion(f"{GOOD} It", "length")),
    "openai, filtered": lambda p: p.openai(completion("", "content_filter")),
    "responses, all reasoning": lambda p: p.openai(incomplete(""), use_responses_api=True),
    "anthropic": lambda p: p.anthropic(claude(CUT, stop="max_tokens")),
    "anthropic, refused": lambda p: p.anthropic(claude("", stop="refusal")),
    "gemini": lambda p: p.gemini(candidate(CUT, "MAX_TOKENS")),
    "gemini, bad call": lambda p: p.gemini(candidate("", "MALFORMED_FUNCTION_CALL")),
    "bedrock": lambda p: p.bedrock(converse(CUT, "max_tokens")),
}


@pytest.mark.parametrize("case", UNFINISHED)
def test_a_reply_that_was_not_finished_neither_passes_nor_is_called_a_fabrication(providers, case):
    llm = UNFINISHED[case](providers)
    report = report_on(llm, GIVEN)
    assert (report.reason, report.passed, blocked(report)) == ("incomplete_answer", False, [])
    for strict in (guard(llm | StrOutputParser(), on_fail="raise"), llm | GroundedOutputParser()):
        with pytest.raises(UncheckedError):
            strict.invoke(GIVEN)
    scored = grounding_evaluator()({"context": PRICES}, {"output": llm.invoke(GIVEN)})
    assert "incomplete_answer" in scored["comment"]


def test_a_refusal_in_words_is_an_abstention(providers):
    llm = providers.openai(completion(None, refusal="I can't help with that."))
    assert report_on(llm, GIVEN).verdict == "abstained"


def test_speech_is_checked_by_its_transcript_and_goes_with_a_replaced_answer(providers):
    audio = {"id": "a", "data": "AA==", "expires_at": 1, "transcript": BAD}
    llm = providers.openai(completion(None, audio=audio))
    assert blocked(report_on(llm, GIVEN)) == ["$47"]
    replaced = guard(llm, on_fail=lambda report: "Sorry.").invoke(GIVEN)
    assert (replaced.text, replaced.additional_kwargs.get("audio")) == ("Sorry.", None)


FOUND = {"groundingChunks": [{"retrievedContext": {"title": "prices.md", "text": PRICES}}]}
OUT_OF_SIGHT = {
    "stored response": lambda p: p.openai(response(GOOD)).bind(previous_response_id="resp_0"),
    "chat search": lambda p: p.openai(completion(GOOD)).bind(web_search_options={}),
    "search in the body": lambda p: p.openai(completion(GOOD), extra_body={"enable_search": True}),
    "search plugin": lambda p: p.openai(completion(GOOD), extra_body={"plugins": [{"id": "web"}]}),
    "azure index": lambda p: p.openai(
        completion(GOOD), extra_body={"data_sources": [{"type": "azure_search"}]}
    ),
    "online model": lambda p: p.openai(completion(GOOD), model="openai/gpt-5:online"),
    "url context as an object": lambda p: p.gemini(candidate(GOOD)).bind(
        tools=[types.Tool(url_context=types.UrlContext())]
    ),
    "search model": lambda p: p.openai(completion(GOOD), model="gpt-4o-search-preview"),
    "cached content": lambda p: p.gemini(candidate(GOOD), cached_content="cachedContents/a"),
    "url context": lambda p: p.gemini(candidate(GOOD)).bind_tools([{"url_context": {}}]),
    "google search": lambda p: p.gemini(
        candidate(GOOD, groundingMetadata={"webSearchQueries": ["prices"]})
    ),
}


@pytest.mark.parametrize("case", OUT_OF_SIGHT)
def test_evidence_that_only_the_provider_holds_is_neither_proof_nor_a_gap(providers, case):
    assert report_on(OUT_OF_SIGHT[case](providers), BARE).verdict == "contested"


def test_without_such_evidence_the_same_answer_is_blocked(providers):
    assert blocked(report_on(providers.gemini(candidate(GOOD)), BARE)) == ["$18"]
    assert blocked(report_on(providers.openai(completion(GOOD)), BARE)) == ["$18"]


def test_geminis_file_search_is_evidence(providers):
    llm = providers.gemini(candidate(GOOD, groundingMetadata=FOUND))
    assert report_on(llm, BARE).verdict == "grounded"


def document(**source):
    return {"document": {"format": "txt", "name": "prices", "source": source}}


@pytest.mark.parametrize(
    ("blocks", "settings"),
    [
        ([], {"system": [PRICES]}),
        ([document(text=PRICES)], {}),
        ([{"type": "document", **document(bytes=PRICES.encode())}], {}),
        ([{"guardContent": {"text": {"text": PRICES, "qualifiers": ["grounding_source"]}}}], {}),
        ([document(text=PRICES), {"cachePoint": {"type": "default"}}], {}),
    ],
)
def test_bedrocks_settings_and_blocks_are_evidence(providers, blocks, settings):
    llm = providers.bedrock(converse(GOOD), converse(BAD), **settings)
    asked = [HumanMessage([*blocks, {"type": "text", "text": PRICE_QUESTION}])]
    assert report_on(llm, asked).verdict == "grounded"
    assert blocked(report_on(llm, asked)) == ["$47"]


def server_tool(name, result_type, content, **arguments):
    use = {"type": "server_tool_use", "id": "s", "name": name, "input": arguments}
    return use, {"type": result_type, "tool_use_id": "s", "content": content}


RAN = {"type": "code_execution_result", "stdout": "36", "stderr": "", "return_code": 0}
TOOLS = {"type": "tool_search_tool_search_result", "tool_references": []}
PAGE = {"type": "web_search_result", "url": "https://a.io", "title": "A", "encrypted_content": "z"}


@pytest.mark.parametrize(
    ("used", "blocks"),
    [
        (server_tool("tool_search_tool_bm25", "tool_search_tool_result", TOOLS), ["$47"]),
        (server_tool("code_execution", "code_execution_tool_result", RAN, code="18*2"), ["$47"]),
        (server_tool("web_search", "web_search_tool_result", [PAGE]), []),
    ],
)
def test_only_a_server_tool_that_hides_what_it_read_softens_a_block(providers, used, blocks):
    assert blocked(report_on(providers.anthropic(claude(BAD, *used)), GIVEN)) == blocks


STREAMING = {
    "openai": lambda p, *texts: p.openai(*map(streamed_completion, texts)),
    "anthropic": lambda p, *texts: p.anthropic(*map(streamed_claude, texts)),
    "gemini": lambda p, *texts: p.gemini(*map(streamed_candidate, texts)),
}


@pytest.mark.parametrize("client", STREAMING)
@pytest.mark.parametrize("on_fail", ["repair", "retry"])
async def test_a_real_clients_stream_is_released_by_sentence(providers, client, on_fail):
    def llm():
        return STREAMING[client](providers, f"{BAD} It takes two days.", "It takes two days.")

    options = {"on_fail": on_fail, "release": "sentence"}
    asked, by_message = {"messages": GIVEN}, {"stream_mode": "messages"}
    bare = [chunk.text for chunk in guard(llm(), **options).stream(GIVEN)]
    parsed = await collect(guard(llm() | StrOutputParser(), **options).astream(GIVEN))
    agent = create_agent(llm(), [search], middleware=[GroundingMiddleware(**options)])
    gated = [said.text for said, _ in await collect(agent.astream(asked, **by_message))]
    graph = guard(create_agent(again := llm(), [search]), model=again, **options)
    wrapped = [said.text for said, _ in graph.stream(asked, **by_message)]
    assert bare == parsed == gated == wrapped == [GOOD, " It takes two days."]
