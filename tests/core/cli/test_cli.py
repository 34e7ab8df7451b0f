import json
import os
import subprocess
import sys

import numpy as np
import pytest
from click.testing import CliRunner

import frisch
from frisch.cli import main
from frisch.cli.commands import COMMANDS
from frisch.io.project import save
from frisch.project import Project, Selection
from support.awkward import BAD_MATRICES


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("command", COMMANDS)
def test_every_analysis_prints_its_verdict(command):
    ran = run(command, "example:swiss")
    verdict = getattr(frisch, COMMANDS[command])(frisch.example("swiss")).verdict()
    assert ran.exit_code == 0
    assert "".join(ran.stdout.split()).startswith("".join(verdict.split()))
    assert "--json" in run(command, "--help").stdout


def test_json_has_the_attributes_and_the_options_typed():
    found = json.loads(
        run("min-trace", "example:negative-noise", "--problem=shapiro", "--scale=covariance", "--json").stdout
    )
    assert {"names", "notes", "converged", "signal", "loadings", "relations", "gain", "uncertainty", "gap"} <= set(
        found
    )
    assert found["noise"] == pytest.approx([-2, 4, 4])
    assert (found["rank"], found["options"]["problem"]) == (1, "shapiro")


def test_json_spells_complex_and_infinite_numbers():
    assert json.loads(run("min-trace", "example:complex", "--json").stdout)["signal"]["imag"][0][2] == -1
    found = json.loads(run("coefficient-bounds", "example:swiss", "--response", "Fertility", "--json").stdout)
    assert "inf" in found["upper"]


@pytest.mark.parametrize("fault", BAD_MATRICES)
def test_bad_input_gets_the_librarys_message_and_status_2(fault, tmp_path):
    np.savetxt(path := tmp_path / "matrix.csv", BAD_MATRICES[fault], delimiter=",")
    with pytest.raises(frisch.InputError) as raised:
        frisch.min_trace(frisch.read(path, kind="matrix"))
    ran = run("min-trace", path, "--kind", "matrix")
    assert (ran.exit_code, ran.stdout, len(ran.stderr.splitlines())) == (2, "", 1)
    assert str(raised.value) in ran.stderr


def test_repair_lets_an_indefinite_matrix_through():
    assert "--repair" in run("min-trace", "example:burt8").stderr
    assert run("min-trace", "example:burt8", "--repair").exit_code == 0


def test_a_project_brings_its_options_and_flags_override_them(tmp_path):
    options = {"min_trace": {"problem": "shapiro", "scale": "covariance"}}
    save(Project(Selection(frisch.example("wine"), frozenset({"ash"})), options), path := tmp_path / "wine.frisch")
    found = json.loads(run("min-trace", path, "--scale", "correlation", "--json").stdout)
    assert (found["options"]["problem"], found["options"]["scale"]) == ("shapiro", "correlation")
    assert len(found["names"]) == 12


def test_exports(tmp_path):
    flags = ["--tables", tmp_path / "t.csv", "--table", "loadings", "--figures", tmp_path / "f.svg"]
    assert run("min-trace", "example:one-factor", *flags).exit_code == 0
    assert (tmp_path / "t.csv").read_text("utf-8-sig").startswith("Variable,Factor 1")
    assert (tmp_path / "f-eigenvalues.svg").exists()


def test_an_export_never_replaces_the_data(tmp_path):
    (path := tmp_path / "data.csv").write_text("2,1\n1,2\n", "utf-8")
    assert run("min-trace", path, "--tables", path, "--table", "Loadings").exit_code == 2
    assert path.read_text("utf-8") == "2,1\n1,2\n"


def test_the_report_says_what_it_left_out(tmp_path):
    ran = run("report", "example:complex", "-o", tmp_path / "r.html", "-a", "min-trace", "-a", "reliability")
    assert ran.exit_code == 0
    assert "Left out reliability" in ran.stderr
    assert "Not in this report" in (tmp_path / "r.html").read_text("utf-8")


def test_starting_imports_nothing_heavy():
    heavy = "{'scipy', 'pandas', 'cvxpy', 'matplotlib', 'openpyxl'}"
    program = f"import sys, frisch.cli, frisch_gui.shell.window; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], encoding="utf-8").strip() == ""


def test_positions_and_bare_lists_are_understood():
    ran = run("coefficient-bounds", "example:one-factor", "--response", "1", "--caps", "0.5,0.25", "--json")
    expected = frisch.coefficient_bounds(frisch.example("one-factor"), "x2", caps=[0.5, 0.25])
    assert json.loads(ran.stdout)["upper"] == list(expected.upper)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_and_a_closed_standard_error_give_no_traceback():
    program = "import frisch.cli.progress as p; p.SHOWN_AFTER = 0; from frisch.cli import main; main()"

    def redirected(redirection, file="example:swiss"):
        command = ["sh", "-c", f'"$@" {redirection}', "sh", sys.executable, "-c", program, "min-trace", file]
        return subprocess.run(command, capture_output=True, encoding="utf-8", check=False)

    full = redirected("> /dev/full")
    assert (full.returncode, full.stderr) == (2, "Error: Could not write the output: No space left on device.\n")
    closed = redirected("2>&-")
    assert closed.returncode == 0 and "Signal and noise" in closed.stdout
    assert redirected("2> /dev/full", "example:none").returncode == 2


def test_a_pipe_gets_utf_8_whatever_the_code_page(monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    printed = subprocess.check_output([sys.executable, "-m", "frisch", "fit-rank", "example:schools"])
    assert "χ²" in printed.decode()


def test_a_pipe_whose_reader_has_gone_ends_the_command_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "frisch", "min-trace", "example:swiss"]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, b"")
