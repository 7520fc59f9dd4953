import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from grounding_core import Source, check
from grounding_core.sink import ReportSink, read_reports, report_line

SOURCE = Source(
    id="faq",
    text="Docs are at https://acme.io/docs.\n\nHunter is the door code.",
    metadata={"owner": "payroll"},
)
REPORT = check("See https://acme.io/docs and https://acme.io/nope.", [SOURCE])


@pytest.fixture
def file(tmp_path):
    return tmp_path / "logs" / "reports.jsonl"


def test_only_ids_and_quotes_are_saved_by_default(file):
    ReportSink(file)(REPORT)
    [saved] = read_reports(file)
    assert (saved.claims, saved.verdict) == (REPORT.claims, REPORT.verdict)
    assert [source.id for source in saved.sources] == ["faq"]
    assert "Hunter" not in file.read_text()
    assert "payroll" not in file.read_text()
    assert check(saved.answer, saved.sources).reason == "unreadable_evidence"


@pytest.mark.parametrize("answer", ["Plain.", "a\u2028b\r\nc\x00", "lone \ud800", "😀"])
def test_reports_round_trip_with_their_sources(file, answer):
    report = check(answer, [SOURCE])
    pickle.loads(pickle.dumps(ReportSink(file, include_sources=True)))(report)
    assert list(read_reports(file.parent)) == [report]


def test_threads_and_sinks_share_a_file(file):
    sinks = [ReportSink(file), ReportSink(file)]
    reports = [REPORT.model_copy(update={"question": f"{n} " * 5000}) for n in range(100)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: sinks[n % 2](reports[n]), range(100)))
    assert sorted(r.question for r in read_reports(file)) == sorted(r.question for r in reports)


def test_a_killed_writer_costs_only_its_own_line(file, caplog):
    sink = ReportSink(file)
    file.write_bytes(report_line(REPORT) + report_line(REPORT)[:50])
    assert len(list(read_reports(file))) == 1
    assert "line 2" in caplog.text
    sink(REPORT)
    with pytest.raises(ValueError, match=r"line 2.*skip_bad"):
        list(read_reports(file))
    assert len(list(read_reports(file, skip_bad=True))) == 2


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"answer": "Hello."}', "grounding audit"),
        ("question,answer", "not complete JSON"),
        ('{"schema_version": 99, "answer": ""}', "upgrade"),
        ('{"schema_version": 1}', "answer: Field required"),
    ],
)
def test_what_is_not_a_report_names_its_cause(tmp_path, line, cause):
    (tmp_path / "x").write_text(line)
    with pytest.raises(ValueError, match=f"line 1.*{cause}"):
        list(read_reports(tmp_path / "x"))


def test_bad_paths_fail_at_once(tmp_path):
    with pytest.raises(FileNotFoundError, match="ReportSink"):
        read_reports(tmp_path / "missing.jsonl")
    with pytest.raises(OSError, match="directory"):
        ReportSink(tmp_path)
