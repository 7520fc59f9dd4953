"""A chat model as the reviewer."""

from __future__ import annotations

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import ClassVar, TypeAlias, Unpack

from grounding_core.model import ReviewFailure
from grounding_core.review.base import BaseReviewer, Opinion, RoutingOptions
from grounding_core.review.cache import Cache, RecentReviews, key_of, recall
from grounding_core.review.calling import acall, call, failure_of, off_loop, rejects_request
from grounding_core.review.case import Case
from grounding_core.review.families import FamilyError, declared_families, families_of
from grounding_core.review.guard import Powers
from grounding_core.review.prompt import Prompt, write_prompt
from grounding_core.review.reply import BadReply, Reply, read_findings

ReviewFunction: TypeAlias = Callable[[str], str | Reply | Awaitable[str | Reply]]

_MOST_CALLS = 2


class ChatOptions(RoutingOptions, total=False):
    """The options of every chat reviewer, beside those that route answers to it.

    Attributes:
        family: The reviewer's family, where its name does not show it.
        drafter_family: The answering model's family, where its name does not show it.
        timeout: The seconds to wait for each reply, 60 by default; None for no limit.
        max_evidence_chars: More evidence than this, 48,000 by default, is chosen by relevance.
        strict: Block a material statement that is unsupported or overstated. Advice never blocks.
        appeals: Also review blocked answers, and lower a block on proof that code verifies.
        cache: A mapping of strings that keeps opinions, so that none is paid for twice. By
            default the last 1,000 are kept in memory; None keeps none.
    """

    family: str | None
    drafter_family: str | None
    timeout: float | None
    max_evidence_chars: int
    strict: bool
    appeals: bool
    cache: Cache | None


class ChatReviewer(BaseReviewer):
    """Asks a chat model for findings, with one repair try. A subclass makes the call."""

    _must_name_family: ClassVar[bool] = True

    def __init__(
        self, model: str | None, structured: bool = False, /, **options: Unpack[ChatOptions]
    ) -> None:
        self._structured = structured
        self._timeout = options.pop("timeout", 60.0)
        self._max_evidence_chars = options.pop("max_evidence_chars", 48_000)
        self._cache = options.pop("cache", RecentReviews())
        powers = Powers(
            blocks=True, strict=options.pop("strict", False), appeals=options.pop("appeals", False)
        )
        if self._timeout is not None and not self._timeout > 0:
            raise ValueError(f"timeout is {self._timeout}; pass seconds above 0, or None")
        if self._max_evidence_chars <= 0:
            raise ValueError(f"max_evidence_chars is {self._max_evidence_chars}; pass more than 0")
        families = declared_families(options.pop("family", None), "family") or families_of(model)
        drafters = declared_families(options.pop("drafter_family", None), "drafter_family")
        if not families and self._must_name_family:
            shows = f"its name, {model!r}, does not show it" if model else "it has no model name"
            raise FamilyError(
                f'the family of the reviewer is not known, as {shows}; pass family="llama" or '
                "the like"
            )
        super().__init__(model or "unnamed", families, drafters, powers, **options)  # type: ignore[misc]
        if drafters and (conflict := self._conflict(None)):
            raise FamilyError(conflict)

    @abstractmethod
    def _ask(self, prompt: Prompt) -> object:
        """The model's `Reply`, or its text."""

    async def _aask(self, prompt: Prompt) -> object:
        return await off_loop(partial(self._ask, prompt))

    def _opine(self, case: Case) -> Opinion | None:
        request, opinion = self._open(case)
        prompt = request
        while prompt and opinion:
            try:
                reply: object = call(partial(self._ask, prompt), self._timeout)
            except Exception as error:
                reply = error
            prompt = self._hear(reply, prompt, opinion)
        return self._remember(request, opinion)

    async def _aopine(self, case: Case) -> Opinion | None:
        request, opinion = await asyncio.to_thread(self._open, case)
        prompt = request
        while prompt and opinion:
            try:
                reply = await acall(partial(self._aask, prompt), self._timeout)
            except Exception as error:
                reply = error
            prompt = self._hear(reply, prompt, opinion)
        return self._remember(request, opinion)

    def _open(self, case: Case) -> tuple[Prompt | None, Opinion | None]:
        """What to ask, unless the opinion is known or the budget spent, and the opinion so far."""
        prompt = write_prompt(case, self._max_evidence_chars, structured=self._structured)
        known = recall(self._cache, self.model, prompt)
        if known or not self._budget.spend():
            return None, known
        return prompt, Opinion(omitted=prompt.omitted)

    def _remember(self, request: Prompt | None, opinion: Opinion | None) -> Opinion | None:
        if self._cache is not None and request and opinion and not opinion.failure:
            saved = opinion.as_review(self.model).model_dump_json()
            self._cache[key_of(self.model, request)] = saved
        return opinion

    def _hear(self, reply: object, prompt: Prompt, opinion: Opinion) -> Prompt | None:
        """Add a reply or an error to the opinion. Returns what to ask next, if anything."""
        opinion.calls += 1
        if isinstance(reply, Exception):
            again = _note_error(reply, prompt, opinion)
        else:
            again = _note_reply(reply, prompt, opinion)
        return again if again and opinion.calls < _MOST_CALLS and self._budget.spend() else None


def _note_error(error: Exception, prompt: Prompt, opinion: Opinion) -> Prompt | None:
    opinion.failure, opinion.detail = failure_of(error), f"{type(error).__name__}: {error}"
    if opinion.failure is ReviewFailure.UNREADABLE_REPLY:
        return prompt.repairing("it was cut off")
    if prompt.structured and rejects_request(error):
        return replace(prompt, structured=False)
    return None


def _note_reply(reply: object, prompt: Prompt, opinion: Opinion) -> Prompt | None:
    if isinstance(reply, str):
        reply = Reply(reply)
    if not isinstance(reply, Reply) or not isinstance(reply.text, str):
        problem = TypeError(f"the reviewer returned a {type(reply).__name__}; return the text")
        return _note_error(problem, prompt, opinion)
    opinion.served_model = reply.model or opinion.served_model
    opinion.add_tokens(reply.input_tokens, reply.output_tokens)
    try:
        opinion.findings = read_findings(reply, prompt.material)
    except BadReply as bad:
        opinion.failure, opinion.detail = bad.failure, str(bad)
        if bad.failure is ReviewFailure.REFUSED:
            return None
        opinion.detail = f"the reply could not be read, as {bad}"
        return prompt.repairing(str(bad))
    opinion.failure = opinion.detail = None
    return None


class Reviewer(ChatReviewer):
    """A second opinion from any function from a prompt to a model's reply.

    It misses what its model misses. The guard proves that a finding's quotes are real, not that
    the model read them rightly.

    Args:
        function: Takes the prompt and returns the text or a `Reply`. It may be async.
        model: The name of the model behind the function, from which its family is worked out.
        options: See `ChatOptions` and `RoutingOptions`.

    Raises:
        FamilyError: The family is not known, or is the same as `drafter_family`.
    """

    def __init__(
        self, function: ReviewFunction, *, model: str | None = None, **options: Unpack[ChatOptions]
    ) -> None:
        if not callable(function):
            raise TypeError(
                f"function is a {type(function).__name__}; pass a function from prompt to text, "
                "or wrap a framework's model in grounding_lc.Reviewer or grounding_li.Reviewer"
            )
        self._function = function
        super().__init__(model, **options)

    def _ask(self, prompt: Prompt) -> object:
        return self._function(str(prompt))


class UnnamedReviewer(Reviewer):
    """A bare function. It names no model, so its family is compared only if a reply names one."""

    _must_name_family = False
