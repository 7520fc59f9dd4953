"""Rates by column, the page, and the comparison of two audits."""

import json

import pytest

from grounding_audit import AuditSummary, compare_audits, to_frame
from grounding_audit.codes import code_meanings
from grounding_audit.comparison import _change
from grounding_audit.files import InputError
from grounding_audit.logs import breakdown
from grounding_audit.rates import Rate
from grounding_core import check
from tests.audit.samples import ROWS, jsonl

HONEST, INVENTED, _ = ROWS
LOG = jsonl(
    [
        HONEST | {"model_name": "a", "metadata": {"tier": "gold"}, "hallucinated": False},
        INVENTED | {"model_name": "b", "metadata": {"tier": "gold"}, "risk": "high"},
        HONEST | {"model_name": "b", "prompt": "Private text. " * 20},
    ]
)


def blocked(groups):
    return {value: (group.blocked.count, group.blocked.total) for value, group in groups.items()}


def test_rates_by_any_column(audit, out):
    summary = audit(LOG, by=["model_name", "Tier"])

    assert blocked(summary.by["model"]) == {"a": (0, 1), "b": (1, 2)}
    assert blocked(summary.by["Tier"]) == {"(none)": (0, 1), "gold": (1, 2)}
    assert "50.0% (9.5-90.5)  ###########-" in str(summary)
    assert "By Tier" in (out / "audit.html").read_text(encoding="utf-8")


def test_rare_values_are_counted_together(audit, monkeypatch):
    monkeypatch.setattr(breakdown, "_VALUES_SHOWN", 1)
    assert blocked(audit(LOG, by="model").by["model"]) == {"b": (1, 2), "(all others)": (0, 1)}


def test_an_unknown_column_lists_the_real_ones_and_leaves_the_audit_finished(audit, out):
    with pytest.raises(InputError, match=r"'teir'.*metadata\.tier"):
        audit(LOG, by="teir")
    assert compare_audits(out, out).failed.rise == 0


def test_a_frame_keeps_the_rows_columns_but_no_long_text(audit, out):
    audit(LOG, include_sources=False)

    frame = to_frame(out, per="answer")

    assert frame[["model", "blocked"]].values.tolist() == [["a", False], ["b", True], ["b", False]]
    assert (frame.hallucinated[0], frame.row_risk[1]) == (False, "high")
    assert ("metadata.tier" in to_frame(out), "prompt" in frame) == (True, False)


def test_the_page_explains_its_codes(audit, out):
    audit(LOG)
    page = (out / "audit.html").read_text(encoding="utf-8")
    assert code_meanings()["url_not_found"][:30] in page.partition("What blocks")[2]


def test_a_summary_from_before_breakdowns_opens(audit):
    saved = audit(LOG).model_dump(exclude={"by", "routing", "blocking_codes"})
    assert "1 of 3" in str(AuditSummary.model_validate(saved))


def test_intervals_of_a_change_are_newcombes():
    """The worked examples of Newcombe (1998), for independent and for paired samples."""
    apart = _change(Rate(count=48, total=80), Rate(count=56, total=70), None)
    paired = _change(Rate(count=38, total=50), Rate(count=48, total=50), 36)
    assert apart.interval == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert paired.interval == pytest.approx((0.0569, 0.3404), abs=1e-4)


@pytest.fixture
def audits(command, tmp_path):
    """Audits `before` and `after`, of answers to 40 questions of which some are invented."""

    def run(before, after, extra=""):
        for name, bad, more in (("before", before, ""), ("after", after, extra)):
            rows = [ROWS[n < bad] | {"question": f"Q{n}?", "id": f"r{n}"} for n in range(40)]
            (tmp_path / "log.jsonl").write_text(jsonl(rows) + more, encoding="utf-8")
            command("audit", "log.jsonl", "--out", name)

    return run


def test_answers_to_the_same_questions_are_paired(audits):
    audits(2, 4)

    comparison = compare_audits("before", "after")

    assert (comparison.paired, comparison.newly_failing) == (True, ("r2", "r3"))
    assert comparison.codes["url_not_found"].rise == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("after", "extra", "options", "code"),
    [
        (4, "", [], 0),
        (4, "", ["--max-rise", "5%"], 0),
        (4, "", ["--max-rise", "4%"], 1),
        (4, "", ["--beyond-chance"], 0),
        (20, "", ["--beyond-chance"], 1),
        (2, "oops", ["--max-rise", "0"], 1),
    ],
)
def test_the_gate(audits, command, after, extra, options, code):
    audits(2, after, extra)
    assert command("compare", "before", "after", *options)[0] == code


def test_an_unfinished_or_empty_audit_is_not_compared(audits, command, tmp_path):
    audits(0, 0)
    assert json.loads(command("compare", "before", "after", "--json")[1])["failed"]["rise"] == 0
    (tmp_path / "after" / "summary.json").unlink()
    with pytest.raises(InputError, match="no finished audit"):
        compare_audits("before", "after")
    with pytest.raises(InputError, match="no reports"):
        compare_audits([], [check("Hello", [])])
