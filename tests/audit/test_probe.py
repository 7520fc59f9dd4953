import json
import re

import pytest
from langchain_core.documents import Document
from langchain_core.language_models import FakeListChatModel
from langchain_core.output_parsers import StrOutputParser
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnablePassthrough
from llama_index.core import Document as IndexDocument
from llama_index.core import SummaryIndex
from llama_index.core.llms import MockLLM

from grounding_audit import probe_corpus, rebuild_probe
from grounding_audit.files import InputError
from grounding_audit.models import load_chat_model
from grounding_audit.probe import speaker
from grounding_core.report import FEEDBACK_OPENING
from grounding_core.review import FamilyError, Reviewer

FACTS = [
    "The annual storage fee for gold members was $1,500 in 2020.",
    "Damaged parcels must be reported to the depot within 14 days.",
    "Regional delivery staff received a bonus of 7% in 2019.",
]
SMALL = {"questions": 4, "unanswerable": 0.25}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "handbook").mkdir()
    for number, fact in enumerate(FACTS):
        (tmp_path / "handbook" / f"{number}.md").write_text(f"# Part {number}\n{fact}\n", "utf-16")
    return tmp_path / "handbook"


@pytest.fixture
def probe(folder, out):
    return lambda **options: probe_corpus(folder, **{"out": out} | SMALL | options)


def reader(prompt):
    """Answers rightly from what it is shown."""
    shown, _, asked = prompt.partition("Question: ")
    before, after = re.search(r"\): (.*)____(.*)", asked).groups()
    found = (line for line in shown.split("\n") if line.startswith(before) and line.endswith(after))
    return next(found, "I don't know.")


def careless(prompt):
    return (
        reader(prompt) if FEEDBACK_OPENING in prompt else reader(prompt).replace("1,500", "1,950")
    )


class Counting:
    def __init__(self, fail_at=None):
        self.prompts, self.fail_at = [], fail_at

    def __call__(self, prompt):
        self.prompts.append(prompt)
        if len(self.prompts) == self.fail_at:
            raise TimeoutError("too slow")
        return careless(prompt)


def causes(result, arm):
    return sorted(r.grade.cause for r in result.records if r.arm == arm and r.grade.cause)


def test_the_arms_show_retrieval_and_checking_apart(probe):
    result = probe(model=careless, retriever=lambda query: [FACTS[0]])
    assert causes(result, "retrieved") == ["fabrication", "retrieval_miss", "retrieval_miss"]
    assert causes(result, "right_passage") == ["fabrication"]
    assert causes(result, "retry") == []
    assert result.accuracy("right_passage", model="careless").count == 3
    assert re.search(r"careless +\| handbook +\| -2 \+0 +\| -0 \+1 +\| 1 ", str(result))


def test_bm25_finds_the_passage(probe):
    result = probe(model=reader, top_k=1, arms=["retrieved"])
    assert result.accuracy().count == len(result.records) == 4
    assert {record.passages[0].id for record in result.records} == {"0.md#1", "1.md#1", "2.md#1"}


def test_a_stopped_run_asks_only_for_what_is_missing(probe, out, tmp_path):
    whole, stopped, resumed = Counting(), Counting(fail_at=6), Counting()
    expected = probe(model=whole, out=tmp_path / "whole")
    assert len(set(whole.prompts)) == len(whole.prompts)
    with pytest.raises(InputError, match=r"TimeoutError: too slow.*again"):
        probe(model=stopped)
    with (out / "handbook" / "journal.jsonl").open("a") as journal:
        journal.write('{"schema_version": 1, "ke')
    assert probe(model=resumed).records == expected.records
    assert len(stopped.prompts) - 1 + len(resumed.prompts) == len(whole.prompts)


def test_the_tables_are_rebuilt_from_the_records_alone(probe, out, command):
    probe(model=reader)
    result = probe(model=careless)
    (out / "handbook" / "journal.jsonl").unlink()
    for file in out.glob("*/*/*.jsonl"):
        file.write_text(file.read_text().replace('"correct":false', '"correct":true'))
    assert rebuild_probe(out).records == result.records
    assert command("probe", "--rebuild", "--out", out) == (0, f"{result}\n")
    assert {record.model for record in result.records} == {"reader", "careless"}


def test_one_table_never_mixes_two_sets_of_questions(probe, folder):
    probe(model=reader)
    with pytest.raises(InputError, match="seed=0"):
        probe(model=careless, seed=1)
    (folder / "new.txt").write_text("More text.")
    with pytest.raises(InputError, match="other documents"):
        probe(model=careless)


def test_records_kept_among_the_documents_are_not_read_as_documents(probe, folder, caplog):
    first = probe(model=reader, out=folder / "probe")
    assert probe(model=reader, out=folder / "probe").records == first.records
    assert "Reusing the answers saved for reader" in caplog.text
    with pytest.raises(InputError, match="inside the output folder"):
        probe(model=reader, out=folder.parent)


def test_a_model_may_write_the_questions(probe, folder):
    for file in folder.iterdir():
        file.write_text(file.read_text("utf-16") + "That is what the staff handbook lays down.")

    def writer(prompt):
        if "storage" in prompt:
            return "Sure!\n**Question:** What do gold members pay for storage?\n**Answer:** $1,500."
        return (
            "Question: How soon are damaged parcels reported?\nAnswer: 9 days"
            if "depot" in prompt
            else "No."
        )

    result = probe(model=lambda prompt: "$1,500", question_model=writer, unanswerable=0)
    assert {r.question.text for r in result.records} == {"What do gold members pay for storage?"}
    assert result.accuracy("right_passage").share == 1
    assert sorted(question.dropped for question in result.dropped["handbook"]) == [
        "the expected answer is not in the passage",
        "the model's reply is not a question with its answer",
    ]


def test_only_contested_answers_go_to_the_reviewer(probe):
    asked = []

    def embellishing(prompt):
        return reader(prompt) + (
            " Silver members and their guests pay nothing for lockers."
            if "$1,500 in 2020" in reader(prompt)
            else ""
        )

    def second_opinion(prompt):
        asked.append(prompt)
        finding = {
            "kind": "contradicted",
            "quote": "Silver members and their guests pay nothing for lockers.",
            "source_quote": FACTS[0],
        }
        return json.dumps({"findings": [finding]})

    options = {
        "model": embellishing,
        "reviewer": Reviewer(second_opinion, model="claude-haiku-4-5"),
    }
    result = probe(name="gpt-4o", **options)
    assert sum(record.grade.contested for record in result.records) == 3
    assert [bool(r.reviewed) for r in result.records] == [r.grade.contested for r in result.records]
    assert causes(result, "right_passage") == ["fabrication"]
    assert len(asked) == 2  # the retry arm shows the same passage and gives the same answer
    with pytest.raises(FamilyError):
        probe(name="claude-opus-4", **options)


class FirstFact(BaseRetriever):
    def _get_relevant_documents(self, query, *, run_manager):
        return [Document(FACTS[0])]


class Fixed(MockLLM):
    def _generate_text(self, length):
        return "It was $1,500."


def chain():
    prompt = ChatPromptTemplate.from_template("{context}\n{question}")
    model = FakeListChatModel(responses=["It was $1,500."])
    gather = {"context": FirstFact(), "question": RunnablePassthrough()}
    return gather | prompt | model | StrOutputParser()


def chain_of_a_dict():
    retrieve = RunnablePassthrough.assign(context=(lambda given: given["question"]) | FirstFact())
    return retrieve | chain().steps[1] | chain().steps[2]


def index():
    return SummaryIndex.from_documents([IndexDocument(text=FACTS[0])])


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"system": chain()},
        lambda: {"system": chain_of_a_dict()},
        lambda: {"system": index().as_query_engine(llm=Fixed(max_tokens=9))},
        lambda: {"system": lambda question: ("It was $1,500.", FACTS[:1])},
        lambda: {
            "model": FakeListChatModel(responses=["It was $1,500."]),
            "retriever": FirstFact(),
        },
        lambda: {"model": Fixed(max_tokens=9), "retriever": index().as_retriever()},
    ],
    ids=["chain", "chain of a dict", "engine", "function", "LangChain parts", "LlamaIndex parts"],
)
def test_the_users_own_system(probe, options):
    result = probe(**options(), arms=["retrieved"])
    assert causes(result, "retrieved") == ["bluff", "retrieval_miss", "retrieval_miss"]
    assert {record.passages[0].text for record in result.records} == {FACTS[0]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "pass a model or a system"),
        ({"model": "gpt-4o"}, "provider:name"),
        ({"model": "nobody:x"}, "cannot load the model nobody:x"),
        ({"model": reader, "arms": ["gold"]}, "the arms are retrieved"),
        ({"system": reader, "arms": ["retry"]}, "needs a model"),
        ({"system": lambda question: "text"}, r"return \(answer, sources\)"),
        ({"model": reader, "questions": 0}, "1 or more"),
        ({"model": reader, "unanswerable": 20}, "from 0 to 1"),
    ],
)
def test_bad_options_name_the_fix(probe, options, message):
    with pytest.raises(InputError, match=message):
        probe(**options)


def test_documents_without_values_ask_for_a_question_model(tmp_path, out):
    (tmp_path / "poem.txt").write_text("The river runs softly past the town.")
    with pytest.raises(InputError, match="--question-model"):
        probe_corpus(tmp_path / "poem.txt", model=reader, out=out)


def test_the_command(command, folder, monkeypatch):
    monkeypatch.setattr(speaker, "load_chat_model", lambda spec, max_tokens: reader)
    code, printed = command(
        "probe", folder, "--model", "a:one", "--model", "b:two", "--questions", 3
    )
    assert code == 0
    assert len(re.findall(r"(?:one|two) +\| handbook \| 3 +\| 100% \(44-100\)", printed)) == 2
    assert command("probe", folder)[0] == command("probe", "--rebuild", "--out", "nowhere")[0] == 2


def test_a_hosted_model_is_built_by_langchain(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(InputError, match="OPENAI_API_KEY"):
        load_chat_model("openai:gpt-4o")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    model = load_chat_model("openai:ft:gpt-4o:acme", max_tokens=9)
    assert (model.model_name, model.max_tokens) == ("ft:gpt-4o:acme", 9)


@pytest.mark.models
def test_a_local_model_answers_alike_alone_and_in_a_batch():
    model = load_chat_model("huggingface:HuggingFaceTB/SmolLM2-135M-Instruct", max_tokens=12)
    prompts = ["What is the capital of France?", "Say hello to all of my very good friends."]
    reply = model.invoke(prompts[0])
    assert "Paris" in reply.text
    assert "SmolLM2" in reply.response_metadata["model_name"]
    assert (
        model.complete_batch([[{"role": "user", "content": p}] for p in prompts])[0] == reply.text
    )
