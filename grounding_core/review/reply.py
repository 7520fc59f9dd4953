"""Reads findings out of whatever a chat reviewer replied."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import islice

from grounding_core.model import Finding, FindingKind, ReviewFailure
from grounding_core.text.finish_reasons import kind_of_stop
from grounding_core.text.lexicon import any_of, lexicon
from grounding_core.text.markdown import read_regions
from grounding_core.text.messages import excerpt
from grounding_core.text.words import fold

_FINDINGS_KEY = re.compile(r'(?<!\\)"findings"\s*+:\s*+', re.IGNORECASE)
_FENCED = re.compile(r"```(?:json)?+(.*)```", re.DOTALL | re.IGNORECASE)
_KIND_JOINT = re.compile(r"[\s-]+")
_KINDS = {kind.value: kind for kind in FindingKind}
_DECODER = json.JSONDecoder(strict=False)  # models break lines inside strings
_LISTS_READ = 20
_REFUSAL_OPENING_CHARS = 200
_EXPLANATION_CHARS = 400


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's text with what its client knows. A reviewer's function may return just the text.

    Attributes:
        model: The model that really replied, which a gateway may have swapped.
        stop_reason: The provider's word for why it stopped, such as "length" or "refusal".
    """

    text: str
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    stop_reason: str | None = None


class BadReply(Exception):
    """A reply holds no opinion."""

    def __init__(self, problem: str, failure: ReviewFailure = ReviewFailure.UNREADABLE_REPLY):
        super().__init__(problem)
        self.failure = failure


def read_findings(reply: Reply, material: str) -> list[Finding]:
    """The findings in a reply to some material, still unverified.

    Raises:
        BadReply: It is a refusal, is cut off or has no list of findings.
    """
    stop_reason = (reply.stop_reason or "").lower()
    if kind_of_stop(stop_reason) == "filtered":
        raise BadReply(f"the model declined ({stop_reason}): {reply.text}", ReviewFailure.REFUSED)
    if kind_of_stop(stop_reason) == "cut_off":
        # Clients mend cut-off JSON, which can turn half a finding into none.
        raise BadReply("it was cut off at the model's limit on output tokens")
    text = reply.text.strip()
    lists = _whole(text) or _among_chatter(read_regions(text).visible.strip(), material)
    findings = [_finding(item) for items in lists for item in items]
    if findings and all(finding.kind is None for finding in findings):
        raise BadReply('no finding has a "quote" and a known "kind"')
    return findings


def _whole(text: str) -> list[list[object]]:
    """The list of a reply that is nothing but JSON, fenced or not."""
    fenced = _FENCED.fullmatch(text)
    try:
        value = _DECODER.decode(fenced[1] if fenced else text)
        if isinstance(value, dict):
            value = value.get("findings")
        if isinstance(value, str):  # tool calls sometimes hold the list as a string
            value = _DECODER.decode(value)
    except (ValueError, RecursionError):
        return []
    return [value] if isinstance(value, list) else []


def _among_chatter(text: str, material: str) -> list[list[object]]:
    lists = _whole(text) or list(_lists(text, material))
    if not any(lists) and _refusal().search(fold(text[:_REFUSAL_OPENING_CHARS])):
        raise BadReply(f"the model declined: {text}", ReviewFailure.REFUSED)
    if not lists:
        raise BadReply('it holds no JSON object with a "findings" list')
    return lists


def _lists(text: str, material: str) -> Iterator[list[object]]:
    """Every list of findings, so that an empty one cannot hide another."""
    planted = "".join(material.split())
    for key in islice(_FINDINGS_KEY.finditer(text), _LISTS_READ):
        try:
            value, end = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            raise BadReply("its JSON is broken or cut off") from None
        # The reviewer may be repeating a reply that the answer or a source offered it.
        if isinstance(value, list) and "".join(text[key.start() : end].split()) not in planted:
            yield value


def _finding(item: object) -> Finding:
    if not isinstance(item, Mapping):
        return Finding(kind=None, quote=item if isinstance(item, str) else "")
    kind, quote, source_quote, working, explanation = (
        value if isinstance(value := item.get(key), str) else ""
        for key in ("kind", "quote", "source_quote", "working", "explanation")
    )
    return Finding(
        kind=_KINDS.get(_KIND_JOINT.sub("_", kind.strip().lower())) if quote else None,
        quote=quote,
        source_quote=source_quote or None,
        explanation=excerpt(explanation, _EXPLANATION_CHARS) or None,
        material=str(item.get("material")).lower() != "false",
        working=working or None,
    )


@cache
def _refusal() -> re.Pattern[str]:
    return re.compile(rf"\b{any_of(lexicon('review')['refusals'])}\b(?! (?:find|see|spot)\b)")
