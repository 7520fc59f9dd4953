from benchmarks import workspace


def test_each_kind_of_reference_is_timed(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["workspace", "--files", "400"])
    monkeypatch.setattr(workspace, "_SETTLING_SECONDS", 0)

    workspace.main()

    assert "| invented folder |" in capsys.readouterr().out
