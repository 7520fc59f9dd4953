"""An output parser that raises when a model's answer is not grounded."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Unpack

from llama_index.core.llms import ChatMessage
from llama_index.core.query_engine import CustomQueryEngine
from llama_index.core.types import BaseOutputParser

from grounding_core.runtime.policy import Options, Policy
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_li import tracing
from grounding_li.prompts import model_calls
from grounding_li.runs import read_run
from grounding_li.tracing import Step, StepKind

_OUTSIDE_A_CALL = (
    "parse() was called outside a model call, so there is no evidence; set the parser as the "
    "LLM's output_parser, or use grounding_core.check(answer, sources)"
)


class GroundedOutputParser(BaseOutputParser):
    """Raises `FabricationError` from the query whose answer the sources do not support.

    Set it as an LLM's `output_parser`. LlamaIndex then runs it on every step of a refined
    answer, does not run it for `llm.chat` or agents, and refuses to stream; `guard` has none
    of these limits. Calls that only rewrite a question, route it or rank nodes are not checked.

    Args:
        parser: A parser to run first. The values that it returns are checked, and returned.
    """

    def __init__(self, parser: BaseOutputParser | None = None, **options: Unpack[Options]) -> None:
        if not isinstance(parser, BaseOutputParser | None):
            raise TypeError(f"parser is {parser!r}; pass a LlamaIndex output parser, or none")
        if "on_fail" in options:
            raise TypeError("a parser always raises; for on_fail, use guard(engine, on_fail=...)")
        self._parser = parser
        self._policy = Policy(on_fail="raise", **options)
        tracing.install()

    def parse(self, output: str) -> Any:
        """The output, parsed if there is an inner parser, once it has passed the check."""
        step = tracing.current_step()
        if step is not None and not _is_answering(step):
            return output
        parsed = self._parser.parse(output) if self._parser else output
        turn = _turn(step, None if parsed is None else answer_text(parsed))
        with tracing.muted():
            self._policy.settle(turn)
        return parsed

    def format(self, query: str) -> str:
        """The prompt, with the inner parser's instructions."""
        return self._parser.format(query) if self._parser and _prepares_answer() else query

    def format_messages(self, messages: list[ChatMessage]) -> list[ChatMessage]:
        """The messages, with the inner parser's instructions."""
        answering = _prepares_answer()
        return self._parser.format_messages(messages) if self._parser and answering else messages


def _prepares_answer() -> bool:
    step = tracing.current_step()
    if step is not None and step.kind is StepKind.TEMPLATE and step.method.endswith("stream"):
        raise NotImplementedError(
            "LlamaIndex cannot stream through an output parser; remove GroundedOutputParser from "
            'the LLM and use guard(engine, on_fail="raise")'
        )
    return step is None or _is_answering(step)


def _is_answering(step: Step) -> bool:
    for outer in step.lineage():
        if outer.kind is StepKind.SYNTHESIS:
            return True
        if outer.kind in (StepKind.RETRIEVAL, StepKind.SELECTION, StepKind.MUTED):
            return False
        if outer.kind in (StepKind.QUERY, StepKind.CHAT):
            # LlamaIndex's own engines answer through a synthesizer; their other calls plan.
            stock = type(outer.instance).__module__.startswith("llama_index.")
            return isinstance(outer.instance, CustomQueryEngine) or not stock
    return True


def _turn(step: Step | None, answer: str | None) -> Turn:
    if step is None or not model_calls(step):
        return Turn(answer or "", None, detail=_OUTSIDE_A_CALL)
    run = _answering_run(step)
    synthesis = [
        s for s in step.lineage() if s.kind is StepKind.SYNTHESIS and "nodes" in s.arguments
    ]
    given = synthesis[0].arguments if synthesis else {}
    nodes = [*given.get("nodes", ()), *(given.get("additional_source_nodes") or ())]
    turn = read_run(run, answer, nodes)
    return replace(turn, numbering_known=turn.numbering_known and bool(nodes))


def _answering_run(step: Step) -> Step:
    """The nearest engine, or the chat engine that it serves; failing that, the outermost call."""
    run = step
    for outer in step.lineage():
        if outer.kind in (StepKind.TOOL, StepKind.AGENT):
            break
        if outer.kind is StepKind.CHAT:
            return outer
        if run.kind is StepKind.QUERY:
            break
        run = outer
    return run
