from pathlib import Path

from tests.tool_results import project


def given():
    project(Path("shop"), {"billing/queue.py": "def drain(charges):\n    send(charges)\n"})
    return {}
