import asyncio
import multiprocessing
import pickle
import threading
from pathlib import Path

import pytest

import grounding_core
from grounding_core import ReportSink, Source, Workspace, check, locks, read_reports
from grounding_core.runtime.policy import Policy
from grounding_core.turn import Turn

LARGE = Turn("It costs $5.", [Source(text="It costs $5. " + "Filler text. " * 2_000)])


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_child_works_although_another_thread_held_every_lock(tmp_path):
    policy = Policy(on_report=ReportSink(tmp_path / "reports.jsonl"))
    asyncio.run(policy.asettle(LARGE))
    held, forked = threading.Event(), threading.Event()

    def hold(remaining):
        if not remaining:
            held.set()
            return forked.wait()
        with remaining.pop():
            return hold(remaining)

    def serve():
        check("Unheard-of zymurgy costs $7.", "Zymurgy costs $7.")
        asyncio.run(policy.asettle(LARGE))

    holder = threading.Thread(target=hold, args=[list(locks._LOCKS)])
    holder.start()
    held.wait()
    child = multiprocessing.get_context("fork").Process(target=serve, daemon=True)
    child.start()
    forked.set()
    child.join(30)
    child.kill()

    assert child.exitcode == 0
    assert len(list(read_reports(tmp_path / "reports.jsonl"))) == 2


def test_the_core_has_no_other_kind_of_lock():
    files = Path(grounding_core.__file__).parent.rglob("*.py")
    texts = {file.name: file.read_text("utf-8") for file in files}

    assert [name for name, text in texts.items() if ".Lock()" in text or "RLock()" in text] == [
        "locks.py"
    ]


def test_a_policy_pickles(tmp_path):
    policy = Policy(workspace=Workspace(tmp_path), on_report=ReportSink(tmp_path / "r.jsonl"))
    report = policy.settle(LARGE).report

    assert pickle.loads(pickle.dumps(policy)).settle(LARGE).report == report
