import json

from benchmarks.cases import read_twins
from benchmarks.reviewer import print_replays
from grounding_core import Source, check
from grounding_core.text.lexicon import DATA_FOLDER
from tests.review.support import finding, reply

SAMPLE = DATA_FOLDER / "review" / "sample.jsonl"


def report_of(row):
    sources = [Source(**source) for source in row["sources"]]
    return check(row["answer"], sources, row["question"], row["history"])


def test_the_rules_block_no_honest_answer_of_the_sample_and_leave_most_faults():
    rows = [json.loads(line) for line in SAMPLE.read_text("utf-8").splitlines()]
    blocked = [row for row in rows if not report_of(row).passed]
    assert len(rows) == 2 * sum(row["hallucinated"] for row in rows) == 30
    assert all(row["hallucinated"] for row in blocked)
    assert len(blocked) < 8


def test_the_benchmark_counts_what_each_setting_blocks(tmp_path, capsys):
    source = "Delivery takes a week. Returns are free."
    rows = [
        {
            "id": f"x-{faulty}",
            "answer": answer,
            "sources": [{"text": source}],
            "hallucinated": faulty,
        }
        for faulty, answer in ((False, source), (True, "Delivery is free."))
    ]
    (file := tmp_path / "twins.jsonl").write_text("\n".join(map(json.dumps, rows)))
    replies = {"x-False": reply(), "x-True": reply(finding("unsupported", "Delivery is free"))}
    print_replays(read_twins(file), {"test": replies})
    table = capsys.readouterr().out
    assert "| test | reviewer | 0 | 1 | 0 | 0 | 2 |" in table
    assert "| test | strict=True | 1 | 1 | 0 | 0 | 2 |" in table
