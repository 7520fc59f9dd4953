"""The checks of this family that are on by default."""

from grounding_core.checks.prose.bluffs import BluffCheck
from grounding_core.checks.prose.citations import CitationCheck
from grounding_core.checks.prose.names import NameCheck
from grounding_core.checks.prose.quotes import QuoteCheck
from grounding_core.checks.prose.refusals import RefusalCheck
from grounding_core.checks.prose.series import SeriesCheck
from grounding_core.checks.prose.urls import UrlCheck

CHECKS = (
    BluffCheck(),
    CitationCheck(),
    NameCheck(),
    QuoteCheck(),
    RefusalCheck(),
    SeriesCheck(),
    UrlCheck(),
)
