import ipywidgets
import pytest

from grounding_audit import Marks, explore, to_frame
from grounding_core import Checker, Claim, Report, ReportSink, check
from grounding_core.runtime.store import ReportStore

SOURCES = ["The fee is $40. See https://a.test/fees."]
RIGHT = check("The fee is $40.", SOURCES, "What is the fee?")
LINK = check("See https://a.test/help.", SOURCES, "Where is help?")
NUMBER = check("The fee is $45.", SOURCES, "And for members?")


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def controls(widget, kind):
    found = [widget] if isinstance(widget, kind) else []
    return found + [
        hit for child in getattr(widget, "children", ()) for hit in controls(child, kind)
    ]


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
    explorer = explore([RIGHT, LINK, NUMBER])
    verdict, kind, _, order = controls(explorer.widget, ipywidgets.Dropdown)
    [search] = controls(explorer.widget, ipywidgets.Text)
    assert explorer.matches[-1] == RIGHT
    assert (verdict.label, kind.label) == ("Any verdict", "Any kind")

    order.value = False
    verdict.value = "ungrounded"
    assert explorer.matches == [LINK, NUMBER]

    kind.value = "number"
    assert explorer.selected == NUMBER

    search.value = "HELP"
    assert (explorer.matches, explorer.selected) == ([], None)


def test_many_reports_are_paged_and_browsing_leaks_no_widgets():
    explorer = explore([LINK] * 120)
    [listed] = controls(explorer.widget, ipywidgets.Select)
    _, forward = controls(explorer.widget, ipywidgets.Button)
    alive = len(ipywidgets.widgets.widget._instances)

    forward.click()
    forward.click()

    assert (len(listed.options), listed.value, forward.disabled) == (20, 100, True)
    assert len(ipywidgets.widgets.widget._instances) == alive


def test_a_mark_is_saved_beside_the_file_and_yields_an_allow_list():
    ReportSink("audit.jsonl")(LINK)
    controls(explore("audit.jsonl").widget, ipywidgets.ToggleButtons)[0].value = "wrong"

    marks = Marks("audit.marks.jsonl")

    assert marks.get(LINK, LINK.flags[0]) is False
    assert controls(explore("audit.jsonl").widget, ipywidgets.ToggleButtons)[0].value == "wrong"
    assert Checker(allow=marks.allow_list()).check(LINK.answer, SOURCES).passed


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
        marks.set(*sentence(score), right=right)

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
