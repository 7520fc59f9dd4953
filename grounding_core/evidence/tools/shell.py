"""Splits a shell command line into its programs and their arguments, forgiving bad syntax."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache

from grounding_core.evidence.tools.file_names import name_of
from grounding_core.evidence.tools.names import word_set
from grounding_core.text.lexicon import lexicon
from grounding_core.text.spans import Span

_TOKEN = re.compile(
    r"(?P<skip>[ \t\r]++|\\\r?\n|#[^\n]*+)"
    r"|(?P<heredoc><<-?[ \t]*+['\"]?(?P<delimiter>\w++)['\"]?)"
    r"|(?P<redirect>[\d&]?>>?+(?:&\d)?|<)"
    r"|(?P<operator>&&|\|\||[|;&\n()])"
    r"""|(?P<word>(?:[^\s'"\\|;&<>()]++|\\[^\n]|'[^']*+'|"(?:[^"\\]++|\\.)*+")++|.)""",
    re.DOTALL,
)
_QUOTED = re.compile(r"""'([^']*+)'|"((?:[^"\\]++|\\.)*+)\"""", re.DOTALL)
_ASSIGNMENT_OR_DURATION = re.compile(r"\w+=.*|\d+[smh]?|-.*", re.DOTALL)
_PYTHON = re.compile(r"python[\d.]*|py")


@dataclass(slots=True)
class Call:
    """One program in a command line.

    Attributes:
        words: The program and its arguments, unquoted.
        spans: Where each word stands.
        piped: Whether it reads the output of the call before it.
        target: The file that its output is sent to.
        appends: Whether that output is added to the file's end.
        heredoc: The text that it is given to read.
    """

    words: list[str] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    piped: bool = False
    target: str | None = None
    appends: bool = False
    heredoc: Span | None = None

    @property
    def program(self) -> str:
        """The program's name, without its folder, or the extension that Windows gives it."""
        return _program(self.words[0]) if self.words else ""

    @property
    def operands(self) -> list[str]:
        """The arguments that are not options."""
        return [word for word in self.words[1:] if not word.startswith("-")]

    def has_flag(self, letter: str) -> bool:
        """Whether a one-letter option is given, alone or in a group such as -rn."""
        return any(word[:1] == "-" and word[1:2] != "-" and letter in word for word in self.words)


@lru_cache(maxsize=256)
def _program(word: str) -> str:
    name = name_of(word.replace("\\", "/"))
    return name[:-4] if name.endswith((".exe", ".bat", ".cmd")) else name


def read_command(
    text: str, start: int = 0, end: int | None = None, *, one_line: bool = False
) -> tuple[list[Call], int]:
    """The calls in `text[start:end]`, and where they end.

    With `one_line`, reading stops at the first line break that the shell would stop at.
    """
    end = len(text) if end is None else end
    calls = [Call()]
    heredocs: list[tuple[Call, str]] = []
    redirect = ""
    position = start
    while token := _TOKEN.match(text, position, end):
        position = token.end()
        if token["word"]:
            _add_word(calls[-1], token, redirect)
            redirect = ""
        elif token["heredoc"]:
            heredocs.append((calls[-1], token["delimiter"]))
        elif token["redirect"]:
            redirect = "" if token[0][-1].isdigit() else token[0]
        elif token[0] == "\n":
            position = _read_heredocs(text, position, end, heredocs)
            if calls[-1].words or calls[-1].target:
                if one_line:
                    break
                calls.append(Call())
        elif token["operator"]:
            calls.append(Call(piped=token[0] == "|"))
    return [_unwrapped(call) for call in calls if call.words or call.target], position


def _add_word(call: Call, token: re.Match[str], redirect: str) -> None:
    word = token[0]
    if "'" in word or '"' in word:
        word = _QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", word)
    if not redirect or redirect == "<":
        call.words.append(word)
        call.spans.append(Span(*token.span()))
    elif not redirect.startswith("2") and not word.startswith("/dev/"):
        call.target, call.appends = word, redirect.endswith(">>")


def _read_heredocs(text: str, position: int, end: int, heredocs: list[tuple[Call, str]]) -> int:
    for call, delimiter in heredocs:
        closing = re.compile(rf"^\t*+{delimiter}[ \t\r]*+$\n?", re.MULTILINE)
        found = closing.search(text, position, end)
        call.heredoc = Span(position, found.start() if found else end)
        position = found.end() if found else end
    heredocs.clear()
    return position


def _unwrapped(call: Call) -> Call:
    """The call without what only starts it: variables, sudo, `uv run`, `python -m`."""
    programs = lexicon("actions")["programs"]
    wrappers = word_set("actions", "programs", "wrappers")
    words, first = call.words, 0
    while first < len(words) - 1:
        word, following = words[first], words[first + 1]
        as_module = following == "-m" and _PYTHON.fullmatch(name_of(word))
        if word in wrappers or as_module or _ASSIGNMENT_OR_DURATION.fullmatch(word):
            first += 1
        elif f"{word} {following}" in programs["runners"] and first + 2 < len(words):
            first += 2
        else:
            break
    del call.words[:first], call.spans[:first]
    return call
