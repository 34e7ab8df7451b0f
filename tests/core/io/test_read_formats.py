"""Typed, packed and piped files, and those that hold several tables."""

import bz2
import gzip
import io
import lzma
import struct
import sys
import tracemalloc
from pathlib import Path
from zipfile import ZipFile

import h5py
import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import savemat

import frisch
from frisch.base import second_process
from frisch.io.reader import examine, read_text
from support.notes import note_of
from support.sample_files import write_matlab_73

FILES = Path(__file__).parents[2] / "files"
ROWS = np.random.default_rng(0).normal(size=(12, 3)).round(2)
FRAME = pd.DataFrame(ROWS, columns=["a", "b", "c"])
CSV = FRAME.to_csv(index=False)
MATRIX = [[2, 1, 0], [1, 3, 1], [0, 1, 4]]


def cells(data, name):
    return [data.table[name].cell(row) for row in range(data.table.n_rows)]


def peak_bytes(work):
    work()
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_spss_labels_strings_dates_and_weight(tmp_path):
    path = tmp_path / "study.sav"
    weights = np.arange(1, 13)
    frame = FRAME.assign(remark="café" + "x" * 300, code="007", seen=[1e15] + [13e9] * 11, w=weights)
    labels = {"a": "First", "remark": "Any remarks?"}
    pyreadstat.write_sav(
        frame, path, column_labels=labels, variable_value_labels={"b": {1: "One"}}, variable_format={"seen": "DATE11"}
    )
    content = bytearray(path.read_bytes().replace("é".encode(), b"\xe9 ", 1))
    # The weight is the last of the dictionary's records, whose number stands before it in the header.
    content[76:80] = struct.pack("<i", *struct.unpack("<i", content[68:72]))
    path.write_bytes(content)
    data = frisch.read(path)
    assert data.names == ("a", "b", "c")
    assert np.allclose(data.covariance, np.cov(ROWS.T, fweights=weights))
    assert data.table["a"].label == "First"
    assert data.table["b"].value_labels == {1: "One"}
    assert cells(data, "code")[0] == "007"
    assert cells(data, "seen")[:2] == [None, "1994-09-26 23:06:40"]
    assert cells(data, "remark")[1].startswith("café")
    assert note_of(data, "stray_bytes")
    assert cells(frisch.read(path, encoding="cp1252"), "remark")[0].startswith("café")


def test_r_data_frame():
    data = frisch.read(FILES / "kinds.rds")
    assert data.names == ("a", "i", "b", "o", "m.1", "m.2", "h")
    assert cells(data, "i") == [1, None, 3, 9]
    assert cells(data, "o") == [1, 3, None, 2]
    assert cells(data, "s") == ["01", None, "é", "y"]
    assert cells(data, "d")[1] == "2020-01-02"
    assert data.table["h"].value_labels == {1: "No", 2: "Yes"}
    assert note_of(data, "nested_columns")


def test_r_workspace():
    data = frisch.read(FILES / "workspace.RData")
    assert (data.names, data.n_samples, data.covariance.tolist()) == (("u", "v", "w"), 80, MATRIX)
    assert frisch.read(FILES / "workspace.RData", sheet="small").names == ("a", "b")


def test_parquet():
    data = frisch.read(FILES / "kinds.parquet")
    assert data.names == ("a", "i", "b", "c")
    assert cells(data, "c") == [1, 4, None, 3]
    assert cells(data, "s") == ["01", None, "x", "y"]
    assert cells(data, "t")[:2] == ["2020-01-01", None]


@pytest.mark.parametrize("name", ["kinds.parquet", "kinds.rds", "workspace.RData"])
def test_a_file_cut_short(tmp_path, name):
    (tmp_path / name).write_bytes((FILES / name).read_bytes()[:150])
    with pytest.raises(frisch.InputError, match="damaged"):
        frisch.read(tmp_path / name)


@pytest.mark.parametrize(("suffix", "library"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(tmp_path, suffix, library):
    path = tmp_path / f"rows.csv.{suffix}"
    path.write_bytes(library.compress(CSV.encode("utf-16")))
    assert np.array_equal(frisch.read(path).observations, ROWS)


def test_a_file_that_swells_is_stopped(tmp_path):
    path = tmp_path / "rows.csv.gz"
    path.write_bytes(gzip.compress(b"0" * 2**20) * 1000)
    with pytest.raises(frisch.InputError, match="swells"):
        frisch.read(path)


def test_a_choice_inside_a_choice(tmp_path):
    path = tmp_path / "all.zip"
    with ZipFile(path, "w") as archive:
        archive.writestr("sub/two.csv", f"{CSV}\nDoubled\n{(2 * FRAME).to_csv(index=False)}")
        archive.writestr("one.csv", (3 * FRAME).to_csv(index=False))
        archive.writestr("__MACOSX/._one.csv", "x" * 5000)
    sheets = examine(path, {}).sheets
    assert len(sheets) == 4
    for sheet, factor in zip([None, *sheets], [1, 1, 3, 1, 2], strict=True):
        assert np.allclose(frisch.read(path, sheet=sheet).observations, factor * ROWS)
    with pytest.raises(frisch.InputError, match="There is no file 'three'"):
        frisch.read(path, sheet="three")


@pytest.mark.parametrize("content", [CSV.encode(), gzip.compress(CSV.encode())], ids=["plain", "compressed"])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content), "utf-8"))
    data = frisch.read("-")
    assert np.array_equal(data.observations, ROWS)
    assert data.origin is None


def test_a_late_accent_decides_the_encoding(tmp_path):
    path = tmp_path / "late.csv"
    path.write_bytes(("a,b,town\n" + "1,2,Ely\n2,1,Ely\n" * 9000 + "3,3,Nîmes\n").encode("cp1252"))
    assert frisch.read(path).table["town"].cell(18_000) == "Nîmes"


def test_a_far_cell_costs_nothing(tmp_path):
    book = openpyxl.Workbook()
    for row in [list(FRAME), *ROWS.tolist()]:
        book.active.append(row)
    book.active["XFD300000"] = " "
    book.save(tmp_path / "far.xlsx")
    assert np.array_equal(frisch.read(tmp_path / "far.xlsx").observations, ROWS)


def test_unused_arrays_are_not_loaded(tmp_path, monkeypatch):
    savemat(tmp_path / "old.mat", {"readings": ROWS, "mesh": sparse.eye_array(5000).tocsc()})
    np.savez_compressed(tmp_path / "some.npz", X=ROWS, image=np.zeros((1000, 1000)))
    with h5py.File(tmp_path / "new.mat", "w", userblock_size=512) as file:
        file["X"] = ROWS.T
        file.create_dataset("image", (5000, 5000), float, chunks=True)
        file["names"] = np.array([[ord(letter) for letter in name] for name in ("aa", "bb", "cc")], np.uint16).T
        file["names"].attrs["MATLAB_class"] = b"char"
    with (tmp_path / "new.mat").open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert frisch.read(tmp_path / "new.mat").names == ("aa", "bb", "cc")
    # The memory is traced in this process only.
    monkeypatch.setattr(second_process, "call", lambda work, on_step, *_: work(on_step))
    for path in tmp_path.iterdir():
        assert np.array_equal(frisch.read(path).observations, ROWS)
        assert peak_bytes(lambda path=path: frisch.read(path)) < 2**21


@pytest.mark.parametrize("axis", [np.arange(1100, 1500, 2), np.linspace(4000, 650.5, 200).round(1)])
def test_named_spectra_are_rows(axis):
    spectra = np.random.default_rng(0).random((40, 200)).round(4)
    frame = pd.DataFrame(spectra, [f"wheat {i}" for i in range(40)], axis)
    assert np.array_equal(read_text(frame.to_csv(index_label="sample")).observations, spectra)


def test_means_below_the_rows():
    summary = pd.DataFrame([FRAME.mean(), FRAME.std()]).round(3).to_csv(index=False, header=False)
    assert np.array_equal(read_text(f"{CSV},,\n{summary}").observations, ROWS)


def test_stars_as_gaps():
    data = read_text("1.5 2.5 3\n2.5 * 1\n3.5 1.5 *\n4 2 2\n1 1 5\n2 4 3")
    assert np.argwhere(np.isnan(data.observations)).tolist() == [[1, 1], [2, 2]]


@pytest.mark.parametrize(
    "script",
    [
        "low <- '2\n 1 3\n 0 1 4'\nS <- getCov(low, names = c('v1', 'v2',\n 'v3'))\ncfa(m, sample.nobs = 90)",
        'S = lavaan::getCov(c(2, 1, 0, 3, 1, 4), lower = FALSE, names = paste0("v", 1:3))\nsem(sample.nobs=90)',
    ],
)
def test_lavaan(script):
    data = read_text(script)
    assert (data.names, data.n_samples, data.covariance.tolist()) == (("v1", "v2", "v3"), 90, MATRIX)


def test_mplus_output_in_blocks():
    def blocks(title, a, b, c):
        first = f"  {title}\n   A   B\n  ________  ________\n A {a}\n B {b}\n C {c[:-4]}\n\n"
        return f"{first}  {title}\n   C\n  ________\n C {c[-4:]}\n\n"

    text = "Number of observations     90\n\n" + blocks("Covariances", "2.0", "1.0 3.0", "0.0 1.0 4.0")
    text += blocks("Correlations", "1.0", "0.4 1.0", "0.0 0.3 1.0")
    data = read_text(text)
    assert (data.names, data.n_samples, data.covariance.tolist()) == (("A", "B", "C"), 90, MATRIX)
    assert read_text(text, sheet="Correlations").covariance[1, 0] == 0.4


@pytest.mark.parametrize("write", [savemat, write_matlab_73])
def test_matlab_sparse_arrays_cells_and_names_in_a_char_matrix(tmp_path, write):
    runs = np.array([ROWS, "words"], object)
    write(
        tmp_path / "a.mat", {"S": sparse.csc_array(np.array(MATRIX, float)), "runs": runs, "v": ["pH ", "fat", "ash"]}
    )
    matrix = frisch.read(tmp_path / "a.mat", sheet="S")
    assert (matrix.names, matrix.covariance.tolist()) == (("pH", "fat", "ash"), MATRIX)
    assert np.array_equal(frisch.read(tmp_path / "a.mat", sheet="runs{1}").observations, ROWS)


def test_a_very_long_quoted_cell():
    essay = "word, " * 50_000 + "end"
    assert cells(read_text(FRAME.assign(essay=essay).head(3).to_csv(index=False)), "essay") == [essay] * 3
