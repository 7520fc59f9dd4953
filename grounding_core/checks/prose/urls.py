"""Web addresses: a link must be one that the evidence holds."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import ClassVar
from urllib.parse import unquote

from grounding_core.checks.base import Check, Context, Flag, Phase, Softener
from grounding_core.evidence.content import Content
from grounding_core.evidence.index import EvidenceIndex
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.model import Claim, Evidence, Status
from grounding_core.text.answer import Answer
from grounding_core.text.lexicon import any_of
from grounding_core.text.markdown import find_urls
from grounding_core.text.messages import excerpt, nearest, not_in_sources
from grounding_core.text.phrases import word_set
from grounding_core.text.spans import Span

_SCHEME = re.compile(r"^(?:\w+://)?(?:www\.)?")
_QUERY_OR_FRAGMENT = re.compile(r"[?#]")
_LOCAL_OR_TEMPLATE = re.compile(
    r"^(?:localhost|127\.0\.0\.1|0\.0\.0\.0)\b|^$|\.\.\.|your[-_]|/:|\$"
)
_RESERVED_HOSTS = ("example.com", "example.org", "example.net")
_SAMPLE_HOST = re.compile(r"(?:[\w-]{1,63}\.){0,4}example\.(?:com|org|net)(?::\d{1,5})?")
_DOT_IN_WORD = re.compile(r"\.[a-z]{2}")
_TEMPLATE_OPENERS = ("<", "{")
_SEARCHED_PER_ANSWER = 200


def _has_other_query(flag: Flag[Span]) -> bool:
    return _page(_address(flag.claim.text)) in flag.context.evidence.view(_known_addresses)


def _is_sample(flag: Flag[Span]) -> bool:
    """Whether it is on a host that is reserved for examples, and that the evidence never uses."""
    address, evidence = _address(flag.claim.text), flag.context.evidence
    shown = _host(address) if evidence.view(is_about_code) else address
    known = map(_host, evidence.view(_known_addresses))
    return bool(_SAMPLE_HOST.fullmatch(shown)) and not any(map(_SAMPLE_HOST.fullmatch, known))


def _is_bare(url: str) -> bool:
    return _SCHEME.sub("", url.lower()) == url.lower()


def _may_be_a_name(flag: Flag[Span]) -> bool:
    return _is_bare(flag.claim.text) and "/" not in flag.claim.text


def _is_joined(flag: Flag[Span]) -> bool:
    return _in_parts(_address(flag.claim.text), flag.context.evidence)


class UrlCheck(Check[Span]):
    """Compares addresses without their scheme, "www.", letter case or closing slash."""

    name = "url"
    phase = Phase.ADDRESS
    codes: ClassVar[Mapping[str, str]] = {
        "url_found": "The address, or a page below it, is in the evidence.",
        "url_unconfirmed": "The evidence holds the page with another query or fragment, or holds "
        "its host and its path apart; or it is only a site's name.",
        "url_not_found": "The address is not in the evidence.",
    }
    softeners = (
        Softener("other_query", "only its query differs", _has_other_query, "url_unconfirmed"),
        Softener("sample_host", "its host is for examples", _is_sample, "url_unconfirmed"),
        Softener("joined_url", "the sources give it in parts", _is_joined, "url_unconfirmed"),
        Softener("site_name", "it may be a site's name", _may_be_a_name, "url_unconfirmed"),
    )

    def find(self, answer: Answer) -> Iterator[Span]:
        for url in sorted([*answer.regions.urls, *_without_scheme(answer)]):
            is_template = answer.text.startswith(_TEMPLATE_OPENERS, url.end)
            address = _address(answer.text[url.start : url.end])
            if not is_template and not _LOCAL_OR_TEMPLATE.search(address):
                yield url

    def judge(self, found: Sequence[Span], context: Context) -> Iterator[Claim]:
        known = context.evidence.view(_known_addresses)
        for number, url in enumerate(found):
            written = context.answer.text[url.start : url.end]
            address = _address(written)
            search = number < _SEARCHED_PER_ANSWER
            quoted = known.get(address) or (search and _spelled_out(address, context.evidence))
            if quoted:
                message = f"{excerpt(written)} is in the sources."
                yield self.claim(
                    context, url, Status.SUPPORTED, "url_found", message, evidence=[quoted]
                )
            elif _is_bare(written) and (context.workspace or context.evidence.view(is_about_code)):
                continue  # a module or a folder, which the checks of code look up
            elif address.partition("/")[0] not in _RESERVED_HOSTS or _host(address) in known:
                real = (quote.text for quote in known.values())
                suggestions = nearest(written, real) if search else ()
                status, code = Status.FABRICATED, "url_not_found"
                if not search:
                    status, code = Status.UNVERIFIED, "url_unconfirmed"
                message = not_in_sources(written, suggestions)
                yield self.claim(context, url, status, code, message, suggestions=suggestions)


@cache
def _bare_address() -> re.Pattern[str]:
    endings = any_of(word_set("names", "domain_endings"))
    host = rf"(?:[a-z0-9][a-z0-9-]{{0,62}}+\.){{1,5}}{endings}(?![\w@-]|\.\w)"
    return re.compile(rf"(?<![\w@./:\\-]){host}(?:/[\w./%#?=&-]{{0,200}}[\w/])?")


def _without_scheme(answer: Answer) -> Iterator[Span]:
    """Addresses such as "acme.com/help". With a capital, "Amazon.com" is a name."""
    if _DOT_IN_WORD.search(answer.prose):
        yield from (Span(*found.span()) for found in _bare_address().finditer(answer.prose))


def _address(url: str) -> str:
    return _SCHEME.sub("", unquote(url).lower()).rstrip("/")


def _page(address: str) -> str:
    return _QUERY_OR_FRAGMENT.split(address, maxsplit=1)[0].rstrip("/")


def _host(address: str) -> str:
    return _page(address).partition("/")[0]


def _urls_of(content: Content) -> list[Span]:
    return find_urls(content.text)


def _known_addresses(evidence: EvidenceIndex) -> dict[str, Evidence]:
    """Each address in the evidence, and its page and host, with where it stands."""
    known: dict[str, Evidence] = {}
    for source in evidence.supporting:
        for url in source.content.view(_urls_of):
            quoted = source.quote(*url)
            address = _address(quoted.text)
            for form in (address, _page(address), _host(address)):
                known.setdefault(form, quoted)
    return known


def _spelled_out(address: str, evidence: EvidenceIndex) -> Evidence | None:
    """Where the evidence has the address without a scheme, or as the start of a longer one."""
    whole = re.compile(rf"{re.escape(address)}(?![\w-]|\.\w)")
    for source in evidence.supporting:
        folded = source.content.folded
        for match in whole.finditer(folded):
            before = folded[match.start() - 1 : match.start()]
            if not (before.isalnum() or before == "-"):
                return source.quote(*match.span())
    return None


def _in_parts(address: str, evidence: EvidenceIndex) -> bool:
    """Whether the answer may have joined a real base address to a real relative link."""
    host, _, path = _page(address).partition("/")
    if not path or not _spelled_out(host, evidence):
        return False
    segments = path.split("/", maxsplit=8)
    for depth in range(len(segments)):
        base, rest = "/".join([host, *segments[:depth]]), "/".join(segments[depth:])
        texts = (source.content.folded for source in evidence.supporting)
        relative = rf"(?<![\w./])/{re.escape(rest)}(?![\w-])"  # slow to compile if long
        if any(f"/{rest}" in text and re.search(relative, text) for text in texts):
            return _spelled_out(base, evidence) is not None
    return False
