import sys
from pathlib import Path

import docx
import pytest
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from grounding_audit import probe_corpus

FEE = "The annual storage fee for gold members was $1,500 in 2020."
INVENTED = FEE.replace("1,500", "9,999")


def save_pdf(file, *contents):
    writer = PdfWriter()
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    resources = DictionaryObject({NameObject(k): NameObject(v) for k, v in font.items()})
    for name in ("/F1", "/Font"):
        resources = DictionaryObject({NameObject(name): resources})
    for content in contents or [f"BT /F1 12 Tf 20 700 Td ({FEE}) Tj ET"]:
        page, stream = writer.add_blank_page(612, 792), ContentStream(None, None)
        stream.set_data(content.encode())
        page[NameObject("/Resources")] = resources
        page.replace_contents(stream)
    writer.write(file)


def save_docx(file):
    document = docx.Document()
    document.add_paragraph(FEE)
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("Late fee", "$75"), strict=True):
        cell.text = text
    document.save(file)


def save_html(file):
    file.write_text(f"<script>fee = '$9,999'</script><p>{FEE.replace('$', '&#36;')}</p>")


SAVERS = {"fees.pdf": save_pdf, "fees.docx": save_docx, "fees.html": save_html}


@pytest.fixture(autouse=True)
def _folder(grounding):
    Path("docs").mkdir()
    Path("docs/hours.txt").write_text("The depot opens on weekdays.")


@pytest.mark.parametrize("name", SAVERS)
def test_a_document_is_evidence_for_check_and_probe(grounding, name):
    SAVERS[name](Path("docs", name))

    assert grounding("check", FEE, "--source", "docs").code == 0
    assert grounding("check", INVENTED, "--source", "docs").code == 1
    probe_corpus("docs", model=str.lower, name="echo", out="probe", questions=1, unanswerable=0)
    assert "storage fee" in Path("probe/docs/questions.json").read_text()


def test_a_table_in_a_word_file_keeps_its_cells_apart(grounding):
    save_docx(Path("fees.docx"))

    assert "| Late fee | $75 |" in grounding("check", FEE, "-s", "fees.docx", "--json").out


@pytest.mark.parametrize(("name", "code"), [("logo.png", 1), ("fees.pdf", 2), ("fees.pptx", 2)])
def test_an_unread_document_lets_no_invention_pass(grounding, name, code):
    Path("docs", name).write_bytes(b"\x89PNG\0\0\0")

    result = grounding("check", INVENTED, "--source", "docs")

    assert (result.code, name in result.err) == (code, True)
    assert grounding("check", "The depot opens on weekdays.", "--source", "docs").code == 0


def test_a_scanned_page_is_unread(grounding, caplog):
    picture = "BI /W 1 /H 1 /CS /G /BPC 8 /F /AHx ID 80> EI"
    save_pdf(Path("fees.pdf"), f"BT /F1 12 Tf ({FEE}) Tj ET", picture)

    assert grounding("check", "See https://a.test/fees.", "--source", "fees.pdf").code == 2
    assert "page 2 is only a picture" in caplog.text


def test_a_missing_extra_gives_its_install_command(grounding, monkeypatch):
    save_pdf(Path("docs/fees.pdf"))
    monkeypatch.setitem(sys.modules, "pypdf", None)

    result = grounding("check", INVENTED, "--source", "docs")

    assert (result.code, "[documents]" in result.err) == (2, True)
