"""What an answer's own code brings in, as against what it takes from the project."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.evidence.content import Content
from grounding_core.evidence.tools.actions import Action, ActionKind, actions_of
from grounding_core.evidence.tools.standard_names import standard
from grounding_core.evidence.workspace.definitions import (
    IDENTIFIER,
    find_definitions,
    parenthesised,
)
from grounding_core.model import Source, ToolCall
from grounding_core.text.answer import Answer
from grounding_core.text.markdown import Code
from grounding_core.text.ordered import preceding
from grounding_core.text.sentences import Sentence

STRING_OR_COMMENT = re.compile(
    r'"""(?s:.){0,4000}?"""|"(?:[^"\\\n]|\\.){0,400}+"|\'(?:[^\'\\\n]|\\.){0,400}+\''
    r"|(?:(?<!\S)#|//)[^\n]*+"
)
_BOUND = re.compile(r"\b(?:for|as|lambda) (\w++)|^[ \t]*+(\w++(?:, \w++){1,8}) =", re.MULTILINE)
_NUMBER = re.compile(r"(?<![\w.])\d{1,12}+(?:\.\d{1,6}+)?+")


def programs(answer: Answer) -> list[Code]:
    """The blocks that are labelled with a programming language."""
    return [code for code in answer.regions.code_blocks if code.language in standard("languages")]


def shell_blocks(answer: Answer) -> list[Code]:
    """The blocks that are labelled with a shell, or not at all."""
    shells = {"", *standard("shells")}
    return [code for code in answer.regions.code_blocks if code.language in shells]


def lead_in(answer: Answer, block: Code) -> Sentence | None:
    """The sentence just before a code block."""
    earlier = preceding(answer.sentences, block.outer.start, 1)
    return next((s for s in earlier if not answer.text[s.end : block.outer.start].strip()), None)


def without_strings(code: str) -> str:
    """Code with its strings and comments blank."""
    return STRING_OR_COMMENT.sub(lambda skipped: " " * len(skipped[0]), code)


def own_names(answer: Answer) -> frozenset[str]:
    """The names that an answer's code defines, binds or takes as parameters. Use it as a view."""
    names: set[str] = set()
    for code in (*answer.regions.code_blocks, *answer.regions.inline_code):
        for definition in find_definitions(code.text):
            names.add(definition.name)
            if definition.kind == "function":
                taken = parenthesised(code.text, definition.end) or (0, 0)
                names.update(IDENTIFIER.findall(code.text, *taken))
        for bound in _BOUND.finditer(code.text):
            names.update(IDENTIFIER.findall(bound[1] or bound[2]))
    return frozenset(names)


def file_changes(command: str) -> Iterator[Action]:
    """What a shell command would write to files, or move to them."""
    call = ToolCall(name="shell", arguments={"command": command.replace("git mv ", "mv ")})
    for action in actions_of(Content(Source(text="", tool_call=call))):
        if action.path and action.kind in (ActionKind.WRITE, ActionKind.EDIT):
            yield action


def numbers_in_blocks(answer: Answer) -> frozenset[float]:
    """The numbers in its code blocks. Use as a view."""
    blocks = answer.regions.code_blocks
    return frozenset(float(number) for block in blocks for number in _NUMBER.findall(block.text))
