"""Reads a list that was saved as text in one cell: JSON, or the repr of Python or NumPy."""

from __future__ import annotations

import ast
import builtins
import json
import re
import warnings

from grounding_audit.files import BadRow

_OPENS_LIST = re.compile(r"""(?:array\()?(?:\[\s*+(?:["'{\]]|[A-Z]\w{0,40}+\(\w{1,40}+=)|\(["'])""")
_STRING = r"""(?:"(?:[^"\\\n]++|\\.)*+"|'(?:[^'\\\n]++|\\.)*+')"""
# NumPy writes no commas, and Python would silently join ['a' 'b'] into one string.
_ITEM_END = re.compile(
    rf"""(?:{_STRING}|[}})])(?P<gap>\s++(?=["'{{]|[A-Z]\w{{0,40}}+\()|\s*+,\s*+)?"""
)
_CONSTANTS = {"nan": None, "null": None, "true": True, "false": False}


def unpack(cell: object) -> object:
    """The list that a cell spells out. Any other cell is returned as it is."""
    if not isinstance(cell, str) or not _OPENS_LIST.match(text := cell.strip()):
        return cell
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # about odd escapes in the user's text
            return _value(ast.parse(_ITEM_END.sub(_with_comma, text), mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        if text.startswith("("):
            return cell
        raise BadRow(
            "a cell opens like a list but is not a valid one; if it was cut short "
            "(a spreadsheet keeps 32,767 characters of a cell), export the log as JSON Lines"
        ) from None


def _with_comma(match: re.Match[str]) -> str:
    return f"{match[0].removesuffix(match['gap'])}," if match["gap"] else match[0]


def _value(node: ast.expr) -> object:
    """What a literal stands for. Nothing is run: `Document(a=1)` gives `{"a": 1}`."""
    match node:
        case ast.Constant(value=builtins.Ellipsis):
            raise ValueError("the list was abbreviated")
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return list(map(_value, items))
        case ast.Dict(keys=keys, values=values):
            pairs = zip(keys, values, strict=True)
            return {str(_value(key)): _value(value) for key, value in pairs if key}
        case ast.Call(args=[only]):  # array([...]), np.float32(0.5), UUID('...')
            return _value(only)
        case ast.Call(args=[], keywords=keywords):
            return {str(keyword.arg): _value(keyword.value) for keyword in keywords}
        case ast.Name(id=name) if name in _CONSTANTS:
            return _CONSTANTS[name]
    return ast.unparse(node)
