import pytest

from grounding_audit import Marks, explore, to_frame
from grounding_core import Checker, Claim, Report, ReportSink, check
from grounding_core.report import RunInfo
from grounding_core.runtime.store import ReportStore

SOURCES = ["The fee is $40. See https://a.test/fees."]
RIGHT = check("The fee is $40.", SOURCES, "What is the fee?")
LINK = check("See https://a.test/help.", SOURCES, "Where is help?")
NUMBER = check("The fee is $45.", SOURCES, "And for members?")
BOTH = Checker(only=["url", "number"]).check("Probably https://a.test/x. The fee is $45.", SOURCES)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def act(explorer, action, **details):
    """Send what the browser would."""
    explorer.widget._handle_custom_msg({"action": action, **details}, [])


def marks_on(explorer, report):
    return [explorer.marks.get(report, flag) for flag in report.flags]


def of_model(report, model):
    return report.model_copy(update={"run": RunInfo(model=model)})


def sentence(score):
    flag = Claim(
        kind="support",
        text="x",
        start=0,
        end=1,
        code="c",
        message="m",
        status="unverified",
        stage="support",
        score=score,
    )
    return Report(answer="x", question=str(score), claims=[flag]), flag


def test_filters_search_and_order():
    link, number = of_model(LINK, "a"), of_model(NUMBER, "b")
    explorer = explore([RIGHT, link, number])
    assert explorer.matches[-1] == RIGHT

    for filters, expected in [
        ({"verdict": "ungrounded", "order": "log"}, [link, number]),
        ({"code": "url_not_found"}, [link]),
        ({"status": "blocking", "column": "1"}, [number]),
        ({"search": "HELP where"}, [link]),
        ({"search": "nothing"}, []),
    ]:
        act(explorer, "filter", **filters)
        assert explorer.matches == expected
    act(explorer, "mark", right=True)
    assert (explorer.selected, len(explorer.marks)) == (None, 0)

    explorer.filter(columns={"model": "a"})
    assert (explorer.matches, "selected>model: a (1)" in explorer.widget.bar) == ([link], True)


def test_keys_mark_the_blocking_flag_first_and_move_on():
    explorer = explore([LINK, BOTH])
    assert explorer.selected == BOTH

    act(explorer, "mark", right=True)
    assert marks_on(explorer, BOTH) == [None, True]
    act(explorer, "mark", right=False)

    assert (marks_on(explorer, BOTH), explorer.selected) == ([False, True], LINK)
    explorer.filter(unmarked=True)
    assert explorer.matches == [LINK]


def test_a_click_on_an_answer_that_has_gone_marks_nothing():
    explorer = explore([LINK, NUMBER])
    act(explorer, "step", by=1)
    act(explorer, "mark", right=True, flag=0, shown=0)
    assert len(explorer.marks) == 0


def test_a_miss_is_marked_and_taken_back():
    explorer = explore([RIGHT], marks="marks.jsonl")

    act(explorer, "miss", text="$40")
    act(explorer, "miss", text="not in the answer")
    assert [(m.start, m.text) for m in Marks("marks.jsonl").misses(RIGHT)] == [(11, "$40"), (0, "")]

    act(explorer, "miss", undo=1)
    assert [miss.text for miss in Marks("marks.jsonl").misses(RIGHT)] == ["$40"]


def test_only_a_page_of_many_reports_is_drawn():
    explorer = explore([LINK] * 120)
    act(explorer, "step", by=500)
    assert (explorer.widget.body.count('"gx-row"'), "120 of 120" in explorer.widget.body) == (
        20,
        True,
    )


def test_a_mark_is_saved_beside_the_file_and_yields_an_allow_list():
    ReportSink("audit.jsonl")(LINK)
    act(explore("audit.jsonl"), "mark", right=False)

    marks = Marks("audit.marks.jsonl")

    assert marks.get(LINK, LINK.flags[0]) is False
    assert "Marked as a false alarm" in explore("audit.jsonl").widget.body
    assert Checker(allow=marks.allow_list()).check(LINK.answer, SOURCES).passed


def test_a_bare_value_is_not_allowed():
    explorer = explore([NUMBER])
    act(explorer, "mark", right=False)
    assert (len(explorer.marks), explorer.marks.allow_list()) == (1, [])


def test_a_mark_that_cannot_be_saved_says_so(tmp_path):
    (tmp_path / "file").touch()
    explorer = explore([LINK], marks="file/marks.jsonl")
    act(explorer, "mark", right=True)
    assert "The mark was not saved" in explorer.widget.body


def test_users_text_stays_text():
    text = '"><img src=x>'
    report = check(f"{text} See https://a.test/x.", [text], text)
    run = RunInfo(id=text, model=text, metadata={text: text})
    explorer = explore([report.model_copy(update={"run": run}), RIGHT])
    explorer.filter(search=text)
    act(explorer, "miss", text=text)
    assert "<img" not in explorer.widget.bar + explorer.widget.body


def test_a_bad_line_can_be_skipped(tmp_path):
    (tmp_path / "audit.jsonl").write_text("oops\n")
    ReportSink("audit.jsonl")(LINK)
    with pytest.raises(ValueError, match="skip_bad=True"):
        explore("audit.jsonl")
    assert len(explore("audit.jsonl", skip_bad=True).matches) == 1


def test_a_text_that_was_once_a_real_fault_is_not_allowed():
    marks = Marks("marks.jsonl")
    other = LINK.model_copy(update={"question": "Again?"})
    marks.set(LINK, LINK.flags[0], right=False)
    marks.set(other, other.flags[0], right=True)
    assert marks.allow_list() == []

    marks.set(other, other.flags[0], right=None)

    assert Marks("marks.jsonl").allow_list() == ["https://a.test/help"]


@pytest.mark.parametrize(
    ("judged", "threshold"),
    [
        ({0.5: False, 0.55: True, 0.6: False, 0.62: False, 0.8: True}, 0.621),
        ({0.5: True, 0.7: False}, None),
        ({}, None),
    ],
)
def test_suggested_threshold(judged, threshold):
    marks = Marks("marks.jsonl")
    for score, right in judged.items():
        for copy in range(10):
            report, flag = sentence(score)
            marks.set(report.model_copy(update={"answer": f"x{copy}"}), flag, right=right)

    assert marks.suggested_threshold() == threshold


def test_a_line_cut_short_loses_no_other_mark(tmp_path):
    Marks("marks.jsonl").set(*sentence(0.5), right=True)
    with open("marks.jsonl", "a") as file:
        file.write('{"schema_version":1,"rep')

    Marks("marks.jsonl").set(*sentence(0.6), right=True)

    assert len(Marks("marks.jsonl")) == 2


def test_a_file_that_holds_no_marks_is_not_written_to():
    ReportSink("audit.jsonl")(LINK)

    with pytest.raises(ValueError, match="line 1 is not a mark"):
        explore([LINK], marks="audit.jsonl")


def test_to_frame_has_one_row_a_claim():
    handler = ReportStore()
    handler.add(RIGHT)
    handler.add(LINK)

    frame = to_frame(handler)

    assert len(frame) == len(RIGHT.claims) + len(LINK.claims)
    fabricated = frame[frame.status == "fabricated"]
    assert fabricated[["report", "text"]].values.tolist() == [[1, "https://a.test/help"]]
    assert list(to_frame([]).columns) == list(frame.columns)


def test_something_else_names_the_fix():
    with pytest.raises(TypeError, match="pass a handler"):
        explore([{"answer": "x"}])
