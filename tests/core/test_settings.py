import pytest

from grounding_core import Checker
from grounding_core.settings import read_settings, write_settings


@pytest.fixture
def file(tmp_path):
    return tmp_path / "grounding.toml"


def test_a_file_gives_a_checker_its_texts_and_patterns(file):
    text = "threshold = 1\nallow = ['help@acme.io']\nallow_patterns = ['https://acme\\.io/.*']"
    file.write_text(text, encoding="utf-8-sig")

    checker = Checker(**read_settings(file))

    assert checker.threshold == 1
    assert checker.check("Ask help@acme.io at https://acme.io/help.", ["Ask the desk."]).passed
    assert not checker.check("Ask sales@acme.io.", ["Ask the desk."]).passed


def test_writing_keeps_other_keys_and_comments(file):
    file.write_text("# Ours.\nknown_commands = ['/help']\nthreshold = 0.2\n")

    write_settings(file, {"threshold": 0.7, "allow": ['a "b"\n']})

    assert file.read_text().startswith("# Ours.\n")
    expected = {"known_commands": ["/help"], "threshold": 0.7, "allow": ['a "b"\n']}
    assert read_settings(file) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"treshold = 0.5", "no setting 'treshold'; try: threshold"),
        (b"threshold = 50", "threshold is 50"),
        (b"block_on = 'fabricated'", "valid list"),
        (b"allow_patterns = ['(']", "regular expression"),
        (b"threshold = ", "not valid TOML"),
        ("threshold = 1".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_bad_file_names_the_cause_and_is_not_overwritten(file, content, message):
    file.write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_settings(file)
    with pytest.raises(ValueError, match=message):
        write_settings(file, {"allow": []})
    assert file.read_bytes() == content
