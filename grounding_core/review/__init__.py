"""A second opinion from a model of another family, believed only as far as it can be verified."""

from grounding_core.model import REVIEW_CODES as CODES
from grounding_core.review.calling import is_reviewing
from grounding_core.review.chat import ChatOptions, Reviewer
from grounding_core.review.families import FamilyError
from grounding_core.review.nli import NLIReviewer
from grounding_core.review.panel import ReviewerLike, ReviewStep, as_review_step
from grounding_core.review.reply import Reply
from grounding_core.review.routing import Route, risk_threshold

__all__ = [
    "CODES",
    "ChatOptions",
    "FamilyError",
    "NLIReviewer",
    "Reply",
    "ReviewStep",
    "Reviewer",
    "ReviewerLike",
    "Route",
    "as_review_step",
    "is_reviewing",
    "risk_threshold",
]
