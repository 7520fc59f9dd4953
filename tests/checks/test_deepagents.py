"""What the real deepagents' file tools print, over a folder that is their whole file system."""

import pytest
from deepagents import create_deep_agent
from deepagents.backends import FilesystemBackend
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from langchain_core.messages import AIMessage

from grounding_core import check_plan
from grounding_core.runtime.tool_guard import ToolGuard
from tests.helpers import flags
from tests.tool_results import project, tool

FILES = {
    "src/queue.py": "class Queue:\n    def drain(self):\n\n        return 0\n",
    "src/rates.py": "".join(f"RATE_{number} = {number}\n" for number in range(1, 251)),
    "src/clock.py": "\n\ndef now():\n    return 0\n",
}
CALLS = [
    ("ls", {"path": "/src"}),
    ("read_file", {"file_path": "/src/queue.py"}),
    ("read_file", {"file_path": "/src/rates.py"}),
    ("read_file", {"file_path": "/src/rates.py", "offset": 200, "limit": 5}),
    ("read_file", {"file_path": "/src/gone.py"}),
    ("grep", {"pattern": "def now", "output_mode": "content"}),
]


class Scripted(GenericFakeChatModel):
    def bind_tools(self, tools, **options):
        return self


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return project(tmp_path_factory.mktemp("project"), FILES)


@pytest.fixture(scope="module")
def results(workspace):
    calls = [{"name": name, "args": args, "id": str(n)} for n, (name, args) in enumerate(CALLS)]
    model = Scripted(messages=iter([AIMessage("", tool_calls=calls), AIMessage("Done.")]))
    backend = FilesystemBackend(root_dir=workspace.root, virtual_mode=True)
    state = create_deep_agent(model, backend=backend).invoke({"messages": [("user", "Look.")]})
    return [
        tool(name, message.text, succeeded=message.status == "success", **arguments)
        for (name, arguments), message in zip(CALLS, state["messages"][2:-1], strict=True)
    ]


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ("`Queue.drain` is defined in `/src/queue.py`.", []),
        ("Line 4 of `src/queue.py` reads `return 0`.", []),
        ("Line 203 of `/src/rates.py` reads `RATE_203 = 203`.", []),
        ("`now` is at `/src/clock.py:3`.", []),
        ("See `/src/rates.py:150`.", ["line_not_read"]),
        ("See `/src/rates.py:300`.", ["line_past_end"]),
        ("Line 20 of `/src/rates.py` reads `RATE_90 = 90`.", ["line_content_differs"]),
        ("Call `Queue.drain_all()`.", ["symbol_not_found"]),
        ("It is in `/src/retry.py`.", ["path_not_found"]),
        ("It is in `/src/gone.py`.", ["path_reported_missing"]),
    ],
)
@pytest.mark.parametrize("with_workspace", [False, True])
def test_answers(results, workspace, with_workspace, answer, codes):
    only, given = ("path", "line", "symbol"), workspace if with_workspace else None

    assert [code for _, _, code in flags(answer, results, only=only, workspace=given)] == codes


@pytest.mark.parametrize(
    ("path", "exists"),
    [
        ("/", True),
        ("/src/queue.py", True),
        ("/src/queues.py", False),
        ("/../", False),
        ("/etc", False),
    ],
)
def test_rooted_paths_in_calls_and_plans(workspace, path, exists):
    assert (ToolGuard(workspace).refusal("ls", {"path": path}) is None) is exists
    assert check_plan([{"tool": "ls", "path": path}], workspace=workspace).passed is exists


def test_a_rooted_path_exists_only_on_request(workspace):
    assert (workspace.exists("/"), workspace.exists("/", rooted=True)) == (False, True)
