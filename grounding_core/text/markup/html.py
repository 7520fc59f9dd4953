"""HTML: tags, entities, and what a browser would not show."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator
from functools import cache

from grounding_core.text.cues import pooled
from grounding_core.text.edits import Edit
from grounding_core.text.lexicon import any_of

_ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}\d{0,2}|#\d{2,6}|#x[0-9A-Fa-f]{2,5});")
_ADDRESS = re.compile(r"""\shref=["']([^"'#][^"']*+)""")
_CITED = re.compile(r"""\s(?:doc|document|source|id)=["']([^"'\[\]]{1,100}+)""")
_RAISED = re.compile(r"\[?(\d[\d, -]{0,20}+)\]?</sup>")
_POWER_OF = re.compile(r"(?:(\d)|\b(?:[ckm]?m|ft|in))$")
_PRICE = re.compile(r"[$€£](?:<[^<>]*+>)*+[\d,]++(?:<[^<>]*+>)*+$")
_LONGEST_PRICE = 100
_LONGEST_BLOCK_GAP = 200
_OPENS = {"li": "\n- ", "tr": "\n|", "td": " ", "th": " "}
_CLOSES = {"td": " |", "th": " |", "tr": "", "li": ""}


@cache
def _tags() -> re.Pattern[str]:
    names = any_of((*pooled("markup", "inline_tags"), *pooled("markup", "block_tags")))
    attributes = r"""(?:\s++[\w:-]++(?:=(?:"[^"<]*+"|'[^'<]*+'|[^\s<>]++))?){0,40}+\s*+/?>"""
    return re.compile(
        rf"<(?:(?P<unseen>!--|(?:script|style){attributes})|!doctype [^<>]*+>"
        rf"|(?P<closing>/?)(?P<name>{names}){attributes})",
        re.IGNORECASE,
    )


def html_edits(text: str) -> Iterator[Edit]:
    """Blocks become lines, tables become rows of `|`, and a link keeps its address."""
    for entity in _ENTITY.finditer(text) if "&" in text else ():
        yield (*entity.span(), html.unescape(entity[0]))
    position, cited, unclosed = 0, "", set[str]()
    while "<" in text and (tag := _tags().search(text, position)):
        name, position = (tag["name"] or "").lower(), tag.end()
        if tag["unseen"]:
            closer = "-->" if tag["unseen"] == "!--" else f"</{tag[0][1:-1].split()[0]}>"
            if closer in unclosed or (end := text.find(closer, position)) < 0:
                unclosed.add(closer)
            else:
                position = end + len(closer)
                yield tag.start(), position, " "
        elif name == "cite":
            opening, cited = (cited, "") if tag["closing"] else _cite_marks(tag[0])
            yield (*tag.span(), opening)
        elif name == "sup" and (raised := _RAISED.match(text, position)):
            position = raised.end()
            if len(raised[1]) == 2 and _PRICE.search(
                text, max(tag.start() - _LONGEST_PRICE, 0), tag.start()
            ):
                yield tag.start(), position, f".{raised[1]}"
                continue
            yield (
                tag.start(),
                position,
                _raised(text[max(tag.start() - 4, 0) : tag.start()], raised[1]),
            )
        elif name == "a" and (address := _ADDRESS.search(text, *tag.span())):
            yield from ((tag.start(), address.start(1), "("), (address.end(1), position, ") "))
        else:
            yield _tag_edit(tag, name)


def _tag_edit(tag: re.Match[str], name: str) -> Edit:
    if name not in pooled("markup", "block_tags"):
        return (*tag.span(), "")
    # The white space that lays out the markup would part a row's cells.
    following = tag.string[tag.end() : tag.end() + _LONGEST_BLOCK_GAP]
    end = tag.end() + len(following) - len(following.lstrip())
    if name == "br" and tag.string.startswith(
        "|", tag.string.rfind("\n", max(tag.start() - 2000, 0), tag.start()) + 1
    ):
        return tag.start(), end, "; "
    if tag["closing"]:
        return tag.start(), end, _CLOSES.get(name, "\n")
    return tag.start(), end, _OPENS.get(name, "\n# " if name[1:].isdigit() else "\n")


def _cite_marks(opening: str) -> tuple[str, str]:
    """A tag that names a document holds its words; one with an index, the model's own."""
    if opening.lower() == "<cite>":
        return "[", "]"
    named = _CITED.search(opening)
    return ('"', f'" [{named[1]}]') if named else ("", "")


def _raised(before: str, digits: str) -> str:
    power = _POWER_OF.search(before)
    if power is None:
        return f"[{digits}]"
    return f"^{digits}" if power[1] else {"2": "²", "3": "³"}.get(digits, digits)
