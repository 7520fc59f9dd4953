import sys
from pathlib import Path

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, ContentStream, DictionaryObject, NameObject, TextStringObject

from grounding_audit import probe_corpus
from grounding_audit.documents import read_document
from grounding_audit.files import NotTextError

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


def text_of(name, content=None):
    if content is not None:
        Path(name).write_bytes(content)
    return read_document(Path(name)).text


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<p>$40<sup>2</sup> on the 1<sup>st</sup>", "$40² on the 1st"),
        ("<p>$1,<b>25</b>0", "$1,250"),
        ("<select><option>10</option><option>20</option></select>", "10 20"),
        ('<img src="data:image/png;base64,AA77" alt="Map"><template>$5</template>', "Map"),
        ("<ul><li>$5<li>6 days</ul>", "* $5 * 6 days"),
        (
            "<table><tr><th>Plan<th>Term<th>Fee<tr><td>A<td rowspan=3>year<td>1"
            "<tr><td>B<td>2<tr><td>C<td>3<tr><td>D<td>day<td>4</table>",
            "| Plan | Term | Fee | | --- | --- | --- | | A | year | 1 | | B | year | 2 | "
            "| C | year | 3 | | D | day | 4 |",
        ),
    ],
)
def test_a_page_is_read_as_it_is_shown(markup, text):
    assert text_of("page.html", markup.encode()).split() == text.split()


@pytest.mark.parametrize("saved_as", ["cp1251", "utf-8", "utf-16"])
def test_a_page_is_read_in_the_encoding_that_it_declares_unless_it_is_unicode(saved_as):
    page = '<meta charset="windows-1251"><p>Цена 500'
    assert text_of("page.html", page.encode(saved_as)) == "Цена 500"


def test_fields_equations_and_margins_of_a_word_file_are_read():
    document = docx.Document()
    for inner in (
        '<w:fldSimple w:instr="MERGEFIELD fee"><w:r><w:t>$95</w:t></w:r></w:fldSimple>',
        "<m:oMath><m:r><m:t>r=4.5%</m:t></m:r></m:oMath>",
    ):
        document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w', 'm')}>{inner}</w:p>"))
    document.sections[0].footer.paragraphs[0].text = "HR-204\t2026"
    document.save("form.docx")

    assert text_of("form.docx").split() == ["r=4.5%", "$95", "HR-204", "2026"]


def test_a_pdf_is_known_without_its_suffix_and_its_form_is_read():
    save_pdf(Path("fees.pdf"))
    writer = PdfWriter(clone_from="fees.pdf")
    entries = {
        "/FT": NameObject("/Tx"),
        "/T": TextStringObject("Deposit"),
        "/V": TextStringObject("$640"),
    }
    field = writer.add_annotation(
        0, DictionaryObject({NameObject(k): v for k, v in entries.items()})
    )
    fields = {NameObject("/Fields"): ArrayObject([field.indirect_reference])}
    writer.root_object[NameObject("/AcroForm")] = DictionaryObject(fields)
    writer.write("download")

    assert text_of("download") == f"{FEE}\n\nDeposit: $640"

    writer.encrypt("secret")
    writer.write("locked.pdf")
    with pytest.raises(NotTextError, match="password"):
        text_of("locked.pdf")


def test_rich_text_is_named_as_read_with_its_markup(caplog):
    text_of("fees.rtf", rb"{\rtf1 The fee is \'80500.}")
    assert "fees.rtf is read with its markup" in caplog.text
