import pytest

from grounding_core import Answer
from grounding_core.text.words import fold


@pytest.mark.parametrize(
    "sentences",
    [
        ["Dr. Lee paid $4.50 at 9 a.m. in the U.S. office.", "She left."],
        ["It is made by Acme Inc.", "Sales rose.[1]", "Costs fell. [2][3]", "That is all."],
        ['He said "stop."', "Then he ran, e.g. to No. 5."],
        ["Call `a.b(). c` now.", "`x` is set."],
        ["Der Preis steigt z.B. um 3,5 Mio. Euro im Jahr.", "Am 3. März endet es."],
        ["The permit was issued in 2020.", "March was dry."],
        ["यह सही है।", "वह गलत है।"],
        ["在庫があります。", "明日届きます。"],
    ],
)
def test_sentences(sentences):
    assert [sentence.text for sentence in Answer(" ".join(sentences)).sentences] == sentences


def test_markers_are_not_part_of_a_sentence():
    answer = Answer("## Steps\r\n1. Open it.\r\n- **Shut** it\n> 2) Done")

    assert [s.text for s in answer.sentences] == ["Steps", "Open it.", "**Shut** it", "Done"]


@pytest.mark.parametrize(
    "text",
    [
        "<think>no</think>yes",
        "no</think>yes",
        "yes\n```python\nno\n```",
        "yes\n````\n```\nno\n```\n````",
        "yes\r\n```\r\nno\r\n```\r\n",
        "yes\n~~~\nno",
        "yes ``no ` no`` https://no.test/no",
    ],
)
def test_prose_is_blank_elsewhere_and_keeps_offsets(text):
    prose = Answer(text).prose

    assert prose.replace("`", "").split() == ["yes"]
    assert (len(prose), prose.index("yes")) == (len(text), text.index("yes"))


def test_folding_keeps_the_length_of_any_text():
    every_character = "".join(map(chr, range(0x20000)))

    assert len(fold(every_character)) == len(every_character)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Revenue: $5M", "en"),
        ("El Paso and Los Angeles are on the list.", "en"),
        ("Los Angeles, Las Vegas", "en"),
        ("Der Umsatz ist nicht gestiegen.", "de"),
        ("El plazo es de 30 días.", "es"),
        ("Le délai est de 30 jours.", "fr"),
        ("कीमत 500 रुपये है।", "und"),
        ("Harga tiket tersebut adalah lima ribu rupiah untuk setiap orang dewasa di sana.", "und"),
    ],
)
def test_language(text, language):
    assert Answer(text).language == language
