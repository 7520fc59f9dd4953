import re
from html.parser import HTMLParser

import pytest

from grounding_core import Checker, Claim, Evidence, Finding, Report, Review, Source, check
from grounding_core.render.marks import pieces
from grounding_core.report import Attempt, Repair, RunInfo, Skipped

HOSTILE = '<img src=x onerror="alert(1)"><script>x</script>'


class Page(HTMLParser):
    def __init__(self, report):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(report._repr_html_().partition("</style>")[2])

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        self.texts.append(data)

    @property
    def text(self):
        return re.sub(r"\s+", " ", "".join(self.texts))


def claim(answer, text, status="fabricated", **fields):
    start = answer.index(text)
    fields = {"kind": "k", "code": "c", "message": "m", **fields}
    return Claim(text=text, start=start, end=start + len(text), status=status, **fields)


def test_every_text_of_a_report_is_shown_as_text():
    texts = dict.fromkeys(["code", "message", "derivation"], HOSTILE)
    quote = Evidence(source_id=HOSTILE, start=0, end=len(HOSTILE), text=HOSTILE, source_index=0)
    flag = claim(HOSTILE, HOSTILE, evidence=[quote], suggestions=[HOSTILE], **texts)
    finding = Finding(kind=None, quote=HOSTILE, source_quote=HOSTILE, explanation=HOSTILE)
    review = Review(
        **dict.fromkeys(["model", "family", "detail", "omitted"], HOSTILE),
        failure="error",
        findings=[finding],
        dropped=[finding],
    )
    report = Report(
        **dict.fromkeys(["answer", "question", "detail"], HOSTILE),
        failure="error",
        sources=[Source(text=HOSTILE * 2)],
        claims=[flag],
        review=review,
        attempts=[Attempt(answer=HOSTILE, verdict="ungrounded", flags=[flag])] * 2,
        skipped=[Skipped(check=HOSTILE, reason=HOSTILE)],
        run=RunInfo(model=HOSTILE),
    )

    page = Page(report)

    assert not {"img", "script"} & set(page.tags)
    assert page.text.count(HOSTILE) == 25


def test_no_text_node_can_be_read_as_a_formula():
    page = Page(check("It is $5 or $10.", ["It is $6 or $$7."]))

    assert "$5" in page.text
    assert all(text == "$" for text in page.texts if "$" in text)


def test_a_flag_is_labelled_and_its_match_is_highlighted_in_its_passage():
    answer = "The fee is 45."
    quote = Evidence(source_id="fees", start=11, end=13, text="40", source_index=0)
    flag = claim(answer, "45", "contradicted", evidence=[quote])
    report = Report(answer=answer, sources=[Source(text="The fee is 40 a year.")], claims=[flag])

    assert "45≠ contradicted 1." in Page(report).text
    assert "The fee is <mark>40</mark> a year." in report.to_html()


def test_lone_surrogates_can_be_saved_in_a_notebook():
    assert rb"\ud800" in check("A \ud800.", ["B."]).to_html().encode()


def test_overlapping_claims_keep_the_answer_whole_and_the_worst_on_top():
    answer = "one two three four"
    claims = [claim(answer, "one two three", "unverified"), claim(answer, "three four")]

    assert list(pieces(answer, claims)) == [
        ("one two ", 0, []),
        ("three", 1, [0]),
        (" four", 1, [1]),
    ]


def test_blocking_flags_come_first_and_a_softened_one_names_its_rule():
    checker = Checker(only=["url", "number"])
    report = checker.check("Probably https://a.test/x. The fee is $45.", ["The fee is $40."])

    cards = report.to_html().partition('<div class="gm-cards">')[2]

    assert cards.index("blocks</b>") < cards.index("Softened by</span> <code>guess")


@pytest.mark.parametrize(
    ("fields", "shown"),
    [
        ({"review": Review(model="m", failure="timeout")}, "Not reviewed</b> <code>timeout"),
        ({"skipped": (Skipped(check="sql", reason="no schema"),)}, "sql</span> no schema"),
        ({"repairs": (Repair(text="45", replacement="40"),)}, "<del>45</del> → <ins>40</ins>"),
    ],
)
def test_what_a_verdict_does_not_say_stands_above_the_answer(fields, shown):
    report = check("The fee is $40.", ["The fee is $40."]).model_copy(update=fields)
    assert shown in report.to_html().partition('<div class="gm-columns">')[0]
