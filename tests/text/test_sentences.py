import pytest

from grounding_core.text.language import detect_language
from grounding_core.text.sentences import sentence_spans
from grounding_core.text.words import stem

LINE = "The pump must be drained before the first frost of the"


@pytest.mark.parametrize(
    "sentences",
    [
        ["Das gilt z. B. für Kinder.", "Sonst nicht."],
        ["Fue de EE. UU. hasta 1999.", "Luego no."],
        [f"{LINE}\n year.", "Then store it."],
        [f"{LINE} \nyear.", "Then store it."],
    ],
)
def test_abbreviations_and_wrapped_lines_end_no_sentence(sentences):
    text = " ".join(sentences)

    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


def test_an_indented_line_stands_alone():
    assert len(list(sentence_spans(f"{LINE}\n    year"))) == 2


def test_a_few_latin_letters_do_not_decide_the_language_of_another_script():
    assert detect_language("जाँचें कि आपकी e-KYC पूरी है और e-mail पता सही है।") == "und"


def test_a_word_with_a_lone_surrogate_is_its_own_stem():
    assert stem("ls\udfff") == "ls\udfff"
