import pytest

from grounding_core import Checker, Claim, UncheckedError, classify_claims, extract_claims

ANSWER = "See https://a.test/faq, which lists a fee of $40. It is probably $45 now. Is it $50?"
SOURCES = ["The fee is $40, says https://a.test/help."]


def specifics(claims):
    return [claim for claim in claims if claim.kind != "statement"]


def test_extracted_claims_are_located_and_not_yet_a_pass():
    claims = extract_claims(ANSWER)

    assert [(claim.kind, claim.text) for claim in specifics(claims)] == [
        ("url", "https://a.test/faq"),
        ("number", "$40"),
        ("number", "$45"),
    ]
    assert all(ANSWER[claim.start : claim.end] == claim.text for claim in claims)
    assert {claim.status for claim in claims} == {"unverified"}


def test_classifying_keeps_the_order_and_the_words_around_each_claim():
    claims = specifics(extract_claims(ANSWER))[::-1]

    classified = classify_claims(claims, SOURCES)

    assert [(claim.text, claim.status) for claim in classified] == [
        ("$45", "unverified"),
        ("$40", "supported"),
        ("https://a.test/faq", "fabricated"),
    ]


def test_a_claim_built_by_the_caller_is_judged_by_its_text():
    own = Claim(kind="fee", text="$70", start=9, end=12, status="unverified", code="", message="")

    [classified] = classify_claims([own], SOURCES)

    assert (classified.kind, classified.start, classified.status) == ("fee", 9, "fabricated")


def test_claims_that_could_not_be_checked_raise():
    with pytest.raises(UncheckedError, match="too_large"):
        classify_claims(extract_claims(ANSWER), SOURCES, checker=Checker(max_evidence_chars=5))
