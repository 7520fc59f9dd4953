import json

import pytest

from benchmarks import ragtruth
from benchmarks.ragtruth_data import read_ragtruth
from grounding_core import Checker

PASSAGES = "passage 1:See https://a.io/tea for tea.\n\npassage 2:Coffee is\nroasted.\n\n"
TASKS = [
    ("QA", {"question": "Where is tea?", "passages": PASSAGES}),
    ("Data2txt", {"name": "Café Ulm", "open": None}),
    ("Summary", "It rained."),
]
RESPONSES = [
    ("0", "See https://a.io/tea.", []),
    ("0", "See https://a.io/pot.", [{"start": 4, "end": 20}]),
    ("1", "See https://a.io/ulm.", []),
    ("2", "It rained a lot.", [{"start": 0, "end": 16}]),
]


@pytest.fixture
def release(tmp_path):
    tasks = [
        {"source_id": str(id), "task_type": task, "source_info": given}
        for id, (task, given) in enumerate(TASKS)
    ]
    responses = [
        {"id": str(id), "source_id": source, "split": "test", "response": text, "labels": labels}
        for id, (source, text, labels) in enumerate(RESPONSES)
    ]
    for name, lines in (("source_info", tasks), ("response", responses)):
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path


def test_the_release_is_read_as_rows(release):
    right, wrong, record, summary = read_ragtruth(release)

    assert right["question"] == "Where is tea?"
    assert right["sources"][1] == {"id": "passage 2", "text": "Coffee is\nroasted."}
    assert (right["hallucinated"], wrong["hallucinated"]) == (False, True)
    assert right["group"] == wrong["group"] != record["group"]
    assert record["sources"][0]["text"] == '{"name": "Café Ulm", "open": null}'
    assert summary["sources"][0]["text"] == "It rained."


def test_half_a_release_names_the_missing_file(release):
    (release / "source_info.jsonl").unlink()

    with pytest.raises(SystemExit, match=r"source_info\.jsonl is missing"):
        read_ragtruth(release)


def test_the_figures(release, capsys):
    ragtruth.main([str(release), "--only", "url", "--part", "all"])

    printed = capsys.readouterr().out
    assert "| QA | 2 | 100.0 | 100.0 | 100.0 | 0.0 | 0.0 | 100.0 | 100.0 | 100.0 |" in printed
    assert "| overall | 4 | 50.0 | 50.0 | 50.0 | 50.0 | 50.0 | 50.0 | 50.0 | 50.0 |" in printed
    assert "| url | url_not_found | fabricated | 2 | 50.0 | 50.0 | 50.0 |" in printed


def test_a_tie_in_risk_counts_against_the_checker(release):
    results = ragtruth.run(read_ragtruth(release), Checker(only="url"))

    assert ragtruth.riskiest_precision(results) == 0
    assert ragtruth.riskiest_precision(results[:2]) == 100
