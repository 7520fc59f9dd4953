from benchmarks.cases import Case
from benchmarks.streaming import measure
from grounding_core import Source

TEXT = "The museum opened its doors to the public last spring. A ticket costs $180. It has a cafe."


def test_it_measures_a_clean_answer_and_its_planted_twin():
    tally = measure([Case("a", "g", TEXT, [Source(text=TEXT)], None, (), False, {})])
    assert tally.misses == []
    assert len(tally.shares) == 8
    assert tally.medians["Text kept by repair, %"][0] > 70
