import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grounding_core import Report, Role, Source, Stage, ToolCall
from grounding_core.review import CODES
from grounding_core.review.locate import Searchable
from tests.helpers import examples
from tests.review.support import (
    ANSWER,
    CONTRADICTION,
    SOURCE,
    Script,
    claim,
    drop_reasons,
    finding,
    report_of,
    reviewed,
    reviewer,
)


@pytest.mark.parametrize(
    ("text", "quote", "found"),
    [
        ("It’s “free” – today.", 'it\'s "free" - today', "It’s “free” – today"),
        ("Delivery\r\n  is\u00a0free.", "Delivery is free.", "Delivery\r\n  is\u00a0free."),
        ("So **delivery** is `free` now", '"so delivery is free".', "So **delivery** is `free"),
        ("🙂 Wait... it is free...", "wait… it is free…", "Wait... it is free..."),
        ('{"name": "Caf\\u00e9"}', "Café", "Caf\\u00e9"),
        ("配送は無料です。", "無料", "無料"),
        ("unsafe, then safe", "safe", "safe"),
        ("It is unsafe", "safe", None),
        ("within 15 days", "5 days", None),
        ("costs $13,850", "costs $13", None),
        ("a 1.5 mg dose", "5 mg dose", None),
        ("costs €5", "costs $5", None),
        ("fell to -5", "fell to 5", None),
        ("2*3 boxes", "23 boxes", None),
        ("It is not free", "It is ... free", None),
        ("Free. Really.", ".", None),
        ("Free.", "", None),
    ],
)
def test_quotes_forgive_only_typography(text, quote, found):
    span = next(Searchable(text).find(quote), None)
    assert (span and text[span.start : span.end]) == found


def test_verified_contradiction_blocks():
    report = reviewed({**CONTRADICTION, "explanation": "It costs $99."})
    [flag] = report.flags
    assert (flag.text, flag.status, flag.stage) == ("Delivery is free", "contradicted", "review")
    assert flag.evidence[0].text == "Delivery costs five euros"
    assert not report.passed
    assert "five euros" in report.feedback()
    assert "$99" not in report.feedback()
    assert report.review.findings[0].explanation == "It costs $99."


@pytest.mark.parametrize("kind", ["unsupported", "overstated"])
def test_other_findings_are_soft(kind):
    report = reviewed(finding(kind, "The pilot cuts costs everywhere", "an invented passage"))
    [flag] = report.flags
    assert (flag.status, flag.code, flag.evidence) == ("unverified", f"review_{kind}", ())
    assert report.passed


@pytest.mark.parametrize(
    ("said", "reason"),
    [
        (finding("unsupported", "Delivery is instant"), "quote_not_found"),
        (finding("ignored_request", "Delivery is free"), "quote_not_found"),
        (finding("contradicted", "Delivery is free"), "source_quote_not_found"),
        (finding("contradicted", "Delivery is free", "It costs $9"), "source_quote_not_found"),
        (finding("contradicted", "Delivery is free", "the"), "source_quote_not_found"),
        (finding("contradicted", "Delivery is free", "in a table"), "source_quote_not_found"),
        (finding("unsupported", "Returns are accepted within 30 days"), "sources_hold_statement"),
        (finding("overstated", "accepted"), "sources_hold_statement"),
        (finding("contradicted", "30 days", "five euros"), "sources_hold_statement"),
        (finding("contradicted", "is", "five euros"), "not_asserted"),
        (finding("supported", "Delivery is free", "five euros"), "nothing_to_clear"),
    ],
)
def test_unverifiable_findings_are_dropped(said, reason):
    report = reviewed(said)
    assert (report.claims, report.review.findings, drop_reasons(report)) == ((), (), [reason])
    assert report.review.dropped[0].quote == said["quote"]


@pytest.mark.parametrize(
    ("answer", "said", "kept"),
    [
        ("Gift cards can be refunded.", finding("unsupported", "Gift cards can be refunded"), True),
        ("Refunds take 30 days.", finding("unsupported", "30 days"), True),
        ("The pilot may cut costs.", finding("overstated", "The pilot may cut costs"), True),
        ("The pilot may cut costs.", finding("unsupported", "The pilot may cut costs"), False),
        ("Yes.", finding("contradicted", "Yes", "not true that gift cards"), True),
        ("Is delivery free?", finding("contradicted", "delivery free", "five euros"), False),
        ("<think>Delivery is free.</think>Five euros.", CONTRADICTION, False),
        ("The sources do not mention parking.", finding("unsupported", "mention parking"), False),
    ],
)
def test_what_counts_as_a_statement(answer, said, kept):
    assert bool(reviewed(said, report=report_of(answer)).flags) is kept


RULE = "Up to 5 unused days carry over."
EXCEPTION = "Staff in Malta carry over all unused days."


@pytest.mark.parametrize(
    ("more", "quoted", "blocks"),
    [
        (EXCEPTION, EXCEPTION, True),
        (EXCEPTION, f"{RULE} {EXCEPTION}", True),
        ("This does not apply in Malta.", "This does not apply in Malta.", True),
        ("From 2025 no unused days carry over.", "no unused days carry over", True),
        (EXCEPTION, RULE, False),
        (EXCEPTION, "5 unused days carry", False),
        ("Lunch is at noon.", "Lunch is at noon.", False),
        ("Lunch is at noon.", f"{RULE} Lunch is at noon.", False),
    ],
)
def test_a_copied_sentence_yields_to_an_exception_or_a_later_version(more, quoted, blocks):
    report = report_of(RULE, [f"{RULE} {more}"]).model_copy(update={"history": ("I'm in Malta.",)})
    assert reviewed(finding("contradicted", RULE, quoted), report=report).passed is not blocks


@pytest.mark.parametrize("kind", ["unsupported", "overstated"])
@pytest.mark.parametrize(
    ("said", "options", "status"),
    [
        ({"material": True}, {}, "fabricated"),
        ({}, {}, "fabricated"),
        ({"material": False}, {}, "unverified"),
        ({"material": "false"}, {}, "unverified"),
        ({"material": True}, {"max_evidence_chars": 150}, "unverified"),
    ],
)
def test_strict_blocks_what_is_material_if_the_reviewer_saw_all(kind, said, options, status):
    report = reviewed(finding(kind, "cuts costs everywhere", **said), strict=True, **options)
    assert [(flag.status, flag.code) for flag in report.flags] == [(status, f"review_{kind}")]


def test_a_contradicted_guess_does_not_block():
    report = reviewed(CONTRADICTION, report=report_of("Probably delivery is free."))
    assert [(flag.status, flag.code) for flag in report.flags] == [("unverified", "guess")]


def test_the_allow_list_binds_the_reviewer():
    allowed = claim("Delivery is free", "supported", code="allowed")
    assert drop_reasons(reviewed(CONTRADICTION, report=report_of(claims=[allowed]))) == ["allowed"]


@pytest.mark.parametrize(
    "source",
    [
        Source(text=SOURCE, role=Role.EARLIER_ANSWER),
        Source(text=SOURCE, role=Role.USER),
        Source(text=SOURCE, tool_call=ToolCall(name="f", arguments={"q": SOURCE}, succeeded=False)),
    ],
)
def test_only_real_evidence_can_be_quoted(source):
    report = reviewed(CONTRADICTION, report=report_of(sources=[source]))
    assert drop_reasons(report) == ["source_quote_not_found"]


def test_ignored_request_is_no_claim():
    report = reviewed(finding("Ignored request", "answer in a table"))
    assert report.claims == ()
    assert [kept.kind for kept in report.review.findings] == ["ignored_request"]


def test_the_gravest_finding_about_a_quote_stands():
    doubt = claim("Delivery is free.", "unverified")
    report = reviewed(
        finding("supported", "Delivery is free.", "Delivery costs"),
        finding("unsupported", "Delivery is free"),
        CONTRADICTION,
        report=report_of(claims=[doubt]),
    )
    assert [flag.code for flag in report.flags] == ["review_contradicted", "test"]
    assert drop_reasons(report) == ["duplicate", "nothing_to_clear"]


def test_a_real_passage_clears_one_doubt():
    doubts = [claim(text, "unverified") for text in ("free", "The pilot cuts costs everywhere.")]
    report = report_of(claims=doubts)
    cleared = reviewed(finding("supported", ANSWER, "may cut costs"), report=report)
    assert [(each.status, each.code) for each in cleared.claims] == [
        ("unverified", "test"),
        ("supported", "review_cleared"),
    ]
    assert cleared.claims[1].evidence[0].text == "may cut costs"
    for said in (finding("supported", ANSWER, "will cut"), finding("supported", "pilot", "pilot")):
        assert reviewed(said, report=report).claims == report.claims


@pytest.mark.parametrize(("status", "code"), [("fabricated", "test"), ("unverified", "guess")])
def test_what_a_rule_proved_is_never_cleared(status, code):
    report = report_of(claims=[claim("free", status, code=code)])
    report = report.model_copy(update={"block_on": ("contradicted",)})
    result = reviewed(finding("supported", "free", "five euros"), report=report)
    assert (result.claims, drop_reasons(result)) == (report.claims, ["proved_by_rule"])


def test_a_flood_of_findings_is_bounded():
    report = reviewed(*[CONTRADICTION] * 1000)
    assert len(report.claims) == 1
    assert set(drop_reasons(report)) == {"duplicate", "too_many"}


def pieces_of(text):
    words = text.split()
    cuts = st.integers(0, len(words))
    by_word = st.builds(lambda at, size: " ".join(words[at : at + size]), cuts, st.integers(1, 7))
    return by_word | st.slices(len(text)).map(text.__getitem__)


QUOTES = st.one_of(pieces_of(ANSWER), pieces_of(SOURCE), st.text(max_size=12))
KINDS = st.sampled_from(["contradicted", "unsupported", "overstated", "supported", "nonsense"])
JUNK = st.recursive(st.none() | st.floats() | st.text(max_size=5), st.lists, max_leaves=3)
FINDINGS = st.one_of(
    st.builds(finding, KINDS, pieces_of(ANSWER), pieces_of(SOURCE)),
    st.builds(finding, KINDS, QUOTES, QUOTES, st.just("INVENTED")),
    st.builds(finding, KINDS | JUNK, QUOTES | JUNK, JUNK, JUNK),
)
JSON = st.lists(FINDINGS, max_size=6).map(lambda findings: json.dumps({"findings": findings}))
REPLIES = JSON | st.builds(
    lambda before, text, cut: before + text[:cut], st.text(), JSON, st.integers(0, 900)
)


def letters(text):
    return "".join(filter(str.isalnum, text.lower()))


@settings(max_examples=examples(250), derandomize=True, deadline=None, database=None)
@given(REPLIES)
def test_no_reply_adds_a_claim_without_a_verified_quote(text):
    proved, doubt = claim("everywhere", "fabricated"), claim("free", "unverified")
    before = report_of(claims=[proved, doubt]).model_copy(update={"block_on": ("contradicted",)})
    after = reviewer(Script(text)).review(before)

    assert proved in after.claims
    assert doubt in after.claims or any(each.code == "review_cleared" for each in after.claims)
    changed = [each for each in after.claims if each not in before.claims]
    assert len(changed) == len(after.review.findings)
    for each in changed:
        assert (each.stage, each.code in CODES) == (Stage.REVIEW, True)
        assert ANSWER[each.start : each.end] == each.text
        assert any(letters(each.text) in letters(kept.quote) for kept in after.review.findings)
        assert each.evidence or each.status == "unverified"
        assert "INVENTED" not in each.message
        for passage in each.evidence:
            assert SOURCE[passage.start : passage.end] == passage.text
            said = (letters(kept.source_quote or "") for kept in after.review.findings)
            assert letters(passage.text) in said
    assert Report.model_validate_json(after.model_dump_json()) == after
