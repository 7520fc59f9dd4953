import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.tools import BaseTool, FunctionTool, ToolMetadata, ToolOutput
from llama_index.core.workflow import Context

from grounding_core import Workspace
from grounding_li import guard, guard_tool
from tests.llamaindex_adapter.fakes import blocked, calls, model


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "billing").mkdir()
    (tmp_path / "billing/queue.py").write_text("RETRIES = 3\n")
    return Workspace(tmp_path)


@pytest.mark.parametrize("way", ["keyword", "positional", "async", "fn"])
async def test_a_missing_path_is_refused_before_the_tool_runs(workspace, way):
    opened = []

    def read_file(path: str) -> str:
        opened.append(path)
        return "RETRIES = 3"

    tool = guard_tool(read_file, workspace=workspace)

    async def call(path):
        if way == "async":
            return await tool.acall(path=path)
        return tool(path) if way == "positional" else (tool.fn if way == "fn" else tool)(path=path)

    refused = await call("billing/queues.py")
    assert (refused.is_error, opened) == (True, [])
    assert "billing/queue.py" in refused.content
    assert (await call("billing/queue.py")).content == "RETRIES = 3"


def test_a_file_to_be_created_is_exempt(workspace):
    def write_file(path: str, text: str) -> str:
        return "written"

    def render(template: str, result: str) -> str:
        return "rendered"

    assert guard_tool(write_file, workspace=workspace)(path="new.py", text="").content == "written"
    tool = guard_tool(render, workspace=workspace, paths=["template"], creates=["result"])
    assert tool(template="billing/queue.py", result="new.py").content == "rendered"
    assert tool(template="missing.py", result="new.py").is_error


async def test_any_kind_of_tool(workspace):
    class Opens(BaseTool):
        metadata = ToolMetadata(name="open", description="Opens a file.")

        def __call__(self, input):
            return ToolOutput("open", "opened", raw_input={})

    tool = guard_tool(Opens(), workspace=workspace, paths=["input"])
    assert (await tool.acall(input="billing/queue.py")).content == "opened"
    assert (await tool.acall(input="missing.py")).is_error


async def test_an_agent_is_told_the_nearest_path_and_still_hands_over_its_context(workspace):
    async def read_file(ctx: Context, path: str) -> str:
        return f"{await ctx.store.get('user_msg_str')} RETRIES = 3"

    tool = guard_tool(FunctionTool.from_defaults(read_file), workspace=workspace)
    llm = model(
        calls("read_file", path="billing/queues.py"),
        calls("read_file", path="billing/queue.py"),
        "The setting is in billing/queues.py.",
    )
    result = await guard(FunctionAgent(llm=llm, tools=[tool]), workspace=workspace).run("Where?")
    assert "nearest" in llm.prompts[1]
    assert "Where? RETRIES = 3" in llm.prompts[2]
    assert blocked(result["grounding"]) == ["billing/queues.py"]


def test_bad_arguments(workspace):
    with pytest.raises(TypeError, match="tool or a function"):
        guard_tool("read_file", workspace=workspace)
    with pytest.raises(TypeError, match="Workspace"):
        guard_tool(FunctionTool.from_defaults(lambda path: path), workspace=".")
    with pytest.raises(ValueError, match="no argument 'file'"):
        guard_tool(lambda path: path, workspace=workspace, paths=["file"])
