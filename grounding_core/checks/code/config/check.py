"""Settings and environment variables: a key that the answer uses must be real."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from grounding_core.checks.base import Check, Context, Phase
from grounding_core.checks.code.config.keys import SettingsIndex
from grounding_core.checks.code.dashed_names import PhraseIndex, may_hold
from grounding_core.checks.code.foreign_names import FOREIGN_NAMES
from grounding_core.checks.code.paths.resolve import Presence, Resolution
from grounding_core.checks.code.symbols.mentions import (
    NameMention,
    name_mentions,
    names_defined_in_blocks,
)
from grounding_core.checks.code.symbols.resolve import SymbolIndex, resolve_symbol
from grounding_core.checks.code.usage import proposed_names, usage_of
from grounding_core.evidence.tools.activity import is_exploring
from grounding_core.evidence.tools.standard_names import is_standard_name
from grounding_core.model import Claim, Status
from grounding_core.text.answer import Answer
from grounding_core.text.messages import excerpt, not_in_sources

_SUGGESTED_PER_ANSWER = 200


class ConfigCheck(Check[NameMention]):
    """Looks a key up in settings files by its dotted path, and in code and prose as written."""

    name = "config"
    softeners = FOREIGN_NAMES
    phase = Phase.LOCATION
    codes: ClassVar[Mapping[str, str]] = {
        "config_found": "The key or variable is in the evidence.",
        "config_not_retrieved": "The key is in the workspace, but was not retrieved.",
        "config_unconfirmed": "The evidence holds the key's parts, but not joined in this way; or "
        "the key may be in files that an agent has not read.",
        "config_not_found": "The key or variable is in neither the evidence nor the workspace.",
    }

    def find(self, answer: Answer) -> list[NameMention]:
        names = answer.view(name_mentions)
        return [name for name in names if name.is_key or (len(name.parts) > 1 and not name.called)]

    def judge(self, found: Sequence[NameMention], context: Context) -> Iterator[Claim]:
        answer = context.answer
        resolved: dict[str, Resolution] = {}
        for mention in found:
            key = answer.text[mention.start : mention.end]
            if context.claimed(mention) or not (mention.is_key or _is_setting(key, context)):
                continue
            if key not in resolved:
                resolved[key] = _resolve(key, context, len(resolved) < _SUGGESTED_PER_ANSWER)
            if resolved[key].presence is Presence.SEEN:
                yield self._claim(mention, resolved[key], Status.SUPPORTED, "config_found", context)
            elif not _is_exempt(key, answer) and usage_of(answer, mention).is_claim:
                yield self._flag(mention, resolved[key], context)

    def _flag(self, mention: NameMention, found: Resolution, context: Context) -> Claim:
        if found.presence is Presence.EXISTS:
            return self._claim(mention, found, Status.UNVERIFIED, "config_not_retrieved", context)
        sees_all = context.workspace or found.evidence or not context.evidence.view(is_exploring)
        asserted = usage_of(context.answer, mention).asserts
        if found.presence is Presence.MISSING and sees_all and asserted:
            return self._claim(mention, found, Status.FABRICATED, "config_not_found", context)
        return self._claim(mention, found, Status.UNVERIFIED, "config_unconfirmed", context)

    def _claim(
        self, mention: NameMention, found: Resolution, status: Status, code: str, context: Context
    ) -> Claim:
        key = context.answer.text[mention.start : mention.end]
        message = {
            Presence.SEEN: f"{excerpt(key)} is in the sources.",
            Presence.EXISTS: f"{excerpt(key)} is in the workspace, but it was not retrieved.",
        }.get(found.presence) or not_in_sources(key, found.suggestions)
        evidence = [found.evidence] if found.evidence else []
        return self.claim(
            context,
            mention,
            status,
            code,
            message,
            evidence=evidence,
            suggestions=found.suggestions,
        )


def _is_setting(name: str, context: Context) -> bool:
    """Whether a dotted name that the answer does not call a key starts at a section of settings."""
    root = name.partition(".")[0]
    symbols = context.evidence.view(SymbolIndex)
    if root not in symbols or root in ("self", "this") or context.evidence.view(is_exploring):
        return False
    return context.evidence.view(SettingsIndex).is_section(root) and not symbols.definitions(root)


def _is_exempt(key: str, answer: Answer) -> bool:
    last = key.rpartition(".")[2].rpartition("-")[2]
    is_own = last in answer.view(proposed_names) or key in answer.view(names_defined_in_blocks)
    return is_own or is_standard_name(key)


def _resolve(key: str, context: Context, suggest: bool) -> Resolution:
    evidence, workspace = context.evidence, context.workspace
    if key.isidentifier():
        found = resolve_symbol(key, evidence, workspace, suggest=suggest)
        if found.presence is Presence.MISSING and _is_derived(key, context):
            return Resolution(Presence.UNKNOWN, suggestions=found.suggestions)
        return found
    settings, phrases = evidence.view(SettingsIndex), evidence.view(PhraseIndex)
    if shown := phrases.find(key) or settings.find(key):
        return Resolution(Presence.SEEN, key, shown)
    parts = [_resolve_part(part, context) for part in key.split(".")]
    suggestions = settings.nearest(key) or phrases.nearest(key) if suggest else ()
    if Presence.MISSING in parts:
        return Resolution(Presence.MISSING, suggestions=suggestions)
    presence = Presence.EXISTS if Presence.EXISTS in parts else Presence.UNKNOWN
    return Resolution(presence, suggestions=suggestions)


def _resolve_part(part: str, context: Context) -> Presence:
    evidence, workspace = context.evidence, context.workspace
    if (
        part.isdigit()
        or evidence.view(PhraseIndex).find(part)
        or evidence.view(SettingsIndex).find(part)
    ):
        return Presence.SEEN
    if "-" in part and workspace and may_hold(workspace, part):
        return Presence.EXISTS
    return resolve_symbol(part.replace("-", "_"), evidence, workspace, suggest=False).presence


def _is_derived(variable: str, context: Context) -> bool:
    """Whether a framework may make the variable from a key, as APP_PORT from `port`."""
    symbols = context.evidence.view(SymbolIndex)
    prefix, _, rest = variable.partition("_")
    if variable.lower() in symbols or variable.upper() in symbols:
        return True
    if f"{prefix}_" in symbols and (rest.lower() in symbols or rest in symbols):
        return True
    dotted = variable.lower().replace("__", ".")
    settings = context.evidence.view(SettingsIndex)
    return any(
        settings.find(key)
        for key in (dotted, dotted.replace("_", "."), dotted.replace("_", ".", 1))
    )
