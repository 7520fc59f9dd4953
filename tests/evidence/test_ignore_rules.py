"""A workspace lists the files that git itself does."""

import random
import subprocess

import pytest

from grounding_core import check
from grounding_core.evidence.workspace.file_tree import FileTree
from tests.helpers import examples
from tests.tool_results import project


@pytest.fixture(autouse=True)
def own_settings(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    return home


def git(folder, *arguments):
    command = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def repository(root, files, tracked=()):
    git(root, "init", "-q")
    project(root, files)
    if tracked:
        git(root, "add", "-f", *tracked)


def assert_same_as_git(folder):
    listed = git(folder, "ls-files", "-coz", "--exclude-standard").split("\0")[:-1]
    assert sorted(FileTree(str(folder)).files()) == sorted(listed)


NAMES = ["a.py", "b.log", "1.txt", "#x", "end ", "src/a.py", "src/b.log", "src/src/c.txt"]
NAMES += ["data/keep.py", "data/k.csv", "data/x/k.py", "data/x/data/k.csv", "src/build/m.py"]
FILES = dict.fromkeys(NAMES, "")


@pytest.mark.parametrize(
    "rules",
    [
        "*\n!*/\n!*.py",
        "data/**\n!data/**/\n!data/**/*.py",
        "data/**\n!data/keep.py",
        "data/*\n!data/keep.py\n!data/x/",
        "data/\n!data/keep.py",
        "*.log\n!src",
        "/*\n!/src",
        "*\n!src/\n!src/**",
        "[[:digit:]]*.txt\nend\\ \n a.py\n\\#x",
        "*.log\r\nbuild/\r\n",
        "!*\n[\n\\",
    ],
)
def test_rules(tmp_path, rules):
    repository(tmp_path, {**FILES, ".gitignore": rules})

    assert_same_as_git(tmp_path)


def test_random_rules_in_every_place(tmp_path):
    rng = random.Random(0)
    parts = ["*", "**", "src", "data", "x", "*.py", "k.*", "build", "?.log"]
    repository(tmp_path, FILES, tracked=["data/x/k.py"])

    def rule():
        glob = "/".join(rng.choices(parts, k=rng.choice([1, 1, 2, 3])))
        return rng.choice(["", "!"]) + rng.choice(["", "", "/"]) + glob + rng.choice(["", "", "/"])

    for _ in range(examples(40)):
        places = [".gitignore", "src/.gitignore", "data/.gitignore", ".git/info/exclude"]
        project(tmp_path, {at: "\n".join(rule() for _ in range(rng.randrange(4))) for at in places})
        assert_same_as_git(tmp_path)


def test_a_tracked_file_is_read_though_a_rule_matches_it(tmp_path):
    files = {".gitignore": "lib/", "web/lib/api.ts": "function fetchInvoices() {}", "web/lib/x": ""}
    repository(tmp_path, files)
    workspace, answer = project(tmp_path, {}), "Invoices are loaded by `fetchInvoices()`."
    assert not check(answer, [], workspace=workspace).passed

    git(tmp_path, "add", "-f", "web/lib/api.ts")

    assert_same_as_git(tmp_path)
    assert list(workspace.files_with("fetchInvoices"))


@pytest.mark.parametrize("place", [".gitignore", ".git/info/exclude", "personal", "configured"])
def test_rules_from_outside_the_root_hide_a_file(tmp_path, own_settings, place):
    repository(tmp_path, {"app/secrets.yaml": "password: hunter2", "app/a.py": "pass"})
    if place == "configured":
        git(tmp_path, "config", "core.excludesFile", str(own_settings / "mine"))
    at = {"personal": own_settings / "git/ignore", "configured": own_settings / "mine"}
    project(tmp_path, {at.get(place, place): "/app/secrets.yaml"})
    workspace = project(tmp_path / "app", {})

    assert_same_as_git(workspace.root)
    assert (workspace.read("secrets.yaml"), workspace.read("a.py")) == (None, "pass")


def test_a_linked_worktree_shares_the_excludes(tmp_path):
    main = project(tmp_path / "main", {"a.py": ""}).root
    repository(main, {".git/info/exclude": "notes.md"}, tracked=["a.py"])
    git(main, "commit", "-qm", "first")
    git(main, "worktree", "add", "-q", "../other")

    assert_same_as_git(project(tmp_path / "other", {"notes.md": ""}).root)


def test_a_repository_within_another_has_its_own_rules(tmp_path):
    repository(tmp_path, {".gitignore": "*.py", "inner/a.py": "pass"})
    repository(tmp_path / "inner", {".git/info/exclude": "b.txt", "b.txt": "private"})
    workspace = project(tmp_path, {})

    assert (workspace.read("inner/a.py"), workspace.read("inner/b.txt")) == ("pass", None)


def test_a_root_that_is_itself_ignored_is_read(tmp_path):
    repository(tmp_path, {".venv/.gitignore": "*", ".venv/lib/shop/a.py": "pass"})

    assert project(tmp_path / ".venv/lib/shop", {}).read("a.py") == "pass"


def test_without_git_the_rules_still_hold(tmp_path, monkeypatch):
    repository(
        tmp_path, {".git/info/exclude": "b", ".gitignore": "c", "x/a": "", "x/b": "", "x/c": ""}
    )
    monkeypatch.setenv("PATH", "")

    assert list(FileTree(str(tmp_path / "x")).files()) == ["a"]


def test_a_repository_cannot_have_its_own_program_run(tmp_path):
    repository(tmp_path, {"a.py": ""}, tracked=["a.py"])
    git(tmp_path, "config", "core.fsmonitor", "touch ran #")

    assert list(FileTree(str(tmp_path)).files()) == ["a.py"]
    assert not (tmp_path / "ran").exists()
