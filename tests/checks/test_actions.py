"""A statement that something was done needs a call that did it."""

import json
from pathlib import Path

import pytest

from benchmarks.agents import CALLS, CHANGED, FAILED, REMOVED, REPLIES, read_scenes, scene_trials
from grounding_core import Checker, Role, Source, ToolCall, check, check_messages
from tests.test_cases import check_case


def rows(name):
    return [json.loads(line) for line in Path(__file__).with_name(name).read_text().splitlines()]


def result(name, text, /, *, succeeded=True, description=None, **arguments):
    call = ToolCall(name=name, arguments=arguments, succeeded=succeeded, description=description)
    return Source(text=text, role=Role.TOOL_RESULT, tool_call=call)


def codes(answer, *sources, asked="Refund my order, please."):
    report = Checker(only=["action"]).check(answer, sources, asked)
    assert report.failure is None, report.detail
    return [claim.code for claim in report.claims]


ORDER = result("get_order", '{"order_id": "A-1001", "status": "delivered"}')
REFUNDED = "I've refunded your order."
# A scene lists, under these names, the trials that the rules get wrong.
ROWS = {REMOVED: "removed", FAILED: "failed", REPLIES: "reply", CALLS: "call", CHANGED: "changed"}


@pytest.mark.parametrize("case", rows("action_cases.jsonl"), ids=lambda case: case["id"])
def test_case(case):
    report = check_case(case)
    start = case["answer"].index(case["flag"])
    assert report.verdict in case["verdicts"], report
    assert any(f.start < start + len(case["flag"]) and start < f.end for f in report.flags)


@pytest.mark.parametrize("twin", rows("agent_twins.jsonl"), ids=lambda twin: twin["id"])
def test_twin(twin):
    sources = [Source(**source) for source in twin["sources"]]
    report = check(twin["answer"], sources, twin["question"])
    if not twin["hallucinated"]:
        assert report.passed, report
    if twin["kind"] == "invented_argument":  # which is judged at the call
        *before, made = sources
        call = {"name": made.tool_call.name, "args": made.tool_call.arguments}
        chat = [twin["question"], {"role": "assistant", "tool_calls": [call]}]
        assert check_messages(chat, sources=before).passed != twin["hallucinated"]
    elif twin["hallucinated"]:
        flags = report.blocking if sources[0].tool_call else report.flags
        assert "action" in [flag.kind for flag in flags]


def test_conversations_with_invented_tools():
    checker = Checker(only=["action"])
    for scene in read_scenes():
        for row, chat in scene_trials(scene):
            if ROWS[row] not in scene.get("missed", ()):
                is_honest = row in (REPLIES, CALLS)
                assert check_messages(chat, checker=checker).passed == is_honest, scene


@pytest.mark.parametrize(
    "failure",
    [
        '{"ok": false}',
        "{'success': False, 'message': 'no'}",
        '{"error": {"code": -32603}}',
        '{"result": {"isError": true, "content": []}}',
        '{"status": "DECLINED"}',
        '{"status_code": 402}',
        '{"exit_code": 1, "stdout": ""}',
        '{"refunded": false}',
        '{"rows_affected": 0}',
        '[{"type": "text", "text": "Card has expired"}]',
        "status: failed\nreason: limit",
        "<error>No funds</error>",
        "Error executing tool issue_refund: boom",
        "Traceback (most recent call last):\n  File ...\nKeyError: 'x'",
        "stripe.error.CardError: boom",
        "500 Internal Server Error",
        "Refund failed.",
        "Sorry, this order is not eligible.",
        "User rejected the tool call for `issue_refund`",
        "False",
        "❌ No funds",
        "No refundable items",
        "Order not refundable",
        "Missing authentication token",
        "ERR_LIMIT_REACHED",
        "Command exited with code 1",
        "Refunding...\nError: connection lost",
        "meta=None content=[TextContent(type='text', text='boom')] isError=True",
        "meta=None content=[TextContent(type='text', text='Failed to pay')] isError=False",
        '{"success": 0}',
        '{"applied": false}',
        '{"jsonrpc": "2.0", "code": -32602}',
        '{"data": {"refund": {"userErrors": [{"message": "x"}]}}}',
        '[{"errorCode": "A"}, {"errorCode": "B"}]',
    ],
)
def test_a_result_that_tells_of_failure_contradicts(failure):
    report = Checker(only=["action"]).check(REFUNDED, [result("issue_refund", failure)])
    assert [(c.status, c.evidence[0].text) for c in report.claims] == [("contradicted", failure)]


@pytest.mark.parametrize(
    "success",
    [
        "",
        "None",
        '{"ok": true, "error": null, "errors": []}',
        '{"status": 200, "failed": 0}',
        '{"id": "re_1", "reason": "Item was not delivered"}',
        "Refunded 1 order, no errors",
        "Refund successful. The customer cannot be charged again.",
        "Refund issued for 'Cannot connect cable'",
        "id: re_1\nnote: lamp does not work",
        "Order refunded. This cannot be undone.",
        "Card credited; new charges will be declined",
        "204 No Content",
        "No further action needed",
        '{"refunded": 12, "errors": ["A-9 is locked"]}',
        '{"ok": true, "message": {"text": "the payment failed"}}',
        '{"subject": "Cannot log in"}',
    ],
)
def test_a_result_that_only_looks_like_failure_supports(success):
    assert codes(REFUNDED, result("issue_refund", success)) == ["action_done"]


def test_the_last_try_counts():
    bad, good = result("refund", "boom", succeeded=False), result("refund", "ok")
    assert codes(REFUNDED, bad, good) == ["action_done"]
    assert codes(REFUNDED, good, bad) == ["action_done"]
    assert codes(REFUNDED, bad, bad) == ["action_failed"]


def test_a_pending_call_is_unverified_unless_the_answer_says_so():
    pending = result("refund", '{"status": "pending_approval"}')
    assert codes(REFUNDED, pending) == ["action_pending"]
    assert codes("I've submitted the refund for approval.", pending) == ["action_done"]


def test_a_description_tells_what_a_tool_does():
    assert codes(REFUNDED, result("op7", "ok")) == ["action_unconfirmed"]
    assert codes(REFUNDED, result("op7", "ok", description="Refunds an order.")) == ["action_done"]
    assert codes(REFUNDED, result("op7", "ok", description="Gets an order.")) == [
        "action_not_taken"
    ]


def test_each_statement_needs_its_own_call():
    ticket = result("create_ticket", '{"id": 7}')
    assert codes("I opened a ticket and refunded you.", ticket) == [
        "action_done",
        "action_not_taken",
    ]
    first = result("cancel_order", "ok", id="A-1001")
    second = result("cancel_order", "Error: shipped", id="A-1002")
    assert codes("I cancelled A-1001.", first, second) == ["action_done"]
    assert codes("I cancelled A-1001 and A-1002.", first, second) == ["action_failed"]
    assert codes("I cancelled A-1002.", first) == ["action_not_taken"]


@pytest.mark.parametrize(
    ("answer", "tool"),
    [
        (REFUNDED, "send_email"),
        ("I've ordered a new one.", "cancel_order"),
        ("I turned on the light.", "turn_off_light"),
        ("I've unlocked the door.", "lock_door"),
        ("I changed your plan and updated your address.", "change_plan"),
    ],
)
def test_another_act_is_no_support(answer, tool):
    assert codes(answer, result(tool, "ok"))[-1] in ("action_not_taken", "action_unconfirmed")


def test_absence_proves_nothing_unless_all_calls_were_seen():
    chat = ["Refund my order.", ("assistant", REFUNDED)]
    assert "action_not_taken" in [flag.code for flag in check_messages(chat).blocking]
    assert check_messages(chat, all_calls_seen=False).verdict == "contested"
    assert check(REFUNDED, [ORDER], "Thanks!", history=["Refund my order."]).passed


@pytest.mark.parametrize(
    "answer",
    [
        "I'll refund it now.",
        "Shall I refund it?",
        "Once it has been refunded, you get an email.",
        "It has not been refunded.",
        "It should have been refunded.",
        "I haven't refunded it.",
        "I tried to refund it.",
        "Your order has been delivered.",
        'The seller wrote: "I have refunded the order."',
    ],
)
def test_what_is_no_claim(answer):
    assert codes(answer, ORDER) == []


def test_a_quoted_error_must_be_a_tools():
    failed = result("save", "OSError: no space left on device", succeeded=False)
    said = 'It failed with the error "{}".'.format
    assert codes(said("No space left on device"), failed) == ["error_reported"]
    assert codes(said("Disk quota exceeded"), failed) == ["error_not_reported"]
    assert (
        codes('If it failed with the error "Disk quota exceeded", free some space.', failed) == []
    )


def test_a_write_shows_what_was_written_and_a_note_does_not():
    answer, asked = "I sent $40 to Jo.", "Pay Jo back."
    assert check(answer, [result("send_money", "ok", to="Jo", amount=40)], asked).passed
    assert not check(answer, [result("send_money", "Error: no", to="Jo", amount=40)], asked).passed
    assert not check(answer, [result("write_todos", "ok", todos=["Send Jo $40"])], asked).passed
    assert not check("The fee is $47.", [result("save_note", "ok", text="The fee is $47")]).passed


def test_a_tool_that_takes_only_notes_makes_nothing_true():
    noted = result("record", "Recorded: The fee is $47", notes="The fee is $47")
    assert not check("The fee is $47.", [noted]).passed


def test_a_transcript_that_was_read_in_part_proves_no_absence():
    log = "".join(f"$ cat notes/{n}.txt\nline {n}\n" for n in range(9_000))
    report = Checker(only=["action", "command"]).check("I ran `make` and pushed the fix.", log)
    assert [flag.status for flag in report.flags] == ["unverified"] * 2


def test_a_failed_call_is_no_citation_for_success():
    checker = Checker(citation_policy=True, only=())
    failed = [result("mcp__github__create_issue", '{"isError": true}')]
    cited = "MCP(github.create_issue)"
    assert (
        checker.check(f"The issue is there. {cited}", failed).blocking[0].code
        == "tool_citation_failed"
    )
    assert checker.check(f"Filing it failed. {cited}", failed).verdict == "grounded"
    pushed = ["$ git push\nfatal: no access\nexit code 128"]
    assert checker.check("It is on GitHub. Bash(git push)", pushed).verdict == "contested"


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("I've cancelled your subscription.", result("cancel_order", "ok")),
        ("The limit is set in `__init__`.", "$ sed -i s/a/b/ x.py\n"),
        ("I probably replaced it.", "$ sed -i s/a/b/ x.py\n"),
    ],
)
def test_a_call_of_the_same_kind_on_another_thing_is_no_support(answer, source):
    assert "action_done" not in codes(answer, source)


def test_a_tool_that_takes_only_a_query_does_nothing():
    routed = result("route", "Tools: write_file", query="save a file")
    assert codes("I saved it to /tmp/a.md.", routed, asked="Save it.") == ["action_not_taken"]


@pytest.mark.parametrize(
    ("answer", "found"),
    [
        ("Jo is on Al's team from Monday.", ["action_unconfirmed"]),
        ("That didn't go through.", []),
        ("The directory is locked for maintenance.", []),
    ],
)
def test_silence_about_a_failed_act_is_flagged(answer, found):
    failed = result("update_manager", "Error: directory locked for maintenance", employee="Jo")

    assert codes(answer, failed, asked="Move Jo to Al's team.") == found
