"""Rows of chat messages."""

import json

import pytest
from langchain_core.messages import convert_to_messages, messages_to_dict

from grounding_core import check_messages, read_reports
from tests.audit.samples import jsonl, table
from tests.traces.applications import FEE, INVENTED, QUESTION


def chat(answer):
    function = {"name": "search", "arguments": '{"query": "fee of $950"}'}
    call = {"id": "c1", "type": "function", "function": function}
    return [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": "", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c1", "content": FEE},
        {"role": "assistant", "content": answer},
    ]


FORMS = {
    "OpenAI": lambda chats: jsonl([{"messages": said} for said in chats]),
    "CSV": lambda chats: table([{"messages": said} for said in chats], spell=repr),
    "indented": lambda chats: "\n".join(json.dumps({"messages": m}, indent=1) for m in chats),
    "the reply apart": lambda chats: jsonl(
        [{"messages": m[:-1], "response": {"choices": [{"message": m[-1]}]}} for m in chats]
    ),
    "a reference beside": lambda chats: jsonl([{"messages": m, "answer": FEE} for m in chats]),
    "LangChain": lambda chats: jsonl(
        [{"messages": messages_to_dict(convert_to_messages(said))} for said in chats]
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_row_is_judged_as_its_messages_are(audit, out, form):
    chats = [chat(FEE), chat(INVENTED)]

    summary = audit(FORMS[form](chats))

    assert (summary.rows, summary.blocked.count) == (2, 1)
    assert [r.claims for r in read_reports(out)] == [check_messages(c).claims for c in chats]


@pytest.mark.parametrize("column", ["system", "contexts"])
def test_evidence_beside_the_messages_counts(audit, column):
    rows = [{column: FEE, "messages": chat(answer)[::3]} for answer in (FEE, INVENTED)]
    assert audit(jsonl(rows)).blocked.count == 1


@pytest.mark.parametrize("messages", [chat(FEE)[:1], "Hello", [], [7], [{"role": "narrator"}]])
def test_what_is_no_answered_conversation_is_a_bad_row(audit, messages):
    summary = audit(jsonl([{"messages": chat(FEE)}, {"messages": messages}]))
    assert [line for line, _ in summary.first_bad_rows] == [2]
