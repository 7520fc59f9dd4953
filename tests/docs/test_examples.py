"""Runs the Python examples of each page, in order, in one namespace and an empty folder.

What a page takes as given (the reader's model, retriever or files) comes from `given()` in
`tests/docs/<page>.py`. Comments on lines of their own are what an example must print.
"""

import ast
import asyncio
import importlib
import inspect
import re
import sys
import types
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
EXAMPLE = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PRINTED = re.compile(r"^ *# (.*\n)", re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if EXAMPLE.search(page.read_text(encoding="utf-8"))
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name = page.stem.lower()
    module = types.ModuleType(f"example_{name}")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    if Path(__file__).with_name(f"{name}.py").exists():
        vars(module).update(importlib.import_module(f"tests.docs.{name}").given())

    for example in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        code = compile(example, page.name, "exec", flags=ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        result = eval(code, vars(module))
        if inspect.iscoroutine(result):
            asyncio.run(result)
        printed = capsys.readouterr().out
        if shown := PRINTED.findall(example):
            assert printed == "".join(shown)
