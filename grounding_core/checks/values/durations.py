"""The spans of time that the evidence states, from which dates and times may be counted."""

from __future__ import annotations

from grounding_core.checks.values.figures import Figure, in_digits, in_words
from grounding_core.checks.values.stored_units import keyed_figures
from grounding_core.checks.values.units import DURATION, Unit
from grounding_core.checks.values.wrong_subject import Held
from grounding_core.evidence.index import EvidenceIndex


def stated_durations(evidence: EvidenceIndex) -> list[tuple[Figure, Unit]]:
    """Each duration with its unit: those of fields first, then those written out. Use as a view."""
    written = (
        Held(source, number)
        for source in evidence.supporting
        for number in (*source.content.view(in_digits), *source.content.view(in_words))
    )
    return [
        (figure, unit)
        for figure in (*evidence.view(keyed_figures), *written)
        if (unit := figure.value.unit) and unit.dimension == DURATION
    ]
