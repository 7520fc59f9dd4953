from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def shown_of(data):
    return data.get("text/html") or data.get("text/plain", "")


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("langchain", ["gm-ungrounded", "billing/queue.ts", "gm-grounded"]),
        ("llamaindex", ["gm-ungrounded", "gm-grounded", "Earlier attempts (1)"]),
        ("explore", ["gm-fabricated", "5 reports"]),
        ("tune", ["traces=Langfuse", "By model", "Allow: help@larkspur.example", "Newly passing"]),
    ],
)
def test_a_notebook_runs_top_to_bottom(name, shown, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    notebook = nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)

    NotebookClient(notebook, timeout=300).execute(cwd=str(tmp_path))

    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    texts = [output.get("text") or shown_of(output["data"]) for output in outputs]
    visible = " ".join(text.rpartition("</style>")[2] for text in texts)
    assert [text for text in shown if text not in visible] == []
