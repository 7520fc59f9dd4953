"""What a tool call that succeeded makes real, though its output does not repeat it."""

from __future__ import annotations

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.file_names import is_file_name
from grounding_core.evidence.tools.names import keeps_notes, leaves
from grounding_core.evidence.tools.outcome import Outcome, outcome_of
from grounding_core.evidence.tools.purpose import purpose_of
from grounding_core.model import Source, ToolCall


def effects_of(content: Content) -> list[Source]:
    """What a call wrote or sent, and the files and options that its command took. Use as a view.

    A transcript shows all of this already.
    """
    call = content.source.tool_call
    if call is None:
        return []
    actions = [action for action in content.view(actions_of) if action.succeeded]
    effects = [
        Source(text=action.written, path=action.path)
        for action in actions
        if action.kind in (ActionKind.WRITE, ActionKind.EDIT) and action.written
    ]
    if accepted := _accepted_arguments(actions):
        effects.append(Source(text="\n".join(accepted)))
    if not effects and _is_write(call, actions) and content.view(outcome_of) is not Outcome.FAILED:
        lines = (f"{keys[-1].capitalize()}: {value}" for keys, value in leaves(call.arguments))
        effects.append(Source(text="\n".join(lines)))
    return effects


def _is_write(call: ToolCall, actions: list[Action]) -> bool:
    ran = any(action.kind is ActionKind.RUN for action in actions)
    return not ran and bool(purpose_of(call).families) and not keeps_notes(call)


def _accepted_arguments(actions: list[Action]) -> list[str]:
    # Any other word is the model's own, and a search succeeds whatever it looks for.
    parts = (action for action in actions if action.kind is not ActionKind.RUN)
    idle = {id(call) for action in parts for call in action.calls}
    words = [
        word.partition("=")[0] if word.startswith("-") else word
        for action in actions
        if action.kind is ActionKind.RUN
        for call in action.calls
        if id(call) not in idle and call.program not in ("echo", "printf", "test", "[")
        for word in call.words[1:]
        if " " not in word and (word.startswith("-") or is_file_name(word))
    ]
    defined = [word[2:] for word in words if word.startswith("-D") and word[2:].isidentifier()]
    return words + defined
