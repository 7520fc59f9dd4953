"""What people run: the command line, audits and the notebook explorer."""

from typing import TYPE_CHECKING

from grounding_core.extras import lazy_exports

if TYPE_CHECKING:
    from grounding_audit.logs.run import audit_logs
    from grounding_audit.logs.summary import AuditSummary
    from grounding_audit.notebook.explorer import explore
    from grounding_audit.notebook.frame import to_frame
    from grounding_audit.notebook.marks import Marks
    from grounding_audit.probe.results import ProbeResult
    from grounding_audit.probe.run import probe_corpus, rebuild_probe
else:
    # Loaded on first use, so that each name needs only its own extra.
    __getattr__ = lazy_exports(
        __name__,
        {
            "logs.run": ["audit_logs"],
            "logs.summary": ["AuditSummary"],
            "notebook.explorer": ["explore"],
            "notebook.frame": ["to_frame"],
            "notebook.marks": ["Marks"],
            "probe.results": ["ProbeResult"],
            "probe.run": ["probe_corpus", "rebuild_probe"],
        },
    )

__all__ = [
    "AuditSummary",
    "Marks",
    "ProbeResult",
    "audit_logs",
    "explore",
    "probe_corpus",
    "rebuild_probe",
    "to_frame",
]
