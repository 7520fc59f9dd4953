import pytest

from grounding_core.text.answer import Answer
from grounding_core.text.asides import read_asides
from grounding_core.text.stance import carried_stances

STANCES = {
    "ASSERTED": [
        "The fee is $30.",
        "The fee is $30, which is not mentioned in the documents.",
        "The fee is $30 and the deadline is not specified.",
        "The fee is $30 (tax is not mentioned).",
        "The fee is $30, and the documents do not give a deadline.",
        "The documents don't say, so it is $30.",
        "While the documents don't say, the fee is $30.",
        "The documents don't say: the fee is $30.",
        "The documents say the plan does not include the $30 fee.",
        "The policy does not cover claims under $30.",
        "Smokers are more likely to pay $30.",
        "It probably varies, but the fee is $30.",
        "The fee is $30, so you might want to save.",
        "The fee is $30 and you might get a discount.",
        "Some fees (e.g. parking) add up to $30.",
        "For adults the fee is $30 and the deadline is not specified.",
        "Unverified accounts pay $30.",
        "The fee is $30; would you like a receipt?",
        "The fee is $30, would you like a receipt?",
        "Die Gebühr beträgt 30 Euro, aber eine Frist wird nicht genannt.",
        "Los documentos no lo indican, pero la tarifa es de 30 euros.",
        "Les documents ne le précisent pas, mais le tarif est de 30 euros.",
    ],
    "ABSENCE": [
        "The documents do not mention a $30 fee.",
        "A $30 fee, a deposit and a deadline are not mentioned.",
        "Whether the fee is $30, the sources don't say.",
        "I couldn't find a $30 fee.",
        "As for the $30 fee, I don't know.",
        "There is no $30 fee in the files I was given.",
        "I can't confirm that the fee is $30.",
        "Room 30 does not exist.",
        "Die Dokumente erwähnen keine Gebühr von 30 Euro.",
        "Los documentos no mencionan una tarifa de 30 euros.",
        "Les documents ne mentionnent pas de tarif de 30 euros.",
    ],
    "GUESS": [
        "It is probably $30.",
        "$30 is the most likely fee.",
        "The fee is likely $30.",
        "It may be around $30.",
        "I'm not sure, but it is $30.",
        "From general knowledge, the fee is $30.",
        "My best guess is $30.",
        "Die Gebühr beträgt vermutlich 30 Euro.",
        "La tarifa es probablemente de 30 euros.",
        "Le tarif est peut-être de 30 euros.",
    ],
    "EXAMPLE": [
        "For example, a $30 order ships free.",
        "Use a round sum (e.g., $30).",
        "Suppose you spend $30.",
        "Wenn Sie zum Beispiel 30 Euro ausgeben, ist der Versand frei.",
        "Supongamos que la compra es de 30 euros.",
        "Par exemple, une commande de 30 euros est livrée.",
    ],
    "QUESTION": ["Did you mean the $30 fee?", "¿Se refiere a la tarifa de 30 euros?"],
    "MARKED_UNVERIFIED": ["The fee is $30 [unverified].", "**Unverified:** the fee is $30."],
    "INTENT": ["I'll set the limit to 30."],
}


@pytest.mark.parametrize(
    ("text", "stance"), [(text, stance) for stance, texts in STANCES.items() for text in texts]
)
def test_how_a_figure_is_put(text, stance):
    assert Answer(text).stance_at(text.index("30")).name == stance


@pytest.mark.parametrize(
    ("lead", "carried", "rest", "stance"),
    [
        ("Suppose you buy two.", " You then pay $30.", "\n\nThe fee is $15.", "EXAMPLE"),
        ("For example:", "\n\n- two tickets cost $30", "\nThe fee is $15.", "EXAMPLE"),
        ("The sources do not give:", "\n1. a date\n2. the $30 fee", "\n\nIt is $15.", "ABSENCE"),
    ],
)
def test_stances_that_outlast_their_sentence(lead, carried, rest, stance):
    text = lead + carried + rest

    [(span, found)] = carried_stances(text, Answer(text).sentences, "en")

    assert (text[span.start : span.end], found.name) == (carried, stance)


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Great question! 😊", "SMALL_TALK"),
        ("Let me know if you'd like more detail on parking.", "SMALL_TALK"),
        ("I apologize for the confusion.", "SMALL_TALK"),
        ("|---|---|", "SMALL_TALK"),
        ("Gern geschehen!", "SMALL_TALK"),
        ("¡De nada!", "SMALL_TALK"),
        ("N'hésitez pas à poser d'autres questions.", "SMALL_TALK"),
        ("Here is a summary of the ferry timetable for the winter season:", "LEAD_IN"),
        ("Voici les étapes à suivre pour la demande :", "LEAD_IN"),
        ("## 2. Opening hours", "HEADING"),
        ("Opening hours", "HEADING"),
        ("Which ferry do you mean?", "QUESTION"),
        ("The documents don't mention a ferry.", "REFUSAL"),
        ("Sure, the ferry is free.", None),
        ("It is free.", None),
        ("No problem, we will refund you.", None),
        ("Feel free to bring your dog on board.", None),
        ("I'm happy to say that the ferry has a bar.", None),
        ("The ferry has a bar, so let me know if you want a table.", None),
        ("The ferry has a bar, but would you like a table?", None),
        ("I don't know the times, but the ferry has a bar.", None),
        ("Acme, which went bankrupt after a huge accounting fraud, sells the following:", None),
    ],
)
def test_sentences_that_assert_nothing(text, kind):
    answer = Answer(f"{text}\n")
    if kind == "HEADING":
        answer = Answer(f"{text}\nIt opens at nine.")

    aside = read_asides(answer).get(answer.sentences[0])

    assert (aside and aside.name) == kind
