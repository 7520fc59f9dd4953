"""Of large evidence only a part is parsed, and the verdict is the one that all of it gives."""

import json
import random

import pytest

from grounding_core import Source, ToolCall, check
from grounding_core.evidence import index, narrowing
from grounding_core.evidence.language import language_of

FACTS = (
    "The ferry to Holmsund carries 1,240 passengers. Captain Ingrid Solberg has run it since "
    "March 4, 2019. A dose of Calmex is 250mg. Write to help@ferry.example about ticket TK-48213."
)
chance = random.Random(0)
WORDS = [
    "garden",
    "maple",
    "window",
    "copper",
    "river",
    "stone",
    "market",
    "winter",
    "letter",
    "orange",
    "bridge",
]
FILLER = [
    " ".join(
        f"The {' '.join(chance.sample(WORDS, 4))} had {chance.randrange(99)} rooms."
        for _ in range(20)
    )
    for _ in range(12)
]
ROWS = [
    {"order": f"A-{1000 + n}", "region": WORDS[n % 11], "amount": 100.25 + 7 * n}
    for n in range(300)
]
CSV = "\n".join(["order,region,amount", *(",".join(map(str, row.values())) for row in ROWS)])


@pytest.fixture(autouse=True)
def small_limit(monkeypatch):
    monkeypatch.setattr(index, "LARGE_EVIDENCE_CHARS", 5_000)


@pytest.mark.parametrize(
    "join", [list, lambda texts: ["\n\n".join(texts)], lambda texts: [" ".join(texts)]]
)
@pytest.mark.parametrize(
    ("honest", "fault"),
    [
        (
            "The Holmsund ferry carries 1240 passengers.",
            "The Holmsund ferry carries 1,420 passengers.",
        ),
        ("The ferry carries about 1,200 passengers.", "The ferry carries 57 passengers."),
        ("Solberg has run it since 4 March 2019.", "Solberg has run it since March 9, 2019."),
        ("Take 250 mg.", "Take 350 mg."),
        ("Write to help@ferry.example.", "Write to sales@ferry.example."),
        ("The ticket is TK48213.", "The ticket is TK-48312."),
    ],
)
def test_a_fact_is_found_wherever_it_stands(join, honest, fault):
    sources = join([*FILLER[:7], FACTS, *FILLER[7:]])

    report = check(honest, sources)

    assert report.blocking == []
    assert check(fault, sources).verdict == "ungrounded", fault
    for quote in (quote for claim in report.claims for quote in claim.evidence):
        assert sources[quote.source_index][quote.start : quote.end] == quote.text


@pytest.mark.parametrize("rows", [CSV, json.dumps(ROWS)])
def test_a_row_keeps_its_columns(rows):
    assert check("The amount of order A-1200 is 1500.25.", [rows]).blocking == []
    assert check("The amount of order A-1200 is 1503.75.", [rows]).verdict == "ungrounded"


def test_a_sum_over_rows_that_were_not_parsed_is_doubted_and_passes():
    total = sum(row["amount"] for row in ROWS)

    assert (
        check(f"The total amount is ${total:,.2f}.", [CSV], "Total amount?").verdict == "contested"
    )


def test_a_file_that_the_answer_names_keeps_its_lines():
    code = "\n".join(f"def step_{n}():\n    pass" for n in range(200))
    sources = [*FILLER, Source(text=code, path="src/steps.py", whole_file=True)]

    assert check("`step_150` is in `src/steps.py:301`.", sources).flags == []
    assert check("`step_150` is in `src/steps.py:901`.", sources).verdict == "ungrounded"


def test_sources_that_share_no_word_with_the_answer_are_not_an_empty_retrieval():
    report = check("Penguins migrate across Antarctic glaciers every spring.", FILLER)

    assert report.verdict == "contested"


def test_chunks_that_are_left_out_keep_their_language():
    filler = [f"Der Garten {n} ist nicht mit dem Haus verbunden. " * 20 for n in range(12)]
    fact = "Die Fähre wird von der Kapitänin Ingrid Solberg geführt, und sie ist nicht neu."
    evidence = index.EvidenceIndex([Source(text=text) for text in (*filler, fact)], about=fact)

    assert not all(source.content.text for source in evidence.documents)
    assert {language_of(source.content) for source in evidence.documents} == {"de"}


TABLE = "\n".join(["order,amount", *(f"{n},{7 * n}.25" for n in range(4_000))])
CHUNKS = [f"{FILLER[n % 12]} Part {n}." for n in range(150)]


@pytest.mark.parametrize(
    ("sources", "is_narrowed"),
    [
        ([Source(text=TABLE)], True),
        ([Source(text=TABLE, tool_call=ToolCall(name="query"))], True),
        ([Source(text=TABLE[:15_000])], False),
        ([Source(text=text) for text in CHUNKS], True),
        ([Source(text="\n".join(CHUNKS))], False),
        ([Source(text=text, tool_call=ToolCall(name="search")) for text in CHUNKS], False),
    ],
)
def test_narrowing_starts_sooner_where_parsing_costs_more(monkeypatch, sources, is_narrowed):
    monkeypatch.undo()

    evidence = index.EvidenceIndex(sources, about="Order 1200 came to 8400.25.")

    assert any(source.content.is_excerpt for source in evidence.documents) == is_narrowed


def test_an_endless_word_is_searched_in_one_pass():
    word = "a" * 500_000

    assert check(word, [word]).failure is None


def test_a_repeated_number_is_looked_up_once(monkeypatch):
    looked_up = []
    monkeypatch.setattr(
        narrowing._Search,
        "_best_with",
        lambda _, spelling, scores: looked_up.append(spelling) or [],
    )

    narrowing.narrow(FILLER, "7 " * 100)

    assert looked_up == ["7"]
