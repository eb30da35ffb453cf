"""The Word document holds what the HTML holds."""

import re
import shutil
import subprocess
from html import unescape

import docx
import pytest
from PIL import Image
from pypdf import PdfReader

from tests.helpers import command, run

pytestmark = pytest.mark.xdist_group("report")


@pytest.fixture(scope="module")
def folder(full_report, tmp_path_factory):
    copy = tmp_path_factory.mktemp("word")
    shutil.copytree(full_report, copy, dirs_exist_ok=True)
    assert "report.docx" in command("report", copy, "--no-pdf", "--docx").stdout
    return copy


def letters_of(element):
    return "".join("".join(element.xpath(".//w:t/text()")).split())


def letters_in(html):
    return "".join(unescape(re.sub("<[^>]*>", "", html)).split())


def test_it_has_the_headings_captions_and_cells_of_the_html(folder):
    document, html = docx.Document(folder / "report.docx"), (folder / "report.html").read_text()
    for style, pattern in {
        "Heading 1": "<h2>(.*?)</h2>",
        "Heading 2": "<h3>(.*?)</h3>",
        "Caption": 'class="caption"[^>]*>(.*?)</(?:p|figcaption)>',
    }.items():
        found = [letters_of(p._p) for p in document.paragraphs if p.style.name == style]
        assert found == list(map(letters_in, re.findall(pattern, html, re.DOTALL)))
    tables = re.findall("<table .*?</table>", html, re.DOTALL)
    assert [letters_of(table._tbl) for table in document.tables] == list(map(letters_in, tables))
    body = document.element.body
    assert set(body.xpath("//w:hyperlink/@w:anchor")) <= set(
        body.xpath("//w:bookmarkStart/@w:name")
    )


def test_each_figure_is_embedded_and_is_a_png_of_300_dpi(folder):
    drawn = list(folder.glob("figures/*.svg"))
    assert len(docx.Document(folder / "report.docx").inline_shapes) == len(drawn) > 8
    for path in drawn:
        with Image.open(path.with_suffix(".png")) as image:
            assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
            assert image.width == 2070


def test_users_text_stays_text(tmp_path):
    text = "</w:t><w:br/> {{ 7*7 }} & a\x1bb\x0bc\ufffed"
    results = run(title=text + "x" * 300, models={"a": {"column": "good", "label": text}})
    results.write(tmp_path, pdf=False, docx=True)
    document = docx.Document(tmp_path / "report.docx")
    shown = "</w:t><w:br/> {{ 7*7 }} & a b c d"
    assert document.paragraphs[0].text.startswith(shown)
    assert shown in [cell.text for table in document.tables for cell in table.column_cells(0)]
    assert not any(link.is_external for link in document.part.rels.values())
    results.write(tmp_path, pdf=False)
    assert not [*tmp_path.rglob("*.png"), *tmp_path.rglob("*.docx")]


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_libreoffice_opens_it(folder, tmp_path):
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = ["soffice", profile, "--headless", "--convert-to", "pdf", folder / "report.docx"]
    subprocess.run(convert, cwd=tmp_path, check=True, capture_output=True)
    pages = PdfReader(tmp_path / "report.pdf").pages
    assert (pages[0].mediabox.width, pages[0].mediabox.height) == (612, 792)
    assert f"2 of {len(pages)}" in pages[1].extract_text()
