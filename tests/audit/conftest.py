import sys

import pytest

from grounding_audit import audit_logs
from grounding_audit.cli import main


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def audit(tmp_path, out):
    """Saves a log and audits it."""

    def run(content, name="log.txt", **options):
        file = tmp_path / name
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return audit_logs(file, **{"out": out, "include_sources": True} | options)

    return run


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `grounding` in an empty folder; gives its exit code and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["grounding", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code, "".join(capsys.readouterr())

    return run
