import pytest

from grounding_core import Checker, Source, ToolCall, check
from grounding_core.runtime.conversation import Message, read_conversation
from grounding_core.runtime.policy import note

REAL = "https://docs.acme.dev/refunds"
FAKE = "https://docs.acme.dev/invented-page"
POLICY = Source(text=f"Refunds are explained at {REAL} in full.", id="policy")
HOURS = Source(text="The shop opens at nine.", id="hours")
REJECTED = check(f"See {FAKE}.", [POLICY])


def system(text):
    return Message("system", text)


def user(text, **fields):
    return Message("user", text, **fields)


def assistant(text):
    return Message("assistant", text)


def tool(text, **fields):
    return Message("tool", text, **{"tool_call": ToolCall(name="search"), **fields})


def texts(conversation, role):
    return [source.text for source in conversation.sources if source.role == role]


def url_status(conversation, url):
    report = Checker(only=["url"]).check_turn(conversation.turn(f"See {url}."))
    return report.claims[0].status


def test_each_message_gets_its_role():
    conversation = read_conversation(
        [
            system("You work for Acme."),
            user("Hello"),
            tool("old result"),
            assistant("Hi there."),
            user("Refunds?"),
            assistant("Let me look."),
            tool("new result"),
            assistant("The answer."),
        ]
    )
    assert (conversation.question, conversation.history) == ("Refunds?", ("Hello",))
    assert [(source.role, source.text) for source in conversation.sources] == [
        ("tool_result", "old result"),
        ("tool_result", "new result"),
        ("instructions", "You work for Acme."),
        ("earlier_answer", "Hi there."),
    ]
    assert conversation.turn("").run.evidence_from == ("tool", "earlier_turn")


def test_the_prompt_around_the_documents_is_instructions():
    prompt = f"Support is at https://acme.dev/help\n{POLICY.text}\nQuestion: Refunds?\nAnswer:"
    conversation = read_conversation([user(prompt)], retrieved=[POLICY], question="Refunds?")
    [instructions] = texts(conversation, "instructions")
    assert REAL not in instructions
    assert "Refunds?" not in instructions
    assert url_status(conversation, "https://acme.dev/help") == "supported"
    assert conversation.evidence_from == ("retriever",)


@pytest.mark.parametrize(
    "messages",
    [
        [user("Refunds?"), assistant(REJECTED.answer), user(REJECTED.feedback())],
        [user("Refunds?"), assistant(REJECTED.answer), system(REJECTED.feedback())],
        [user(f"Refunds?\n\n{REJECTED.feedback()}")],
        [assistant(REJECTED.answer), user(REJECTED.feedback()), assistant("No."), user("Refunds?")],
        [assistant("Sorry." + note(REJECTED)), user("Refunds?")],
        [system(f"So far:\nAI: Sorry.{note(REJECTED)}"), user("Refunds?")],
    ],
)
@pytest.mark.parametrize("retrieved", [None, [POLICY]])
def test_feedback_notes_and_rejected_drafts_are_not_evidence(messages, retrieved):
    conversation = read_conversation(messages, retrieved=retrieved)
    assert conversation.question == "Refunds?"
    assert url_status(conversation, FAKE) == "fabricated"


def test_the_note_on_an_unchecked_answer_is_removed():
    messages = [assistant("Hi." + note(check("Hi.", None))), user("Refunds?")]
    assert texts(read_conversation(messages), "earlier_answer") == ["Hi."]


def test_an_earlier_answer_only_softens():
    conversation = read_conversation([assistant(f"See {FAKE}."), user("Again?")], retrieved=[])
    assert url_status(conversation, FAKE) == "unverified"


def test_earlier_evidence_is_kept_once():
    conversation = read_conversation([], retrieved=[HOURS], earlier=[POLICY, HOURS, POLICY])
    assert conversation.sources == (HOURS, POLICY)
    assert conversation.evidence_from == ("retriever", "earlier_turn")
    assert not conversation.numbering_known


@pytest.mark.parametrize(
    ("messages", "question", "documents"),
    [
        ([system("It costs $5."), user("Is it $6?")], None, ["It costs $5."]),
        ([user("It costs $5.\nQ: Is it $6.50?")], None, ["It costs $5."]),
        ([user("It costs $5.\nQ: Confirm $6")], "Confirm $6", ["It costs $5.\nQ:"]),
        ([user("Shorten: it costs $5.")], None, ["Shorten: it costs $5."]),
        ([user("Is it $6?")], None, []),
    ],
)
def test_with_no_retriever_or_tool_the_prompt_is_the_evidence(messages, question, documents):
    conversation = read_conversation(messages, question=question)
    assert texts(conversation, "document") == documents
    assert conversation.evidence_from == ("prompt",)
    assert not conversation.numbering_known


def test_empty_retrieval_differs_from_nothing_captured():
    assert read_conversation([], retrieved=[]).sources == ()
    assert read_conversation([], question="Refunds?").sources is None


def test_model_written_text_in_the_prompt_is_cut():
    draft = f"See {FAKE}."
    prompt = [user(f"{POLICY.text}\nExisting answer: {draft}\nRefine it.")]
    given = {"question": "Refunds?", "not_evidence": [draft]}
    assert url_status(read_conversation(prompt, retrieved=[POLICY], **given), FAKE) == "fabricated"
    assert url_status(read_conversation(prompt, **given), FAKE) == "unverified"


def test_model_written_text_is_cut_from_the_middle_of_a_line():
    prompt = [user(f"Put See {FAKE} today. in fewer words.")]
    conversation = read_conversation(prompt, retrieved=[], not_evidence=[f"See {FAKE} today."])
    assert url_status(conversation, FAKE) == "fabricated"


def test_a_document_shown_as_a_repr_is_not_counted_twice():
    document = Source(text="Line one.\nLine two.")
    conversation = read_conversation([system(f"Use {[document.text]}")], retrieved=[document])
    assert "Line" not in texts(conversation, "instructions")[0]


def test_an_inner_engine_counts_by_its_documents():
    inner = tool(f"See {FAKE}.", documents=[POLICY], model_written=True)
    conversation = read_conversation([user("Refunds?"), inner])
    assert url_status(conversation, REAL) == "supported"
    assert url_status(conversation, FAKE) == "fabricated"
    unknown = read_conversation([user("Refunds?"), tool(f"See {FAKE}.", model_written=True)])
    assert url_status(unknown, FAKE) == "unverified"


def test_a_failed_call_does_not_prove_its_arguments():
    call = ToolCall(name="fetch", arguments={"url": FAKE}, succeeded=False)
    conversation = read_conversation([user("Refunds?"), tool(f"404: {FAKE}", tool_call=call)])
    assert url_status(conversation, FAKE) == "fabricated"


def test_an_image_makes_absence_no_proof():
    conversation = read_conversation([user("What is this?", readable=False)], retrieved=[POLICY])
    assert url_status(conversation, FAKE) == "unverified"


@pytest.mark.parametrize(
    ("template", "shown", "known"),
    [
        ("{a}\n\n{b}", [("policy", None), ("hours", None)], True),
        ("{b}\n\n{a}", [("hours", None), ("policy", None)], True),
        ("[0] {a}\n[1] {b}", [("policy", "0"), ("hours", "1")], True),
        ("Source 7:\ntitle: x\n{a}\nSource 9:\n{b}", [("policy", "7"), ("hours", "9")], True),
        ('<doc id="2">{a}</doc>\n<doc id="4">{b}</doc>', [("policy", "2"), ("hours", "4")], True),
        ("1. {a}\n2. {b}", [("policy", "1"), ("hours", "2")], True),
        ("{a} (ref 5)\n{b} (ref 6)", [("policy", None), ("hours", None)], False),
        ("{b}", [("policy", None), ("hours", None)], False),
    ],
)
def test_numbering_follows_the_prompt(template, shown, known):
    prompt = [system(template.format(a=POLICY.text, b=HOURS.text)), user("Refunds?")]
    conversation = read_conversation(prompt, retrieved=[POLICY, HOURS])
    assert [(source.id, source.label) for source in conversation.sources[:2]] == shown
    assert conversation.numbering_known is known
