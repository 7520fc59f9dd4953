"""The checks of this family that are on by default."""

from grounding_core.checks.code.config import ConfigCheck
from grounding_core.checks.code.imports.check import ImportCheck
from grounding_core.checks.code.lines.check import LineCheck
from grounding_core.checks.code.options import OptionCheck
from grounding_core.checks.code.paths.check import PathCheck
from grounding_core.checks.code.snippets import SnippetCheck
from grounding_core.checks.code.sql.check import SqlCheck
from grounding_core.checks.code.symbols.check import SymbolCheck

CHECKS = (
    ConfigCheck(),
    ImportCheck(),
    LineCheck(),
    OptionCheck(),
    PathCheck(),
    SnippetCheck(),
    SqlCheck(),
    SymbolCheck(),
)
