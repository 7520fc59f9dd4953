from types import SimpleNamespace

import pytest
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.metrics import MeterProvider
from opentelemetry.sdk.metrics.export import InMemoryMetricReader
from opentelemetry.sdk.trace import TracerProvider

from grounding_core import Source, check
from grounding_core.report import RunInfo
from grounding_core.runtime.policy import Policy
from grounding_core.telemetry import OpenTelemetrySink
from grounding_core.turn import Turn

RIGHT = "Returns are free for members."
TURN = Turn(
    f"{RIGHT} Start at https://shop.test/secret.",
    [Source(text=RIGHT)],
    "A private question",
    run=RunInfo(id="run-1", model="gpt-4o"),
)


@pytest.fixture
def otel():
    exporter, reader, loggers = (
        InMemoryLogRecordExporter(),
        InMemoryMetricReader(),
        LoggerProvider(),
    )
    loggers.add_log_record_processor(SimpleLogRecordProcessor(exporter))

    def points():
        (scope,) = reader.get_metrics_data().resource_metrics[0].scope_metrics
        return {metric.name: list(metric.data.data_points) for metric in scope.metrics}

    return SimpleNamespace(
        providers={"meter_provider": MeterProvider([reader]), "logger_provider": loggers},
        events=lambda: [logged.log_record for logged in exporter.get_finished_logs()],
        points=points,
    )


async def test_an_event_under_the_span_and_metrics_without_text(otel):
    policy = Policy(on_fail="repair", on_report=OpenTelemetrySink(**otel.providers))

    with TracerProvider().get_tracer("app").start_as_current_span("chat") as span:
        report = (await policy.asettle(TURN)).report

    (event,), points = otel.events(), otel.points()
    assert event.event_name == span.events[0].name == "gen_ai.evaluation.result"
    assert event.span_id == span.get_span_context().span_id
    assert event.attributes["gen_ai.evaluation.score.label"] == "grounded"
    assert [(p.value, p.attributes["grounding.repaired"]) for p in points["grounding.answers"]] == [
        (1, True)
    ]
    assert "url_not_found" in [p.attributes["grounding.code"] for p in points["grounding.flags"]]
    assert points["grounding.check.duration"][0].sum == report.run.check_seconds > 0
    sent = f"{dict(event.attributes)} {event.body} {points}"
    assert not any(word in sent for word in ("secret", "private", "members"))


def test_text_is_sent_when_asked_for(otel):
    OpenTelemetrySink(**otel.providers, include_text=True)(check(TURN.answer, TURN.sources))

    assert "shop.test/secret" in otel.events()[0].attributes["gen_ai.evaluation.explanation"]


def test_an_unchecked_answer_is_an_error(otel):
    OpenTelemetrySink(**otel.providers)(check(RIGHT, None))

    assert otel.events()[0].attributes["error.type"] == "no_evidence_captured"
