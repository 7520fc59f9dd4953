import json

import pytest
from pydantic import BaseModel, ValidationError

from grounding_core import (
    GroundedPath,
    GroundedQuote,
    GroundedSymbol,
    NewPath,
    Source,
    Workspace,
    check_plan,
    validation_context,
)
from grounding_core.runtime.tool_guard import ToolGuard

CODE = "class Queue:\n    def drain(self):\n        'Sends every waiting charge.'\n"
SOURCES = [Source(text=CODE, path="src/queue.py")]


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "src").mkdir()
    (tmp_path / "src/queue.py").write_text(CODE)
    (tmp_path / "src/util.py").write_text("def pause(): ...\n")
    return Workspace(tmp_path)


class Pointer(BaseModel):
    files: list[GroundedPath]
    symbol: GroundedSymbol | None = None
    quote: GroundedQuote = "every waiting charge"


class Change(BaseModel):
    reads: list[GroundedPath] = []
    makes: NewPath | None = None


class Plan(BaseModel):
    changes: list[Change]


def test_fields_that_resolve(workspace):
    data = {"files": ["src/util.py", "src"], "symbol": "Queue.drain", "quote": "sends … charge"}

    pointer = Pointer.model_validate(data, context=validation_context(SOURCES, workspace=workspace))

    assert pointer.model_dump() == data


def test_each_field_that_does_not_resolve_is_an_error_with_the_nearest_value():
    data = {"files": ["src/queues.py"], "symbol": "Queue.drained", "quote": "drops every charge"}

    with pytest.raises(ValidationError) as raised:
        Pointer.model_validate(data, context=validation_context(SOURCES))

    errors = raised.value.errors()
    assert [error["loc"][0] for error in errors] == ["files", "symbol", "quote"]
    assert errors[0]["msg"] == "src/queues.py is not in the sources; nearest: src/queue.py."


def test_without_evidence_a_field_does_not_pass():
    with pytest.raises(TypeError, match="validation_context"):
        Pointer(files=["src/queue.py"])


def test_the_model_sees_plain_strings():
    assert Pointer.model_json_schema()["properties"]["files"]["items"] == {"type": "string"}


WRITE = {"tool": "write_file", "args": {"path": "src/jobs/retry.py", "content": "x = 1"}}
READ = {"tool": "read_file", "args": {"path": "./src/jobs/retry.py"}}
MOVE = {"action": "move", "source": "src/util.py", "destination": "src/time.py"}
OPENAI_READ = {"type": "function", "function": {"name": "read", "arguments": '{"path": "a.py"}'}}


@pytest.mark.parametrize(
    ("plan", "blocked"),
    [
        ([WRITE, READ, {"tool": "list_dir", "directory": "src/jobs"}], []),
        ([READ, WRITE], ["./src/jobs/retry.py"]),
        ({"goal": "Retry", "steps": [READ]}, ["./src/jobs/retry.py"]),
        ([MOVE, {"action": "read", "file": "src/time.py"}], []),
        ([MOVE, {"action": "read", "file": "src/util.py"}], ["src/util.py"]),
        ([{"op": "delete", "path": "src"}, {"op": "read", "path": "src/util.py"}], ["src/util.py"]),
        ([OPENAI_READ], ["a.py"]),
        (["Create `src/retry.py`.", "Import `Queue` in `src/retry.py`."], []),
        (["Update the loop in `src/retry.py`."], ["src/retry.py"]),
    ],
)
def test_plans(workspace, plan, blocked):
    report = check_plan(plan, SOURCES, workspace=workspace)

    assert [claim.text for claim in report.blocking] == blocked
    assert report.passed == (not blocked)
    assert all(report.answer[claim.start : claim.end] == claim.text for claim in report.claims)


@pytest.mark.parametrize("encode", [dict, json.dumps])
def test_a_typed_plan_is_checked_whole_and_gives_feedback(workspace, encode):
    changes = [{"makes": "src/new.py"}, {"reads": ["src/new.py", "src/utils.py"]}]

    report = check_plan(encode({"changes": changes}), workspace=workspace, schema=Plan)

    assert [claim.text for claim in report.blocking] == ["src/utils.py"]
    assert "nearest: src/util.py" in report.feedback()


def test_a_plan_with_no_references_is_not_called_grounded(workspace):
    report = check_plan([{"tool": "wait", "seconds": 3}], workspace=workspace)

    assert (report.verdict, report.reason) == ("unchecked", "nothing_to_check")


@pytest.mark.parametrize(
    ("tool", "arguments", "refused"),
    [
        ("read_file", {"file_path": "src/queue.py"}, False),
        ("read_file", {"filePath": "src/queues.py"}, True),
        ("read_file", {"path": "queue.py"}, True),
        ("read_file", {"path": "../outside.py"}, True),
        ("read_many", {"paths": ["src/queue.py", "gone.py"]}, True),
        ("edit", {"edits": [{"path": "gone.py"}]}, True),
        ("write_file", {"path": "src/new.py"}, False),
        ("editor", {"command": "create", "path": "src/new.py"}, False),
        ("editor", {"command": "view", "path": "src/new.py"}, True),
        ("convert", {"input_file": "src/util.py", "output_file": "out.txt"}, False),
        ("create_thumbnail", {"input_path": "gone.png", "output_path": "small.png"}, True),
        ("copy_file", {"source": "gone.py", "destination": "src/new.py"}, True),
        ("grep", {"pattern": "x", "path": "src/**/*.py"}, False),
        ("grep", {"pattern": "x", "path": "lib/*.py"}, True),
        ("file_exists", {"path": "gone.py"}, False),
        ("fetch", {"url_path": "/orders", "file": "https://a.test/x"}, False),
        ("search", {"query": "gone.py", "path": None}, False),
    ],
)
def test_tool_calls(workspace, tool, arguments, refused):
    assert bool(ToolGuard(workspace).refusal(tool, arguments)) is refused


def test_named_arguments_override_the_guess(workspace):
    guard = ToolGuard(workspace, paths="what", creates="path")

    assert guard.refusal("run", {"what": "src/utils.py", "path": "new.py"}).startswith(
        "run was not run. src/utils.py does not exist in the workspace; nearest: src/util.py"
    )


def test_a_shell_step_makes_the_files_that_it_writes(workspace):
    plan = [{"tool": "bash", "args": {"command": "touch src/jobs/retry.py"}}, READ]

    assert check_plan(plan, workspace=workspace).passed


def test_a_route_in_brackets_is_no_pattern(workspace):
    assert not check_plan([{"tool": "read", "path": "src/[id].tsx"}], workspace=workspace).passed


def shell(command):
    return {"tool": "bash", "args": {"command": command}}


def reading(path):
    return {"tool": "read_file", "args": {"path": path}}


@pytest.mark.parametrize(
    ("step", "there", "gone"),
    [
        (shell("git mv src/util.py src/time.py"), "src/time.py", "src/util.py"),
        (shell("cd src && git mv util.py time.py"), "src/time.py", "src/util.py"),
        (shell("mkdir lib && mv src/util.py lib/"), "lib/util.py", "lib/queue.py"),
        (shell("git mv src lib"), "lib/util.py", "src/util.py"),
        (shell("cp -r src lib"), "src/util.py", "lib/retry.py"),
        ({"action": "move", "source": "src", "destination": "lib"}, "lib/util.py", "lib/retry.py"),
        ({"tool": "write_file", "args": {"file_path": "/src/a.py"}}, "src/a.py", "/src/b.py"),
    ],
)
def test_what_a_step_leaves_behind(workspace, step, there, gone):
    report = check_plan([step, reading(there), reading(gone)], workspace=workspace)

    assert [claim.text for claim in report.blocking] == [gone]


@pytest.mark.parametrize(
    "adding",
    [
        "Add a function `retry_later()` to `src/util.py`.",
        "Add a function retry_later() to src/util.py.",
        "Extract the waiting into a helper, `retry_later()`.",
        {"action": "add_function", "name": "retry_later", "file": "src/util.py"},
        {"tool": "edit", "path": "src/util.py", "edits": [{"new_string": "def retry_later(): 0"}]},
        {"tool": "apply_patch", "args": {"patch": "+++ b/src/util.py\n+def retry_later(): ..."}},
        shell("cat >> src/util.py <<'EOF'\ndef retry_later(): ...\nEOF"),
    ],
)
def test_a_step_may_use_a_function_that_an_earlier_one_adds(workspace, adding):
    using = "Call `retry_later()` in `src/queue.py`."

    assert check_plan([adding, using], SOURCES, workspace=workspace).passed
    assert not check_plan([using, adding], SOURCES, workspace=workspace).passed


@pytest.mark.parametrize(
    ("invoice", "option", "blocked"),
    [
        ("INV-2041", True, []),
        ("INV-7777", True, ["INV-7777"]),
        ("INV-7777", ["issue_refund"], ["INV-7777"]),
        ("INV-7777", ["send_email"], []),
        ("INV-7777", False, []),
        ("${step1.invoice_id}", True, []),
        ("#E1", True, []),
    ],
)
def test_arguments_must_have_been_given(invoice, option, blocked):
    plan = [{"id": "call_4821", "tool": "issue_refund", "args": {"invoice_id": invoice}}]

    report = check_plan(plan, question="Refund INV-2041.", check_arguments=option)

    assert [claim.text for claim in report.blocking] == blocked
    assert all(report.answer[claim.start : claim.end] == claim.text for claim in report.claims)
