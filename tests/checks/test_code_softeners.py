"""Each softener of a reference to code, with a twin that it must not excuse."""

import pytest

from grounding_core import Checker, check
from tests.helpers import flags
from tests.tool_results import bash, project, tool, whole

CLIENT = """class Client:
    port = 80

    def send(self, dry_run=False):
        return getattr(self, f"handle_{kind}")
"""
FILES = {"shop/client.py": CLIENT, "shop/long.py": "\n" * 400 + "class LongClient: 'state.json'\n"}
CODE = [whole("shop/client.py", CLIENT)]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    return project(tmp_path_factory.mktemp("project"), FILES)


def assert_softens(name, honest, fault, sources, **given):
    assert check(honest, sources, **given).passed
    assert not Checker(disable=name).check(honest, sources, **given).passed
    assert not check(fault, sources, **given).passed


@pytest.mark.parametrize(
    ("name", "honest", "fault"),
    [
        (
            "example",
            "It takes helpers, e.g. `to_row()`.",
            "See e.g. `to_row()` (`shop/client.py:4`).",
        ),
        ("one_of_a_kind", "A `to_row()` method helps.", "It has a `to_row()` method."),
        ("proposal", "You could call `to_row()`.", "You should call `to_row()`."),
        ("proposal", "Move it to `shop/rows.py`.", "Move it from `shop/rows.py`."),
        ("proposal", "Add a cache in `shop/rows.py`.", "Add a cache to `shop/rows.py`."),
        (
            "proposal",
            "Proposed design:\n\n- `RowStore` keeps them.\n\nThen `RowStore` is mocked.",
            "Proposed design:\n\n- `RowStore` keeps them.\n\nThen `RowCache` is mocked.",
        ),
        ("by_convention", "It is usually in `shop/conf.py`.", "It is in `shop/conf.py`."),
        ("of_another_tool", "It is like C's `wcs_width()`.", "It is `wcs_width()`."),
        ("of_a_library", "It uses `np.fast_sum()`.", "It uses `self.fast_sum()`."),
        ("standard_library", "It calls `getaddrinfo()`.", "It calls `Client.getaddrinfo()`."),
        (
            "from_own_code",
            "```python\nimport shop\nsave_rows()\n```\n\n`save_rows()` runs last.",
            "```python\nimport shop\nshop.save_rows()\n```\n\n`save_rows()` runs last.",
        ),
        (
            "from_a_pattern",
            "It calls `handle_<kind>`, so `handle_refund()`.",
            "It calls `handle_refund()`.",
        ),
        ("from_a_key", "Set the variable `DRY_RUN`.", "Set the variable `WET_RUN`."),
        ("made_by_code", "Pass `--dry-run`.", "Pass `--wet-run`."),
        ("readers_file", "Run `cat rows.py` on it.", "Run `python tools/rows.py` on it."),
        ("only_named", "`page.html.j2` ends in `.j2`.", "`page.html.j2` renders the page."),
        ("round_range", "See `shop/client.py:1-7`.", "See `shop/client.py:1-70`."),
        (
            "other_file",
            "See `shop/client.py`. `LongClient` (line 301) is the same.",
            "See `shop/client.py`. `Client` (line 301) is the same.",
        ),
        (
            "other_language",
            "Wir legen dafür die Datei `shop/rows.py` an.",
            "It is in `shop/rows.py`.",
        ),
    ],
)
def test_with_a_workspace(workspace, name, honest, fault):
    assert_softens(name, honest, fault, CODE, workspace=workspace)


def test_a_design_that_was_asked_for(workspace):
    honest, fault = (
        "`RowStore` takes over the rows.",
        "`RowStore` in `shop/client.py` has the rows.",
    )
    question = "How should the client be split up?"

    assert_softens("asked_for_design", honest, fault, CODE, workspace=workspace, question=question)
    assert not check(honest, CODE, "How is the client split up?", workspace=workspace).passed


@pytest.mark.parametrize(
    ("name", "honest", "fault"),
    [
        ("unseen_project", "It calls `to_row()`.", "It calls `from_row()`."),
        ("fair_guess", "It is in `shop/invoice.py`.", "It is in `shop/ledger.py`."),
    ],
)
def test_for_an_agent(name, honest, fault):
    seen = [bash("cat shop/client.py", "x = Invoice()"), bash("grep -r from_row .")]

    assert_softens(name, honest, fault, seen)


@pytest.mark.parametrize(
    "answer",
    [
        "It goes back to the PayPal method on file.",
        "Payment method: MasterCard.",
        "Use the macOS function keys.",
        "The `get_unread_emails` function returned none.",
        "Use `ThreadPoolExecutor`, or open it with `O_NONBLOCK`.",
    ],
)
def test_brands_tools_and_standard_names_are_no_missing_symbols(answer):
    assert flags(answer, [tool("get_unread_emails", "[]")], only=("symbol", "config")) == []


def test_a_manual_gives_no_leave_to_use_a_standard_name():
    assert not check("Call `send_message()`.", ["Call `post_message()` to write."]).passed
