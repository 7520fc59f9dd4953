"""Names that belong to a language, not to a project."""

from __future__ import annotations

import builtins
import importlib
import keyword
import re
import sys
from functools import cache

from grounding_core.text.lexicon import lexicon

_C_API = re.compile(r"_?Py(?:[A-Z][A-Za-z]*_[A-Z]|_[A-Z]|Object$)|(?:tp|ob)_[a-z]+$")
_PYTHON_TYPES = (str, bytes, list, dict, set, int, float, type, BaseException, property)


@cache
def standard(group: str) -> frozenset[str]:
    """One of the lists of well-known names."""
    return frozenset(lexicon("builtins", "common")[group].split())


@cache
def _names() -> frozenset[str]:
    modules = map(importlib.import_module, sorted(standard("python_modules")))
    members = (name for owner in (builtins, *_PYTHON_TYPES, *modules) for name in dir(owner))
    public = (name for name in members if not name.startswith("_") or name.endswith("__"))
    special = (f"__{name}__" for name in standard("special_methods"))
    return frozenset(
        [*public, *special, *keyword.kwlist, *standard("names"), *standard("variables")]
    ) | _python("types_and_constants")


@cache
def _python(group: str) -> frozenset[str]:
    return frozenset(lexicon("builtins", "python")[group].split())


def is_in_python_library(name: str) -> bool:
    """Whether some standard module or class has a name, which a project may use as well."""
    return name in _python("others") or _C_API.match(name) is not None


def is_standard_name(name: str) -> bool:
    """Whether a name is a keyword, a special method, or in a standard library."""
    return name in _names() or is_standard_namespace(name)


def is_standard_namespace(name: str) -> bool:
    """Whether a name is a standard module or global object."""
    return name in sys.stdlib_module_names or name in standard("namespaces")
