from benchmarks.handler import soak


async def test_with_a_fifth_of_runs_gone_wrong_memory_stays_flat_and_sources_apart():
    result = await soak(400, distinct=40, max_reports=10)
    assert result.outcomes == {"grounded": 320, "error": 20, "incomplete_answer": 60}
    assert result.mixed == 0
    # One run that is never freed holds over a hundred blocks, and 40 go wrong in this stretch.
    assert result.blocks[-1] - result.blocks[4] < 2_000
