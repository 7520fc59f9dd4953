"""The real tracers, exporting to memory or to a loopback server, and the files that they give."""

import json
import threading
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, HTTPServer

import langsmith
import pandas
from google.protobuf.json_format import MessageToJson
from langchain_core.tracers import LangChainTracer
from langchain_core.tracers.run_collector import RunCollectorCallbackHandler
from langfuse import Langfuse
from langfuse.api import ObservationV2
from langfuse.langchain import CallbackHandler
from openinference.instrumentation.langchain import LangChainInstrumentor
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from phoenix.client.__generated__.v1 import Span as PhoenixSpan


def in_memory():
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    return provider, exporter


@contextmanager
def loopback(runs):
    """A server that keeps each run that LangSmith's client posts and patches."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            run = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            runs.setdefault(run["id"], {}).update({k: v for k, v in run.items() if v is not None})
            self.send_response(202)
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_PATCH = do_POST

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def exports_of(run):
    """Call `run` with every tracer's callbacks, and give each export of what it did, by name."""
    posted, collector = {}, RunCollectorCallbackHandler()
    (provider, otel), observed = in_memory(), InMemorySpanExporter()
    with loopback(posted) as url:
        client = langsmith.Client(url, api_key="test", auto_batch_tracing=False, info={})
        langfuse = Langfuse(
            public_key="test",
            secret_key="test",
            base_url=url,
            tracer_provider=TracerProvider(),
            span_exporter=observed,
        )
        LangChainInstrumentor().instrument(tracer_provider=provider)
        try:
            run([LangChainTracer(client=client), collector, CallbackHandler(public_key="test")])
        finally:
            LangChainInstrumentor().uninstrument()
            langfuse.shutdown()
    runs = [langsmith.schemas.Run(**run).model_dump(mode="json") for run in posted.values()]
    spans, steps = otel.get_finished_spans(), list(map(observation, observed.get_finished_spans()))
    frame = pandas.DataFrame(map(phoenix_row, spans)).set_index("context.span_id", drop=False)
    return {
        "LangSmith, flat": lines(runs),
        "LangSmith, nested": lines(nested(run, runs) for run in runs if not run["parent_run_id"]),
        "LangSmith, collected": lines(map(collected, collector.traced_runs)),
        "Langfuse, observations": json.dumps({"data": steps, "meta": {}}),
        "Langfuse, CSV": pandas.DataFrame(steps).to_csv(index=False),
        "Langfuse, traces": lines(langfuse_traces(steps)),
        "OpenTelemetry, Langfuse's": lines(as_json(observed.get_finished_spans())),
        "OpenTelemetry, console": "\n".join(span.to_json() for span in spans),
        "OpenTelemetry, OTLP": MessageToJson(encode_spans(spans)),
        "Phoenix, API": json.dumps({"data": list(map(phoenix_span, spans))}),
        "Phoenix, JSON Lines": frame.to_json(
            orient="records", lines=True, date_unit="ns", date_format="iso"
        ),
        "Phoenix, JSON": frame.to_json(date_unit="ns", date_format="iso"),
        "Phoenix, CSV": frame.to_csv(),
        "Phoenix, Parquet": frame.drop(columns="attributes.metadata").to_parquet(),
    }


def lines(rows):
    return "".join(json.dumps(row, default=saved) + "\n" for row in rows)


def saved(value):
    return value.model_dump() if hasattr(value, "model_dump") else str(value)


def as_json(spans):
    return [json.loads(span.to_json()) for span in spans]


def nested(run, runs):
    return run | {"child_runs": [nested(r, runs) for r in runs if r["parent_run_id"] == run["id"]]}


def collected(run):
    return run.model_dump() | {"child_runs": list(map(collected, run.child_runs))}


def moment(nanoseconds):
    return datetime.fromtimestamp(nanoseconds / 1e9, UTC)


def observation(span):
    """What Langfuse's API gives back for a span that its SDK sent."""
    sent = {key.removeprefix("langfuse.observation."): v for key, v in span.attributes.items()}
    return ObservationV2(
        id=f"{span.context.span_id:016x}",
        trace_id=f"{span.context.trace_id:032x}",
        parent_observation_id=span.parent and f"{span.parent.span_id:016x}",
        project_id="project",
        start_time=moment(span.start_time),
        type=sent["type"].upper(),
        name=span.name,
        model=sent.get("model.name"),
        **{name: sent.get(name) for name in ("input", "output", "level")},
    ).dict() | {"startTime": moment(span.start_time).isoformat()}


def langfuse_traces(steps):
    for root in (step for step in steps if not step.get("parentObservationId")):
        inner = [step for step in steps if step["traceId"] == root["traceId"]]
        whole = {name: root.get(name) for name in ("name", "input", "output")}
        yield whole | {"id": root["traceId"], "timestamp": root["startTime"], "observations": inner}


def phoenix_span(span):
    attributes = dict(span.attributes)
    fields = {
        "name": span.name,
        "context": {name: as_json([span])[0]["context"][name] for name in ("trace_id", "span_id")},
        "span_kind": attributes.pop("openinference.span.kind"),
        "start_time": moment(span.start_time).isoformat(),
        "end_time": moment(span.end_time).isoformat(),
        "status_code": span.status.status_code.name,
        "attributes": attributes,
    }
    parent = {"parent_id": f"0x{span.parent.span_id:016x}"} if span.parent else {}
    assert (fields | parent).keys() <= PhoenixSpan.__annotations__.keys()
    return fields | parent


def phoenix_row(span):
    """A row of `get_spans_dataframe`: dotted columns, in which numbered keys have become lists."""
    row = phoenix_span(span)
    for prefix in ("context", "attributes"):
        row |= {f"{prefix}.{key}": value for key, value in with_lists(row.pop(prefix)).items()}
    return row | {"start_time": pandas.Timestamp(span.start_time, tz="UTC")}


def with_lists(flat):
    fields, lists = {}, {}
    for key, value in flat.items():
        steps = key.split(".")
        if (at := next((n for n, step in enumerate(steps) if step.isdigit()), None)) is None:
            fields[key] = value
        else:
            items = lists.setdefault(".".join(steps[:at]), {})
            items.setdefault(int(steps[at]), {})[".".join(steps[at + 1 :])] = value
    return fields | {k: [with_lists(items[n]) for n in sorted(items)] for k, items in lists.items()}
