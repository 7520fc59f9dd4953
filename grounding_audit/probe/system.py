"""Asks the user's own chain or engine, and sees what it retrieved."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from grounding_audit.files import InputError
from grounding_audit.probe.arms import Exchange
from grounding_audit.probe.journal import Journal
from grounding_audit.probe.questions import Question
from grounding_audit.probe.retrieval import retrieved_sources
from grounding_audit.probe.speaker import ModelError, OnProgress
from grounding_audit.saving import fingerprint
from grounding_core import Report, Source
from grounding_core.text.model_output import answer_text

_Reply: TypeAlias = tuple[str, Sequence[Source]]
_WHAT_TO_PASS = (
    "pass a LangChain chain, a LlamaIndex query engine, or a function from a question to "
    "(answer, sources)"
)


class System:
    """A LangChain chain, a LlamaIndex query engine, or a function to `(answer, sources)`."""

    def __init__(self, system: Any, name: str) -> None:
        self._system = system
        self._name = name
        self._ask: Callable[[Any, str], _Reply]
        if hasattr(system, "invoke"):
            self._ask = _ask_chain
        elif hasattr(system, "query"):
            self._ask = _ask_engine
        elif callable(system):
            self._ask = _ask_function
        else:
            raise TypeError(f"the system is a {type(system).__name__}; {_WHAT_TO_PASS}")

    def answer(
        self, questions: Sequence[Question], journal: Journal, on_progress: OnProgress | None
    ) -> list[Exchange]:
        """The system's answer to each question, asking only what the journal lacks."""
        exchanges = []
        for done, question in enumerate(questions):
            if (key := fingerprint("system", self._name, question.text)) not in journal:
                if on_progress:
                    on_progress(done, len(questions))
                answer, sources = self._reply(question.text)
                journal[key] = [answer, [source.model_dump() for source in sources]]
            answer, saved = journal[key]
            exchanges.append(Exchange(question, list(map(Source.model_validate, saved)), [answer]))
        return exchanges

    def _reply(self, question: str) -> _Reply:
        try:
            return self._ask(self._system, question)
        except InputError:
            raise
        except Exception as error:
            raise ModelError(self._name, error) from error


def _ask_chain(chain: Any, question: str) -> _Reply:
    from grounding_lc import GroundingCallbackHandler

    handler = GroundingCallbackHandler()
    chain.invoke(_chain_input(chain, question), config={"callbacks": [handler]})
    return _captured(handler.last)


def _chain_input(chain: Any, question: str) -> object:
    keys = list(chain.get_input_jsonschema().get("properties", ()))
    if keys == ["messages"]:
        return {"messages": [{"role": "user", "content": question}]}
    return {keys[0]: question} if len(keys) == 1 and keys != ["root"] else question


def _ask_engine(engine: Any, question: str) -> _Reply:
    from grounding_li import GroundingCallbackHandler

    handler = GroundingCallbackHandler()
    with handler:
        str(engine.query(question))  # drains a streamed answer
    return _captured(handler.last)


def _captured(report: Report | None) -> _Reply:
    if report is None or (report.failure and not report.sources):
        cause = report.detail if report else "no answer was seen"
        raise InputError(f"the system's run could not be followed ({cause}); {_WHAT_TO_PASS}")
    return report.answer, report.sources


def _ask_function(function: Any, question: str) -> _Reply:
    reply = function(question)
    if not isinstance(reply, tuple) or len(reply) != 2:
        raise InputError(f"the system returned a {type(reply).__name__}; return (answer, sources)")
    return answer_text(reply[0]), retrieved_sources(reply[1])
