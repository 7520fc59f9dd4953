"""What an agent searched for. Those are the model's own words, and prove nothing."""

from __future__ import annotations

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.transcripts import notice
from grounding_core.text.spans import blank_out

_LONGEST_NOTICE = 600


def without_search_terms(content: Content) -> str:
    """A source's text, blank where it repeats what the model searched for. Use it as a view."""
    searches = [act for act in content.view(actions_of) if act.kind is ActionKind.SEARCH]
    if content.source.tool_call:
        empty = (act.output for act in searches if found_nothing(act, content.printed))
        return blank_out(content.text, empty)
    terms = (
        span
        for act in searches
        for word, span in zip(act.calls[0].words, act.calls[0].spans, strict=True)
        if word == act.pattern
    )
    return blank_out(content.text, terms)


def found_nothing(search: Action, text: str) -> bool:
    """Whether a search printed nothing, or only that it had no matches."""
    start, end = search.output
    if end - start > _LONGEST_NOTICE:
        return False
    printed = text[start:end].strip()
    return not printed or ("\n" not in printed and bool(notice("no_matches").search(printed)))
