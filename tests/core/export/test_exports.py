"""Each export is read back by a library other than the one that wrote it."""

import base64
import io
import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from PySide6.QtGui import QImage
from python_calamine import CalamineWorkbook

import frisch
from frisch.analyses.registry import ANALYSES
from frisch.data.provenance import Origin
from frisch.export.latex import escaped, latex
from frisch.export.outline import parts
from frisch.export.script import script
from frisch.export.sheets import tab_separated
from frisch.project import Project, Selection
from frisch.results.tables import Column, Table
from support.awkward import HOSTILE_NAMES, hostile
from support.results import numbers_of


@pytest.fixture(scope="module")
def result():
    return frisch.min_trace(hostile())


@pytest.fixture(scope="module")
def table(result):
    return next(table for table in result.tables() if table.title == "Signal and noise")


def test_csv_and_clipboard_keep_every_digit_and_hold_no_formula(result, table, tmp_path):
    frisch.save_tables([table], tmp_path / "t.csv")
    saved = pd.read_csv(tmp_path / "t.csv")
    copied = pd.read_csv(io.StringIO(tab_separated(table, ",")), sep="\t", decimal=",")
    for frame in (saved, copied):
        np.testing.assert_allclose(frame["Noise variance"], result.noise, rtol=1e-14)
        assert list(frame["Variable"]) == ["'" * (name[0] in "=@") + name for name in HOSTILE_NAMES]


def test_a_workbook_holds_names_as_text(result, table, tmp_path):
    frisch.save_tables(result.tables(), tmp_path / "t.xlsx")
    book = CalamineWorkbook.from_path(tmp_path / "t.xlsx")
    rows = book.get_sheet_by_name(table.title, load_merged_cells=False).to_python()[1:]
    assert len(book.sheet_names) == len(result.tables())
    assert [row[0] for row in rows] == [name.replace("\x1b", "\ufffd") for name in HOSTILE_NAMES]
    np.testing.assert_allclose([row[3] for row in rows], result.noise, rtol=1e-15)


def test_latex_escapes_names_and_sets_minus_signs():
    text = latex(Table("50%", [Column("a_b", [HOSTILE_NAMES[2], "[x]"]), Column("v", [-1.5, np.inf], ".1f")]))
    assert r"\$\textbackslash{}undefined\{x\}\$ \& 5\%\_\#\textasciitilde{}\textasciicircum{} & $-$1.5 \\" in text
    assert r"{[}x{]} & $\infty$ \\" in text
    assert r"\caption{50\%.}" in text


def test_latex_spells_what_pdflatex_cannot_read():
    assert escaped("β₁ Δx² ελΑ größe") == (
        r"$\beta$\textsubscript{1} $\Delta$x\textsuperscript{2} $\varepsilon$$\lambda$A größe"
    )
    assert escaped("a--b?`\x1b\n") == r"a-{}-b?\textasciigrave{} "


def test_a_wide_latex_table_is_cut_into_parts_that_hold_every_number():
    matrix, names = np.arange(1000, 1800).reshape(40, 20), [f"row{i}" for i in range(40)]
    text = latex(Table.of_matrix("Wide", Column("", names), list("abcdefghijklmnopqrst"), matrix))
    lines = [line.removesuffix(r" \\").split(" & ") for line in text.splitlines() if line.startswith("row")]
    assert text.count(r"\caption") == 2 and max(map(len, lines)) <= 13
    for name, row in zip(names, matrix, strict=True):
        assert [int(cell) for line in lines if line[0] == name for cell in line[1:]] == row.tolist()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_and_fits_the_page(tmp_path):
    data = frisch.Dataset.from_observations(frisch.example("swiss").observations, [*"βΔ€±", "a_b & 50%", "\\input{x}"])
    results = [frisch.equations(frisch.example("harman24")), frisch.min_rank(data), frisch.split(data)]
    frisch.save_tables([table for each in results for table in each.tables()], tmp_path / "tables.tex")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs,longtable}\begin{document}\input{tables}\end{document}", "utf-8"
    )
    run = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, check=True)
    assert b"Overfull \\hbox" not in run.stdout and b"too large" not in run.stdout


def test_figures_open_and_keep_names_as_text(result, tmp_path):
    for suffix in ("png", "svg", "pdf"):
        frisch.save_figure(result.charts()[0], tmp_path / f"f.{suffix}")
    assert QImage(str(tmp_path / "f.png")).width() >= 1500
    assert HOSTILE_NAMES[2] in ElementTree.parse(tmp_path / "f.svg").getroot().itertext()
    assert "Share of variance" in PdfReader(tmp_path / "f.pdf").pages[0].extract_text()


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_and_self_contained(tmp_path):
    results = [getattr(frisch, analysis)(hostile()) for analysis in ANALYSES]
    frisch.save_report(results, tmp_path / "r.html", "<b>title")
    page = Page((tmp_path / "r.html").read_text("utf-8"))
    assert not {tag for tag, _ in page.tags} & {"script", "b", "link"}
    for result in results:
        assert all(text in page.text for text in (result.verdict(), result.methods(), *result.references))
    sources = [attributes["src"] for tag, attributes in page.tags if tag == "img"]
    assert len(sources) == sum(name.startswith("Figure") for result in results for name in parts(result)) > 30
    for source in sources:
        assert ElementTree.fromstring(base64.b64decode(source.removeprefix("data:image/svg+xml;base64,"))).tag.endswith(
            "svg"
        )


@pytest.mark.parametrize(
    "make",
    [
        hostile,
        lambda: frisch.nearest_valid(frisch.example("burt8").select(range(7, -1, -1))),
        lambda: frisch.Dataset.from_covariance(frisch.example("complex").covariance, 40),
        lambda: frisch.simulate(5, 1, 20, seed=4).select([0, 2, 3]),
        lambda: frisch.polychoric(frisch.Dataset.from_observations((hostile().observations / 3).round().clip(-2, 2))),
    ],
)
def test_a_script_gives_the_same_result(make):
    project = Project(Selection(make()), {"min_trace": {"scale": "covariance"}})
    exec(script(project, "min_trace"), scope := {})
    assert numbers_of(scope["result"]) == numbers_of(project.run("min_trace"))


@pytest.mark.parametrize("call", [Origin("os.system"), Origin("example", {"name=print(1),x": 1})])
def test_an_origin_from_a_file_cannot_put_code_into_a_script(call):
    data = replace(frisch.Dataset.from_covariance(np.eye(1)), origin=call)
    assert "from_covariance" in script(Project(Selection(data)), "min_trace")


def test_a_failed_export_leaves_the_old_file(table, tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "t.csv").write_text("old", "utf-8")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(frisch.InputError, match="No space left"):
        frisch.save_tables([table], path)
    assert [file.read_text("utf-8") for file in tmp_path.iterdir()] == ["old"]
