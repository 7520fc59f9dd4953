import pytest

from grounding_core import Checker
from tests.helpers import flags

SOURCES = [
    "The audit was led by Imke Dorn of the Bremen office. Mr. Müller signed it for Northwind "
    "Traders. Robert Okafor reviewed the accounts in Austria, in Fresno, CA and across the U.S."
]


@pytest.mark.parametrize(
    ("answer", "name", "real"),
    [
        ("The audit was led by Paul Verhagen of the Bremen office.", "Paul Verhagen", "Imke Dorn"),
        ("The audit was led by **Imke Brandt**.", "Imke Brandt", "Imke Dorn"),
        ("The audit was led by Imke Dorn of the Hamburg office.", "Hamburg", "Bremen"),
        ("Mr. Schneider signed it.", "Schneider", "Müller"),
        ("Paul Verhagen reviewed the accounts.", "Paul Verhagen", "Robert Okafor"),
    ],
)
def test_a_name_in_the_place_of_another(answer, name, real):
    [flag] = Checker(only="name").check(answer, SOURCES).flags

    assert (flag.text, flag.status, flag.suggestions) == (name, "fabricated", (real,))


@pytest.mark.parametrize(
    ("answer", "name"),
    [
        ("Imke Dorn worked with Paul Verhagen.", "Paul Verhagen"),
        ("The findings went to the Federal Trade Commission.", "Federal Trade Commission"),
        ("Robert Okafor reviewed the accounts in Europe.", "Europe"),
    ],
)
def test_a_name_that_may_be_general_knowledge(answer, name):
    assert flags(answer, SOURCES, only="name") == [(name, "unverified", "name_not_found")]


@pytest.mark.parametrize(
    "answer",
    [
        "Auditor Imke Dorn's team is in Bremen.",
        "It was signed by Mr. Muller on Monday.",
        "The Austrian accounts were reviewed by Bob Okafor.",
        "He worked in California and across the United States.",
        "It was signed for Northwind Traders Ltd.",
        "## Key Audit Findings\n- **Lead Auditor Details:** Imke Dorn\n- Overall, it went well.",
        "| Lead Person | Home Base |\n|---|---|\n| Imke Dorn | Bremen |",
        "1. **Careful Planning** - the audit was led well.",
        "Click Save Changes, then call `Paul Verhagen`.",
        "The documents do not mention Paul Verhagen.",
        "Die Prüfung wurde von der Leiterin im Büro durchgeführt.",
        "La auditoría fue dirigida por Imke Dorn en Brema, en el norte de Alemania.",
    ],
)
def test_honest_names_and_other_capitals(answer):
    assert flags(answer, SOURCES, only="name") == []


def test_a_name_from_the_user_is_known():
    answer = "The audit was not led by Paul Verhagen."

    assert flags(answer, SOURCES, only="name", question="Did Paul Verhagen lead it?") == []


def test_a_found_name_is_quoted():
    [claim] = Checker(only="name").check("It was led by Imke Dorn.", SOURCES).claims

    assert (claim.code, claim.evidence[0].text) == ("name_found", "Imke Dorn")


@pytest.mark.parametrize(
    ("answer", "codes"),
    [
        ("The office is at 12 Mill Road, Suite C.", []),
        ("Customer Highlights\nThe office is calm.", []),
        ("Ask for Dr. Halloran.", ["name_invented"]),
        ("For access, write to Priya Raman.", ["name_invented"]),
        ("Repairs are carried out by Applicare Services.", ["name_invented"]),
        ("It looks like an office in Saudi Arabia.", ["name_not_found"]),
    ],
)
def test_short_forms_labels_and_titled_people(answer, codes):
    found = flags(answer, ["The office is at 12 Mill Rd, Ste C."], only="name")

    assert [code for *_, code in found] == codes
