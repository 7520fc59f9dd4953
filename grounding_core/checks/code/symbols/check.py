"""Functions, classes, members and keyword arguments: a name that the answer uses must be real."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import ClassVar

from grounding_core.checks.base import Context, Phase, Ruling, hard_if
from grounding_core.checks.code.cues import has_noun, is_linked
from grounding_core.checks.code.lines.resolve import view_file
from grounding_core.checks.code.lookup import (
    Presence,
    ReferenceCheck,
    Resolution,
    ruling_for,
    sees_whole_project,
)
from grounding_core.checks.code.own_code import own_names
from grounding_core.checks.code.paths.mentions import file_mentions
from grounding_core.checks.code.softening import for_missing_names, unseen_project
from grounding_core.checks.code.symbols.libraries import SOFTENERS, starts_at_library
from grounding_core.checks.code.symbols.mentions import (
    NameMention,
    block_calls,
    is_compound,
    name_mentions,
)
from grounding_core.checks.code.symbols.resolve import SymbolIndex, find_symbol, is_missing
from grounding_core.checks.code.symbols.signatures import (
    Members,
    class_behind,
    definitions,
    file_of,
    members,
    option_keys,
    parameters,
)
from grounding_core.checks.code.usage import proposed_names
from grounding_core.evidence.tools.standard_names import is_standard_name, is_standard_namespace
from grounding_core.model import Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, nearest, not_in_sources, with_nearest
from grounding_core.text.ordered import preceding, within
from grounding_core.text.spans import Span


class SymbolCheck(ReferenceCheck[NameMention]):
    """Looks each part of a dotted name up, then holds it against its class, file and signature."""

    name = "symbol"
    phase = Phase.NAME
    softeners = (
        *for_missing_names("symbol_unconfirmed"),
        unseen_project("symbol_unconfirmed"),
        *SOFTENERS,
    )
    codes: ClassVar[Mapping[str, str]] = {
        "symbol_found": "The name is defined or mentioned in the evidence.",
        "symbol_not_retrieved": "The name is in the workspace, but was not retrieved.",
        "symbol_unconfirmed": "The name is not in the evidence, but it may be a library's, or in "
        "code that an agent has not read.",
        "symbol_not_found": "The name is in neither the evidence nor the workspace.",
        "symbol_not_a_member": "The class, seen whole with its ancestors, has no such method.",
        "symbol_not_in_file": "The file, seen whole, does not hold the name said to be in it.",
        "symbol_unknown_argument": "The function takes no such keyword argument or option key.",
    }

    def find(self, answer: Answer) -> list[NameMention]:
        names = (mention for mention in answer.view(name_mentions) if not mention.is_key)
        return [*names, *answer.view(block_calls)]

    def rule_on(self, mention: NameMention, context: Context) -> list[Ruling]:
        if faults := list(_faults(mention, context)):
            return faults
        name = mention.names[-1]
        is_own = mention.in_block and name in context.answer.view(own_names)
        if is_own or name not in context.evidence.view(SymbolIndex):
            return []
        written = context.answer.text[mention.start : mention.end]
        return [ruling_for(self.name, mention, written, find_symbol(context, name))]


def _faults(mention: NameMention, context: Context) -> Iterator[Ruling]:
    """All that is wrong with a name and the call that follows it."""
    root, *rest = mention.names
    is_standard = rest and is_standard_namespace(root) and mention.owner in (None, root)
    if is_standard and not definitions(context, root, "type"):
        return
    unseen = _unseen_method(mention, context) if mention.in_block else _unseen(mention, context)
    if unseen and unseen.code != "symbol_not_retrieved":
        yield unseen
    elif not _is_exempt(mention.names[-1], context.answer):
        misplaced = None if mention.embedded else _not_a_member(mention, context)
        misplaced = misplaced or _not_in_file(mention, context)
        yield from filter(None, [misplaced or unseen])
        yield from () if misplaced else _unknown_arguments(mention, context)
    elif unseen:
        yield unseen


def _is_exempt(name: str, answer: Answer) -> bool:
    is_own = name in answer.view(own_names) or name in answer.view(proposed_names)
    return is_own or is_standard_name(name)


def _unseen(mention: NameMention, context: Context) -> Ruling | None:
    """The gravest of the parts that the evidence lacks."""
    index = context.evidence.view(SymbolIndex)
    rulings = (
        _unseen_part(mention, position, context)
        for position, name in enumerate(mention.names)
        if name not in index and not _is_exempt(name, context.answer)
    )
    return max(filter(None, rulings), key=lambda r: (r.status.hard, r.span.start), default=None)


def _unseen_part(mention: NameMention, position: int, context: Context) -> Ruling | None:
    name, is_last = mention.names[position], position == len(mention.names) - 1
    owner = members(context, mention.names[position - 1]) if position else None
    is_named = mention.called or has_noun(context.answer, mention, "symbol_nouns")
    is_word = len(name) > 3
    is_specific = (
        is_compound(name) or owner or (is_word and (is_named if is_last else name.istitle()))
    )
    if not is_specific and not (is_last and is_word and not mention.embedded):
        return None  # a variable of the answer's own, such as the `x` of `x.send()`
    found = find_symbol(context, name)
    if found.presence is Presence.MISSING:
        is_receiver = not is_last and name.islower()
        found = Resolution(
            Presence.MISSING if is_specific and not is_receiver else Presence.UNKNOWN,
            evidence=owner.source.quote() if owner and owner.closed else found.evidence,
            suggestions=(owner and nearest(name, owner.defined)) or found.suggestions,
        )
    return ruling_for("symbol", mention.parts[position], name, found)


def _unseen_method(call: NameMention, context: Context) -> Ruling | None:
    name, maker = call.names[-1], call.owner or ""
    if not maker or _is_exempt(name, context.answer):
        return None
    # A variable that the block does not bind is likely of the class that it is named after.
    made = class_behind(context, maker)
    likely = made or (maker.title().replace("_", "") if maker == call.names[0] else "")
    if not (owner := members(context, likely) if likely else None) or not is_missing(context, name):
        return None
    presence = Presence.MISSING if made and owner.closed else Presence.UNKNOWN
    found = Resolution(presence, None, owner.source.quote(), nearest(name, owner.defined))
    return ruling_for("symbol", call.parts[-1], f"{likely}.{name}", found)


def _not_a_member(mention: NameMention, context: Context) -> Ruling | None:
    """A real name that is put in the wrong class."""
    *_, receiver, name = ("", *mention.names)
    maker = mention.owner or (receiver if receiver[:1].isupper() and not mention.in_block else None)
    owner = class_behind(context, maker) if maker else None
    known = members(context, owner) if owner else None
    if not owner or not known or not known.closed or name in known.mentioned:
        return None
    suggestions = nearest(name, known.defined)
    message = with_nearest(f"{excerpt(owner)} has no member {excerpt(name)}", suggestions)
    # An attribute can be set from outside; a method that is defined elsewhere is not.
    status, shown = hard_if(definitions(context, name, "function")), known.source.quote()
    return Ruling(mention.parts[-1], status, "symbol_not_a_member", message, shown, suggestions)


def _file_said_to_hold(mention: NameMention, answer: Answer) -> tuple[str, bool] | None:
    """The file that the words beside a name put it in, and whether it is to be defined there."""
    files = [] if mention.embedded or mention.in_block else answer.view(file_mentions)
    name = Span(mention.start, mention.end + 2 * answer.text.startswith("()", mention.end))
    for file in within(files, Span(name.end, len(answer.text)), 1):
        is_defined = is_linked(answer, name, "defined_in", file)
        if is_defined or is_linked(answer, name, "found_in", file):
            return file.path, is_defined
    earlier = preceding(files, name.start, 1)
    return next(((f.path, True) for f in earlier if is_linked(answer, f, "defines", name)), None)


def _not_in_file(mention: NameMention, context: Context) -> Ruling | None:
    """A real name that is put in the wrong file."""
    if not (said := _file_said_to_hold(mention, context.answer)):
        return None
    name, (path, as_defined) = mention.names[-1], said
    file = view_file(path, context.evidence, context.workspace)
    if name in file.defined or (name in file.names and (not as_defined or file.passes_names_on)):
        return None
    known = definitions(context, name, "function", "type")
    homes = {at: found.quote() for found in known if (at := file_of(found))}
    is_absent = file.complete and name not in file.names
    if not is_absent and not (homes and as_defined):
        return None
    home = tuple(homes)[:1]
    hint = f"; it is defined in {excerpt(home[0])}" if home else ""
    verdict = "is not in" if is_absent else "is not seen to be defined in"
    message = f"{excerpt(name)} {verdict} {excerpt(path)}{hint}."
    status, quoted = hard_if(as_defined and file.lacks(name)), next(iter(homes.values()), None)
    return Ruling(mention.parts[-1], status, "symbol_not_in_file", message, quoted, home)


def _unknown_arguments(call: NameMention, context: Context) -> Iterator[Ruling]:
    """Keywords that the signature lacks, and keys that the type of its options does."""
    if not (call.keywords or call.option_keys) or starts_at_library(call, context):
        return
    answer, name = context.answer, call.names[-1]
    taken = (parameters if call.keywords else option_keys)(context, name)
    is_shown = call.keywords and name in context.evidence.view(SymbolIndex)
    for span in call.keywords or call.option_keys:
        keyword = answer.text[span.start : span.end]
        if keyword in answer.view(proposed_names) or (taken and keyword in taken.mentioned):
            continue
        if taken:
            status = hard_if(_rules_out(taken, keyword, call, context))
            near = nearest(keyword, taken.defined, cutoff=0)
            what = "argument" if call.keywords else "option"
            message = f"{excerpt(name)} takes no {what} {excerpt(keyword)}."
            yield Ruling(
                span, status, "symbol_unknown_argument", message, taken.source.quote(), near
            )
        elif is_shown and not call.in_block and len(keyword) > 3 and is_missing(context, keyword):
            yield Ruling(span, Status.UNVERIFIED, "symbol_unconfirmed", not_in_sources(keyword))


def _rules_out(taken: Members, keyword: str, call: NameMention, context: Context) -> bool:
    """Whether the definition that was seen is surely the one called, and surely all of it."""
    name, made = call.names[-1], class_behind(context, call.owner) if call.owner else None
    owner = members(context, made) if made else None
    is_this_one = len(call.names) == 1 or (owner is not None and name in owner.defined)
    is_unknown = is_missing(context, keyword)
    if is_this_one and taken.closed:
        return is_unknown or sees_whole_project(context)
    return is_unknown and sees_whole_project(context) and not call.in_block
