"""Everything that a model was paid for, saved as it arrives so that no run asks twice."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

_VERSION = 1


class Journal:
    """An append-only map from a request's fingerprint to its result."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._results: dict[str, Any] = {}
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("a+b") as lines:
            lines.seek(0)
            whole = [line for line in lines if line.endswith(b"\n")]
            lines.truncate(sum(map(len, whole)))  # a kill may have left half a line
        for number, line in enumerate(whole, start=1):
            try:
                entry = json.loads(line)
                self._results[entry["key"]] = entry["result"]
            except (ValueError, KeyError, TypeError):
                raise ValueError(f"{file}, line {number}, is damaged; delete that line") from None

    def __contains__(self, key: str) -> bool:
        return key in self._results

    def __getitem__(self, key: str) -> Any:
        return self._results[key]

    def __setitem__(self, key: str, result: object) -> None:
        entry = {"schema_version": _VERSION, "key": key, "result": result}
        with self._file.open("ab") as lines:
            lines.write(f"{json.dumps(entry)}\n".encode())
        self._results[key] = result
