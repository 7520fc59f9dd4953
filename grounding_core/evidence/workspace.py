"""What exists in a folder, whether it was retrieved or not."""

from __future__ import annotations

import os
from pathlib import Path


class Workspace:
    """A folder that references are resolved against."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()
        if not self.root.is_dir():
            raise NotADirectoryError(f"workspace {root} is not a folder; pass the project's root")
