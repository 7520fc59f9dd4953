import subprocess
import sys

import pytest

from grounding_core import Stage, check
from grounding_core.review import NLIReviewer
from grounding_core.review.entailment import _label_columns
from tests.review.support import ANSWER, SOURCE, claim, drop_reasons, report_of

ENTAILED, CONTRADICTED, NEUTRAL = (0.99, 0.001), (0.0001, 0.999), (0.01, 0.01)


class Model:
    """Entails each hypothesis but those that hold one of the given words."""

    def __init__(self, **by_word):
        self.by_word = by_word
        self.batches = []

    def __call__(self, pairs):
        self.batches.append(pairs)
        return [
            next((self.by_word[word] for word in self.by_word if word in hypothesis), ENTAILED)
            for _, hypothesis in pairs
        ]


async def test_a_flip_in_a_passed_sentence_is_flagged_but_never_blocks():
    before = report_of(claims=[claim("Delivery is free.", "supported")], drafter=None)
    reviewer = NLIReviewer(Model(free=CONTRADICTED))
    for report in (reviewer.review(before), await reviewer.areview(before)):
        [flag] = report.flags
        assert (flag.text, flag.code) == ("Delivery is free.", "review_contradicted")
        assert flag.evidence[0].text == "Delivery costs five euros."
        assert (report.verdict, report.passed, report.review.family) == ("contested", True, "nli")


def test_sentences_go_in_one_call_without_markup_or_asides():
    model = Model()
    answer = (
        "## Terms\nAccording to passage 1, **returns** are accepted within a month [1]. "
        "Passage 2 is about delivery costs. The sources do not mention pilots. Any more returns?\n"
        "| Delivery | five euros |"
    )
    report = NLIReviewer(model).review(report_of(answer))
    [[(premise, hypothesis)]] = model.batches
    assert hypothesis == "returns are accepted within a month."
    assert "Returns are accepted within 30 days." in premise
    assert "1 of 3 sentences" in report.review.omitted


def test_premise_joins_passages_in_source_order():
    model = Model()
    source = "Ada founded the firm. Rain fell. She later sold it to a Danish rival."
    NLIReviewer(model).review(report_of("A Danish rival bought the firm Ada founded.", [source]))
    assert model.batches[0][0][0] == "Ada founded the firm. She later sold it to a Danish rival."


def test_records_are_not_judged():
    model = Model()
    report = NLIReviewer(model).review(report_of(sources=[{"delivery": "free", "pilot": "costs"}]))
    assert (model.batches, report.review.calls) == ([], 0)
    assert "0 of 3 sentences" in report.review.omitted


def score_of(answer, inference, support=None):
    claims = [claim("Delivery", "supported", answer=answer, stage=Stage.SUPPORT, score=support)]
    reviewer = NLIReviewer(Model(free=inference), threshold=0)
    return reviewer.review(report_of(answer, claims=claims)).flags[0].score


def test_one_score_weighs_the_model_the_support_score_and_the_answers_length():
    short, long = "Delivery is free.", "Delivery is free. " + "The pilot may lower costs. " * 9
    assert score_of(short, ENTAILED) < score_of(short, NEUTRAL) < score_of(short, CONTRADICTED)
    assert score_of(short, NEUTRAL, support=0.02) < score_of(short, NEUTRAL, support=0.6)
    assert score_of(long, NEUTRAL) < score_of(short, NEUTRAL)
    assert not NLIReviewer(Model(free=CONTRADICTED), threshold=1).review(report_of(short)).flags


@pytest.mark.parametrize("others", [0, 9, 99])
def test_a_sure_contradiction_is_flagged_in_an_answer_of_any_length(others):
    answer = "Delivery is free. " + "The pilot may lower costs. " * others
    assert score_of(answer, ENTAILED, support=0.02) < 0.3 < score_of(answer, CONTRADICTED, 0.02)


def test_a_required_model_that_could_judge_nothing_fails_the_answer():
    report = report_of(sources=[{"delivery": "free", "pilot": "costs"}])
    assert NLIReviewer(Model(), required=True).review(report).reason == "review_failed"


@pytest.mark.parametrize("option", ["strict", "appeals"])
def test_the_model_is_given_no_power_over_blocks(option):
    with pytest.raises(TypeError, match=option):
        NLIReviewer(Model(), **{option: True})


def test_a_copied_sentence_is_never_flagged():
    report = NLIReviewer(Model(Returns=CONTRADICTED)).review(report_of())
    assert (report.flags, drop_reasons(report)) == ([], ["sources_hold_statement"])


def test_entailment_clears_wording_but_not_specifics():
    doubts = [claim("cuts costs", "unverified", stage=Stage.SUPPORT), claim("free", "unverified")]
    report = NLIReviewer(Model()).review(report_of(claims=doubts))
    assert [each.code for each in report.claims] == ["test", "review_cleared"]
    neutral = NLIReviewer(Model(pilot=(0.01, 0.0001))).review(report_of(claims=doubts))
    assert all(doubt in neutral.flags for doubt in doubts)


def test_the_limit_on_sentences_is_reported():
    report = NLIReviewer(Model(), max_sentences=2).review(report_of())
    assert "2 of 3 sentences; max_sentences=" in report.review.omitted


def test_a_failing_model_is_a_failed_review():
    report = check(ANSWER, [SOURCE], reviewer=NLIReviewer(lambda pairs: 1 / 0))
    assert (report.review.failure, report.claims) == ("error", check(ANSWER, [SOURCE]).claims)


def test_labels_are_read_by_name():
    assert _label_columns("m", {0: "CONTRADICTION", 1: "NEUTRAL", 2: "ENTAILMENT"}) == [2, 0]
    with pytest.raises(ValueError, match="NEGATIVE, POSITIVE"):
        _label_columns("m", {0: "NEGATIVE", 1: "POSITIVE"})


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ImportError, match=r"grounding-middleware\[nli\]"):
        NLIReviewer()


def test_torch_is_not_imported_until_a_model_is_loaded():
    code = "import sys, grounding_core.review; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
