import json

from benchmarks import current

SOURCES = [{"text": "A ticket costs $12."}]
ANSWERS = [("a-h", "$12", False), ("a-f", "$19", True), ("b-h", "$17", False)]


def test_the_figures(tmp_path, capsys):
    rows = (
        {"id": id, "answer": f"A ticket costs {price}.", "sources": SOURCES, "hallucinated": faulty}
        for id, price, faulty in ANSWERS
    )
    (tmp_path / "twins.jsonl").write_text("\n".join(map(json.dumps, rows)))

    current.main([str(tmp_path), "--sets", "twins", "--part", "all"])

    printed = capsys.readouterr().out
    assert "| twins | 2 | 50.0 | 50.0 | 1 | 50.0 | 100.0 | 100.0 | 66.7 | 75.0 |" in printed
    assert "| yes | 50.00 |" in printed
