"""Names that may be those of a library, which neither the sources nor the workspace hold."""

from __future__ import annotations

import re
from functools import partial

from grounding_core.checks.base import Context, Flag, Softener
from grounding_core.checks.code.paths.resolve import PathIndex
from grounding_core.checks.code.symbols.mentions import NameMention, block_calls
from grounding_core.checks.code.symbols.resolve import SymbolIndex, is_missing
from grounding_core.checks.code.symbols.signatures import definitions
from grounding_core.evidence.tools.activity import is_about_code
from grounding_core.evidence.tools.standard_names import is_in_python_library
from grounding_core.text.answer import Answer

_CALL_ON_MODULE = re.compile(r" ?:?= ?(?:new |await )?(\w++)\s{0,20}\.")
_LONGEST_ALIAS = len("plt")


def starts_at_library(mention: NameMention, context: Context) -> bool:
    """Whether a member is reached through another project's module, or through what that made."""
    (root, *rest), index = mention.names, context.evidence.view(SymbolIndex)
    if not rest or root in ("self", "this", "cls") or mention.owner not in (None, root):
        return False
    variables = definitions(context, root, "variable")
    makers = filter(None, (_CALL_ON_MODULE.match(at.code, at.definition.end) for at in variables))
    is_module = root.islower() and root in index.libraries
    if is_module or any(made[1] in index.libraries for made in makers):
        return True
    if root in index or not root.islower() or context.evidence.view(PathIndex).folders.find(root):
        return False
    return len(root) <= _LONGEST_ALIAS or (rest[0][0].isupper() and is_missing(context, root))


def _is_of_library(flag: Flag[NameMention]) -> bool:
    """A library's member, or a keyword that the answer's own code passes to a library."""
    context, claim = flag.context, flag.claim
    if claim.start > flag.found.start:
        return not claim.evidence and starts_at_library(flag.found, context)
    index, callee = (
        context.evidence.view(SymbolIndex),
        context.answer.view(_callees).get(claim.text),
    )
    if callee is None or definitions(context, callee, "function", "type"):
        return False
    return callee in index.libraries or callee not in index


def _callees(answer: Answer) -> dict[str, str]:
    calls = answer.view(block_calls)
    return {answer.text[slice(*span)]: call.names[-1] for call in calls for span in call.keywords}


def _is_of_python(flag: Flag[NameMention]) -> bool:
    """Only in talk of a code base: a product's manual has no call on `create_task`."""
    is_code = flag.context.workspace or flag.context.evidence.view(is_about_code)
    is_standard = all(map(is_in_python_library, flag.found.names))
    return bool(is_code) and is_standard and not flag.claim.evidence


_doubt = partial(Softener, code="symbol_unconfirmed", softens=("symbol_not_found",))
SOFTENERS = (
    _doubt("of_a_library", "it may be a library's", _is_of_library),
    _doubt("standard_library", "Python's standard library has this name", _is_of_python),
)
