"""Code, SQL and quotations of files that an answer writes in a block."""

import json
import sys
from pathlib import Path

import pytest

from grounding_core import Role, Source, check
from tests.helpers import flags
from tests.tool_results import edit, project, tool, whole

SHOP = """from dataclasses import dataclass
from typing import TypedDict

from vendor import Base

MAX_RETRIES = 3


class Limits(TypedDict, total=False):
    per_minute: int
    burst: int


@dataclass
class Order:
    sku: str
    quantity: int = 1


class Client:
    def send(self, order, timeout=30):
        pass

    def limit(self, limits: Limits):
        pass


class Mailer(Base):
    def deliver(self, **options):
        pass


def connect(url) -> Client:
    return Client()
"""
POOL = """export interface PoolOptions {
  maxSize?: number;
  idleMs?: number;
}

export function createPool(url: string, options: PoolOptions = {}) {}

export function retry({ attempts, delayMs }) {}

export function log({ level, ...fields }) {}
"""
CONFIG = "server:\n  port: 8080\n  host: localhost\n  debug: false\nworker:\n  port: 9000\n"
FILES = {"shop.py": SHOP, "pool.ts": POOL, "config.yaml": CONFIG}
CODE = [whole(path, text) for path, text in FILES.items()]


def fenced(code, language="python", lead=""):
    return f"{lead}\n\n```{language}\n{code}\n```".lstrip()


def hard(answer, sources, **given):
    return [text for text, status, _ in flags(answer, sources, **given) if status.hard]


@pytest.mark.parametrize(
    ("language", "code", "real", "invented"),
    [
        ("python", "client = Client()\nclient.{}(order)", "send", "send_batch"),
        ("python", "c = connect(env('URL'))\nc.{}(order)", "send", "dispatch"),
        ("python", "c = connect(url)\nc.send(order, {}=5)", "timeout", "retries"),
        ("python", "Order(sku='a', {}=2)", "quantity", "amount"),
        ("python", "c = Client()\nc.limit({{'{}': 5}})", "burst", "per_hour"),
        ("python", "from shop import {}", "connect", "open_session"),
        (
            "ts",
            "createPool(url, {{\n  {}: 5,\n  idleMs: f({{ a: 1 }}),\n}});",
            "maxSize",
            "poolSize",
        ),
        ("js", "retry({{ attempts: 3, {}: 100 }})", "delayMs", "backoff"),
    ],
)
@pytest.mark.parametrize("retrieved", [True, False])
def test_a_definition_seen_whole_rules_a_name_out(
    tmp_path, language, code, real, invented, retrieved
):
    sources, workspace = (CODE, None) if retrieved else ([], project(tmp_path, FILES))

    assert hard(fenced(code.format(real), language), sources, workspace=workspace) == []
    assert hard(fenced(code.format(invented), language), sources, workspace=workspace) == [invented]


@pytest.mark.parametrize(
    ("code", "sources", "name"),
    [
        ("m = Mailer()\nm.deliver_later()", CODE, "deliver_later"),
        ("client.send_batch(orders)", CODE, "send_batch"),
        ("c = Client()\nc.send_batch()", ["class Client:\n    def send(self): pass"], "send_batch"),
    ],
)
def test_a_definition_seen_in_part_leaves_a_doubt(code, sources, name):
    assert flags(fenced(code), sources, only="symbol") == [
        (name, "unverified", "symbol_unconfirmed")
    ]


@pytest.mark.parametrize(
    "code",
    [
        "Mailer().deliver(priority=1)",
        "log({ level: 1, requestId: 2 })",
        "c = Client().session\nc.mount_all()",
        "c = Client()\nc = wrap(c)\nc.send_batch()",
        "sock.send(data, flags=0)",
        "class Fast(Client):\n    def send_batch(self): pass\nc = Fast()\nc.send_batch()",
    ],
)
def test_open_definitions_and_other_objects_block_nothing(code):
    assert hard(fenced(code), CODE) == []


def test_a_file_named_after_a_library_is_not_that_library():
    sources = [whole("app/celery.py", "from celery import Celery\n")]

    assert hard(fenced("from celery import shared_task"), sources) == []


@pytest.mark.parametrize(
    ("lead", "language", "code", "right", "wrong"),
    [
        ("`config.yaml` contains:", "yaml", "server:\n  host: {}", "localhost", "0.0.0.0"),
        ("Here is `config.yaml`:", "yaml", "server:\n  debug: {}", "false", "true"),
        ("`shop.py` currently has:", "python", "MAX_RETRIES = {}  # per call", "3", "10"),
        ("It waits.", "21:22:shop.py", "def send(self, order, timeout={}):", "30", "60"),
    ],
)
def test_a_quotation_of_a_file(lead, language, code, right, wrong):
    assert flags(fenced(code.format(right), language, lead), CODE, only="snippet") == []
    [claim] = check(fenced(code.format(wrong), language, lead), CODE).blocking
    assert (claim.text, claim.code, claim.suggestions) == (wrong, "snippet_differs", (right,))


def test_a_key_that_the_file_has_twice_gets_no_suggestion():
    [claim] = check(fenced("port: 80", "yaml", "`config.yaml` contains:"), CODE).blocking

    assert (claim.text, claim.suggestions) == ("80", ())


@pytest.mark.parametrize(
    ("lead", "question", "more"),
    [
        ("Change `config.yaml` to:", None, []),
        ("In `config.yaml`:", None, []),
        ("Here is the updated `config.yaml`:", None, []),
        ("Here is `config.yaml`:", "How do I move it to another port?", []),
        ("For example, `config.yaml` contains:", None, []),
        ("`config.yaml` contains:", None, [edit("config.yaml", "8080", "${PORT}")]),
    ],
)
def test_a_change_is_no_quotation(lead, question, more):
    assert hard(fenced("server:\n  port: 80", "yaml", lead), CODE + more, question=question) == []


def test_a_quotation_of_a_record():
    sources = [
        tool("get_order", '{"order_id": "A1", "total": 114.0}'),
        tool("issue_refund", '{"refund_id": "re_7H", "status": "succeeded", "amount": 89.9}'),
    ]

    def shown(amount):
        record = f'{{"refund_id": "re_7H", "status": "succeeded", "amount": {amount}}}'
        return fenced(record, "json", "Here's the refund record:")

    assert hard(shown("89.90"), sources) == []
    assert hard(shown("114.00"), sources) == ["114.00"]


def test_an_unknown_key_in_a_known_section_is_doubted():
    answer = fenced("server:\n  port: 80\n  max_workers: 4\nother:\n  a_b: 1", "yaml", "Set this:")

    assert flags(answer, CODE, only="snippet") == [
        ("max_workers", "unverified", "snippet_unconfirmed")
    ]


SCHEMA = """CREATE TABLE IF NOT EXISTS public.staff (
  id INTEGER PRIMARY KEY, -- it's unique, (always)
  "Full Name" TEXT DEFAULT 'a, b',
  pay NUMERIC(8, 2),
  office_id INTEGER REFERENCES offices (code)
);
CREATE TABLE offices (code INTEGER, city TEXT);
ALTER TABLE staff ADD COLUMN hired DATE;
"""
DATABASE = [tool("get_schema", SCHEMA)]


@pytest.mark.parametrize(
    ("query", "real", "invented"),
    [
        ("SELECT SUM({}) AS total FROM staff ORDER BY total;", "pay", "salary"),
        ("select s.{} from staff s join offices o on o.code = s.office_id", "hired", "city"),
        ("SELECT id FROM staff WHERE {} = 1", "office_id", "code"),
        ('SELECT "{}" FROM staff WHERE pay = "high"', "Full Name", "Last Name"),
        ("WITH t AS (SELECT pay AS p FROM staff) SELECT t.p, {} FROM t", "p", "bonus"),
        ("SELECT TOP 5 [{}] FROM staff WHERE hired > DATEADD(day, -7, GETDATE())", "pay", "wage"),
        ("SELECT `{}` FROM staff WHERE id = :id LIMIT 1, 5", "pay", "wage"),
        ("-- first; é\nSELECT 1;\nUPDATE staff SET {} = 0 WHERE id = 1;", "PAY", "active"),
        ("INSERT INTO offices (code, {}) VALUES (1, 'York')", "city", "town"),
        ("SELECT * FROM staff JOIN {} ON 1 = 1", "offices", "departments"),
    ],
)
def test_sql_against_a_schema(query, real, invented):
    assert check(fenced(query.format(real), "sql"), DATABASE).verdict == "grounded"
    assert hard(fenced(query.format(invented), "sql"), DATABASE) == [invented]


@pytest.mark.parametrize("form", ["{}", "Run `{}` for that.", "```\n{}\n```"])
@pytest.mark.parametrize(
    "schema",
    [
        "CREATE TABLE staff (id INT, pay REAL)",
        "Table 'staff' has columns: id (INTEGER), pay (NUMERIC(8, 2)), .",
        Source(text="CREATE TABLE `staff` (`id` INT, `pay` REAL);", role=Role.INSTRUCTIONS),
        tool("query", '[{"sql": "CREATE TABLE \\"staff\\" (\\n\\t\\"id\\" INT,\\n\\tpay REAL)"}]'),
        tool("Read", "1\tCREATE TABLE staff (\n2\t  id INT,\n3\t  pay REAL\n4\t);", path="a.sql"),
    ],
)
def test_the_forms_of_queries_and_schemas(form, schema):
    assert hard(form.format("SELECT id, pay FROM staff"), [schema]) == []
    assert hard(form.format("SELECT id, pays FROM staff"), [schema]) == ["pays"]


def test_a_schema_in_the_workspace_with_its_migrations(tmp_path):
    files = {
        "db/1.sql": "CREATE TABLE staff (id INT);",
        "db/2.sql": "ALTER TABLE staff ADD pay INT;",
    }
    answer = fenced("SELECT id, pay, age FROM staff", "sql")

    assert hard(answer, [], workspace=project(tmp_path, files)) == ["age"]


@pytest.mark.parametrize(
    "schema",
    [
        "CREATE TABLE staff (id INT, pay REAL,",
        "CREATE TABLE staff (id INT, ...);",
        "CREATE TABLE staff (id INT) INHERITS (people);",
        "CREATE VIEW staff AS SELECT * FROM people;",
        {"table": "staff", "columns": ["id", "pay"]},
    ],
)
def test_a_table_seen_in_part_leaves_a_doubt(schema):
    answer = fenced("SELECT age FROM staff", "sql")

    assert flags(answer, [schema], only="sql") == [("age", "unverified", "sql_unconfirmed")]


@pytest.mark.parametrize(
    "answer",
    [
        fenced("ALTER TABLE staff ADD age INT;\nSELECT age FROM staff;", "sql"),
        fenced("CREATE TEMP TABLE t AS SELECT id FROM staff;\nSELECT id FROM t;", "sql"),
        fenced("SELECT name FROM sqlite_master", "sql"),
        fenced("SELECT column_name FROM information_schema.columns", "sql"),
        fenced("SELECT n, rowid FROM staff, generate_series(1, 3) AS g(n)", "sql"),
        fenced("SELECT value FROM staff, json_each(staff.pay)", "sql"),
        fenced("SELECT id FROM your_table", "sql"),
        fenced("SELECT age FROM staff", "sql", "There is no `age` column. If you add one, use:"),
        fenced("SELECT age FROM staff", "sql", "Assuming that ages are stored:"),
    ],
)
def test_sql_that_brings_its_own_names(answer):
    assert hard(answer, DATABASE) == []


@pytest.mark.parametrize(
    ("query", "sources", "reason"),
    [
        ("SELECT age FROM staff", ["Ask the help desk."], "no source shows its tables"),
        ("SELECT age FROM FROM WHERE (", DATABASE, "could not be parsed"),
    ],
)
def test_sql_that_was_not_checked_is_listed(query, sources, reason):
    report = check(fenced(query, "sql"), sources)

    assert report.verdict != "grounded"
    assert any(each.check == "sql" and reason in each.reason for each in report.skipped)


def test_without_its_parser_sql_is_listed_with_the_command_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)

    report = check(fenced("SELECT age FROM staff", "sql"), DATABASE)

    assert (report.failure, report.blocking) == (None, [])
    assert any("grounding-middleware[sql]" in each.reason for each in report.skipped)


LINES = Path(__file__).with_name("written_code.jsonl").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("row", [json.loads(line) for line in LINES], ids=lambda row: row["id"])
def test_whole_answers(row):
    report = check(row["answer"], [Source(**source) for source in row["sources"]], row["question"])

    assert report.verdict == ("ungrounded" if "flag" in row else "grounded")
    assert [claim.text for claim in report.blocking] == ([row["flag"]] if "flag" in row else [])
