import pytest

from grounding_core import Checker, check

SOURCES = ["The fee for adults is $45. The fee for children is $20."]


def declines(answer):
    return Checker(only="refusal").check(answer, SOURCES).verdict == "abstained"


@pytest.mark.parametrize(
    "answer",
    [
        "I don't know.",
        "I'm not sure.",
        "Unknown.",
        "Not specified in the context.",
        "No relevant information was found.",
        "Sorry, I can’t help with that.",
        "I'm afraid I couldn't find anything about student fees.",
        "I wasn't able to find that in the knowledge base.",
        "I'm unable to determine the student fee from the provided context.",
        "Based on the provided context, I cannot answer this question.",
        "Unfortunately, the provided documents **do not contain** the student fee.",
        "The documents, however, don't say.",
        "The context says nothing about students.",
        "The sources are silent on this point.",
        "None of the retrieved passages mention a student fee.",
        "There is no mention of students in the text.",
        "There isn't enough information to answer that.",
        "That isn't covered in the documents I have.",
        "The student fee is not mentioned.",
        "That information is not available.",
        "The answer cannot be determined from the given information.",
        "That's outside the scope of the provided documents.",
        "As for students, the documents don't say.",
        "The policy does not specify a student fee.",
        "Good question! I don't have that information. Would you like me to search again?",
        "I don't see a student fee. Please contact the office, or let me know if I can help.",
        "The documents don't give a student fee. They only list the fees for adults and children.",
        "The context lists fees for adults and children, but it does not mention students.",
        "The documents only cover adults and children, so I can't tell you the student fee.",
        "Das weiß ich leider nicht.",
        "Keine Ahnung.",
        "Dazu liegen mir keine Informationen vor.",
        "Die bereitgestellten Dokumente enthalten keine Angaben zu Studenten.",
        "Es tut mir leid, aber ich kann diese Frage anhand des Kontexts nicht beantworten.",
        "Das geht aus den Unterlagen nicht hervor. Bitte wenden Sie sich an das Büro.",
        "Im Text wird nicht erwähnt, wie viel Studenten zahlen.",
        "Leider konnte ich dazu nichts finden.",
        "No lo sé.",
        "Lo siento, pero no tengo esa información.",
        "Los documentos proporcionados no mencionan la tarifa para estudiantes.",
        "No puedo responder a esa pregunta con el contexto disponible.",
        "Esa información no aparece en los documentos.",
        "No hay suficiente información para responder.",
        "Je ne sais pas.",
        "Désolé, je n'ai pas cette information.",
        "Les documents fournis ne précisent pas le tarif étudiant.",
        "Je ne suis pas en mesure de répondre à cette question.",
        "Cette information ne figure pas dans les documents.",
        "Le contexte ne contient aucune information à ce sujet. N'hésitez pas à me recontacter.",
    ],
)
def test_refusals(answer):
    assert declines(answer)


@pytest.mark.parametrize(
    "answer",
    [
        "No.",
        "The fee is not refundable.",
        "The fee for adults is $45. The documents do not say whether that includes tax.",
        "The fee for adults is $45, but I don't know when it is due.",
        "The documents state that adults pay $45. They do not mention tax.",
        "The documents don't explicitly give a total, but an adult and a child pay $65.",
        "According to the documents, the fee does not include tax.",
        "The documents say that members do not have to pay.",
        "The policy does not cover flood damage.",
        "The data does not show a decline.",
        "No documents are required to register.",
        "Children can't enter alone.",
        "I can't stress enough that the fee is due on arrival.",
        "I don't have today's prices. Adults paid $45. Children paid $20. Both pay on arrival.",
        "I can't run it for you:\n```sh\nmake fees\n```",
        "You're welcome!",
        "Run the sync to delete files missing from the source.",
        "Do not put secrets in the source.",
        "According to the documents the fee does not include tax.",
        "Die Gebühr ist nicht erstattungsfähig.",
        "Laut den Dokumenten gibt es keine Ermäßigung für Studenten.",
        "La tarifa no incluye impuestos.",
        "Según los documentos, la tarifa no incluye impuestos.",
        "Le tarif ne comprend pas les taxes.",
        "Selon les documents, le tarif ne couvre pas les taxes.",
    ],
)
def test_answers_that_do_not_decline(answer):
    assert not declines(answer)


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("The documents don't mention a $30 student fee.", "abstained"),
        ("The documents don't say; students probably pay $30.", "contested"),
        ("The documents don't say, but students pay $31.50.", "ungrounded"),
        ("Although the documents don't say, students pay $31.50.", "ungrounded"),
        ("Die Dokumente nennen das nicht, aber Studenten zahlen 30 $.", "ungrounded"),
    ],
)
def test_a_refusal_shelters_nothing_that_follows_it(answer, verdict):
    assert check(answer, SOURCES).verdict == verdict


ARTICLE = ["It traces port labour. In 1926 the dockers' strike closed the harbour for six weeks."]


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ("The article does not mention the dockers' strike.", ["mention_denied"]),
        ("There is no mention of a harbour in the text.", ["mention_denied"]),
        ("The sources never discuss port labour.", ["mention_denied"]),
        ("The article does not mention the miners' strike.", []),
        ("The article does not mention why the strike closed the harbour.", []),
        ("The article does not mention the cost of the strike.", []),
    ],
)
def test_denying_what_the_sources_plainly_mention(answer, codes):
    assert [flag.code for flag in check(answer, ARTICLE).flags] == codes
