"""The one-call entry point for a conversation."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from grounding_core.checker import Checker
from grounding_core.evidence.sources import SourceLike, as_sources
from grounding_core.evidence.workspace.workspace import Workspace
from grounding_core.report import Reason, Report, RunInfo
from grounding_core.runtime.chat_formats import UNPARSED, read_chat, read_tools
from grounding_core.runtime.conversation import read_conversation
from grounding_core.runtime.tool_guard import check_calls

if TYPE_CHECKING:
    from grounding_core.review import ReviewerLike

_DEFAULT = Checker()


def check_messages(
    messages: Iterable[object],
    *,
    system: object = None,
    tools: Iterable[object] = (),
    sources: Iterable[SourceLike] | SourceLike | None = None,
    workspace: Workspace | None = None,
    reviewer: ReviewerLike | None = None,
    drafter: str | None = None,
    checker: Checker | None = None,
    all_calls_seen: bool = True,
) -> Report:
    """Check the last message of a conversation against all that came before it.

    If that message calls tools, their arguments are the claims. Otherwise its text is checked.

    Args:
        messages: OpenAI's messages or Responses items, Anthropic's messages or LangChain's, as
            dicts or as objects. The last one is the assistant's.
        system: The system prompt, where it is not among the messages.
        tools: The tool definitions that the model was given. Their enums and defaults need no
            source, and their descriptions tell what each tool does.
        sources: Documents that were retrieved outside the conversation.
        workspace: What exists, whether retrieved or not.
        reviewer: A model of another family, or several, for a second opinion on a text.
        drafter: The name of the model that wrote the last message.
        checker: The settings, if not the default ones.
        all_calls_seen: Pass False if earlier messages were trimmed. An action that no call
            shows is then only unverified.

    Raises:
        ValueError: The last message is not the assistant's.
    """
    checker, defined = checker or _DEFAULT, read_tools(tools)
    thread = read_chat([("system", system)] if system else []) + read_chat(messages, defined)
    if not thread or thread[-1].role != "assistant":
        found = f"is a {thread[-1].role} message" if thread else "is missing"
        raise ValueError(f"the last message {found}; append the assistant's reply to the messages")
    # The Responses API gives each of one reply's calls as an item of its own.
    reply = list(takewhile(lambda said: said.calls, reversed(thread)))
    calls = [call for said in reversed(reply) for call in said.calls]
    attached = [d for said in thread if said.role != "tool" for d in said.documents or ()]
    retrieved = (attached or None) if sources is None else [*as_sources(sources), *attached]
    conversation = read_conversation(thread, retrieved=retrieved, all_calls_seen=all_calls_seen)
    turn = conversation.turn(thread[-1].text, RunInfo(model=drafter))
    if calls:
        if cut := next((call for call in calls if UNPARSED in call.arguments), None):
            detail = f"the arguments of {cut.name} are not JSON; allow the model more tokens"
            turn = replace(turn, failure=Reason.INCOMPLETE_ANSWER, detail=detail)
        schemas = {name: tool.schema or {} for name, tool in defined.items()}
        return check_calls(calls, turn, schemas=schemas, workspace=workspace, checker=checker)
    report = checker.check_turn(turn, workspace)
    if reviewer is None:
        return report
    from grounding_core.review import as_review_step  # loads asyncio, which most callers skip

    return as_review_step(reviewer).review(report)
