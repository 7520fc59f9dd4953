from grounding_core import Source
from grounding_core.runtime.conversation import Message
from grounding_core.runtime.earlier_evidence import EarlierEvidence

DOCUMENT = Source(text="Refunds take 14 days.")


def exchange(question, answer):
    return [Message("user", question), Message("assistant", answer)]


def test_evidence_is_recalled_only_for_its_own_exchange():
    earlier = EarlierEvidence()
    earlier.remember("Refunds?", "14 days.", [DOCUMENT, Source(text="Hi", role="earlier_answer")])
    assert earlier.recall(exchange("Refunds?", "14 days.\n")) == [DOCUMENT]
    assert earlier.recall(exchange("Shipping?", "14 days.")) == []
    assert earlier.recall([]) == []


def test_the_oldest_evidence_makes_room():
    earlier = EarlierEvidence(max_chars=2_000)
    for number in range(10):
        earlier.remember(f"Q{number}", "A", [DOCUMENT])
    assert earlier.recall(exchange("Q0", "A")) == []
    assert earlier.recall(exchange("Q9", "A")) == [DOCUMENT]
