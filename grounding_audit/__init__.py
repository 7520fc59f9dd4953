"""What people run: the command line, audits and the notebook explorer."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from grounding_audit.notebook.explorer import explore
    from grounding_audit.notebook.frame import to_frame
    from grounding_audit.notebook.marks import Marks

__all__ = ["Marks", "explore", "to_frame"]

# Imported on first use, so that each name needs only its own extra.
_MODULES = {
    "Marks": "notebook.marks",
    "explore": "notebook.explorer",
    "to_frame": "notebook.frame",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)
