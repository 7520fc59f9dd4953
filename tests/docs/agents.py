from pathlib import Path

from tests.langchain_adapter import kit
from tests.llamaindex_adapter import fakes
from tests.tool_results import project

PATH = "billing/queue.py"
ANSWERS = ["They are sent in `billing/sender.py`.", f"They are sent by `drain` in `{PATH}`."]


def read_file(path: str) -> str:
    """Reads a file."""
    return Path("shop", path).read_text()


def given():
    project(Path("shop"), {PATH: "def drain(charges):\n    send(charges)\n"})
    return {
        "read_file": read_file,
        "llm": kit.model(kit.calls("read_file", path=PATH), *ANSWERS),
        "llama_llm": fakes.model(fakes.calls("read_file", path=PATH), *ANSWERS),
    }
