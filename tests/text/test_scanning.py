"""The quick scans find exactly what `finditer` does."""

import re

from hypothesis import given
from hypothesis import strategies as st

from grounding_core.text.cues import whole
from grounding_core.text.lexicon import any_of
from grounding_core.text.scanning import Openings, at_digits

NUMBER = re.compile(r"[\d½](?<![a-z].)\d?(?:\.\d)?")
PHRASES = ["may", "märz", "one", "one two", "sept.", "एक"]
PHRASE = re.compile(whole(f"{any_of(PHRASES)}(?:two)?"))
PIECES = [*PHRASES, *"17३½.?_-é« \n\ud800", "two", "x", " and some more words "]
texts = st.lists(st.sampled_from(PIECES)).map("".join)


def spans(matches):
    return [match.span() for match in matches]


@given(texts)
def test_a_scan_at_digits_misses_nothing(text):
    for padded in (text, text + " " * 1_000):
        assert spans(at_digits(NUMBER, padded)) == spans(NUMBER.finditer(padded))


@given(texts)
def test_a_scan_at_openings_misses_nothing(text):
    for folded in (text, text.encode("ascii", "ignore").decode()):
        assert spans(Openings(PHRASES).find(PHRASE, folded)) == spans(PHRASE.finditer(folded))
