"""`guard`, which picks the wrapper for an engine or an agent."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, Literal, TypeVar, Unpack, overload

from llama_index.core.agent.workflow import AgentWorkflow, FunctionAgent, ReActAgent
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.chat_engine.types import BaseChatEngine
from llama_index.core.llms import LLM
from llama_index.core.response_synthesizers import BaseSynthesizer

from grounding_core.runtime.policy import QUESTION_TOOLS, OnFail, Options, Policy, ReleaseUnit
from grounding_core.runtime.tool_guard import ToolGuard
from grounding_li import tracing
from grounding_li.agents import guarded_agent, require_tools
from grounding_li.engines import GuardedChatEngine, GuardedQueryEngine
from grounding_li.pairs import WithReport
from grounding_li.prompts import model_name

Target = TypeVar("Target", BaseQueryEngine, BaseChatEngine, FunctionAgent, ReActAgent)
_MAX_DEPTH = 4


@overload
def guard(
    target: Target,
    /,
    *,
    on_fail: OnFail = ...,
    max_retries: int = ...,
    question_tools: Collection[str] = ...,
    model: LLM | None = ...,
    return_report: Literal[False] = ...,
    release: ReleaseUnit = ...,
    check_arguments: bool | Collection[str] = ...,
    max_refusals: int = ...,
    **options: Unpack[Options],
) -> Target: ...


@overload
def guard(
    target: BaseQueryEngine | BaseChatEngine | FunctionAgent | ReActAgent,
    /,
    *,
    on_fail: OnFail = ...,
    max_retries: int = ...,
    question_tools: Collection[str] = ...,
    model: LLM | None = ...,
    return_report: Literal[True],
    release: ReleaseUnit = ...,
    check_arguments: bool | Collection[str] = ...,
    max_refusals: int = ...,
    **options: Unpack[Options],
) -> WithReport: ...


def guard(
    target: Any,
    /,
    *,
    on_fail: OnFail = "warn",
    max_retries: int = 3,
    question_tools: Collection[str] = QUESTION_TOOLS,
    model: LLM | None = None,
    return_report: bool = False,
    release: ReleaseUnit = "answer",
    check_arguments: bool | Collection[str] = False,
    max_refusals: int = 3,
    **options: Unpack[Options],
) -> Any:
    """A query engine, chat engine or agent that checks its answers. The original is unchanged.

    The report is `response.metadata["grounding"]`, once any stream has ended; of an agent's
    result, `result["grounding"]`.

    Args:
        on_fail: "warn" logs; "annotate" appends a note; "raise" raises; "retry" asks the model
            again with the report's feedback, and raises when the tries are used up; "repair"
            drops what blocks. A function gets the report, and a string that it returns replaces
            the answer. All but the first two hold a stream back until the check is done.
        max_retries: How often "retry" may ask again.
        question_tools: The tools with which an agent asks the user. Their calls are checked too.
        model: The model that an engine's retries ask. By default, the one that answered.
        return_report: Return `(response, report)` pairs. A stream is then read at once.
        release: "sentence" lets each sentence of a stream out once it has passed.
        check_arguments: Refuse an agent's tool call whose ids, addresses or amounts nothing gave.
            True for all its tools, or their names.
        max_refusals: How often in a row one tool is refused before the run is ended.
    """
    policy = Policy(
        on_fail=on_fail,
        max_retries=max_retries,
        question_tools=question_tools,
        release=release,
        **options,
    )
    if not isinstance(model, LLM | None):
        raise TypeError(f"model is {model!r}; pass a LlamaIndex LLM")
    tools = None
    if check_arguments:
        if isinstance(target, BaseQueryEngine | BaseChatEngine):
            raise TypeError("check_arguments is for agents; an engine calls no tools")
        tools = ToolGuard(
            policy.workspace,
            check_arguments=check_arguments,
            max_refusals=max_refusals,
            checker=policy.checker,
        )
        require_tools(target, check_arguments)
    guarded = _guarded(target, policy, model, tools)
    own = _answering_model(target, _MAX_DEPTH)
    if on_fail == "retry" and own is None and model is None:
        raise ValueError(
            f'on_fail="retry" must ask a model again, and {type(target).__name__} holds none; '
            "pass guard(engine, model=llm)"
        )
    for drafter in (own, model):
        if drafter is not None:
            policy.expect_drafter(model_name(drafter))
    tracing.install()
    return WithReport(guarded) if return_report else guarded


def _guarded(target: Any, policy: Policy, model: LLM | None, tools: ToolGuard | None) -> Any:
    if isinstance(target, BaseQueryEngine):
        return GuardedQueryEngine(target, policy, model)
    if isinstance(target, BaseChatEngine):
        return GuardedChatEngine(target, policy, model)
    if isinstance(target, AgentWorkflow):
        raise TypeError("guard the members: AgentWorkflow(agents=[guard(agent), ...])")
    if not isinstance(target, FunctionAgent | ReActAgent):
        raise TypeError(
            f"cannot guard a {type(target).__name__}; pass a query engine, a chat engine, a "
            "FunctionAgent or a ReActAgent"
        )
    if model is not None:
        raise TypeError("an agent retries with its own llm; leave model= out")
    return guarded_agent(target, policy, tools)


def _answering_model(holder: object, depth: int) -> LLM | None:
    """The model of the holder's synthesizer, else of an engine within it, else its own."""
    parts = list(getattr(holder, "__dict__", {}).values())
    for kind in (BaseSynthesizer, BaseQueryEngine | BaseChatEngine) if depth else ():
        for part in parts:
            if isinstance(part, kind) and (found := _answering_model(part, depth - 1)):
                return found
    return next((part for part in parts if isinstance(part, LLM)), None)
