"""The error that LangChain code can catch by either of its names."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from langchain_core.exceptions import ModelError, OutputParserException

import grounding_core
from grounding_core import Report


class FabricationError(grounding_core.FabricationError, OutputParserException):
    """A claim blocks the answer. `report` says which; `observation` is the retry feedback."""

    def __init__(self, report: Report) -> None:
        grounding_core.FabricationError.__init__(self, report)
        self.observation = report.feedback()
        self.llm_output = report.answer
        self.send_to_llm = True


class _Final:
    """The same errors as model errors, which LangChain's retry middleware does not swallow."""

    class FabricationError(FabricationError, ModelError):
        pass

    class UncheckedError(grounding_core.UncheckedError, ModelError):
        pass


@contextmanager
def not_retried() -> Iterator[None]:
    """Makes our errors end an agent's run, whatever retries its steps."""
    try:
        yield
    except ModelError:
        raise
    except grounding_core.FabricationError as error:
        raise _Final.FabricationError(error.report) from None
    except grounding_core.UncheckedError as error:
        raise _Final.UncheckedError(error.report) from None
