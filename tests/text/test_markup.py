import pytest
from hypothesis import given
from hypothesis import strategies as st

from grounding_core import Check, Checker, Source, Span, Status, check, extract_claims
from grounding_core.text.markdown import read_regions
from grounding_core.text.markup import plain_answer, plain_source


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("**Take** __500 mg__ of *it*, ***now***", "Take 500 mg of it, now"),
        ("**a *b* c**", "a b c"),
        ("It is `2.5`, `$40`, `30 s` or `May 4, 2021`.", "It is 2.5, $40, 30 s or May 4, 2021."),
        ("<p>A&nbsp;<b>fee</b> &amp; tax<!-- 5 --></p>", "\nA\xa0fee & tax \n"),
        ("<tr><td>x</td>\n<td>5 m<sup>2</sup></td></tr>", "\n| x | 5 m² |"),
        ('<a href="https://x.example/a">go</a>', "(https://x.example/a) go"),
        (r"$\frac{2{,}630}{4212} \approx 0.62$", "((2,630)/(4212)) ≈ 0.62"),
        (r"\(250\,\text{mg}\) and \$5", "250 mg and $5"),
        ("## 2.1 Dose", "## Dose"),
        ("１４．５％", "14.5%"),
        ("ﬁne", "fine"),
        ("请见help@a.example获取", "请见 help@a.example 获取"),
        ("So ##1$$, {{source:2}}, [cite: 3] and<sup>4</sup>", "So [1], [2], [3] and[4]"),
        ("So. \ue200cite\ue202turn0search0\ue202turn0news2\ue201", "So. [1, 3]"),
        ('```json\n{"a": 5}\n```', '{"a": 5}\n'),
        ("```\n| a | b |\n|---|---|\n| 1 | 2 |\n```", "| a | b |\n|---|---|\n| 1 | 2 |\n"),
    ],
)
def test_markup_becomes_plain_text(written, plain):
    assert plain_answer(written).text == plain


@pytest.mark.parametrize(
    "written",
    [
        "See __init__.py, **/*.py, *.js and snake_case_name.",
        "2*3*4 and a * b * c",
        "From $5 to $7, $5-$7, US$5 or A$7.",
        "Use `**kwargs`, `<b>`, `3fa91c2` and `2.py`.",
        "A List<String> in <output> where a < b.",
        "## 1.5 Million users",
        r"It is in C:\text\times.",
        'Add this:\n```json\n{"a": 5}\n```',
        "```python\nx = a**2 + b**2  # <b>\n```",
    ],
)
def test_what_only_looks_like_markup_stays(written):
    assert plain_answer(written).text == written


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("It works best on low-fre-\nquency noise.", "It works best on low-frequency noise."),
        ("Pay it to an IRA, but not a\nSIMPLE IRA.", "Pay it to an IRA, but not a SIMPLE IRA."),
        ("Net sales of the group 4,212\nother sales of the group 310", None),
        ("name: The Old Mill Tea Room\ncity: Leeds", None),
        ("These are all that we have\n- tea\n- coffee", None),
    ],
)
def test_only_wrapped_lines_are_joined(written, plain):
    assert plain_source(written).text == (plain or written)


@pytest.mark.parametrize(
    "fence",
    [
        "1. ```sh\n   make\n   ```",
        "- ```sh\nmake\n```",
        "> ```\n> make\n> ```",
        "    ~~~\n    make\n    ~~~",
    ],
)
def test_a_fence_ends_where_its_writer_meant(fence):
    regions = read_regions(f"{fence}\n\nIt takes 90 seconds.")

    assert [block.text.strip("> \n") for block in regions.code_blocks] == ["make"]
    assert "90 seconds" in regions.prose


PIECES = [
    "**",
    "*",
    "_",
    "`",
    "```",
    "\n",
    " ",
    "$",
    "\\frac{",
    "}",
    "{",
    "<b>",
    "</p>",
    "&amp;",
    "5",
    "a",
    "５",
    "请",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.data())
def test_any_stretch_maps_back_into_the_text_as_written(written, data):
    plain = plain_answer(written)
    start, end = sorted(data.draw(st.tuples(*[st.integers(0, len(plain.text))] * 2)))

    mapped = plain.to_written(Span(start, end))

    assert 0 <= mapped.start <= mapped.end <= len(written)
    assert plain.text[start:end].count("5") <= written[slice(*mapped)].replace("５", "5").count("5")


def test_a_claim_and_its_evidence_point_into_the_texts_as_written():
    source = "<p>The <i>usual</i> dose is 250&nbsp;mg.</p>"
    answer = "**Dose:** the usual dose is **400 mg**."

    [flag] = check(answer, [source]).blocking

    assert (flag.text, flag.evidence[0].text) == ("400 mg", "250&nbsp;mg")
    assert "400 mg" in [claim.text for claim in extract_claims(answer)]


def test_a_script_or_a_comment_in_a_source_supports_nothing():
    source = "<p>Parking is free.</p><script>var fee = '$15';</script><!-- $15 -->"

    assert not check("Parking costs $15.", [source]).passed


def test_code_in_a_source_keeps_its_marks():
    source = Source(text="def f(*args, **kwargs):\n    return __cache__", path="a.py")

    assert check("`f` returns `__cache__`.", [source]).blocking == []


def test_a_users_own_check_reads_the_answer_as_written():
    class NoBold(Check):
        name = "bold"

        def find(self, answer):
            return [Span(answer.text.index("**"), answer.text.rindex("**") + 2)]

        def judge(self, found, context):
            return [self.claim(context, found[0], Status.FABRICATED, "bold", "No bold.")]

    report = Checker(extra_checks=[NoBold()]).check("It is **red**.", ["It is red."])

    assert [flag.text for flag in report.blocking] == ["**red**"]
