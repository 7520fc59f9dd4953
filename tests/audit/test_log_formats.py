import gzip
import io
import json

import numpy
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from langchain_core.documents import Document
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage
from llama_index.core.schema import NodeWithScore, TextNode

from grounding_audit import audit_logs
from grounding_audit.files import InputError
from grounding_audit.logs import json_rows
from grounding_core.sink import read_reports
from tests.audit.samples import ROWS, as_rows, jsonl, renamed, table
from tests.helpers import examples


def with_sources(convert):
    return [row | {"contexts": list(map(convert, row["contexts"]))} for row in ROWS]


def workbook(*sheets, **options):
    saved = io.BytesIO()
    with pandas.ExcelWriter(saved) as writer:
        for number, rows in enumerate(sheets):
            pandas.DataFrame(rows).to_excel(writer, sheet_name=f"Week {number}", **options)
    return saved.getvalue()


FRAME = pandas.DataFrame(ROWS)
SAME_LOG = {
    "jsonl": jsonl(),
    "jsonl, blank lines and CRLF": "\r\n" + jsonl().replace("\n", "\r\n\r\n"),
    "jsonl, UTF-16": jsonl().encode("utf-16"),
    "jsonl, gzipped": gzip.compress(jsonl().encode()),
    "jsonl, a comment": f"# exported today\n{jsonl()}",
    "jsonl, fenced": f"```json\n{jsonl()}```\n",
    "array, a comment and a fence": f"// exported\n```json\n{json.dumps(ROWS, indent=1)}\n```",
    "columns, fenced": f"```\n{FRAME.to_json(indent=1)}\n```",
    "csv, fenced": f"```csv\n{table()}```\n",
    "csv, no-break spaces": table(spell=lambda texts: repr(texts).replace("', '", "',\xa0'")),
    "array": json.dumps(ROWS),
    "array, indented, with a mark": json.dumps(ROWS, indent=2).encode("utf-8-sig"),
    "array, a row a line": "[\n" + jsonl().replace("\n", ",\n") + "]",
    "indented objects": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "wrapped": json.dumps({"name": "x", "v": 2, "data": ROWS, "more": [{"a": 1}]}, indent=1),
    "wrapped, any key": json.dumps({"meta": {"a": 1}, "answers": ROWS}),
    "columns": json.dumps(FRAME.to_dict("list")),
    "pandas json": FRAME.to_json(),
    "pandas json by index": FRAME.to_json(orient="index"),
    "pandas csv": FRAME.to_csv(),
    "array, with pandas' NaN": json.dumps([row | {"score": float("nan")} for row in ROWS]),
    "jsonl, UTF-16 with no mark": jsonl().encode("utf-16-le"),
    "jsonl, two encodings": jsonl(ROWS[:1]).encode() + jsonl(ROWS[1:]).encode("cp1252"),
    "parquet": FRAME.assign(at=pandas.Timestamp("2025-05-01")).to_parquet(),
    "xlsx": workbook(ROWS, index=False),
    "xlsx, lower down and in sheets": workbook([{"Note": "x"}], ROWS[:1], ROWS[1:], startrow=2),
    "deepeval, with bars": table(
        renamed("input", "actual_output", "retrieval_context"), spell="|".join
    ),
    "ragas": jsonl(renamed("user_input", "response", "retrieved_contexts")),
    "deepeval": jsonl(
        [r | {"context": ["ideal"]} for r in renamed("input", "actual_output", "retrieval_context")]
    ),
    "reference beside response": jsonl(
        [r | {"answer": "gold"} for r in renamed("question", "response", "contexts")]
    ),
    "csv": table(),
    "csv, CRLF": table().replace("\n", "\r\n"),
    "csv, CR": table().replace("\n", "\r"),
    "csv, Windows": table(spell=repr).encode("cp1252"),
    "csv, semicolons": "sep=;\n" + table(delimiter=";"),
    "csv, Unicode text": table(delimiter="\t").encode("utf-16"),
    "csv, title and blanks": "Export, 3 rows,\n,,\n\n" + table().replace("\nAnd", "\n,,\nAnd"),
    "csv, header case": table(renamed(" User Input", "RESPONSE", "retrievedContexts ")),
    "csv, two pasted": table(ROWS[:1]) + table(ROWS[1:]),
    "csv, NumPy": table(spell=lambda texts: str(numpy.array(texts, dtype=object))),
    "csv, NumPy repr": table(spell=lambda texts: repr(numpy.array(texts, dtype=object))),
    "csv, Document reprs": table(with_sources(Document), spell=repr),
    "documents, dumpd": jsonl(with_sources(lambda text: dumpd(Document(text)))),
    "documents, model_dump": jsonl(with_sources(lambda text: Document(text).model_dump())),
    "nodes": jsonl(with_sources(lambda t: NodeWithScore(node=TextNode(text=t)).to_dict())),
    "messages": jsonl(
        [
            row
            | {
                "question": [dumpd(HumanMessage(row["question"]))],
                "answer": AIMessage(row["answer"]).model_dump(),
            }
            for row in ROWS
        ]
    ),
}


@pytest.mark.parametrize("form", SAME_LOG)
def test_every_form_gives_the_same_rows(audit, out, form):
    summary = audit(SAME_LOG[form])
    assert as_rows(out) == ROWS
    assert (summary.rows, summary.bad_rows, summary.blocked.count) == (3, 0, 1)


@pytest.mark.parametrize("chars", [1, 2, 7])
def test_an_array_is_read_across_chunks(audit, out, monkeypatch, chars):
    monkeypatch.setattr(json_rows, "_CHUNK_CHARS", chars)
    rows = [*ROWS, ROWS[0] | {"answer": 'a \\ ] } " [ {'}]
    audit(json.dumps(rows))
    assert as_rows(out) == rows


def test_a_single_row_is_a_log(audit, out):
    audit(json.dumps(ROWS[0] | {"results": []}, indent=2))
    assert as_rows(out) == ROWS[:1]


def test_mapped_columns_may_be_nested(audit, out):
    rows = [{"q": q, "out": [{"text": a}], "answer": c} for q, a, c in map(dict.values, ROWS)]
    audit(jsonl(rows), columns={"question": "Q", "answer": "out.0.text", "sources": "answer"})
    assert as_rows(out) == ROWS


def test_several_columns_of_sources_are_joined(command, tmp_path):
    row = {
        "answer": "Pay $40 at https://a.test/pay.",
        "a": ["It is $40."],
        "b": "https://a.test/pay",
    }
    (tmp_path / "log.jsonl").write_text(jsonl([row, row | {"a": None}]))

    _, output = command("audit", "log.jsonl", "--map", "sources=a", "--map", "sources=b")

    assert "sources=a + b" in output
    assert [len(r.sources) for r in read_reports("log.jsonl.audit")] == [2, 1]


@pytest.mark.parametrize(
    "passages",
    [
        ["Shipping is free.", "Returns take 30 days."],
        ["Fees:\n| Plan | Fee |\n|---|---|\n| Gold | $4 |\n", "Returns take 30 days."],
        ["Home | Help | Shipping ", " Returns take 30 days."],
    ],
)
def test_a_citation_counts_deepevals_passages(audit, passages):
    row = {"actual_output": "Returns take 30 days [2].", "retrieval_context": "|".join(passages)}
    assert audit(jsonl([row])).blocked.count == 0


def test_another_encoding_is_named(audit, out):
    rows = [ROWS[0] | {"question": "Где?", "contexts": ["Здесь."]}]
    audit(jsonl(rows).encode("cp1251"), encoding="cp1251")
    assert as_rows(out) == rows


def test_a_cell_that_a_spreadsheet_cut_is_a_bad_row(audit):
    summary = audit(workbook([ROWS[0], ROWS[0] | {"contexts": "x" * 32_767}]))
    assert [(line, "was cut" in why) for line, why in summary.first_bad_rows] == [(3, True)]


def test_a_documents_metadata_is_evidence(audit, out):
    document = Document("Pay online.", id="d1", metadata={"source": "https://pay.example.net/x"})
    assert audit(table([ROWS[1] | {"contexts": [document]}], spell=repr)).blocked.count == 0
    assert next(read_reports(out)).sources[0].id == "d1"


@pytest.mark.parametrize("cell", ["[1] One passage.", '("Quoted") text', "[see note] text"])
def test_a_plain_cell_is_one_source(audit, out, cell):
    audit(table([ROWS[0] | {"contexts": cell}]))
    assert as_rows(out)[0]["contexts"] == [cell]


def test_the_users_earlier_messages_count_and_the_assistants_do_not(audit):
    said = [
        {"role": role, "content": "https://pay.example.net/x"} for role in ("user", "assistant")
    ]
    assert audit(jsonl([ROWS[1] | {"history": said[:1]}])).blocked.count == 0
    assert audit(jsonl([ROWS[1] | {"history": said[1:]}])).blocked.count == 1


@pytest.mark.parametrize("save", [jsonl, table])
def test_an_empty_cell_is_never_a_pass(audit, out, save):
    audit(
        save([ROWS[0] | {"contexts": None}, ROWS[0] | {"answer": None}, ROWS[0] | {"contexts": []}])
    )
    reports = list(read_reports(out))
    assert [r.reason for r in reports] == ["no_evidence_captured", "incomplete_answer", None]
    assert not any(report.passed for report in reports)


HEADER, FIRST, *REST = table(spell=repr).splitlines(keepends=True)
A, B, C = jsonl().splitlines()


@pytest.mark.parametrize(
    ("content", "line", "problem"),
    [
        (f"{A}\n{A[:30]}\n{B}\n{C}", 2, "not valid JSON"),
        (f"{A[:30]}\n{A}\n{B}\n{C}", 1, "not valid JSON"),
        (f"{A}\n\n[1]\n{B}\n{C}", 3, "not a JSON object"),
        (f'{A}\n{{"answer": "x"}}\n{B}\n{C}', 2, "no column for the sources"),
        (f"{A}\n{'[' * 100_000}\n{B}\n{C}", 2, "too deeply"),
        (f'{A}\n{A[:-1]}, "hallucinated": "maybe"}}\n{B}\n{C}', 2, "'maybe'"),
        (f'[\n{A},\n{{"answer": oops}},\n{B},\n{C}]', 3, "not valid JSON"),
        (f"[{A},\n{B},\n{C},\n{A[:30]}", 4, "never closed"),
        (f"[{A},\n{B},\n{C}", 3, "cut short"),
        (f"[{A},\n{B},\n{C}]\n[{A}]", 4, "unread"),
        ("".join([HEADER, FIRST, 'Why?,"unclosed,x\n', *REST]), 3, "quote"),
        ("".join([HEADER, FIRST, "Why?,One, two,x\n", *REST]), 3, "4 cells"),
        ("".join([HEADER, FIRST, "Why?,Yes,['cut sho\n", *REST]), 3, "cut short"),
        ("".join([HEADER, FIRST, "Why?,Yes,['a' ... 'z']\n", *REST]), 3, "cut short"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_row_is_reported_and_the_rest_go_on(audit, out, content, line, problem):
    summary = audit(content)
    [(reported_line, reported)] = summary.first_bad_rows
    assert reported_line == line
    assert problem in reported
    assert as_rows(out) == ROWS
    assert summary.failed.count == 2


def test_a_repr_is_never_run(audit, tmp_path):
    audit(table([ROWS[0] | {"contexts": f"['a', open(file='{tmp_path}/made', mode='w')]"}]))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "has no rows"),
        ("[]", {}, "has no rows"),
        (HEADER, {}, "has no rows"),
        (b"PK\x03\x04....", {}, "export it as CSV"),
        (b"PAR1....", {}, "damaged Parquet"),
        (b"\x89PNG\0\0\0", {}, "is not text"),
        (jsonl(), {"encoding": "klingon"}, "no encoding"),
        (table().encode("utf-16"), {"encoding": "utf-8"}, "not valid utf-8"),
        (jsonl(), {"columns": {"sources": ["contexts", "more"]}}, "no column 'more'"),
        (gzip.compress(jsonl().encode())[:-20], {}, "damaged gzip"),
        (table(renamed("q", "reply", "contexts")), {}, r"\(q, reply, contexts\).*--map answer="),
        (jsonl(renamed("q", "answer", "docs")), {}, r"\(q, answer, docs\).*--map sources="),
        ("answer,answer,contexts\na,b,c", {}, "two columns"),
        (jsonl(), {"columns": {"reply": "answer"}}, "cannot map 'reply'"),
        (jsonl(), {"columns": {"hallucinated": "label"}}, "no column 'label'"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_a_log_is_refused_before_anything_is_written(
    audit, out, content, options, message
):
    with pytest.raises(InputError, match=message):
        audit(content, **options)
    assert not out.exists()


@settings(max_examples=examples(60), derandomize=True, deadline=None)
@given(
    form=st.sampled_from(list(SAME_LOG)),
    edits=st.lists(st.tuples(st.integers(0, 999), st.sampled_from(b"\"'\\,;[]{}()\n\0\xff"))),
)
def test_a_damaged_log_is_read_or_refused(tmp_path_factory, form, edits):
    content = SAME_LOG[form]
    damaged = bytearray(content.encode() if isinstance(content, str) else content)
    for position, byte in edits:
        damaged[position % len(damaged)] = byte
    folder = tmp_path_factory.mktemp("damaged")
    (folder / "log").write_bytes(damaged)
    try:
        summary = audit_logs(folder / "log", out=folder / "out")
    except InputError:
        return
    assert len(list(read_reports(folder / "out"))) + summary.bad_rows == summary.rows
