import pickle

import pytest

from grounding_core import Workspace
from tests.tool_results import project


def test_ignored_files_exist_but_are_neither_searched_nor_suggested(tmp_path):
    files = {".gitignore": "out/\n", "out/bundle.js": "secret_name", "src/bundles.js": ""}
    workspace = project(tmp_path, files)

    assert workspace.exists("out/bundle.js")
    assert workspace.nearest("bundle.js") == ("src/bundles.js",)
    assert list(workspace.files_with("secret_name")) == []


def test_binaries_and_env_values_are_not_read(tmp_path):
    workspace = project(tmp_path, {"logo.png": "\0PNG", ".env": 'TOKEN="hunter2"\n'})

    assert workspace.read("logo.png") is None
    assert "TOKEN=" in workspace.read(".env")
    assert "hunter2" not in workspace.read(".env")


@pytest.mark.parametrize("path", ["../outside.txt", "link.txt", "folder/outside.txt"])
def test_nothing_outside_the_root_is_read(tmp_path, path):
    (tmp_path / "outside.txt").write_text("private_name")
    workspace = project(tmp_path / "root", {"a.py": ""})
    (workspace.root / "link.txt").symlink_to(tmp_path / "outside.txt")
    (workspace.root / "folder").symlink_to(tmp_path)

    assert (workspace.exists(path), workspace.read(path)) == (False, None)
    assert list(workspace.files_with("private_name")) == []


def test_changes_are_seen(tmp_path):
    workspace = project(tmp_path, {"src/old.py": "def old_name(): ..."})
    assert workspace.find("old.py") == ["src/old.py"]
    assert [path for path, _ in workspace.files_with("old_name")] == ["src/old.py"]

    (tmp_path / "src/old.py").unlink()
    project(tmp_path, {"src/deep/new.py": "def new_name(): ..."})

    assert (workspace.find("old.py"), workspace.find("new.py")) == ([], ["src/deep/new.py"])
    assert [path for path, _ in workspace.files_with("new_name")] == ["src/deep/new.py"]


def test_it_survives_pickling(tmp_path):
    workspace = project(tmp_path, {"a.py": ""})

    assert pickle.loads(pickle.dumps(workspace)).find("a.py") == ["a.py"]


def test_a_missing_root_names_the_fix(tmp_path):
    with pytest.raises(NotADirectoryError, match="pass the project's root"):
        Workspace(tmp_path / "nowhere")


def test_no_folder_is_suggested_for_a_file(tmp_path):
    (tmp_path / "billings").mkdir()
    (tmp_path / "billings" / "x.txt").write_text("x")
    (tmp_path / "boiling.py").write_text("pass")

    assert Workspace(tmp_path).nearest("mailing.py") == ("boiling.py",)
