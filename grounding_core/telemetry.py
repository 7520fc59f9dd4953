"""Reports as OpenTelemetry events and metrics."""

from __future__ import annotations

from collections import Counter

from grounding_core.extras import needs_extra
from grounding_core.report import Report

with needs_extra("otel"):
    from opentelemetry import logs, metrics, trace
    from opentelemetry.util.types import AttributeValue

_SCOPE = "grounding"
_EVENT = "gen_ai.evaluation.result"
# The SDK's own buckets suit whole seconds, and would hold every check in the first.
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1.0, 2.5, 10.0)


class OpenTelemetrySink:
    """Emits an event under the current span, and counts, for each report. Pass it as `on_report=`.

    Args:
        meter_provider: By default, the global one.
        logger_provider: By default, the global one.
        include_text: Also send the report's summary, which quotes the answer and its sources.
    """

    def __init__(
        self,
        *,
        meter_provider: metrics.MeterProvider | None = None,
        logger_provider: logs.LoggerProvider | None = None,
        include_text: bool = False,
    ) -> None:
        self.include_text = include_text
        self._events = logs.get_logger(_SCOPE, logger_provider=logger_provider)
        meter = metrics.get_meter(_SCOPE, meter_provider=meter_provider)
        self._answers = meter.create_counter("grounding.answers", "{answer}", "Answers by verdict")
        self._flags = meter.create_counter("grounding.flags", "{flag}", "Flags of all drafts")
        self._duration = meter.create_histogram(
            "grounding.check.duration",
            "s",
            "Time that the rules took",
            explicit_bucket_boundaries_advisory=_SECONDS,
        )

    def __call__(self, report: Report) -> None:
        outcome: dict[str, AttributeValue] = {
            "grounding.verdict": report.verdict.value,
            "grounding.passed": report.passed,
            "grounding.repaired": bool(report.repairs),
        }
        if report.reason:
            outcome["grounding.reason"] = report.reason.value
        if report.run and report.run.model:
            outcome["gen_ai.response.model"] = report.run.model
        self._answers.add(1, outcome)
        # What a retry or a repair took out is in the earlier drafts only.
        flags = [flag for draft in report.attempts for flag in draft.flags] or report.flags
        counts = Counter((flag.code, flag.status.value) for flag in flags)
        for (code, status), count in counts.items():
            self._flags.add(count, {"grounding.code": code, "grounding.status": status})
        if report.run and report.run.check_seconds is not None:
            self._duration.record(report.run.check_seconds, outcome)
        self._emit(report, {**outcome, "grounding.codes": sorted({code for code, _ in counts})})

    def _emit(self, report: Report, attributes: dict[str, AttributeValue]) -> None:
        attributes |= {
            "gen_ai.evaluation.name": "grounding",
            "gen_ai.evaluation.score.label": report.verdict.value,
            "gen_ai.evaluation.score.value": round(1 - report.risk, 4),
        }
        if report.failure:
            attributes["error.type"] = report.failure.value
        if report.run and report.run.id:
            attributes["grounding.run_id"] = report.run.id
        if self.include_text:
            attributes["gen_ai.evaluation.explanation"] = report.summary()
        self._events.emit(event_name=_EVENT, attributes=attributes)
        # The convention asks for a log event, which a service that only traces would never see.
        trace.get_current_span().add_event(_EVENT, attributes)
