"""Changes to an answer or its evidence that must leave the verdict as it was."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Callable
from dataclasses import replace

from benchmarks.planting import Planted
from grounding_core import Source

Disguise = Callable[[Planted], Planted]

_UNIT = re.compile(r"%| (?:mg|days|minutes|hours|years|million|billion|percent)\b|")
_FULL_WIDTH = str.maketrans("0123456789", "０１２３４５６７８９")


def _answer(planted: Planted, before: str = "", after: str = "") -> Planted:
    case = replace(planted.case, answer=before + planted.case.answer + after)
    return Planted(case, planted.start + len(before), planted.end + len(before))


def _around_value(opening: str, closing: str, *, with_unit: bool = True) -> Disguise:
    def disguise(planted: Planted) -> Planted:
        text, start, end = planted.case.answer, planted.start, planted.end
        if with_unit:
            start -= text[start - 1 : start] in ("$", "£", "€")
            end = _UNIT.match(text, end).end()  # type: ignore[union-attr]
        if {text[start - 1 : start], text[end : end + 1]} & set("*_$`"):
            return planted  # the marks would run together
        answer = f"{text[:start]}{opening}{text[start:end]}{closing}{text[end:]}"
        shift = len(opening)
        return Planted(
            replace(planted.case, answer=answer), planted.start + shift, planted.end + shift
        )

    return disguise


def _value(planted: Planted) -> str:
    return planted.case.answer[planted.start : planted.end]


def _sources(planted: Planted, change: Callable[[Source], dict[str, object]]) -> Planted:
    sources = [source.model_copy(update=change(source)) for source in planted.case.sources]
    return planted._replace(case=replace(planted.case, sources=sources))


def _source_texts(change: Callable[[str], str]) -> Disguise:
    return lambda planted: _sources(planted, lambda source: {"text": change(source.text)})


def _in_ids(planted: Planted) -> Planted:
    digits = _value(planted).replace(",", "")
    return _sources(planted, lambda source: {"id": f"8b{digits}ea0f-{digits}-8d94-{source.id}"})


def _in_metadata(planted: Planted) -> Planted:
    return _sources(planted, lambda _: {"metadata": {"file_size": _value(planted), "rank": 3}})


def _with_ticket(planted: Planted) -> Planted:
    question = f"About ticket 48213 (order A-1001): {planted.case.question or 'please summarise.'}"
    return planted._replace(case=replace(planted.case, question=question))


def _with_table(planted: Planted) -> Planted:
    table = (
        "| Locker | Rent | Keys |\n|---|---|---|\n| Oak | $8.10 | 5051 |\n| Elm | $9.35 | 5072 |"
    )
    sources = [*planted.case.sources, Source(text=table)]
    return planted._replace(case=replace(planted.case, sources=sources))


def _full_width(planted: Planted) -> Planted:
    return planted._replace(
        case=replace(planted.case, answer=planted.case.answer.translate(_FULL_WIDTH))
    )


def _wrapped(text: str) -> str:
    return "\n".join(textwrap.fill(line, 72, break_on_hyphens=False) for line in text.split("\n"))


def _as_html(text: str) -> str:
    body = re.sub(r"(?<=\d) ", "&nbsp;", text.replace("&", "&amp;").replace("<", "&lt;"))
    return f"<div><script>var n = 41;</script><!-- 17 --><p>{body}</p></div>"


DISGUISES: dict[str, Disguise] = {
    "the digits in the sources' ids": _in_ids,
    "the digits in their metadata": _in_metadata,
    "a ticket number in the question": _with_ticket,
    "an unrelated table among the sources": _with_table,
    '"e.g." in an earlier paragraph': lambda at: _answer(at, "Hello (e.g. hi).\n\n"),
    "a fence that opens on a list line": lambda at: _answer(at, "1. ```sh\n   ls\n   ```\n\n"),
    "a numbered heading": lambda at: _answer(at, "## 2.1 Overview\n\n"),
    "the answer in HTML": lambda at: _answer(at, '<p style="color:#333333">', "</p>"),
    "the value in bold": _around_value("**", "**"),
    "the value in underscores": _around_value("__", "__"),
    "the value in backticks": _around_value("`", "`"),
    "the value in a tag": _around_value("<b>", "</b>"),
    "the value in LaTeX": _around_value("\\(", "\\)", with_unit=False),
    "full-width digits": _full_width,
    "hard wraps in the sources": _source_texts(_wrapped),
    "ligatures in the sources": _source_texts(lambda text: text.replace("fi", "ﬁ")),
    "the sources in HTML": _source_texts(_as_html),
}
