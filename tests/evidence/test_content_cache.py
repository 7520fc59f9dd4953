import gc
import tracemalloc

from grounding_core import Source, check
from grounding_core.evidence import cache, index
from tests.tool_results import bash, read


def test_an_agents_fiftieth_turn_reads_only_its_new_source(monkeypatch):
    def turn(number):
        files = [read(f"src/part{n}.py", f"def step_{n}():\n    pass") for n in range(number)]
        return check("`step_3` is in `src/part3.py:1`.", [bash("ls", "src"), *files], "Where?")

    turn(49)
    made, original = [], cache.Content
    monkeypatch.setattr(cache, "Content", lambda *given: made.append(given[0]) or original(*given))

    assert turn(50).verdict == "grounded"
    assert ["step_49" in source.text for source in made] == [True]


def test_the_cache_stays_within_its_bytes(monkeypatch):
    budget = 1_000_000
    monkeypatch.setattr(index, "CONTENT_CACHE", cache.ContentCache(budget))
    answer = (
        'Ada Byrne paid $41 on 3 May 2021 for `load_all` in app/x.py, and said "it is not bad".'
    )

    def run(numbers):
        for number in numbers:
            lines = (f"Order {number}-{n} of $4{n} fell due on {n} May 2021." for n in range(1, 30))
            check(answer, [Source(text=" ".join(lines))])

    run(range(2))
    tracemalloc.start()
    run(range(2, 40))
    gc.collect()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()

    assert held < budget
