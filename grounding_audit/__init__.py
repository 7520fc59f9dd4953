"""What people run: the command line, audits and the notebook explorer."""

from typing import TYPE_CHECKING

from grounding_core.extras import lazy_exports

if TYPE_CHECKING:
    from grounding_audit.comparison import Comparison, compare_audits
    from grounding_audit.logs.run import audit_logs
    from grounding_audit.logs.summary import AuditSummary
    from grounding_audit.notebook.explorer import explore
    from grounding_audit.notebook.frame import to_frame
    from grounding_audit.probe.results import ProbeResult
    from grounding_audit.probe.run import probe_corpus, rebuild_probe
    from grounding_audit.tuning.marks import Marks
    from grounding_audit.tuning.run import TooFewMarksError, Tuning, tune
else:
    # Loaded on first use, so that each name needs only its own extra.
    __getattr__ = lazy_exports(
        __name__,
        {
            "comparison": ["Comparison", "compare_audits"],
            "logs.run": ["audit_logs"],
            "logs.summary": ["AuditSummary"],
            "notebook.explorer": ["explore"],
            "notebook.frame": ["to_frame"],
            "probe.results": ["ProbeResult"],
            "probe.run": ["probe_corpus", "rebuild_probe"],
            "tuning.marks": ["Marks"],
            "tuning.run": ["TooFewMarksError", "Tuning", "tune"],
        },
    )

__all__ = [
    "AuditSummary",
    "Comparison",
    "Marks",
    "ProbeResult",
    "TooFewMarksError",
    "Tuning",
    "audit_logs",
    "compare_audits",
    "explore",
    "probe_corpus",
    "rebuild_probe",
    "to_frame",
    "tune",
]
