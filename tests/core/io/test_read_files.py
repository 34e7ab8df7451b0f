"""Each format, and long files."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import scipy.io
import scipy.sparse

import frisch
from frisch.io.cells import delimited, statistics

FILES = Path(__file__).parents[2] / "files"
EXPECTED = {
    f"{folder}{name}": want
    for folder in ("", "surveys/")
    for name, want in json.loads((FILES / folder / "expected.json").read_text("utf-8")).items()
}
RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(12, 3))
SNAPSHOTS = RANDOM.normal(size=(16, 10)) + 1j * RANDOM.normal(size=(16, 10))


def notes(data):
    return " ".join(map(str, data.notes))


@pytest.mark.parametrize("name", EXPECTED)
def test_files_as_people_save_them(name):
    want = EXPECTED[name]
    if "error" in want:
        with pytest.raises(frisch.InputError) as refusal:
            frisch.read(FILES / name)
        assert all(word in str(refusal.value) for word in want["error"])
        return
    data = frisch.read(FILES / name, missing="complete")
    assert all(word.lower() in notes(data).lower() for word in want.get("note", ()))
    data = data.select(want.get("among", data.names))
    assert np.allclose(data.covariance, want["covariance"] + 1j * np.array(want.get("imaginary", 0)), rtol=1e-6)
    assert list(data.names) == want.get("names", list(data.names))
    assert data.n_samples == want.get("n_samples", data.n_samples)


def test_the_origin_reads_it_again(monkeypatch):
    monkeypatch.chdir(FILES)
    call = frisch.read("clean.csv", columns=("heat", "load")).origin
    assert call.arguments == {"path": str(FILES / "clean.csv"), "columns": ["heat", "load"]}


def test_small_text_needs_no_heavy_library():
    script = "import frisch, sys; frisch.example('wine'); assert not {'pandas', 'scipy'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("names", [("é", "b"), ("Größe", "µ ± €"), ("¿?¡!", "«»"), ("±", "€"), ("Ä", "Ö")])
def test_encodings(tmp_path, encoding, names):
    (path := tmp_path / "a.csv").write_text(",".join(names) + "\n1,5\n2,3\n4,4\n", encoding)
    assert frisch.read(path).names == names


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_letter_late_in_a_long_file_settles_the_encoding(tmp_path, encoding):
    rows = "".join(f"row {i:0100},{i % 7},{i % 11}\n" for i in range(10_000))
    (path := tmp_path / "a.csv").write_text(f"who,a,b\n{rows}Zoë,1,2\n", encoding)
    assert frisch.read(path).row_names[-1] == "Zoë"


def test_bytes_in_no_recognised_encoding_are_refused(tmp_path):
    (path := tmp_path / "a.csv").write_text("、高さ,b\n1,5\n2,3\n4,4\n", "shift_jis")
    with pytest.raises(frisch.InputError, match="Choose its encoding"):
        frisch.read(path)


def test_an_encoding_can_be_named(tmp_path):
    (path := tmp_path / "a.csv").write_text("рост,вес\n1,5\n2,3\n4,4\n", "cp1251")
    assert [note.code for note in frisch.read(path).notes] == ["encoding_guessed"]
    assert frisch.read(path, encoding="cp1251").names == ("рост", "вес")
    for encoding in ("utf-8", "no-such", "hex"):
        with pytest.raises(frisch.InputError, match="encoding"):
            frisch.read(path, encoding=encoding)


def test_sheets(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Version", 3])
    for title, rows in (("Run", ROWS), ("Spare", ROWS[:5])):
        sheet = book.create_sheet(title)
        for i, row in enumerate([["a", "b", "c"], *rows.tolist()]):
            for j, cell in enumerate(row):
                sheet.cell(i + 4, j + 2, cell)
    sheet["C6"] = "1.2.3"
    book.save(path := tmp_path / "a.xlsx")
    data = frisch.read(path)
    assert np.allclose(data.observations, ROWS, rtol=1e-14)
    assert "The sheet Run is read" in notes(data)
    for spare in ("Spare", 2):
        assert "b ('1.2.3' in row 2)" in notes(frisch.read(path, sheet=spare))
    with pytest.raises(frisch.InputError, match="Sheet, Run and Spare"):
        frisch.read(path, sheet="Other")


@pytest.mark.parametrize(("suffix", "writer"), [("sav", "sav"), ("por", "por"), ("dta", "dta"), ("xpt", "xport")])
@pytest.mark.parametrize("chunk", [20, 1000])
def test_statistics_packages(tmp_path, monkeypatch, suffix, writer, chunk):
    monkeypatch.setattr(statistics, "_CHUNK_CELLS", chunk)
    frame = pd.DataFrame(ROWS, columns=list("ABC")).assign(SEX=list("mf") * 6, DAY=pd.date_range("2024", periods=12))
    frame.loc[3, "B"] = np.nan
    getattr(pyreadstat, f"write_{writer}")(frame, path := tmp_path / f"a.{suffix}")
    data = frisch.read(path, missing="complete")
    assert data.names == ("A", "B", "C")
    assert np.allclose(data.observations, np.delete(ROWS, 3, axis=0), rtol=1e-9)
    assert all(word in notes(data) for word in ("SEX", "DAY", "row 4"))


def test_numpy(tmp_path):
    np.save(tmp_path / "a.npy", np.vstack([ROWS, [0, -np.nan, 0]]))
    assert np.array_equal(frisch.read(tmp_path / "a.npy", missing="complete").observations, ROWS)
    np.save(tmp_path / "a.npy", np.rec.fromarrays(ROWS.T, names="p,q,r"))
    assert frisch.read(tmp_path / "a.npy").names == ("p", "q", "r")
    np.savez(tmp_path / "a.npz", cov=np.cov(ROWS.T), names=list("pqr"), n_samples=12, other=np.array([{}]))
    data = frisch.read(tmp_path / "a.npz")
    assert (data.names, data.n_samples, data.observations) == (("p", "q", "r"), 12, None)
    np.savez(tmp_path / "a.npz", p=ROWS[:, 0], q=ROWS[:, 1])
    assert np.array_equal(frisch.read(tmp_path / "a.npz").observations, ROWS[:, :2])


@pytest.mark.parametrize("rows", [SNAPSHOTS, SNAPSHOTS[:4]], ids=["few snapshots", "many snapshots"])
def test_complex_matlab_data_have_sensors_in_rows(tmp_path, rows):
    scipy.io.savemat(path := tmp_path / "a.mat", {"A": np.ones((16, 30)), "X": rows, "fs": 8e3, "note": "run 4"})
    data = frisch.read(path)
    assert np.allclose(data.covariance, np.cov(rows))
    assert "Each row is read as a variable" in str(data.notes[-1])
    assert np.array_equal(frisch.read(path, **data.notes[-1].remedy.arguments).observations, rows)


def test_other_matlab_variables_settle_the_orientation(tmp_path):
    scipy.io.savemat(path := tmp_path / "a.mat", {"run": {"X": SNAPSHOTS[:, :3], "n_sensors": 16}})
    assert frisch.read(path).n_variables == 16
    scipy.io.savemat(path, {"X": ROWS.T, "labels": np.array(["p", "qq", "r"], object)})
    assert frisch.read(path).names == ("p", "qq", "r")
    scipy.io.savemat(path, {"S": scipy.sparse.csc_array(np.cov(ROWS.T))})
    assert np.array_equal(frisch.read(path).covariance, np.cov(ROWS.T))


def test_matlab_7_3(tmp_path):
    with h5py.File(path := tmp_path / "a.mat", "w", userblock_size=512) as file:
        file["X"] = np.ascontiguousarray(SNAPSHOTS.T).view([("real", float), ("imag", float)])
        file["title"] = np.full((40, 40), 65, np.uint16)
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert np.array_equal(frisch.read(path).observations, SNAPSHOTS.T)


@pytest.mark.parametrize(
    "name", ["a.xlsx", "a.sav", "a.dta", "a.sas7bdat", "a.npy", "a.npz", "a.mat", "a.csv", "a.rds"]
)
def test_damaged_files_are_refused(tmp_path, name):
    for content in (b"", b"PK\3\4" + bytes(range(256)), bytes(range(256)), pickle.dumps([[1, 0], [0, 1]])):
        (tmp_path / name).write_bytes(content)
        with pytest.raises(frisch.InputError):
            frisch.read(tmp_path / name)


def test_what_is_no_table(tmp_path):
    for array, message in ((np.array([{}]), "not safe"), (np.ones((2, 3, 4)), "2 × 3 × 4"), (np.ones((0, 3)), "empty")):
        np.save(tmp_path / "a.npy", array)
        with pytest.raises(frisch.InputError, match=message):
            frisch.read(tmp_path / "a.npy")
    for path, message in ((tmp_path, "folder"), (tmp_path / "none.csv", "no file")):
        with pytest.raises(frisch.InputError, match=message):
            frisch.read(path)


def test_text_under_another_suffix(tmp_path):
    for name in ("a.xls", "a.mat"):
        np.savetxt(tmp_path / name, ROWS, delimiter="\t")
        assert np.array_equal(frisch.read(tmp_path / name).observations, ROWS)


@pytest.fixture
def small_blocks(monkeypatch):
    """Makes a file of some hundred lines take the way of a long one."""
    monkeypatch.setattr(delimited, "MAX_SHORT_TEXT", 2000)
    monkeypatch.setattr(delimited, "HEAD_SIZE", 500)
    monkeypatch.setattr(delimited, "_block_size", lambda width: 700)


@pytest.mark.parametrize("separator", [",", ";", "\t", " "])
@pytest.mark.parametrize(
    "line",
    [
        *["", "a|1|NA|3", "a|1||3", "a|1|2", "a|1|2|3|4", "NA|NA|NA|NA", "|||", "a|1.2.3|2|3", "a|−1|2|3", "# 1|2|3|4"],
        *['"x\ny"|1|2|3', "a|1+2i|2|3", "a|-999|2|3", "a|inf|2|3", "a|true|2|3", "who|p|q|r", "-----", 'a"b|1|2|3'],
        *["a|1,5|2|3", "a|1_0|2|3", "a|" + "9" * 30 + "|2|3", "a| 1 |2|3"],
    ],
)
def test_a_long_file_reads_as_a_short_one(tmp_path, request, separator, line):
    lines = ["who|p|q|r", *(f"n{i}|{a}|{b}|{c}" for i, (a, b, c) in enumerate(RANDOM.normal(size=(100, 3))))]
    text = "\n".join([*lines[:70], line, *lines[70:]]).replace("|", separator)
    (path := tmp_path / "a.txt").write_text(text.replace(".", ",") if separator == ";" else text, "utf-8")

    def outcome():
        try:
            data = frisch.read(path)
        except frisch.InputError as error:
            return str(error)
        return data.names, repr(data.observations.tolist()), data.row_names, notes(data)

    short = outcome()
    request.getfixturevalue("small_blocks")
    assert outcome() == short


@pytest.mark.parametrize("names", ["", "a,b,c\n", "a,b,c,,\n"])
def test_separators_after_each_row_of_a_long_file(tmp_path, small_blocks, names):
    rows = RANDOM.normal(size=(100, 3))
    (path := tmp_path / "a.csv").write_text(names + "".join(f"{a},{b},{c},,\n" for a, b, c in rows), "utf-8")
    data = frisch.read(path)
    assert np.allclose(data.observations, rows, rtol=1e-12)
    assert not data.notes


def test_thousands_late_in_a_long_file_are_not_taken_for_decimals(tmp_path, small_blocks):
    (path := tmp_path / "a.csv").write_text("a,b\n" + "1,5\n2,3\n" * 400 + '"1,234",4\n', "utf-8")
    with pytest.raises(frisch.InputError, match="two readings"):
        frisch.read(path)


@pytest.mark.parametrize(("separator", "cell", "value"), [(";", "1,5", 1.5), ("\t", "1,5", 1.5), (",", "1.234", 1.234)])
def test_a_decimal_mark_that_comes_late_is_found(tmp_path, small_blocks, separator, cell, value):
    lines = [separator.join(map(str, row)) for row in RANDOM.integers(100, 900, (400, 3))]
    (path := tmp_path / "a.csv").write_text("\n".join([*lines, separator.join(["5", "6", cell])]), "utf-8")
    assert frisch.read(path).observations[-1, 2] == value
    path.write_text("\n".join([*lines, separator.join(["5", "6", "1.234"])]).replace(separator, ";"), "utf-8")
    with pytest.raises(frisch.InputError, match=r"may mean 1\.234 or 1234"):
        frisch.read(path)


def test_a_long_printout_is_read_to_its_end(tmp_path, small_blocks):
    rows = RANDOM.normal(size=(200, 2))
    printed = "  [,1] [,2]\n" + "".join(f"[{i + 1},] {a} {b}\n" for i, (a, b) in enumerate(rows))
    for text in (printed, f"X = np.array({rows.tolist()})"):
        (tmp_path / "a.txt").write_text(text, "utf-8")
        assert np.array_equal(frisch.read(tmp_path / "a.txt").observations, rows)


def test_progress_and_stopping(tmp_path, small_blocks):
    np.savetxt(path := tmp_path / "a.csv", RANDOM.normal(size=(200, 3)), delimiter=",")
    fractions = []

    def stop_half_way(step):
        fractions.append(step.fraction or 0)
        if fractions[-1] > 0.5:
            raise frisch.Cancelled

    with pytest.raises(frisch.Cancelled):
        frisch.read(path, on_step=stop_half_way)
    assert len(fractions) > 5
    assert fractions == sorted(fractions)


@pytest.mark.parametrize("n_rows", [3, 60])
def test_too_many_variables(tmp_path, n_rows):
    rows = RANDOM.integers(0, 5, (n_rows, 10_001))
    np.savetxt(tmp_path / "a.csv", rows, "%d", ",")
    np.save(tmp_path / "a.npy", rows)
    for name in ("a.csv", "a.npy"):
        with pytest.raises(frisch.InputError, match="10,001 variables") as refusal:
            frisch.read(tmp_path / name)
        assert np.array_equal(frisch.read(tmp_path / name, **refusal.value.remedy.arguments).observations, rows.T)
