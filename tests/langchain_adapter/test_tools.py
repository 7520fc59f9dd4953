from typing import Annotated

import pytest
from langchain.agents import create_agent
from langchain.tools import ToolRuntime
from langchain_core.tools import BaseTool, InjectedToolCallId, Tool, tool
from langchain_core.utils.function_calling import convert_to_openai_tool

from grounding_core import Workspace
from grounding_lc import GroundingMiddleware, guard_tool
from tests.langchain_adapter.kit import blocked, calls, model


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "billing").mkdir()
    (tmp_path / "billing/queue.py").write_text("RETRIES = 3\n")
    return Workspace(tmp_path)


@pytest.fixture
def read():
    return []


@pytest.fixture(params=["decorated", "function", "subclass", "one string"])
def reader(request, read):
    def read_file(path: str) -> str:
        """Read a file."""
        read.append(path)
        return "RETRIES = 3"

    class Reader(BaseTool):
        name: str = "read_file"
        description: str = "Read a file."

        def _run(self, path: str) -> str:
            return read_file(path)

    return {
        "decorated": (tool(read_file), {}),
        "function": (read_file, {}),
        "subclass": (Reader(), {}),
        "one string": (Tool("read_file", read_file, "Read a file."), {"paths": ["tool_input"]}),
    }[request.param]


@pytest.mark.parametrize("mode", ["invoke", "ainvoke"])
async def test_a_missing_path_is_refused_before_the_tool_runs(workspace, reader, read, mode):
    guarded = guard_tool(reader[0], workspace=workspace, **reader[1])

    async def call(path):
        return await guarded.ainvoke(path) if mode == "ainvoke" else guarded.invoke(path)

    assert "nearest: billing/queue.py" in await call("billing/queues.py")
    assert await call("billing/queue.py") == "RETRIES = 3"
    assert read == ["billing/queue.py"]


def test_the_model_is_offered_the_same_tool_and_the_original_is_untouched(workspace, reader):
    original = reader[0] if isinstance(reader[0], BaseTool) else tool(reader[0])
    guarded = guard_tool(original, workspace=workspace, **reader[1])
    assert convert_to_openai_tool(guarded) == convert_to_openai_tool(original)
    assert original.invoke("missing.py") == "RETRIES = 3"


def test_a_file_to_be_created_is_exempt(workspace):
    @tool
    def render(template: str, target: str) -> str:
        """Render a template."""
        return "done"

    guarded = guard_tool(render, workspace=workspace, paths=["template"], creates=["target"])
    assert guarded.invoke({"template": "billing/queue.py", "target": "new.html"}) == "done"
    assert "not run" in guarded.invoke({"template": "page.j2", "target": "new.html"})


def test_in_an_agent_the_refusal_is_an_error_message_and_no_evidence(run, workspace):
    @tool(response_format="content_and_artifact")
    def read_file(path: str, runtime: ToolRuntime, call_id: Annotated[str, InjectedToolCallId]):
        """Read a file."""
        return f"{call_id} after {len(runtime.state['messages'])} messages", path

    llm = model(
        calls("read_file", path="billing/queues.py"),
        calls("read_file", id="b", path="billing/queue.py"),
        "The limit is set in billing/queues.py.",
    )
    reports = []
    middleware = GroundingMiddleware(workspace=workspace, on_report=reports.append)
    run(
        create_agent(llm, [guard_tool(read_file, workspace=workspace)], middleware=[middleware]),
        {"messages": ["Where is the limit?"]},
    )
    refused, served = [message for message in llm.prompts[-1] if message.type == "tool"]
    assert (refused.status, served.text, served.artifact) == (
        "error",
        "b after 4 messages",
        "billing/queue.py",
    )
    assert blocked(reports[0]) == ["billing/queues.py"]


def test_bad_arguments_name_the_fix(workspace, reader):
    with pytest.raises(ValueError, match="has no argument 'file'"):
        guard_tool(reader[0], workspace=workspace, paths=["file"])
    with pytest.raises(TypeError, match=r"Workspace\(path\)"):
        guard_tool(reader[0], workspace=".")
    with pytest.raises(TypeError, match="BaseTool"):
        guard_tool("read_file", workspace=workspace)
