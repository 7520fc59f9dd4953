"""A small log, and ways to save it."""

import csv
import io
import json

from grounding_core.sink import read_reports

SOURCES = ['Café docs are at https://acme.io/docs.\nAsk for "Zoë"; it\'s free.', "Second, passage."]
ROWS = [
    {"question": "Where?", "answer": "See https://acme.io/docs.", "contexts": SOURCES},
    {"question": "And pay?", "answer": "See https://pay.example.net/x.", "contexts": SOURCES},
    {"question": "Thanks, Zoë", "answer": "Hello!", "contexts": SOURCES[:1]},
]


def jsonl(rows=ROWS):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def table(rows=ROWS, *, spell=json.dumps, **dialect):
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", **dialect)
    writer.writerow(rows[0])
    writer.writerows([spell(v) if isinstance(v, list) else v for v in row.values()] for row in rows)
    return text.getvalue()


def renamed(*names):
    return [dict(zip(names, row.values(), strict=True)) for row in ROWS]


def as_rows(out):
    return [
        {"question": r.question, "answer": r.answer, "contexts": [s.text for s in r.sources]}
        for r in read_reports(out)
    ]
