"""The output parser that raises on fabrication."""

from __future__ import annotations

from typing import Any, Unpack

from langchain_core.output_parsers import BaseOutputParser, StrOutputParser
from langchain_core.output_parsers.base import BaseLLMOutputParser
from langchain_core.outputs import ChatGeneration, Generation
from pydantic import PrivateAttr

from grounding_core.runtime.options import Options
from grounding_core.runtime.policy import Policy
from grounding_core.text.model_output import answer_text
from grounding_core.turn import Turn
from grounding_lc.ambient import Lease
from grounding_lc.answers import Found, find_answer
from grounding_lc.errors import FabricationError
from grounding_lc.lineage import call_behind
from grounding_lc.runs import Run
from grounding_lc.turns import read_turn, without_stalling


class GroundedOutputParser(BaseOutputParser[Any]):
    """Takes the place of `StrOutputParser()`, and raises if the answer does not pass.

    It needs no other set-up: it finds the evidence of the chain that it runs in. It holds a
    stream back until the check is done, but `astream_events` still shows the model's raw tokens.

    Args:
        parser: Another parser, such as a JSON or Pydantic one, whose values are then checked.
        **options: See `grounding_core.runtime.options.Options`.

    Raises:
        FabricationError: A claim blocks the answer.
        UncheckedError: It could not be checked, and `on_unchecked` is not "warn".
    """

    _parser: BaseLLMOutputParser[Any] = PrivateAttr()
    _policy: Policy = PrivateAttr()
    _lease: Lease = PrivateAttr()

    def __init__(
        self, parser: BaseLLMOutputParser[Any] | None = None, **options: Unpack[Options]
    ) -> None:
        if not isinstance(parser, BaseLLMOutputParser | None):
            raise TypeError(f"parser is {parser!r}; pass an instance, such as JsonOutputParser()")
        if "on_fail" in options:
            raise TypeError("this parser always raises; for other actions use guard(on_fail=...)")
        super().__init__()
        self._parser = parser or StrOutputParser()
        self._policy = Policy(on_fail="raise", fabrication_error=FabricationError, **options)
        self._lease = Lease()

    @property
    def _type(self) -> str:
        return "grounded_output_parser"

    @property
    def OutputType(self) -> Any:
        return getattr(self._parser, "OutputType", Any)

    def get_format_instructions(self) -> str:
        """Those of the wrapped parser."""
        return self._parser.get_format_instructions()  # type: ignore[attr-defined,no-any-return]

    def parse(self, text: str) -> Any:
        return self.parse_result([Generation(text=text)])

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        parsed = self._parser.parse_result(result)
        self._policy.settle(self._turn(self._lease.current_run(), result[0], parsed))
        return parsed

    async def aparse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        parsed = await self._parser.aparse_result(result)
        run = self._lease.current_run()
        turn = await without_stalling(run, lambda: self._turn(run, result[0], parsed))
        await self._policy.asettle(turn)
        return parsed

    def _turn(self, run: Run | None, generation: Generation, parsed: object) -> Turn:
        reply = generation.message if isinstance(generation, ChatGeneration) else generation.text
        call = run and call_behind(run, reply)
        text = "" if parsed is None else answer_text(parsed)
        empty = None if text.strip() else find_answer(reply)
        found = Found(text, [call] if call else (), detail=empty.detail if empty else None)
        return read_turn(found, run, self._policy.instructions)
