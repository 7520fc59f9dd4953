import pytest

from grounding_audit import Marks, TooFewMarksError, tune
from grounding_audit.tuning.allowing import names_a_thing
from grounding_core import Checker, Claim, Report, ReportSink, read_reports
from grounding_core.report import RunInfo
from grounding_core.settings import read_settings
from tests.audit.samples import jsonl

HARD = ("fabricated", "contradicted")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flag(code, status="fabricated", text="16", score=None):
    place = {"kind": "k", "text": text, "start": 0, "end": len(text), "message": "m"}
    stage = "rule" if score is None else "support"
    return Claim(**place, code=code, status=status, score=score, stage=stage)


def sentence(score):
    return flag("weak_support", "unverified", score=score)


def answers(*kinds, labelled=True):
    """Reports from (how many, whether faulty, flags...), filled up with 1,000 clean ones."""
    rows = [(bad, flags) for count, bad, *flags in (*kinds, (1000, False)) for _ in range(count)]
    return [
        Report(
            answer=f"{flags[0].text if flags else ''} {number}",
            claims=flags,
            run=RunInfo(metadata={"hallucinated" if labelled else "truth": bad}),
        )
        for number, (bad, flags) in enumerate(rows)
    ]


def marked(reports):
    marks = Marks("marks.jsonl")
    for report in reports:
        for claim in report.flags:
            marks.set(report, claim, right=report.run.metadata["truth"])
    return marks


GOOD_CODE = (30, True, flag("url_not_found")), (2, False, flag("url_not_found"))
NOISY_CODE = (5, True, flag("number_not_found")), (40, False, flag("number_not_found"))


def test_settings_that_meet_the_target_are_left_alone():
    tuning = tune(answers(*GOOD_CODE))
    assert (tuning.block_on, tuning.threshold, tuning.after) == (HARD, None, tuning.before)


def test_the_costliest_hard_code_is_exempted_and_the_others_still_block():
    tuning = tune(answers(*GOOD_CODE, *NOISY_CODE))

    assert tuning.block_on == (*HARD, "-number_not_found")
    assert (tuning.before.honest.count, tuning.after.honest.count) == (42, 2)
    assert (tuning.before.faulty.count, tuning.after.faulty.count) == (35, 30)
    assert tune(answers(*GOOD_CODE, *NOISY_CODE), target=0.1).block_on == HARD


def test_a_doubt_blocks_only_where_it_pays():
    pays, rare = flag("guess", "unverified"), flag("example", "unverified")
    scores = (20, True, sentence(0.9)), (3, True, sentence(0.6)), (60, False, sentence(0.6))

    tuning = tune(answers((20, True, pays), (3, True, rare), *scores))

    assert (tuning.block_on, tuning.threshold) == ((*HARD, "guess", "weak_support"), 0.6)
    assert (tuning.after.honest.count, tuning.after.faulty.count) == (0, 40)


def test_a_group_is_never_measured_on_settings_that_it_chose():
    reports = answers(*GOOD_CODE, (20, True, flag("guess", "unverified")))
    same = [r.model_copy(update={"question": "Same?"}) for r in reports[32:52]]

    assert tune(reports).after.faulty.count == 50
    assert tune([*reports[:32], *same, *reports[52:]]).after.faulty.count == 30


def test_marks_allow_a_name_but_never_a_bare_value():
    link = (30, False, flag("url_not_found", text="https://a.test/help"))
    reports = answers(*GOOD_CODE, *NOISY_CODE, link, labelled=False)

    tuning = tune(reports, marks=marked(reports))

    assert (tuning.allow, tuning.block_on) == (
        ("https://a.test/help",),
        (*HARD, "-number_not_found"),
    )


def test_a_name_from_one_question_is_not_allowed():
    reports = answers((2, False, flag("name_not_found", text="Acme")), *GOOD_CODE, labelled=False)
    assert tune(reports, marks=marked(reports)).allow == ("Acme",)

    reports[:2] = [report.model_copy(update={"question": "Who?"}) for report in reports[:2]]
    assert tune(reports, marks=marked(reports)).allow == ()


@pytest.mark.parametrize(
    ("text", "code", "allowed"),
    [
        ("16", "number_not_found", False),
        ("$16", "guess", False),
        ("sixteen", "number_not_found", False),
        ("16 km/h", "field_differs", False),
        ("Monday", "name_not_found", False),
        ("May 5", "name_not_found", False),
        ("increased", "direction_reversed", False),
        ("12345", "identifier_not_found", False),
        ("ORD-1234", "identifier_not_found", False),
        ("help@acme.io", "url_not_found", True),
        ("--force", "option_not_found", True),
        ("src/app.py", "guess", True),
        ("Acme Support", "name_not_found", True),
    ],
)
def test_what_may_be_allowed(text, code, allowed):
    assert names_a_thing(text, code) is allowed


def test_too_few_marks_say_what_is_lacking():
    reports = answers(*GOOD_CODE, *NOISY_CODE, labelled=False)
    with pytest.raises(TooFewMarksError, match=r"at least 20 faulty answers \(there are 1\)"):
        tune(reports, marks=marked(reports[:1]))
    with pytest.raises(TooFewMarksError, match="43 more of the 45 unmarked blocked"):
        tune(reports, marks=marked(reports[:32]))
    with pytest.raises(TooFewMarksError, match="at least 3,000 honest"):
        tune(answers(*GOOD_CODE), target=0.001)


def test_a_marked_miss_is_a_fault():
    reports = answers(*GOOD_CODE, labelled=False)
    marks = marked(reports)
    marks.set_miss(reports[-1])
    assert tune(reports, marks=marks).after.faulty.total == 31


@pytest.mark.parametrize(("wrong", "threshold"), [(1, None), (20, 0.501)])
def test_marks_suggest_no_threshold_from_a_few(wrong, threshold):
    reports = answers((wrong, False, sentence(0.5)), (1, True, sentence(0.8)), labelled=False)
    assert marked(reports).suggested_threshold() == threshold


def test_what_was_tuned_is_what_runs(command, tmp_path):
    def rows(count, answer, bad):
        shared = {"answer": answer, "contexts": ["The fee is $40."], "hallucinated": bad}
        return [shared | {"question": f"{answer[:3]} {bad} {'x' * n}?"} for n in range(count)]

    log = rows(30, "The fee is $40.", False) + rows(20, "The fee is $45.", True)
    (tmp_path / "log.jsonl").write_text(jsonl(log + rows(20, "See https://a.test/x.", False)))
    (tmp_path / "grounding.toml").write_text("known_commands = ['/help']")
    command("audit", "log.jsonl", "--out", "a")

    code, output = command("tune", "a", "--target", "10%")
    command("audit", "log.jsonl", "--out", "a", "--settings", "grounding.toml")

    assert (code, "Do not block: url_not_found" in output) == (0, True)
    assert [report.passed for report in read_reports("a")] == [True] * 30 + [False] * 20 + [
        True
    ] * 20
    assert Checker.from_file().known_commands == ("/help",)


def test_the_command_writes_nothing_from_too_few_marks(command, tmp_path):
    ReportSink("reports.jsonl")(answers(labelled=False)[0])
    code, output = command("tune", "reports.jsonl")
    assert (code, "too few marks" in output) == (2, True)
    assert not (tmp_path / "grounding.toml").exists()


def test_saving_adds_to_the_allow_list(tmp_path):
    (tmp_path / "grounding.toml").write_text("allow = ['ours']")
    tune(answers(*GOOD_CODE)).model_copy(update={"allow": ("new",)}).save()
    assert read_settings("grounding.toml")["allow"] == ["ours", "new"]
