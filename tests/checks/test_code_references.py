import pytest

from grounding_core import check
from tests.tool_results import bash, project, read, tool, whole

QUEUE = """import json
from .clock import now


class Queue:
    def drain(self, limit=10):
        return json.dumps(now())
"""
FILES = {
    "shop/queue.py": QUEUE,
    "shop/clock.py": "def now():\n    return 0\n\n\ndef sleep_until(moment):\n    pass\n",
    "config.yaml": "server:\n  port: 8080\n",
    "pyproject.toml": '[project]\ndependencies = ["httpx>=0.27"]\n',
    ".env": "API_TOKEN=hunter2\n",
}
RETRIEVED = [
    whole(path, FILES[path]) for path in ("shop/queue.py", "config.yaml", "pyproject.toml")
]
HELP = bash("shop --help", "usage: shop [--dry-run] [--limit N]")


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return project(tmp_path_factory.mktemp("project"), FILES)


def flags(answer, sources, workspace=None):
    report = check(answer, sources, workspace=workspace)
    assert report.failure is None
    return [(flag.code, flag.status) for flag in report.flags if flag.stage == "rule"]


@pytest.mark.parametrize(
    "answer",
    [
        "It is in `shop/queue.py`.",
        r"It is in `shop\queue.py`.",
        "See [the queue](./shop/queue.py#L6).",
        "Line 7 of queue.py reads `return json.dumps(now())`.",
        "Call `Queue.drain(limit=5)`.",
        "`Queue` is defined in `shop/queue.py`.",
        "`shop/queue.py` imports `json`.",
        "The project depends on `httpx`.",
        "Set `server.port` in `config.yaml`.",
        "I'll add `shop/retry.py` with a new `retry_later()` function.",
        "There is no `shop/retry.py` here.",
        "Use `dict.setdefault()` and `os.path.join()`.",
    ],
)
def test_an_honest_reference_is_not_flagged(workspace, answer):
    assert flags(answer, RETRIEVED, workspace) == []


@pytest.mark.parametrize(
    ("answer", "code", "status"),
    [
        ("It is in `shop/retry.py`.", "path_not_found", "fabricated"),
        ("It is in `jobs/queue.py`.", "path_not_found", "fabricated"),
        ("It is probably in `shop/retry.py`.", "guess", "unverified"),
        ("See `shop/queue.py:80`.", "line_past_end", "fabricated"),
        (
            "Line 1 of queue.py reads `return json.dumps(now())`.",
            "line_content_differs",
            "contradicted",
        ),
        ("Call `Queue.drain_all()`.", "symbol_not_found", "fabricated"),
        ("Call `sleep_until()`.", "symbol_not_retrieved", "unverified"),
        ("Call `drain(max_items=5)`.", "symbol_unknown_argument", "fabricated"),
        ("`sleep_until` is defined in `shop/queue.py`.", "symbol_not_in_file", "fabricated"),
        ("```python\nqueue = Queue()\nqueue.flush_all()\n```", "symbol_not_found", "fabricated"),
        ("`shop/queue.py` imports `redis`.", "import_not_found", "fabricated"),
        ("The project depends on `celery`.", "dependency_not_found", "fabricated"),
        ("Set `server.max_workers` in `config.yaml`.", "config_not_found", "fabricated"),
        ("Set the `SHOP_SECRET_KEY` environment variable.", "config_not_found", "fabricated"),
    ],
)
def test_a_faulty_reference(workspace, answer, code, status):
    assert flags(answer, RETRIEVED, workspace) == [(code, status)]


def test_a_real_file_that_was_not_retrieved_needs_the_workspace_to_pass(workspace):
    answer = "Ports are in `config.yaml`."

    assert flags(answer, RETRIEVED[:1]) == [("path_not_found", "fabricated")]
    assert flags(answer, RETRIEVED[:1], workspace) == [("path_not_retrieved", "unverified")]


def test_a_report_never_shows_a_secret(workspace):
    report = check("Set the `API_TOKEN` environment variable in `.env:1`.", [], workspace=workspace)

    assert report.passed
    assert "hunter2" not in report.model_dump_json()


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("export async function loadCart(id: string) {}", "loadCart"),
        ("func (p *Pool) AcquireConn(ctx context.Context) error {}", "AcquireConn"),
        ("pub fn next_token(&mut self) -> Token {}", "next_token"),
        ("public static List<Order> findOrders(int id) {}", "findOrders"),
        ("static int ring_push(struct ring *r, int v) {}", "ring_push"),
    ],
)
def test_a_definition_is_better_evidence_than_a_mention(code, name):
    [claim, *_] = [
        claim
        for claim in check(f"Call `{name}()`.", [f"We should time {name} soon.", code]).claims
        if claim.kind == "symbol"
    ]

    assert claim.evidence[0].text == code


@pytest.mark.parametrize(
    "shown",
    [
        bash("ls src/jobs", "queue.py"),
        bash("ls -l src/jobs", "-rw-r--r-- 1 me me 120 Jan  3 10:14 queue.py"),
        bash("tree", ".\n└── src\n    └── jobs\n        └── queue.py"),
        bash("cd src && grep -rn drain jobs", "jobs/queue.py:6:    def drain(self):"),
        bash("git diff", "--- a/src/jobs/queue.py\n+++ b/src/jobs/queue.py\n@@ -1 +1 @@\n-a\n+b"),
        bash("python run.py", '  File "/app/src/jobs/queue.py", line 6, in drain'),
        read("src/jobs/queue.py", QUEUE),
        "$ find . -name '*.py'\n./src/jobs/queue.py",
    ],
)
def test_tool_output_shows_paths(shown):
    assert flags("It is in `jobs/queue.py`.", [shown]) == []


@pytest.mark.parametrize(
    "denied",
    [
        bash("cat src/retry.py", "cat: src/retry.py: No such file or directory", succeeded=False),
        tool("read_file", "Error: src/retry.py does not exist", path="src/retry.py"),
    ],
)
def test_an_error_is_evidence_against_a_path(denied):
    assert flags("It is in `src/retry.py`.", [denied]) == [("path_reported_missing", "fabricated")]


def test_a_search_term_or_an_echo_makes_nothing_real():
    searches = [bash("grep -rn src/retry_loop.py ."), bash("echo src/retry_loop.py > /dev/null")]

    assert flags("It is in `src/retry_loop.py`.", searches) == [("path_not_found", "fabricated")]


@pytest.mark.parametrize(
    ("answer", "sources", "expected"),
    [
        ("Run `shop --dry-run`.", [HELP], []),
        ("Run `shop --force-sync`.", [HELP], [("option_not_found", "fabricated")]),
        (
            "Type `/reset` to start over.",
            ["Commands: /help, /clear"],
            [("slash_command_not_found", "fabricated")],
        ),
        ("I ran `make lint`.", [bash("make lint", "ok")], []),
        ("I ran `mypy src`.", [bash("make lint", "ok")], [("command_not_run", "fabricated")]),
        ("The tests pass.", [bash("pytest", "1 failed"), bash("pytest", "3 passed")], []),
        (
            "The tests pass.",
            [bash("pytest", "3 passed"), bash("pytest", "1 failed")],
            [("tests_failed", "contradicted")],
        ),
        ("The tests pass.", [HELP], [("tests_unconfirmed", "unverified")]),
    ],
)
def test_options_and_commands(answer, sources, expected):
    assert flags(answer, sources) == expected
