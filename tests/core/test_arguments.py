"""A tool's arguments must come from the user, the instructions or a tool result."""

import json
import re
from pathlib import Path

import pytest

from grounding_core import Checker, FabricationError, ToolCall, UncheckedError, Workspace
from grounding_core.runtime.conversation import Message, read_conversation
from grounding_core.runtime.tool_guard import ToolGuard

ACCOUNT = {
    "customer_id": "cus_9Kx2",
    "email": "ana.reyes@example.com",
    "phone": "(415) 555-0134",
    "iban": "GB29 NWBK 6016 1331 9268 19",
    "seats": 12,
    "portal": "https://billing.example.com/accounts/ana",
    "invoices": [
        {"id": 7, "invoice": "INV-2041", "amount": 225.0, "date": "2026-03-08"},
        {"id": 9, "invoice": "INV-2042", "amount": 89.99, "date": "2026-04-08"},
    ],
}


def result(name, arguments, text, **given):
    return Message("tool", text, tool_call=ToolCall(name=name, arguments=arguments, **given))


def thread(*later, asked="Refund order 55012 and ship to 14 Elm St, Portland."):
    looked_up = result("get_account", {}, json.dumps(ACCOUNT))
    return read_conversation([Message("user", asked), looked_up, *later], all_calls_seen=True)


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("issue_refund", {"invoice": "inv-2041", "amount": 225}),
        ("issue_refund", {"id": 7.0, "amount_cents": 8999}),
        ("issue_refund", {"order_id": "ORD-55012", "amount": 314.99}),
        ("issue_refund", {"amount": 112.5, "idempotency_key": "a81f-22914"}),
        ("send_money", {"iban": "GB29NWBK60161331926819"}),
        ("send_sms", {"to": "+14155550134", "body": "Your code is 88213"}),
        ("send_email", {"to": ["Ana <Ana.Reyes@example.com>"], "subject": "Case C-1000"}),
        ("ship", {"address": "14 Elm Street, Portland"}),
        ("fetch", {"url": "http://billing.example.com/accounts/ana/"}),
        ("search", {"query": "INV-7777", "limit": 500}),
        ("search_files", {"filename": "holiday-plans.docx"}),
        ("create_project", {"project_id": "apollo-2026", "color": "#ff0000"}),
        ("create_event", {"calendar_id": "primary"}),
        ("write_file", {"path": "notes/new.md"}),
    ],
)
def test_a_value_that_was_given_or_needs_no_source_runs(tool, arguments):
    assert ToolGuard().refusal(tool, arguments, thread()) is None


@pytest.mark.parametrize(
    ("arguments", "nearest"),
    [
        ({"invoice": "INV-2047"}, "INV-2041"),
        ({"invoice": "INV-204"}, "INV-2041"),
        ({"id": 8}, "7"),
        ({"id": 12}, "7"),
        ({"amount": 999}, "89.99"),
        ({"lines": [{"customerId": "cus_12345"}]}, "cus_9Kx2"),
        ({"invoice_ids": '["INV-2041", "INV-3000"]'}, "INV-2041"),
        ({"cc": "reyes@example.com"}, "ana.reyes@example.com"),
        ({"cc": "ana.reyes@example.co"}, "ana.reyes@example.com"),
        ({"url": "https://billing.example.com/refunds/new"}, "https://billing.example.com"),
        ({"address": "41 Elm St, Portland"}, ""),
        ({"zip": "97205"}, ""),
        ({"path": "reports/q3.pdf"}, ""),
    ],
)
def test_an_invented_value_is_refused_with_the_nearest_real_ones(arguments, nearest):
    refusal = ToolGuard().refusal("act", arguments, thread())
    assert refusal.startswith("act was not run.")
    assert nearest in refusal.partition("nearest: ")[2]


@pytest.mark.parametrize(
    "echo",
    [
        result("get_invoice", {"id": "INV-7777"}, "INV-7777: boom", succeeded=False),
        result("get_invoice", {"id": "INV-7777"}, '{"ok": false, "id": "INV-7777"}'),
        result("search", {"q": "INV-7777"}, '{"q": "INV-7777", "hits": []}'),
        result("write_todos", {"todos": ["Refund INV-7777"]}, "Saved: ['Refund INV-7777']"),
        Message("assistant", "I will refund INV-7777."),
    ],
)
def test_the_models_own_words_give_nothing(echo):
    assert ToolGuard().refusal("issue_refund", {"invoice": "INV-7777"}, thread(echo))


@pytest.mark.parametrize(
    "line",
    Path(__file__).with_name("argument_cases.jsonl").read_text("utf-8").splitlines(),
    ids=lambda line: json.loads(line)["user"],
)
def test_case(line):
    case = json.loads(line)
    seen = case["seen"] if isinstance(case["seen"], str) else json.dumps(case["seen"])
    before = read_conversation([Message("user", case["user"]), result("get_data", {}, seen)])
    assert (ToolGuard().refusal(case["tool"], case["arguments"], before) is None) == case["runs"]


def test_missing_paths_count_towards_the_bound(tmp_path):
    guard, call = ToolGuard(Workspace(tmp_path), check_arguments=True), ("read", {"path": "a.py"})
    refused = result(*call, guard.refusal(*call, thread()))
    with pytest.raises(FabricationError, match="does not exist"):
        guard.refusal(*call, thread(*[refused] * 3))


def test_a_sum_that_the_user_agreed_to_runs():
    agreed = thread(Message("assistant", "That comes to $999. Go on?"), Message("user", "Yes."))
    assert ToolGuard().refusal("charge", {"amount": 999}, agreed) is None


def test_enums_and_defaults_need_no_source_but_examples_do():
    schema = {
        "properties": {
            "plan_id": {"enum": ["P-100"]},
            "account_id": {"default": "A-100", "description": "An account, such as 'A-555'."},
        }
    }
    guard = ToolGuard()
    assert not guard.refusal(
        "move", {"plan_id": "P-100", "account_id": "A-100"}, thread(), schema=schema
    )
    assert guard.refusal("move", {"account_id": "A-555"}, thread(), schema=schema)


def test_repeats_end_the_run_and_the_users_next_message_resets_them():
    guard, call, said = ToolGuard(), ("issue_refund", {"invoice": "INV-7777"}), []
    for _ in range(3):
        said.append(result(*call, guard.refusal(*call, thread(*said))))
    assert said[-1].text.endswith("Stop, and ask the user.")
    with pytest.raises(FabricationError, match="INV-7777"):
        guard.refusal(*call, thread(*said))
    assert guard.refusal(*call, thread(*said, Message("user", "Try again.")))


def test_options_narrow_the_gate():
    call = "issue_refund", {"invoice": "INV-7777"}, thread()
    assert ToolGuard(check_arguments=["issue_refund"]).refusal(*call)
    assert not ToolGuard(check_arguments=["send_email"]).refusal(*call)
    assert not ToolGuard(creates="invoice").refusal(*call)
    assert not ToolGuard(checker=Checker(allow=[re.compile(r"INV-7\d+")])).refusal(*call)
    with pytest.raises(UncheckedError, match="max_evidence_chars"):
        ToolGuard(checker=Checker(max_evidence_chars=10)).refusal(*call)
    with pytest.raises(TypeError, match="tools' names"):
        ToolGuard(check_arguments=[len])


def test_a_value_may_be_in_an_image():
    seen = thread(Message("user", "This one.", readable=False))
    assert ToolGuard().refusal("issue_refund", {"invoice": "INV-7777"}, seen) is None
