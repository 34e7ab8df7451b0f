"""The options in effect, which every interface takes from the project."""

import json
import pydoc
import subprocess
import sys

import pytest
from click.testing import CliRunner

import frisch
from frisch.analyses.registry import ANALYSES, find_analysis
from frisch.base.options import defaults, parameters
from frisch.cli import main
from frisch.editing import edits
from frisch.export.script import script
from frisch.io.project import save
from frisch.io.reader import read_text
from frisch.project import Project, Selection
from support.results import numbers_of
from support.tables import ITEMS, survey_text


def swiss(unticked=(), **options):
    return Project(Selection(frisch.example("swiss"), frozenset(unticked)), options)


def run_script(text):
    exec(text, scope := {})
    return scope["result"]


def test_denoising_takes_its_source_as_that_page_has_it():
    project = swiss(split={"source": "min_max", "rank": 2}, min_max={"lam": 3.0})
    assert project.run("split").rank == frisch.min_max(project.selected, lam=3).rank < 6


def test_an_option_for_an_unticked_variable_is_passed_over_and_not_forgotten():
    saved = {"response": "Catholic", "reliabilities": {"Catholic": 0.9, "Education": 0.8}, "exact": ["Catholic"]}
    project = swiss(["Catholic"], coefficient_bounds=saved)
    options = project.run("coefficient_bounds").options
    assert (options["response"], options["reliabilities"], options["exact"]) == ("Fertility", {"Education": 0.8}, [])
    again = project.with_selection(edits.tick(project.selection, ["Catholic"], True))
    assert again.options_for("coefficient_bounds").items() >= saved.items()


@pytest.mark.parametrize("analysis", ["split", "equations"])
def test_other_pages_follow_the_number_of_factors_unless_they_have_their_own(analysis):
    assert swiss(fit_rank={"rank": 3}).run(analysis).rank == 3
    assert swiss(fit_rank={"rank": 3}, **{analysis: {"rank": 1}}).run(analysis).rank == 1


def test_a_typed_flag_replaces_what_it_excludes_and_is_never_passed_over():
    assert swiss(robust={"eps": 0.1}).options_for("robust", {"penalty": 5.0})["eps"] is None
    with pytest.raises(frisch.InputError, match="no variable 'Nobody'"):
        swiss().run("coefficient_bounds", {"response": "Nobody"})


def test_the_json_has_the_readers_notes(tmp_path):
    (path := tmp_path / "survey.csv").write_text(survey_text(), "utf-8")
    printed = json.loads(CliRunner().invoke(main, ["min-trace", str(path), "--json"]).stdout)
    assert "-99" in printed["notes"][printed["note_codes"].index("missing_code")]


@pytest.mark.parametrize("saved", [False, True])
def test_a_script_gives_the_projects_own_data_after_its_file_has_changed(tmp_path, saved):
    (path := tmp_path / "survey.csv").write_text(survey_text(), "utf-8")
    selection = edits.rename_variable(edits.tick(Selection(frisch.read(path)), ["income"], False), "q1", "mood")
    project = Project(selection)
    assert path.name in script(project, "fit_rank")
    save(project, project_file := tmp_path / "work.frisch")
    path.write_text(survey_text(seed=5, n_rows=140), "utf-8")
    text = script(project, "fit_rank", project_file if saved else None)
    assert path.name not in text and "north" not in text
    assert numbers_of(run_script(text)) == numbers_of(project.run("fit_rank"))


@pytest.mark.parametrize("edited", [False, True])
def test_a_script_withholds_the_test_that_the_project_does(edited):
    selection = Selection(read_text(survey_text(), columns=ITEMS, missing="pairwise"))
    project = Project(edits.fill(selection, ["q1"], ["q6"], 0.3) if edited else selection)
    verdict = run_script(script(project, "fit_rank")).verdict()
    assert verdict == project.run("fit_rank").verdict()
    assert ("RMSEA" in verdict) == ("scaled χ²" in verdict) == (not edited)


def test_documented_modules_are_there_after_a_bare_import():
    program = "import frisch; print(frisch.estimator.estimators.__name__, frisch.bootstrap.bootstrap.__name__)"
    assert subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").split() == [
        "estimators",
        "bootstrap",
    ]


@pytest.mark.parametrize("function", [*map(find_analysis, ANALYSES), frisch.read, frisch.simulate])
def test_help_lists_the_options_in_words(function):
    text = " ".join(pydoc.render_doc(function, renderer=pydoc.plaintext).split())
    assert "Annotated" not in text
    for name in defaults(function):
        assert f"{name} : " in text
        assert parameters(function)[name].option.help.split()[0] in text
