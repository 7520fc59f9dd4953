"""The error that LangChain code can catch by either of its names."""

from __future__ import annotations

from langchain_core.exceptions import OutputParserException

import grounding_core
from grounding_core import Report


class FabricationError(grounding_core.FabricationError, OutputParserException):
    """A claim blocks the answer. `report` says which; `observation` is the retry feedback."""

    def __init__(self, report: Report) -> None:
        grounding_core.FabricationError.__init__(self, report)
        self.observation = report.feedback()
        self.llm_output = report.answer
        self.send_to_llm = True
