import json
from pathlib import Path

import pytest

from grounding_core import Report

POLICY = "The café refunds within 10 days.\nThe fee is €40.\n"


@pytest.fixture(autouse=True)
def _documents(grounding):
    Path("docs").mkdir()
    Path("docs/policy.txt").write_text(POLICY, encoding="utf-8")


def test_a_pass_exits_0(grounding):
    result = grounding("check", "The fee is €40.", "--source", "docs")

    assert (result.code, "grounded: 0 of" in result.out) == (0, True)


def test_a_block_exits_1_and_shows_the_flag_with_its_evidence(grounding):
    result = grounding("check", "-", "--source", "docs", stdin="The fee is €45.".encode())

    assert result.code == 1
    assert "€45 <1: " in result.out
    assert "€40" in result.out


def test_json_is_a_report(grounding):
    Path("answer.md").write_text("The fee is 45 euros.")

    result = grounding("check", "answer.md", "--source", "docs", "--question", "Fee?", "--json")

    report = Report.model_validate_json(result.out)
    assert (report.verdict, report.question) == ("ungrounded", "Fee?")


def test_several_sources_may_follow_one_option(grounding):
    Path("more.txt").write_text("Delivery takes 14 days.")

    result = grounding("check", "Delivery takes 14 days.", "--source", "docs", "more.txt")

    assert result.code == 0


def test_an_answer_among_its_sources_does_not_prove_itself(grounding):
    Path("docs/answer.txt").write_text("The fee is 45 euros.")

    assert grounding("check", "docs/answer.txt", "--source", "docs").code == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_files_as_people_save_them(grounding, encoding):
    Path("docs/policy.txt").write_bytes(POLICY.replace("\n", "\r\n").encode(encoding))

    result = grounding("check", "The fee is €40.", "--source", "docs", "--json")

    assert json.loads(result.out)["sources"][0]["text"] == POLICY


def test_another_encoding_is_named(grounding):
    Path("fees.txt").write_bytes("Сбор 40 рублей.".encode("cp1251"))

    result = grounding("check", "40", "-s", "fees.txt", "--encoding", "cp1251", "--json")

    assert json.loads(result.out)["sources"][0]["text"] == "Сбор 40 рублей."


def test_a_settings_file_is_loaded(grounding):
    Path("grounding.toml").write_text("allow = ['https://a.test/fees']")
    arguments = "check", "See https://a.test/fees.", "--source", "docs"

    assert grounding(*arguments).code == 1
    assert grounding(*arguments, "--settings", "grounding.toml").code == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["answr.txt", "--source", "docs"], "there is no file answr.txt"),
        (["The fee.", "--source", "nowhere"], "cannot read nowhere"),
        (["The fee.", "--source", "empty"], "no text in empty"),
        (["The fee.", "--source", "scan.pdf"], "extract its text"),
        (["The fee."], "pass --source"),
        (["-", "--source", "-"], "only one"),
        (["The fee.", "--source", "docs", "--block-on", "unverifed"], "try: unverified"),
    ],
)
def test_bad_input_exits_2_with_the_fix(grounding, arguments, message):
    Path("empty").mkdir()
    Path("scan.pdf").write_bytes(b"%PDF-1.7")

    result = grounding("check", *arguments)

    assert (result.code, message in result.err) == (2, True), result.err


def test_an_answer_past_the_limit_exits_2(grounding):
    result = grounding("check", "-", "--source", "docs", "--json", stdin=b"a " * 600_000)

    assert (result.code, json.loads(result.out)["reason"]) == (2, "too_large")


def test_escape_sequences_and_markup_stay_text(grounding):
    Path("docs/policy.txt").write_text("The fee \x1b]0;title\x07 is $40.")

    result = grounding("check", "\x1b[H[red]The fee\u202e is $45.\r", "--source", "docs")

    assert not {"\x1b", "\x07", "\u202e", "\r"} & set(result.out)
    assert r"\x1b[H[red]" in result.out
