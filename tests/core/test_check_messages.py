"""`check_messages` reads each provider's messages alike."""

import json

import pytest
from langchain_core.load import dumpd
from langchain_core.messages import AIMessage, HumanMessage, ToolMessage, messages_to_dict

from grounding_core.messages import check_messages

ASKED, FOUND = "Refund my last invoice.", '{"invoice": "INV-2041", "amount": 225}'


def openai(arguments):
    def call(id, name, given):
        function = {"name": name, "arguments": json.dumps(given)}
        return {
            "role": "assistant",
            "content": None,
            "tool_calls": [{"id": id, "function": function}],
        }

    return [
        {"role": "user", "content": ASKED},
        call("1", "get_invoice", {}),
        {"role": "tool", "tool_call_id": "1", "content": FOUND},
        call("2", "issue_refund", arguments),
    ]


def responses(arguments):
    call = {"type": "function_call", "name": "issue_refund"}
    return [
        {"role": "user", "content": [{"type": "input_text", "text": ASKED}]},
        {"type": "reasoning", "summary": []},
        {**call, "call_id": "1", "name": "get_invoice", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "1", "output": FOUND},
        {**call, "call_id": "2", "arguments": json.dumps(arguments)},
    ]


def anthropic(arguments):
    call = {"type": "tool_use", "id": "2", "name": "issue_refund", "input": arguments}
    result = {
        "type": "tool_result",
        "tool_use_id": "1",
        "content": [{"type": "text", "text": FOUND}],
    }
    return [
        {"role": "user", "content": ASKED},
        {"role": "assistant", "content": [{**call, "id": "1", "name": "get_invoice", "input": {}}]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [{"type": "text", "text": "One moment."}, call]},
    ]


def langchain(arguments):
    return [
        HumanMessage(ASKED),
        AIMessage("", tool_calls=[{"id": "1", "name": "get_invoice", "args": {}}]),
        ToolMessage(FOUND, tool_call_id="1"),
        AIMessage("", tool_calls=[{"id": "2", "name": "issue_refund", "args": arguments}]),
    ]


def langchain_dicts(arguments):
    return messages_to_dict(langchain(arguments))


def langchain_dumps(arguments):
    return dumpd(langchain(arguments))


every_format = pytest.mark.parametrize(
    "chat", [openai, responses, anthropic, langchain, langchain_dicts, langchain_dumps]
)


@every_format
def test_the_arguments_of_the_last_calls_are_the_claims(chat):
    assert check_messages(chat({"invoice": "INV-2041", "amount": 225})).verdict == "grounded"
    report = check_messages(chat({"invoice": "INV-7777", "amount": 999}))
    assert [(c.kind, c.text) for c in report.blocking] == [
        ("argument", "INV-7777"),
        ("argument", "999"),
    ]
    assert all(report.answer[c.start : c.end] == c.text for c in report.claims)
    assert report.question == ASKED


@every_format
def test_a_last_text_is_checked_as_an_answer(chat):
    before = chat({})[:-1]
    assert check_messages([*before, ("assistant", "INV-2041 is for $225.")]).verdict == "grounded"
    assert not check_messages([*before, ("assistant", "INV-2041 is for $252.")]).passed


def test_the_system_prompt_and_the_tools_give_values():
    chat = anthropic({"desk_id": "D-100", "plan_id": "P-200"})
    tools = [
        {"name": "issue_refund", "input_schema": {"properties": {"plan_id": {"enum": ["P-200"]}}}}
    ]
    assert len(check_messages(chat).blocking) == 2
    assert check_messages(chat, system="You work at desk D-100.", tools=tools).passed


def test_arguments_that_were_cut_off_do_not_pass():
    chat = openai({})
    chat[-1]["tool_calls"][0]["function"]["arguments"] = '{"invoice": "INV-'
    assert check_messages(chat).reason == "incomplete_answer"


@pytest.mark.parametrize(
    ("messages", "error"),
    [
        ([], "is missing"),
        (openai({})[:-1], "is a tool message"),
        ("Hello", "pass a list"),
        ([7], "message 1 is a int"),
        ([{"role": "robot", "content": ""}], "role 'robot'"),
    ],
)
def test_bad_input_names_its_cause(messages, error):
    with pytest.raises((TypeError, ValueError), match=error):
        check_messages(messages)


def test_tool_calls_that_are_no_list_are_named():
    with pytest.raises(TypeError, match="tool_calls is a int; pass a list"):
        check_messages([{"role": "assistant", "tool_calls": 1}])


def test_a_call_is_joined_to_its_result_whatever_the_type_of_its_id():
    messages = [
        {"role": "user", "content": "Refund it."},
        {"role": "assistant", "tool_calls": [{"id": ["a"], "name": "issue_refund", "args": {}}]},
        {"role": "tool", "tool_call_id": ["a"], "content": '{"ok": false}'},
        {"role": "assistant", "content": "I've refunded it."},
    ]

    assert [flag.status for flag in check_messages(messages).blocking] == ["contradicted"]
