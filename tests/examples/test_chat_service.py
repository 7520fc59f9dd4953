"""The example service, started as its docstring says and asked over loopback."""

import json
import re
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from fastapi.testclient import TestClient

from examples.chat_service import PAGES, create_app
from tests.langchain_adapter.kit import model

SCRIPT = Path(__file__).parents[2] / "examples/chat_service.py"
QUESTION = "What does express shipping cost?"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    printed = tmp_path_factory.mktemp("service") / "stdout"
    command = [sys.executable, SCRIPT, "--port", "0"]
    with (
        printed.open("w") as out,
        subprocess.Popen(command, stdout=out, stderr=subprocess.PIPE, text=True) as server,
    ):
        try:
            urls = (re.search(r"http://127\.0\.0\.1:\d+", line) for line in server.stderr)
            with httpx.Client(
                base_url=next(filter(None, urls))[0], trust_env=False, timeout=60
            ) as client:
                yield SimpleNamespace(client=client, printed=printed)
        finally:
            server.terminate()


def ask(client, question):
    body = client.post("/chat", json={"question": question}).text
    return [(name, json.loads(data)) for name, data in re.findall(r"event: (.*)\ndata: (.*)", body)]


def test_it_streams_a_repaired_answer_with_citations_and_telemetry(service):
    *sentences, (last, done) = ask(service.client, QUESTION)
    answer = "".join(text for _, text in sentences)
    assert (answer, last, done["repairs"]) == (PAGES["Shipping"], "done", 1)
    assert len(sentences) > 1
    assert done["cited"].count("[Shipping]") == len(done["citations"]) == 3
    assert all(answer[at["start"] : at["end"]] in at["quote"] for at in done["citations"])
    telemetry = service.printed.read_text()
    assert "gen_ai.evaluation.result" in telemetry
    assert "$47" not in telemetry


def test_a_question_that_no_page_answers_is_declined_and_an_empty_one_refused(service):
    assert ask(service.client, "Who won the league?")[-1][1]["verdict"] == "abstained"
    assert service.client.post("/chat", json={"question": ""}).status_code == 422


def test_an_answer_that_cannot_be_repaired_fails_without_a_word_of_it():
    client = TestClient(create_app(model("See https://shop.test/prices for that.")))
    assert ask(client, QUESTION) == [("failed", {"verdict": "ungrounded"})]
