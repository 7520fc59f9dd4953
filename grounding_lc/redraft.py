"""Finds the part of a chain that a retry may run again: the model, and what parses its reply."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.language_models import BaseLanguageModel
from langchain_core.messages import BaseMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import (
    Runnable,
    RunnableAssign,
    RunnableLambda,
    RunnableParallel,
    RunnableSequence,
    RunnableWithFallbacks,
)
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.tools import BaseTool

from grounding_lc.outputs import answer_in, with_answer, with_entry
from grounding_lc.parser import GroundedOutputParser

AnyRunnable = Runnable[Any, Any]


@dataclass(frozen=True, slots=True)
class Tail:
    """The end of a chain, from the answering model on.

    Attributes:
        keys: The path in the chain's output to what `runnable` returns. None for a model that
            was given apart from the chain, whose reply takes the place of the answer.
    """

    runnable: AnyRunnable
    keys: tuple[str, ...] | None = ()

    def put(self, output: Any, answer_key: str | None, new: Any) -> Any:
        """The chain's output as it is after this tail returned something new."""
        if self.keys is not None:
            return _nested(output, self.keys, new)
        old = answer_in(output, answer_key)
        if isinstance(new, BaseMessage) and not isinstance(old, str | BaseMessage):
            raise TypeError(
                f"the chain's answer is a {type(old).__name__} and model= gave a message; "
                "pass model=model | parser"
            )
        return with_answer(output, answer_key, new)


def _nested(output: Any, keys: Sequence[str], new: Any) -> Any:
    return with_entry(output, keys[0], _nested(output[keys[0]], keys[1:], new)) if keys else new


def retry_tail(chain: AnyRunnable, model: AnyRunnable | None) -> Tail:
    """What a retry runs. Raises ValueError, with the fix, if the chain cannot be retried."""
    if any(isinstance(part, GroundedOutputParser) for part in _parts(chain)):
        raise ValueError(
            "the chain's GroundedOutputParser would raise before guard could retry; use the "
            "plain parser, since guard does the same check"
        )
    if tail := Tail(model, keys=None) if model is not None else find_tail(chain):
        return tail
    raise ValueError(
        f'on_fail="retry" calls only the answering model again, and cannot reach it in this '
        f"{type(chain).__name__}. Pass it as model=..., guard the inner `prompt | model | parser`, "
        "or, for an agent, use GroundingMiddleware"
    )


def find_tail(chain: AnyRunnable) -> Tail | None:
    """The chain's last model and the steps after it, unless they retrieve or call tools."""
    if _is_model(chain):
        return Tail(chain)
    if isinstance(chain, RunnableBindingBase):
        tail = find_tail(chain.bound)
        if tail and (settings := chain.config.get("configurable")):
            return replace(tail, runnable=tail.runnable.with_config(configurable=settings))
        return tail
    if isinstance(chain, RunnableAssign):
        return find_tail(chain.mapper)
    if isinstance(chain, RunnableParallel):
        answering = [(key, step) for key, step in chain.steps__.items() if _has_model(step)]
        tail = find_tail(answering[0][1]) if len(answering) == 1 else None
        return tail and replace(tail, keys=(answering[0][0], *(tail.keys or ())))
    return _sequence_tail(chain.steps) if isinstance(chain, RunnableSequence) else None


def _sequence_tail(steps: Sequence[AnyRunnable]) -> Tail | None:
    at = max((at for at, step in enumerate(steps) if _has_model(step)), default=None)
    if at is None:
        return None
    after = steps[at + 1 :]
    if any(isinstance(part, BaseTool | BaseRetriever) for step in after for part in _parts(step)):
        return None
    if _is_model(steps[at]):
        return Tail(steps[at].pipe(*after) if after else steps[at])
    tail = find_tail(steps[at])
    if tail is None or not after:
        return tail
    # Later steps read the whole dict, and a retry has only the entry that the model fills.
    return None if tail.keys else Tail(tail.runnable.pipe(*after))


def _is_model(step: AnyRunnable) -> bool:
    """Whether a step takes the prompt itself, and hands it straight to a model."""
    if isinstance(step, BaseLanguageModel) or type(step).__name__ == "_ConfigurableModel":
        return True
    if isinstance(step, RunnableParallel):  # with_structured_output(include_raw=True)
        return all(map(_is_model, step.steps__.values()))
    wrappers = (RunnableBindingBase, RunnableWithFallbacks, DynamicRunnable)
    if isinstance(step, RunnableSequence):
        return _is_model(step.first) and all(map(_only_parses, step.steps[1:]))
    return isinstance(step, wrappers) and all(map(_is_model, _children(step)))


def _only_parses(step: AnyRunnable) -> bool:
    acting = (BaseLanguageModel, BaseTool, BaseRetriever)
    return not any(isinstance(part, acting) for part in _parts(step))


def _has_model(step: AnyRunnable) -> bool:
    return any(map(_is_model, _parts(step)))


def _parts(runnable: AnyRunnable) -> Iterator[AnyRunnable]:
    seen, waiting = {id(runnable)}, [runnable]
    while waiting:
        yield (part := waiting.pop())
        for child in _children(part):
            if id(child) not in seen:
                seen.add(id(child))
                waiting.append(child)


def _children(runnable: AnyRunnable) -> Sequence[AnyRunnable]:
    if isinstance(runnable, RunnableSequence):
        return runnable.steps
    if isinstance(runnable, RunnableParallel):
        return list(runnable.steps__.values())
    if isinstance(runnable, RunnableWithFallbacks):
        return list(runnable.runnables)
    if isinstance(runnable, RunnableLambda):
        return runnable.deps
    inner = map(getattr(runnable, "__dict__", {}).get, ("bound", "mapper", "default"))
    return [child for child in inner if isinstance(child, Runnable)]
