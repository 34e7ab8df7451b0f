import errno
import io
import json
import os
import re
import subprocess
import sys
import time
import zipfile
from dataclasses import replace
from functools import reduce
from pathlib import Path

import numpy as np
import psutil
import pytest

import frisch
from frisch import Cancelled, Dataset, InputError, Note, Remedy
from frisch.data.table import ColumnCells
from frisch.editing import edits, preparing
from frisch.io.project import load, save
from frisch.project import Project, Selection

PROJECTS = Path(__file__).parents[2] / "projects"


def full_project():
    simulated = frisch.simulate(4, 2, 6, complex_valued=True)
    names = ("pH", "<b>größe</b>", "=1+1", 'a "b"\n')
    data = Dataset.from_observations(simulated.observations, names, row_names=("", "b", "c", "d", "é", "\ud800"))
    data = data.with_step("missing_code", code="-99").noted(
        Note("Plain."), Note("Act.", Remedy("Leave out", "untick", {"variables": ["pH"]}), code="act")
    )
    data = replace(data, truth=simulated.truth, origin=simulated.origin)
    options = {"min_trace": {"problem": "shapiro", "weights": [1.0, 2.0, 0.1], "scale": "covariance"}}
    return Project(Selection(data, frozenset({"=1+1"})), options, "decomposition")


def held(selection):
    data = selection.data
    arrays = [data.given and data.given.covariance, *(vars(data.truth).values() if data.truth else ())]
    columns = [
        (column.name, column.role, column.label, column.value_labels, list(ColumnCells(column)))
        for column in (data.raw_table.columns if data.raw_table else ())
    ]
    facts = data.preparation, data.n_samples, data.estimate.kind, data.notes, data.origin, selection.unticked
    arrays = [None if array is None else array.tolist() for array in arrays]
    return facts, columns, arrays, selection.set_aside and held(selection.set_aside)


def contents(project):
    return held(project.selection), project.options, project.page


@pytest.fixture
def path(tmp_path):
    save(full_project(), path := tmp_path / "work.frisch")
    return path


def npy(array):
    np.save(stream := io.BytesIO(), array)
    return stream.getvalue()


def rewrite(path, entries=(), members=(), compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    parts["project.json"] = json.dumps(json.loads(parts["project.json"]) | dict(entries))
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, part in (parts | dict(members)).items():
            if part is not None:
                archive.writestr(name, part)


def refused(path, words):
    before = path.read_bytes()
    with pytest.raises(InputError, match=words):
        load(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "make",
    [
        full_project,
        lambda: Project(edits.add_variables(full_project().selection)),
        lambda: Project(Selection(frisch.example("burt8"))),
        lambda: Project(Selection(frisch.example("swiss"), frozenset(frisch.example("swiss").names))),
        lambda: Project(Selection(Dataset.from_covariance([[-1e-300]]))),
        lambda: Project(Selection(frisch.simulate(3, 0, 9).with_matrix(np.eye(3)))),
        lambda: Project(Selection(frisch.simulate(30, 2, 40_000).select(["x3", "x1"]))),
    ],
)
def test_everything_comes_back_to_the_last_bit(tmp_path, make):
    save(project := make(), tmp_path / "a.frisch")
    loaded = load(tmp_path / "a.frisch")
    assert contents(loaded) == contents(project)
    assert np.array_equal(loaded.selection.data.covariance, project.selection.data.covariance)


def test_it_is_plain_json_and_npy_and_may_be_zipped_again(path):
    assert np.array_equal(np.load(path)["table"][:, 1:], full_project().selection.data.observations)
    rewrite(path, compression=zipfile.ZIP_DEFLATED)
    assert contents(load(path)) == contents(full_project())
    assert frisch.read(path).n_variables == 3


def test_a_file_saved_in_format_1_still_opens():
    project = load(PROJECTS / "version-1.frisch")
    data = project.selection.data
    assert (data.names, data.n_samples, data.row_names) == (("pH", "größe", "z"), 2, ("first", "second"))
    assert data.notes == (Note("Plain."), Note("Act.", Remedy("Leave out", "untick", {"variables": ["pH"]})))
    assert (project.selection.unticked, project.page) == ({"z"}, "decomposition")
    assert project.options == {"min_trace": {"problem": "shapiro", "weights": [1, 2]}}
    assert [array.tolist() for array in (data.covariance, data.observations, *vars(data.truth).values())] == [
        [[2, 0.1j, 0], [-0.1j, 3, 1], [0, 1, 4]],
        [[1, 2, 3], [4, 5, 6.5]],
        [[1], [2], [3]],
        [0.5, 0.25, 0.125],
        [[1, 2, 3], [2, 4, 6]],
    ]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("rows", "sample"),
        ("matrix", "given"),
        ("complex", "sample"),
        *[(kind, kind) for kind in ("polychoric", "pairwise")],
    ],
)
def test_each_kind_of_format_1_project_gives_what_it_gave_then(name, kind, tmp_path):
    """version-1.json was written by the release that saved these."""
    then = json.loads((PROJECTS / "version-1.json").read_text("utf-8"))[name]
    migrated = load(PROJECTS / f"version-1-{name}.frisch")
    save(migrated, tmp_path / "again.frisch")
    for project in (migrated, load(tmp_path / "again.frisch")):
        data = project.selected
        assert (list(data.names), data.n_samples, data.estimate.kind.name) == (then["names"], then["n_samples"], kind)
        assert (project.page, project.options) == (then["page"], then["options"])
        assert (data.row_names and list(data.row_names[:5])) == then["row_names"]
        assert len(data.notes) == len(then["notes"])
        np.testing.assert_allclose(data.variances, then["variances"], rtol=1e-12)
        np.testing.assert_allclose(np.abs(data.correlation[0]), then["first_correlations"], rtol=1e-9)
        numbers = re.compile(r"\d+\.?\d*").findall
        expected = numbers(then["verdict"])
        if "reliability" in project.options:
            n_items, glb, alpha, omega = expected
            expected = [n_items, alpha, omega, glb]
        assert numbers(project.run(*project.options).verdict()) == expected


def test_files_saved_in_format_2_still_open():
    project = load(PROJECTS / "version-2.frisch")
    table = project.selected.table
    assert (table.names, project.selected.names) == (("id", "site", "a", "b", "größe", "d"), ("a", "b", "größe"))
    assert [column.cell(3) for column in table.columns] == [104, "north", 4, None, 5, 5]
    assert project.selected.raw_table["b"].cell(3) == -99
    assert (table["a"].label, table["a"].value_labels) == ("First item", {1: "never", 5: "always"})
    assert (project.selected.estimate.kind.name, project.selected.n_samples, project.page) == ("pairwise", 8, "factors")
    assert project.options_for("reliability")["scales"] == [{"name": "S", "items": ["a", "größe"]}]
    edited = load(PROJECTS / "version-2-edited.frisch").selection
    assert (edited.data.covariance[0, 1], edited.data.estimate.kind.name) == (1.25, "pairwise")
    assert held(edited.set_aside) == held(project.selection)


def change_data(path, changes):
    """`changes` maps paths such as "preparation/steps" to new values."""
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("project.json"))["data"]
    for place, value in changes.items():
        *parents, key = place.split("/")
        reduce(lambda record, part: record[int(part) if part.isdigit() else part], parents, data)[key] = value
    rewrite(path, {"data": data})


def test_a_newer_format_is_refused(path):
    rewrite(path, {"version": 3, "data": "anything"})
    refused(path, "newer Frisch")


@pytest.mark.parametrize(
    "changes",
    [
        {"preparation/steps": [{"step": "smooth"}]},
        {"preparation/steps": [{"step": "missing_code", "code": "9", "width": 2}]},
        {"preparation/missing": "hot deck"},
        {"preparation/shrinkage": 0.1},
    ],
)
def test_a_preparation_from_a_newer_version_is_refused_and_never_passed_over(path, changes):
    change_data(path, changes)
    refused(path, "newer Frisch")


def test_pages_analyses_and_options_from_a_newer_version_are_kept_and_passed_over(path):
    options = {"unheard_of": {"depth": 3}, "min_trace": {"problem": "shapiro", "depth": 3}}
    rewrite(path, {"page": "nowhere", "options": options, "extra": 1})
    project = load(path)
    assert project.options == options
    assert project.run("min_trace").options["problem"] == "shapiro"


@pytest.mark.parametrize(
    "changes",
    [
        {"preparation/variables": ["a", "b", "c"]},
        {"preparation/variables": ["pH", "pH"]},
        {"preparation/variables": [1, 2, 3, 4]},
        {"preparation/variables": "pH"},
        {"preparation/steps": [{"step": "missing_code", "code": "9", "variables": ["nobody"]}]},
        {"preparation/steps": [{"step": "missing_code", "code": "9", "variables": [["pH"]]}]},
        {"preparation/n_samples": 10**400},
        {"unticked": ["nobody"]},
        {"columns": None},
        {"columns/1/name": "Name"},
        {"columns/1/value_labels": [["a", "b"]]},
        {"matrix": {"kind": "given", "n_samples": True}},
        {"notes": ["text"]},
        {"notes": [{"text": "", "remedy": {"label": "", "action": "untick", "arguments": {}}}]},
        {"origin/function": "read(); print"},
        {"origin/arguments": {"a=print(), b": 1}},
    ],
    ids=lambda changes: str(changes)[:50],
)
def test_a_wrong_record_of_the_data_is_refused(path, changes):
    change_data(path, changes)
    refused(path, "damaged")


@pytest.mark.parametrize(
    "entries",
    [
        {"format": "other"},
        {"version": "1"},
        {"version": 0},
        {"members": ["gone.npy"]},
        {"options": {"min_trace": []}},
    ],
    ids=lambda entries: str(entries)[:40],
)
def test_a_wrong_entry_is_refused(path, entries):
    rewrite(path, entries)
    refused(path, "damaged")


@pytest.mark.parametrize(
    ("name", "make", "words"),
    [
        ("table.npy", lambda: None, "missing"),
        ("table.npy", lambda: npy(np.ones((6, 5), object)), "double precision"),
        ("table.npy", lambda: npy(np.ones((6, 5)))[:-8], "not as long"),
        ("table.npy", lambda: npy(np.ones((6, 5))).replace(b"(6, 5), }      ", b"(6000000, 5), }"), "as long"),
        ("truth/noise.npy", lambda: npy(np.full(4, np.nan)), "not finite"),
        ("table.npy", lambda: npy(np.ones(24)), "shape"),
        ("table.npy", lambda: npy(np.ones((6, 5))).replace(b"}", b"("), "garbled"),
        ("truth/noise.npy", lambda: npy(np.ones(3)), "shape"),
        ("text/0.jsonl", lambda: '["one"]', "text does not match"),
        ("project.json", lambda: "[" * 100_000, "garbled"),
        ("project.json", lambda: "[]", "missing"),
        ("table.npy", lambda: bytes(70_000_000), "would unpack"),
    ],
)
def test_a_wrong_member_is_refused(path, name, make, words):
    rewrite(path, members={name: make()}, compression=zipfile.ZIP_DEFLATED)
    refused(path, words)


def test_no_cut_or_changed_byte_gives_wrong_data(path):
    whole, expected, refusals = path.read_bytes(), contents(full_project()), 0
    for at in range(0, len(whole), 5):
        for broken in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :]):
            path.write_bytes(broken)
            try:
                assert contents(load(path)) == expected
            except InputError:
                refusals += 1
    assert refusals > len(whole) / 5


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"Could not read .*gone\.frisch"):
        load(tmp_path / "gone.frisch")


def test_an_unusable_option_costs_only_itself(path):
    rewrite(path, {"options": {"min_trace": {"weights": "heavy", "problem": "dual"}}})
    project = load(path)
    assert project.options == {"min_trace": {"weights": None, "problem": "dual"}}
    assert "back to its default" in str(project.selected.notes[-1])


@pytest.mark.parametrize(
    ("analysis", "name", "value"),
    [("reliability", "scales", [{"name": "S", "items": 2}]), ("coefficient_bounds", "instruments", {"pH": [[]]})],
)
def test_an_option_with_a_wrong_part_is_set_back(path, analysis, name, value):
    rewrite(path, {"options": {analysis: {name: value}}})
    assert load(path).options == {analysis: {name: None}}


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)), Cancelled()])
def test_a_save_that_fails_halfway_leaves_the_old_file_and_nothing_else(path, error):
    def fail(step):
        if "truth" in step.stage:
            raise error

    before = path.read_bytes()
    with pytest.raises((InputError, Cancelled)):
        save(Project(Selection(frisch.simulate())), path, fail)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


def test_a_write_that_the_system_cuts_short_leaves_the_old_file(path):
    resource = pytest.importorskip("resource")
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, limits[1]))
    try:
        with pytest.raises(InputError, match="Could not write"):
            save(Project(Selection(frisch.simulate(20, 2, 20_000))), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert path.read_bytes() == before and list(path.parent.iterdir()) == [path]


SAVE_FOR_EVER = """
import os, sys, frisch
from frisch.io.project import save
from frisch.project import Project, Selection
projects = [Project(Selection(frisch.simulate(20, 2, 20_000, seed=seed))) for seed in (0, 1)]
save(projects[0], sys.argv[1])
print(os.getpid(), flush=True)
while True:
    for project in projects:
        save(project, sys.argv[1])
"""


def test_a_process_killed_while_it_saves_leaves_a_whole_file(tmp_path):
    path = tmp_path / "work.frisch"
    wholes = [frisch.simulate(20, 2, 20_000, seed=seed).observations for seed in (0, 1)]
    for attempt in range(30):
        with subprocess.Popen([sys.executable, "-c", SAVE_FOR_EVER, path], stdout=subprocess.PIPE) as saver:
            # In a virtual environment on Windows, the process that was started is only a launcher.
            python = psutil.Process(int(saver.stdout.readline()))
            time.sleep(0.004 + 0.007 * attempt)
            python.kill()
        assert any(np.array_equal(load(path).selected.observations, whole) for whole in wholes)
        # A draft that was left behind shows that the kill came in the middle of a save.
        if len(list(tmp_path.glob(".*.part"))) == 4:
            return
    pytest.fail("too few kills fell within a save")


def test_a_file_that_another_program_holds_is_kept_and_the_cause_is_named(tmp_path, monkeypatch):
    def denied(*_):
        raise PermissionError(13, "Access is denied")

    path = tmp_path / "held.frisch"
    path.write_bytes(b"before")
    monkeypatch.setattr(type(path), "replace", denied)
    with pytest.raises(InputError, match="another program has it open"):
        save(Project(Selection(frisch.example("wine"))), path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"before"]


def test_a_column_that_a_step_removed_is_still_unticked_after_saving(tmp_path):
    columns = {"who": list("aabbcc"), "when": list("xyxyxy"), "u": [1, 3, 2, 7, 5, 4], "v": [2.5, 1, 9, 4, 4, 6]}
    unticked = edits.tick(Selection(frisch.Dataset.from_observations(columns)), ["v"], False)
    wide = preparing.add_step(unticked, {"step": "long_to_wide", "unit": "who", "names": "when"})
    save(Project(wide), tmp_path / "wide.frisch")
    assert preparing.replace_step(load(tmp_path / "wide.frisch").selection, 0, None).names == ("u",)
