"""The table of codes in docs/checks.md, made from the checks. `make docs` rewrites it."""

from pathlib import Path

from grounding_core import Checker, claims, softening
from grounding_core.checks.agent.arguments import check as arguments
from grounding_core.model import REVIEW_CODES
from grounding_core.plans import references
from grounding_core.retired import RETIRED_CODES

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
MARK = "<!-- `make docs` writes the rest of this page. -->\n"


def codes_by_origin():
    origins = {f"`{check.name}`": check.codes for check in Checker(citation_policy=True).checks}
    return {
        **origins,
        "any check": softening.CODES,
        "`argument`": arguments.CODES,
        "a reviewer": REVIEW_CODES,
        "`check_plan`": references.CODES,
        "`extract_claims`": claims.CODES,
        "no longer given": dict.fromkeys(RETIRED_CODES, "Still accepted in `block_on`."),
    }


def current_page():
    rows = [
        f"| {origin} | `{code}` | {meaning} |\n"
        for origin, codes in codes_by_origin().items()
        for code, meaning in codes.items()
    ]
    prose = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    return f"{prose}{MARK}\n| from | code | meaning |\n| --- | --- | --- |\n{''.join(rows)}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
