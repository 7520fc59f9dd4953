"""An export gives the reports that the same runs got live."""

import json
import random

import langsmith
import openai
import pytest
from langsmith.wrappers import wrap_openai
from llama_index.core import Document, SummaryIndex
from llama_index.core.llms import CompletionResponse, MockLLM
from llama_index.core.llms.callbacks import llm_completion_callback
from openinference.instrumentation.llama_index import LlamaIndexInstrumentor
from opentelemetry.util.genai import types as genai
from opentelemetry.util.genai.handler import TelemetryHandler

from grounding_audit.files import InputError
from grounding_core import read_reports
from grounding_lc import GroundingCallbackHandler
from tests.helpers import examples
from tests.review.gateway import Served, running_gateway
from tests.traces.applications import APPLICATIONS, FEE, INVENTED, QUESTION
from tests.traces.tracers import as_json, exports_of, in_memory, lines, loopback

EXPORTS = [
    *("LangSmith, flat", "LangSmith, nested", "LangSmith, collected"),
    *("Langfuse, observations", "Langfuse, CSV", "Langfuse, traces"),
    *("OpenTelemetry, Langfuse's", "OpenTelemetry, console", "OpenTelemetry, OTLP"),
    *("Phoenix, API", "Phoenix, JSON Lines", "Phoenix, CSV", "Phoenix, Parquet", "Phoenix, JSON"),
]


@pytest.fixture(scope="module")
def live():
    return GroundingCallbackHandler()


@pytest.fixture(scope="module")
def exports(live):
    def run(tracers):
        for name, (build, _) in APPLICATIONS.items():
            application, asked = build()
            application.invoke(asked, {"callbacks": [live, *tracers], "metadata": {"case": name}})

    return exports_of(run)


def outcomes(reports):
    return {
        name: (r.question, r.answer, r.verdict, [(flag.text, flag.code) for flag in r.flags])
        for name, r in zip(APPLICATIONS, reports, strict=True)
    }


def test_the_live_runs_are_judged_rightly(exports, live):
    passed = {report.run.metadata["case"]: report.passed for report in live.reports}
    assert passed == {name: honest for name, (_, honest) in APPLICATIONS.items()}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_is_judged_as_the_live_runs_were(exports, live, audit, out, name):
    summary = audit(exports[name])

    assert (summary.columns, summary.first_bad_rows) == ({"traces": name.partition(",")[0]}, ())
    found, expected = outcomes(read_reports(out)), outcomes(live.reports)
    if "Langfuse" in name:  # its callback does not record why a reply ended
        del found["cut off"]
    assert [(case, found[case]) for case in found if found[case] != expected[case]] == []


@pytest.mark.parametrize("name", ["LangSmith, flat", "OpenTelemetry, console"])
def test_a_trace_keeps_its_model_day_and_metadata(exports, audit, name):
    by = audit(exports[name], by=["model", "case", "day"]).by

    assert ("gpt-4.1" in by["model"], set(by["case"])) == (True, set(APPLICATIONS))
    assert by["case"]["invented"].blocked.count == 1


def test_spans_may_be_scattered_and_repeated(exports, live, audit, out):
    rows = exports["LangSmith, flat"].splitlines() * 2
    random.Random(0).shuffle(rows)

    audit("\n".join(rows))

    in_order = sorted(read_reports(out), key=lambda report: report.run.time)
    assert outcomes(in_order) == outcomes(live.reports)


def test_a_trace_without_its_evidence_or_its_answer_does_not_pass(exports, audit, out):
    root = json.loads(exports["LangSmith, flat"].splitlines()[0])
    changes = [{}, {"outputs": {}}, {"error": "Timeout"}]

    audit(lines(root | change | {"trace_id": n + 1} for n, change in enumerate(changes)))

    reasons = [report.reason for report in read_reports(out)]
    assert reasons == ["no_evidence_captured", "incomplete_answer", "error"]


@pytest.mark.parametrize(
    ("columns", "message"),
    [({"sources": "observations"}, "its own evidence"), ({"answer": "output"}, "needs no mapping")],
)
def test_a_mapping_that_would_mislead_is_refused(exports, audit, columns, message):
    with pytest.raises(InputError, match=message):
        audit(exports["Langfuse, traces"], columns=columns)


def test_runs_whose_columns_are_mapped_are_read_as_rows(audit):
    run = {"id": 1, "run_type": "chain", "outputs": {"text": INVENTED, "docs": [FEE]}}
    columns = {"answer": "outputs.text", "sources": "outputs.docs"}
    assert audit(lines([run]), columns=columns).blocked.count == 1


def test_an_agents_own_observations_may_be_mapped(audit):
    row = {"id": 1, "answer": INVENTED, "observations": [FEE]}
    assert audit(lines([row]), columns={"sources": "observations"}).blocked.count == 1


def test_an_export_with_no_answer_in_it_is_no_pass(audit):
    with pytest.raises(InputError, match="no trace in the log"):
        audit(lines([{"name": "GET /health", "context": {"trace_id": "1", "span_id": "1"}}]))


def test_a_lone_surrogate_is_saved_beside_a_traces_time(audit, out):
    audit(lines([{"id": "t", "timestamp": "2025-05-01", "output": "\ud800", "observations": []}]))
    assert [(r.answer, r.run.time.day) for r in read_reports(out)] == [("\ud800", 1)]


def generation(name, prompt, reply):
    return {"id": name, "type": "GENERATION", "input": prompt, "output": reply}


@pytest.mark.parametrize(
    ("first", "last", "answer"),
    [
        ([], [generation("a", FEE, INVENTED), generation("b", INVENTED, "YES")], INVENTED),
        ([generation("a", "And it?", QUESTION)], [generation("b", QUESTION, "$950")], "$950"),
    ],
)
def test_with_no_output_of_its_own_a_trace_ends_in_the_answering_call(
    audit, out, first, last, answer
):
    found = {"id": "r", "type": "RETRIEVER", "output": [FEE]}
    audit(lines([{"id": "t", "observations": [*first, found, *last]}]))
    assert [(report.answer, report.passed) for report in read_reports(out)] == [(answer, False)]


def test_a_label_is_found_in_a_traces_metadata(audit):
    found = {"id": "r", "type": "RETRIEVER", "output": [FEE]}
    trace = {"id": "t", "output": INVENTED, "metadata": {"bad": True}, "observations": [found]}
    summary = audit(lines([trace]), columns={"hallucinated": "bad"})
    assert summary.against_labels["blocked"].recall.count == 1


def test_a_llamaindex_engine(audit, out):
    class Answering(MockLLM):
        @llm_completion_callback()
        def complete(self, prompt, formatted=False, **options):
            return CompletionResponse(text=INVENTED)

    provider, exporter = in_memory()
    LlamaIndexInstrumentor().instrument(tracer_provider=provider)
    try:
        index = SummaryIndex.from_documents([Document(text=FEE)])
        index.as_query_engine(llm=Answering()).query(QUESTION)
    finally:
        LlamaIndexInstrumentor().uninstrument()

    audit(lines(as_json(exporter.get_finished_spans())))

    [report] = read_reports(out)
    assert (report.question, report.verdict) == (QUESTION, "ungrounded")
    assert [source.text for source in report.sources if source.role == "document"] == [FEE]
    assert not any("SelectorPromptTemplate" in source.text for source in report.sources)


@pytest.mark.parametrize(
    ("prompt", "reply", "reason"),
    [(FEE, "__REDACTED__", "incomplete_answer"), ("__REDACTED__", FEE, "no_evidence_captured")],
)
def test_hidden_text_is_neither_a_pass_nor_a_block(audit, out, prompt, reply, reason):
    attributes = {"openinference.span.kind": "LLM"}
    for way, role, text in (("input", "user", prompt), ("output", "assistant", reply)):
        attributes[f"llm.{way}_messages.0.message.role"] = role
        attributes[f"llm.{way}_messages.0.message.content"] = text
    audit(lines([{"context": {"trace_id": "1", "span_id": "1"}, "attributes": attributes}]))
    assert [report.reason for report in read_reports(out)] == [reason]


def test_plain_functions_around_openais_client(audit, out):
    posted = {}
    with loopback(posted) as url, running_gateway() as gateway:
        gateway.script = [Served(FEE), Served(INVENTED), Served(FEE, stop="length")]
        client = langsmith.Client(url, api_key="test", auto_batch_tracing=False, info={})
        chat = wrap_openai(openai.OpenAI(base_url=gateway.url, api_key="test")).chat.completions
        find = langsmith.traceable(lambda query: [FEE], run_type="retriever")

        @langsmith.traceable
        def ask(question):
            said = [("system", find(question)[0]), ("user", question)]
            messages = [{"role": role, "content": text} for role, text in said]
            return chat.create(model="gpt-4.1", messages=messages).choices[0].message.content

        with langsmith.tracing_context(enabled=True, client=client):
            for _ in gateway.script:
                ask(QUESTION)

    audit(lines(posted.values()))

    seen = [(r.question, r.run.model, r.verdict) for r in read_reports(out)]
    assert seen == [(QUESTION, "gpt-4.1", v) for v in ("grounded", "ungrounded", "unchecked")]


@pytest.fixture
def genai_spans(monkeypatch):
    """Traces an answer with OpenTelemetry's own GenAI package, inside a web request's span."""

    def trace(answer, evidence, content="SPAN_ONLY"):
        monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", content)
        provider, exporter = in_memory()
        handler, web = TelemetryHandler(tracer_provider=provider), provider.get_tracer("web")
        sent = [genai.InputMessage("user", [genai.TextPart(QUESTION)])]
        web.start_span("GET /health").end()
        with web.start_as_current_span("POST /ask"):
            if evidence == "tool":
                with handler.tool("search", tool_call_id="c1") as tool:
                    tool.arguments, tool.tool_result = {"query": "fee"}, FEE
                call = genai.ToolCallRequestPart({"query": "fee"}, "search", "c1")
                sent.append(genai.InputMessage("assistant", [call]))
                sent.append(genai.InputMessage("tool", [genai.ToolCallResponsePart(FEE, "c1")]))
            else:
                with handler.retrieval() as retrieval:
                    retrieval.documents = [genai.RetrievalDocument("fees.md", 0.9)]
            with handler.inference("openai", request_model="gpt-4.1") as chat:
                chat.input_messages = sent
                chat.system_instruction = [genai.TextPart("Help." if evidence == "tool" else FEE)]
                chat.output_messages = [genai.OutputMessage("assistant", [genai.TextPart(answer)])]
        return lines(as_json(exporter.get_finished_spans()))

    return trace


@pytest.mark.parametrize("evidence", ["tool", "instructions"])
def test_genai_attributes(genai_spans, audit, out, caplog, evidence):
    audit(genai_spans(FEE, evidence) + genai_spans(INVENTED, evidence))

    seen = [(r.question, r.verdict, r.run.model) for r in read_reports(out)]
    assert seen == [(QUESTION, verdict, "gpt-4.1") for verdict in ("grounded", "ungrounded")]
    assert "Left out 2 traces" in caplog.text


def test_a_tracer_that_recorded_no_content_is_named(genai_spans, audit, out):
    audit(genai_spans(FEE, "tool", content="NO_CONTENT"))

    [report] = read_reports(out)
    assert (report.passed, "record inputs and outputs" in report.detail) == (False, True)


ODD_VALUES = [
    *(None, True, -1, 1e300, float("nan"), "", "x", "[", "{", "\ud800", "tool"),
    *([], [[]], [None], {}, {"role": 1}, {"type": "x", "content": {}}, [{"0": 1}]),
]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("seed", range(examples(4)))
@pytest.mark.parametrize(
    "name",
    ["LangSmith, nested", "Langfuse, traces", "Phoenix, JSON Lines", "OpenTelemetry, Langfuse's"],
)
def test_a_damaged_export_loses_no_row_and_never_crashes(exports, audit, out, name, seed):
    rows, chance = list(map(json.loads, exports[name].splitlines())), random.Random(seed)
    every = [place for row in rows[1:] for place in places(row)]
    for holder, key in chance.sample(every, len(every) // 30):
        holder[key] = chance.choice(ODD_VALUES)

    summary = audit(lines(rows))

    assert len(list(read_reports(out))) + summary.bad_rows == summary.rows >= len(APPLICATIONS)
