"""LaTeX, as the plain arithmetic and units that it stands for."""

from __future__ import annotations

import re
from collections.abc import Iterator

from grounding_core.text.edits import Edit
from grounding_core.text.lexicon import lexicon

# In "$5 to $7" and "$5-$7" a space or a digit beside the second sign shows that both are money.
_FORMULA = re.compile(
    r"\$(?<!\\\$)(?:\$(?:[^$\\]++|\\.){1,200}+\$\$"
    r"|(?![\s$])(?:[^$\n\\|]++|\\.){1,100}+(?<![\s(*/+-])(?<![A-Z]{2})\$(?![\w({]|\.\d))",
    re.DOTALL,
)
_TOKEN = re.compile(
    r"\\(?:(?P<fraction>[dt]?frac)\{|(?P<styled>text\w{0,2}|math\w{2,3}|boxed|operatorname) ?\{"
    r"|(?P<environment>(?:begin|end)\{[a-z*]{1,12}\})|(?P<command>[A-Za-z]{2,14}+)"
    r"|(?P<delimiter>[()\[\]])|(?P<sign>[%$&])|(?P<space>[,;! ])|(?P<line>\\(?=\s)))"
    r"|\{(?P<separator>[.,])\}|(?P<degree>\^\{?\\circ\}?)|(?P<alignment>&(?= ?(?:=|\\approx)))|[{}]"
)
_SURELY_LATEX = re.compile(
    r"\\(?:[dt]?frac|text\w{0,2} ?\{|math|(?<![A-Za-z]\\)times|approx|boxed|[(\[%$,])|\d\{,\}"
)


def latex_edits(text: str) -> Iterator[Edit]:
    """Removes the marks around a formula, and spells out its commands."""
    for formula in _FORMULA.finditer(text) if "$" in text else ():
        width = 2 if formula[0].startswith("$$") else 1
        yield formula.start(), formula.start() + width, ""
        yield formula.end() - width, formula.end(), ""
    if ("\\" in text or "{,}" in text) and _SURELY_LATEX.search(text):
        yield from _command_edits(text)


def _command_edits(text: str) -> Iterator[Edit]:
    closers: list[str] = []
    plain = ""
    for token in _TOKEN.finditer(text):
        if token[0] == "}":
            plain = closers.pop() if closers else "}"
        elif token[0] == "{":
            is_denominator = plain == ")/"
            is_group = text[token.start() - 1 : token.start()] in ("}", "^", "_", "t")
            plain = "(" if is_group else "{"
            closers.append("))" if is_denominator else ")" if is_group else "}")
        elif token.lastgroup in ("fraction", "styled"):
            plain = "((" if token["fraction"] else ""
            closers.append(")/" if token["fraction"] else "")
        else:
            plain = _spelled(token)
        yield (*token.span(), plain)


def _spelled(token: re.Match[str]) -> str:
    kind = str(token.lastgroup)
    if kind == "command":
        symbols: dict[str, str] = lexicon("markup")["latex"]
        return symbols.get(token[kind], token[0])
    if kind in ("sign", "separator"):
        return token[kind]
    return {"space": " ", "degree": "°"}.get(kind, "")
