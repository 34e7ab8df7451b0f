"""Adding and dropping steps, and that projects, scripts and flags all give the same data."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

import frisch
from frisch import InputError
from frisch.cli import main
from frisch.editing import edits, preparing
from frisch.editing.groups import groups, switch_group
from frisch.export.report import save_report
from frisch.export.script import script
from frisch.io.project import load, save
from frisch.project import Project, Selection

STEPS = [
    ({"step": "where", "column": "date", "low": "2001Q2"}, ["--where", "date>=2001Q2"]),
    ({"step": "where", "column": "kind", "values": ["b"], "exclude": True}, ["--where", "kind!=b"]),
    ({"step": "transform", "how": "log_difference", "variables": ["x"]}, ["--transform", "log-difference:x"]),
    ({"step": "transform", "how": "fred"}, ["--transform", "fred"]),
    ({"step": "lags", "variables": ["y"], "lags": 2}, ["--step", "lags variables=y lags=2"]),
    ({"step": "control", "columns": ["kind", "z"]}, ["--control", "kind,z"]),
    ({"step": "weights", "column": "n"}, ["--frequency-weights", "n"]),
    ({"step": "weights", "column": "z", "kind": "sampling"}, ["--sampling-weights", "z"]),
    ({"step": "dummies", "column": "kind"}, ["--step", "dummies column=kind"]),
    ({"step": "recode", "columns": ["n"], "old": [1, 2], "new": [0]}, ["--step", "recode columns=n old=1,2 new=0"]),
    (
        {"step": "long_to_wide", "unit": "pair", "names": "side", "variables": ["x", "y"]},
        ["--step", "long-to-wide unit=pair names=side variables=x,y"],
    ),
]
each_step = pytest.mark.parametrize(("step", "flags"), STEPS, ids=[flags[1] for _, flags in STEPS])


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"date": pd.date_range("2000-01-01", periods=80, freq="MS").strftime("%m/%d/%Y")})
    frame[["x", "y", "z"]] = 5 + random.random((80, 3)) + random.random((80, 1))
    frame["n"] = random.integers(1, 4, 80)
    frame["kind"] = random.choice(list("abc"), 80)
    frame["pair"] = [f"p{i // 2}" for i in range(80)]
    frame["side"] = ["left", "right"] * 40
    lines = frame[::-1].to_csv(index=False).splitlines()
    path = tmp_path_factory.mktemp("steps") / "table.csv"
    path.write_text("\n".join([lines[0], "Transform:,5,2,4,1,,,", *lines[1:]]), "utf-8")
    return path


@each_step
def test_every_interface_gives_the_same(step, flags, file, tmp_path):
    selection = preparing.add_step(Selection(frisch.read(file)), step)
    expected = Project(selection).run("min_trace")
    save(Project(selection), tmp_path / "saved.frisch")
    assert_allclose(load(tmp_path / "saved.frisch").selected.covariance, expected.data.covariance)
    for data in (selection.data, replace(selection.data, origin=None)):
        scope = {}
        exec(script(Project(Selection(data)), "min_trace"), scope)
        assert scope["data"].names == selection.names
        assert_allclose(scope["result"].noise, expected.noise, atol=1e-9)
    printed = json.loads(CliRunner().invoke(main, ["min-trace", str(file), *flags, "--json"]).output)
    assert_allclose(printed["noise"], expected.noise, atol=1e-9)
    assert printed["preparation"] == selection.data.describe_steps()


@each_step
@pytest.mark.parametrize("unticked", [[], ["z", "n"]])
def test_dropping_a_step_undoes_it(step, flags, unticked, file):
    before = edits.tick(Selection(frisch.read(file)), unticked, False)
    added = preparing.add_step(before, step)
    after = preparing.drop_step(added, added.data.preparation.steps[-1])
    assert after.names == before.names
    assert_allclose(after.selected.covariance, before.selected.covariance)


def test_a_step_that_a_later_one_needs_stays(file):
    selection = preparing.add_step(Selection(frisch.read(file)), {"step": "lags", "variables": ["x"]})
    selection = preparing.add_step(selection, {"step": "control", "columns": ["x_lag1"]})
    with pytest.raises(InputError, match="“Controlling for x_lag1” needs “Lag 1 of x”"):
        preparing.drop_step(selection, selection.data.preparation.steps[0])


def test_a_variable_ticked_later_is_prepared_like_the_others(file):
    data = frisch.read(file)
    selection = edits.tick(Selection(data), ["z"], False)
    selection = preparing.add_step(selection, {"step": "transform", "how": "log"})
    selection = preparing.add_step(selection, {"step": "control", "columns": ["kind"]})
    expected = data.transform("log").controlling("kind").covariance
    assert_allclose(edits.tick(selection, ["z"], True).selected.covariance, expected)


def test_switching_groups_keeps_the_later_steps():
    data = frisch.example("schools")
    first = switch_group(Selection(data), "school", "Pasteur")
    first = preparing.add_step(first, {"step": "control", "columns": ["ageyr"]})
    assert [(group.label, group.n_rows) for group in groups(first, "school")] == [
        ("Grant-White", 145),
        ("Pasteur", 156),
    ]
    second = switch_group(first, "school", "Grant-White")
    assert_allclose(second.selected.covariance, data.where("school", "Grant-White").controlling("ageyr").covariance)
    assert switch_group(second, "school", None).selected.n_samples == 301


def test_flags_apply_in_the_order_typed(file):
    def steps(*flags):
        return json.loads(CliRunner().invoke(main, ["min-trace", str(file), *flags, "--json"]).output)["preparation"]

    typed = steps("--where", "n=1..2", "--transform", "log:x", "--where", "kind=a,b")
    assert typed == ["Rows where n is from 1 to 2", "Logs of x", "Rows where kind is a or b"]


def test_each_group_on_the_command_line(tmp_path):
    flags = ["min-trace", "example:schools", "--by", "school", "--json", "--tables", str(tmp_path / "fit.xlsx")]
    printed = json.loads(CliRunner().invoke(main, flags).output)
    for school, group in frisch.example("schools").groups("school").items():
        assert_allclose(printed[school]["noise"], frisch.min_trace(group).noise)
        assert (tmp_path / f"fit-{school}.xlsx").exists()


@pytest.mark.parametrize(
    "flags",
    [["--where", "x1"], ["--where", "x1>2"], ["--step", "lags lags=two"], ["--step", "'"], ["--by", "no"]],
)
def test_bad_flags_get_a_message(flags):
    ran = CliRunner().invoke(main, ["min-trace", "example:schools", *flags])
    assert ran.exit_code == 2
    assert ran.output.startswith("Error: ")


def test_the_report_says_what_was_analysed(tmp_path):
    data = frisch.Dataset.from_observations({"g": ["<b>"] * 4, "a": [1, 2, 4, 3], "b": [2, 1, 5, 9]})
    save_report([frisch.min_trace(data.where("g", "<b>"))], tmp_path / "report.html")
    assert "Rows where g is &lt;b&gt;" in (tmp_path / "report.html").read_text("utf-8")
