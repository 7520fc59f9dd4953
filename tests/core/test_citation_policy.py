import pickle
import re

import pytest

from grounding_core import (
    Checker,
    CitableTool,
    CitationPolicy,
    Role,
    Source,
    ToolCall,
    citation_policy,
)
from grounding_core.runtime.policy import Policy


def result(name, text, succeeded=True, **arguments):
    call = ToolCall(name=name, arguments=arguments, succeeded=succeeded)
    return Source(text=text, role=Role.TOOL_RESULT, tool_call=call)


SESSION = [
    result("read_file", "import os\n\ndef load():\n    return 1\n", path="src/app.py"),
    result("bash", "src/app.py\nsrc/util.py", command="find src -name '*.py'"),
    result("edit_file", "Done.", path="src/app.py", new_string="return 2"),
    result("edit_file", "Text not matched.", succeeded=False, path="src/util.py"),
    result("write_file", "Done.", path="NOTES.md", content="Notes"),
    result("bash", "3 passed", command="cd repo && python -m pytest -q tests"),
    result("bash", "", command="python tools/bump.py setup.cfg"),
    result("grep", "src/app.py:3:def load():", pattern="def load", path="src"),
    result("mcp__github__list_issues", "[]"),
    result("fetch_page", "Opening hours.", url="https://a.test/hours"),
]
POLICY = CitationPolicy([CitableTool("Fetch", "url", "a page you fetched", tool="fetch_page")])
LONG = "The loader reads its settings when it starts and keeps them for the life of the process"


def statuses(answer, kind="tool_citation"):
    report = Checker(citation_policy=POLICY).check(answer, SESSION)
    assert report.failure is None, report.detail
    return [claim.status for claim in report.claims if claim.kind == kind]


@pytest.mark.parametrize(
    ("citation", "status"),
    [
        ("Read(src/app.py:3)", "supported"),
        ("`Read(app.py:3-4)`", "supported"),
        ("Read(src/app.py)", "supported"),
        ("Read(src/util.py:9)", "unverified"),
        ("Read(src/loader.py:3)", "fabricated"),
        ("Edit(src/app.py:4)", "supported"),
        ("Edit(src/util.py:1)", "fabricated"),
        ("Edit(setup.cfg)", "unverified"),
        ("Write(NOTES.md)", "supported"),
        ("Write(TODO.md)", "fabricated"),
        ("Bash(pytest tests)", "supported"),
        ("Bash(`python -m pytest ...`)", "supported"),
        ("Bash(pytest --cov)", "fabricated"),
        ('Grep("def load")', "supported"),
        ("Grep(def save)", "fabricated"),
        ("MCP(github.list_issues)", "supported"),
        ("MCP(jira.list_issues)", "fabricated"),
        ("Fetch(https://a.test/hours)", "supported"),
        ("Fetch(https://a.test/prices)", "fabricated"),
    ],
)
def test_citations(citation, status):
    assert statuses(f"That is done, see {citation}.") == [status]


@pytest.mark.parametrize("text", ["Call `file.Read(buffer)`.", "I cite as Read(path:line)."])
def test_look_alikes_are_no_citations(text):
    assert statuses(text) == []


def test_each_form_in_the_prompt_is_verified():
    names = re.findall(r"^- (\w+)\(", POLICY.prompt, re.MULTILINE)

    assert names == ["Read", "Edit", "Write", "Bash", "Grep", "MCP", "Fetch"]
    assert all(statuses(f"See {name}(made/up.py).") == ["fabricated"] for name in names)


def test_the_prompt_is_no_evidence_for_a_citation():
    prompt = Source(text=citation_policy(), role=Role.INSTRUCTIONS)

    assert not Checker(citation_policy=True).check("See Bash(make).", [prompt]).passed


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [
        (f"{LONG}. {LONG}.", True),
        (f"{LONG}.", False),
        (f"{LONG}, Read(src/app.py:3). {LONG}.", False),
        (f"{LONG} [1]. {LONG}.", False),
        (f"{LONG} [unverified]. {LONG} [unverified].", False),
    ],
)
def test_a_substantial_answer_must_cite(answer, flagged):
    assert statuses(answer, "citation_policy") == ["unverified"] * flagged


@pytest.mark.parametrize("ending", [" [unverified].", ". [unverified]", " (unverified)."])
def test_a_claim_marked_unverified_does_not_block(ending):
    checker = Checker(citation_policy=True, block_on=["unverified", "fabricated"])

    assert checker.check(f"It is set in Read(src/loader.py:3){ending}", SESSION).passed


def test_one_option_gives_the_prompt_and_the_verifier():
    policy = Policy(citation_policy=POLICY, block_on="citation_required")

    assert (policy.instructions, Policy().instructions) == (POLICY.prompt, "")
    assert not pickle.loads(pickle.dumps(policy.checker)).check(f"{LONG}. " * 2, SESSION).passed
