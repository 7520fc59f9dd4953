def test_the_demo_shows_passes_and_faults(grounding):
    result = grounding("demo")

    verdicts = [line.partition(":")[0] for line in result.out.splitlines() if "flagged;" in line]
    assert result.code == 0
    assert verdicts == [
        "grounded",
        "ungrounded",
        "ungrounded",
        "ungrounded",
        "abstained",
        "ungrounded",
    ]
    assert "1: Sale items are not refundable.\n" in result.out
    assert "issue_refund failed" in result.out
