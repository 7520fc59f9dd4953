import pytest

from grounding_core import check

FERRY = "The ferry leaves from the north pier."


@pytest.mark.parametrize(
    ("source", "copied", "changed", "reason"),
    [
        (
            "退款将在十四天内处理。",
            "退款将在十四天内处理。",
            "退款将在九十天内处理。",
            "Chinese characters",
        ),
        (
            "Die Brücke liegt im Norden der Stadt.",
            "Die Brücke liegt im Norden.",
            "Die Brücke liegt im Süden der Stadt.",
            "English only",
        ),
        (
            f"{FERRY}\nseats 240",
            f"{FERRY}\n```text\nseats 240\n```",
            f"{FERRY}\n```text\nseats 420\n```",
            "code block",
        ),
    ],
)
def test_what_no_check_can_read_is_said_and_is_not_grounded(source, copied, changed, reason):
    report = check(changed, [source])

    assert report.verdict == "contested"
    assert any(reason in skipped.reason for skipped in report.skipped)
    assert reason in report.summary().partition("Not checked")[2]
    assert check(copied, [source]).verdict == "grounded"


def test_the_figures_of_a_program_are_listed_as_skipped_and_are_no_flag():
    report = check(f"{FERRY}\n```python\nprint(420)\n```", [FERRY])

    assert (report.flags, [skipped.check for skipped in report.skipped]) == ([], ["unread"])
