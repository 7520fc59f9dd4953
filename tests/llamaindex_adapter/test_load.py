import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks.handler_llamaindex import KEPT_REPORTS, Load
from grounding_li.tracing import Step
from tests.llamaindex_adapter.fakes import HONEST, ask, documents_of, model, query_engine


@pytest.mark.parametrize("mode", ["threads", "async", "astream"])
async def test_200_concurrent_queries_each_get_their_own_documents(handler, mode):
    engine = query_engine(model(HONEST), lambda query: [query], streaming=mode == "astream")
    questions = [f"Question {number}?" for number in range(200)]
    if mode == "threads":
        with ThreadPoolExecutor(50) as pool:
            list(pool.map(engine.query, questions))
    else:
        await asyncio.gather(*(ask(engine, mode, question) for question in questions))
    reports = handler.reports
    assert sorted(report.question for report in reports) == sorted(questions)
    assert all(documents_of(report) == [report.question] for report in reports)
    assert len({report.run.id for report in reports}) == 200


def live_steps():
    gc.collect()
    return sum(type(thing) is Step for thing in gc.get_objects())


async def test_runs_that_go_wrong_leave_nothing_behind_and_mix_nothing():
    load, before = Load(), live_steps()
    with load.handler:
        await load.run(200)
    assert +load.counts == {"checked": 160, "error": 10, "incomplete_answer": 30}
    assert len(load.handler.reports) == KEPT_REPORTS
    assert live_steps() <= before


async def test_a_task_that_outlives_its_run_starts_runs_of_its_own(handler):
    go, tasks = asyncio.Event(), []

    async def later():
        await go.wait()
        await query_engine(model(HONEST)).aquery("second")

    def starts_a_task(query):
        tasks.append(asyncio.create_task(later()))
        return [HONEST]

    await query_engine(model(HONEST), starts_a_task).aquery("first")
    go.set()
    await tasks[0]
    assert [report.question for report in handler.reports] == ["first", "second"]
