from grounding_core import Claim, check
from grounding_core.risk import estimate_risk

SOURCE = "The ferry to Holm leaves from the east pier. A ticket costs $12."


def claim(status, text="x", score=None):
    return Claim(
        kind="k",
        text=text,
        start=0,
        end=len(text),
        status=status,
        code="c",
        message="",
        score=score,
    )


def test_risk_rises_with_the_gravity_of_the_flags():
    answers = [
        "Thanks!",
        SOURCE,
        f"{SOURCE} Lunch is served downstairs.",
        "A ticket costs $19.",
        "A ticket costs $19. See https://holm.io/fares.",
    ]
    risks = [check(answer, [SOURCE]).risk for answer in answers]

    assert risks == sorted(set(risks))
    assert risks[0] == 0
    assert risks[-1] <= 1


def test_a_repeated_fault_counts_once():
    once = estimate_risk([claim("fabricated")])

    assert estimate_risk([claim("fabricated")] * 3) == once
    assert estimate_risk([claim("fabricated"), claim("fabricated", "y")]) > once


def test_length_alone_does_not_outrank_a_flag():
    long_and_supported = [claim("supported", score=0.15)] * 500

    assert estimate_risk(long_and_supported) < estimate_risk([claim("unverified")])
