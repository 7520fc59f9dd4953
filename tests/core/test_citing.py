import pytest

from grounding_core import Report, Role, Source, check
from grounding_core.sink import report_line

SHIP, BACK = "Express shipping costs $18.", "Returns are free for members."
SOURCES = [
    Source(text="Be brief.", role=Role.INSTRUCTIONS),
    Source(text=SHIP, id="shipping", metadata={"url": "https://shop.test/ship"}),
    Source(text=BACK, id="returns"),
]
HEAD = "| Service | Price |\n|---|---|\n"


@pytest.mark.parametrize(
    ("answer", "cited"),
    [
        (f"Sure! {BACK} {SHIP}", f"Sure! {BACK[:-1]} [2]. {SHIP[:-1]} [1]."),
        (f"## Returns\n\n- **{BACK}**\n", f"## Returns\n\n- **{BACK}** [2]\n"),
        (f"{HEAD}| Express shipping | $18 |", f"{HEAD}| Express shipping | $18 [1] |"),
        (f"{SHIP} [1] {BACK}", f"{SHIP} [1] {BACK[:-1]} [2]."),
        (f"Express shipping costs $15. {BACK}", f"Express shipping costs $15. {BACK[:-1]} [2]."),
        ("Drones deliver parcels overnight.", "Drones deliver parcels overnight."),
    ],
)
def test_supported_sentences_gain_a_marker_that_checks_out(answer, cited):
    report = check(answer, SOURCES)

    assert report.cited() == cited
    assert check(cited, SOURCES).verdict == report.verdict


def test_the_marker_is_the_callers():
    report = check(f"{SHIP} {BACK}", SOURCES)

    assert report.cited("({id})") == f"{SHIP[:-1]} (shipping). {BACK[:-1]} (returns)."
    assert report.cited("<{url}>") == f"{SHIP[:-1]} <https://shop.test/ship>. {BACK[:-1]} <2>."
    assert report.cited(lambda cited: "*" * int(cited.label)).endswith("members **.")


def test_the_mapping_is_data_and_survives_a_sink():
    report = check(f"{BACK} {SHIP}", SOURCES)
    saved = Report.model_validate_json(report_line(report))

    for found in (report.citations(), saved.citations()):
        assert [(report.answer[c.start : c.end], c.evidence.source_id) for c in found] == [
            (BACK, "returns"),
            (SHIP, "shipping"),
        ]


def test_the_label_is_the_one_that_the_model_saw():
    assert check(BACK, [Source(text=BACK, label="7")]).cited() == f"{BACK[:-1]} [7]."


def test_what_only_the_user_or_the_instructions_said_is_not_cited():
    assert check(SHIP, [Source(text=SHIP, role=Role.INSTRUCTIONS), BACK]).citations() == []
