"""The package as users get it, in fresh environments outside the checkout."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]
SOURCE = "The fee is $40."
USES = {
    "langchain": "import grounding_lc, sys; from grounding_audit.cli import main; "
    "sys.argv = ['grounding', 'demo']; main()",
    "llamaindex": "import grounding_li as li; assert not li.GroundingEvaluator().evaluate("
    f"response='The fee is $45.', contexts=[{SOURCE!r}]).passing",
    "notebook": "from grounding_audit import explore, to_frame; from grounding_core import check; "
    f"r = check({SOURCE!r}, {SOURCE!r}); assert explore(r).selected and len(to_frame(r))",
    "audit": "from grounding_audit import probe_corpus, __path__ as at; "
    "probe_corpus(at[0] + '/demo/documents', model=str.lower, name='m', out='p', questions=3)",
    "nli": "from grounding_core import NLIReviewer; import torch, transformers",
}


def run(*command, cwd, stdin=None):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    environment["UV_LINK_MODE"] = "copy"
    return subprocess.run(
        command, cwd=cwd, env=environment, input=stdin, capture_output=True, text=True
    )


def succeed(*command, cwd):
    result = run(*command, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    succeed(*UV, "build", "--python", sys.executable, "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def install(folder, installer, *requirements):
    python = folder / "venv" / "bin" / "python"
    if installer == "pip":
        succeed(sys.executable, "-m", "venv", "venv", cwd=folder)
        succeed(python, "-m", "pip", "install", "--no-compile", *requirements, cwd=folder)
    else:
        succeed(*UV, "venv", "--python", sys.executable, "venv", cwd=folder)
        succeed(*UV, "pip", "install", "--python", python, *requirements, cwd=folder)
    return python


@pytest.mark.parametrize("installer", ["pip", "uv"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_bare_package_checks_an_answer(wheel, tmp_path, installer, origin):
    python = install(tmp_path, installer, wheel if origin == "wheel" else f"git+{ROOT.as_uri()}")
    (tmp_path / "fees.txt").write_text(SOURCE)
    command = [python.with_name("grounding"), "check", "-", "--source", "fees.txt"]

    assert run(*command, cwd=tmp_path, stdin=SOURCE).returncode == 0
    assert run(*command, cwd=tmp_path, stdin="The fee is $45.").returncode == 1


def test_a_missing_extra_gives_its_install_command(wheel, tmp_path):
    python = install(tmp_path, "uv", wheel)

    for extra, use in {**USES, "nli": "import grounding_core as g; g.NLIReviewer()"}.items():
        assert f"grounding-middleware[{extra}]" in run(python, "-c", use, cwd=tmp_path).stderr


@pytest.mark.parametrize("extra", USES)
def test_each_extra_works_without_the_others(wheel, tmp_path, extra):
    # The pin is the one that test-models uses, so that PyTorch is downloaded only once.
    arguments = ("pip", "torch==2.13.0") if extra == "nli" else ("uv",)

    python = install(tmp_path, *arguments, f"{wheel}[{extra}]")

    succeed(python, "-c", USES[extra], cwd=tmp_path)
