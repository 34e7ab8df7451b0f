"""Small valid files of every format that Frisch reads."""

import bz2
import gzip
import lzma
import shutil
import struct
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import h5py
import numpy as np
import pandas as pd
import pyreadstat
from arro3.io import read_parquet, write_ipc
from scipy import sparse
from scipy.io import savemat

import frisch
from frisch.analyses.registry import ANALYSES
from frisch.io.project import save
from frisch.project import Project, Selection

TESTS = Path(__file__).parents[1]
ROWS = np.random.default_rng(0).normal(size=(24, 4)).round(2)
FRAME = pd.DataFrame(ROWS, columns=list("abcd"))
MIXED = FRAME.assign(
    b=FRAME["b"].mask(FRAME.index == 3),
    site=["north", "south"] * 12,
    date=pd.date_range("2020-01-01", periods=24).date,
    rating=[1, 2, 3, 2] * 6,
)
_OPTIONS = {
    "fit_rank": {
        "rank": 1,
        "known_noise": {"a": 0.1},
        "equal_noise": [["b", "c"]],
        "factor_names": {"a": "size"},
        "factor_signs": {"a": -1},
        "color_by": "site",
    },
    "coefficient_bounds": {"response": "a", "regressors": ["b", "c"], "caps": {"b": 0.2}, "reliabilities": {"c": 0.9}},
    "reliability": {"scales": [{"name": "S", "items": ["a", "b", "c"], "reverse": ["b"]}]},
    "short_relations": {"balances": ["a = b + c"]},
    "split": {"source": "fit_rank", "source_options": {"rank": 1}},
    "dynamics": {"output": "a", "inputs": ["b"], "delay": {"b": 1}},
}


def write_samples(folder):
    """Put them in the folder: those among the tests' files, and one of each other format."""
    for path in [*(TESTS / "files").rglob("*.*"), *(TESTS / "projects").glob("*.frisch")]:
        if path.suffix not in (".json", ".omv", "") and 0 < path.stat().st_size < 20_000:
            shutil.copy(path, folder)
    for write in (_text, _statistics, _arrays, _binary_workbook, _project):
        write(folder)
    write_ipc(read_parquet(folder / "kinds.parquet"), folder / "kinds.feather")
    MIXED.to_excel(folder / "mixed.xlsx", index=False)


def _text(folder):
    text = MIXED.to_csv(index=False).encode()
    for suffix, library in {"gz": gzip, "bz2": bz2, "xz": lzma}.items():
        (folder / f"mixed.csv.{suffix}").write_bytes(library.compress(text))
    MIXED.to_csv(folder / "mixed.tsv", sep="\t", index=False)
    (folder / "latex.txt").write_text(FRAME.corr().to_latex(float_format="%.2f"), "utf-8")
    (folder / "numpy.txt").write_text(repr(np.cov(ROWS.T)), "utf-8")
    (folder / "r-source.txt").write_text("matrix(c(2, 1, 0, 1, 3, 1, 0, 1, 4), nrow = 3, byrow = TRUE)", "utf-8")
    (folder / "wrapped.txt").write_text(FRAME.cov().to_string(line_width=30), "utf-8")


def _statistics(folder):
    labels = {"column_labels": {"a": "First"}, "variable_value_labels": {"rating": {1: "low", 3: "high"}}}
    pyreadstat.write_sav(MIXED, folder / "mixed.sav", row_compress=True, **labels)
    pyreadstat.write_sav(MIXED, folder / "mixed.zsav", compress=True, **labels)
    pyreadstat.write_dta(MIXED, folder / "mixed.dta", **labels)
    pyreadstat.write_dta(MIXED, folder / "old.dta", version=10, **labels)
    pyreadstat.write_por(MIXED, folder / "mixed.por")
    pyreadstat.write_xport(MIXED, folder / "mixed.xpt")


def _arrays(folder):
    np.save(folder / "rows.npy", ROWS)
    np.save(folder / "records.npy", FRAME.to_records(index=False))
    np.savez_compressed(folder / "named.npz", X=ROWS, names=list("abcd"), n_samples=24)
    cells = np.array([ROWS[:5], "words"], object)
    workspace = {"X": ROWS, "names": list("abcd"), "run": {"gain": 2.0}, "cells": cells, "S": sparse.eye_array(4)}
    savemat(folder / "version-4.mat", {"X": ROWS, "S": sparse.eye_array(4)}, format="4")
    savemat(folder / "version-6.mat", workspace)
    savemat(folder / "version-7.mat", workspace, do_compression=True)
    write_matlab_73(folder / "version-7.3.mat", workspace)


def write_matlab_73(path, workspace):
    """Arrays, sparse ones, lists of names as char matrices, dictionaries as structs, and object arrays as cells."""

    def add(group, name, value):
        kind = "double"
        if isinstance(value, dict):
            kind = "struct"
            for key, entry in value.items():
                add(group.require_group(name), key, entry)
        elif sparse.issparse(value):
            columns = value.tocsc()
            group.create_group(name).update(data=columns.data, ir=columns.indices, jc=columns.indptr)
            group[name].attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
        elif isinstance(value, str | list):
            kind = "char"
            group[name] = np.array([list(map(ord, text)) for text in np.atleast_1d(value)], np.uint16).T
        elif np.asarray(value).dtype == object:
            kind = "cell"
            kept = group.file.require_group("#refs#")
            references = [add(kept, f"{name}{i}", cell).ref for i, cell in enumerate(value)]
            group.create_dataset(name, data=[references], dtype=h5py.ref_dtype)
        else:
            group[name] = np.atleast_2d(value).T
        group[name].attrs["MATLAB_class"] = np.bytes_(kind)
        return group[name]

    with h5py.File(path, "w", userblock_size=512) as file:
        for name, value in workspace.items():
            add(file, name, value)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def _binary_workbook(folder):
    """No library writes xlsb. Each record is a type and a length, in groups of 7 bits, and then its content."""

    def record(kind, content=b""):
        start = [kind] if kind < 128 else [kind & 127 | 128, kind >> 7]
        return bytes([*start, len(content)]) + content

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    book = record(131) + record(143) + record(156, struct.pack("<2I", 0, 1) + text("rId1") + text("Data"))
    sheet = record(129) + record(148, struct.pack("<4I", 0, len(ROWS) - 1, 0, 3)) + record(145)
    for i, row in enumerate(ROWS):
        sheet += record(0, struct.pack("<I13x", i))
        sheet += b"".join(record(5, struct.pack("<2Id", j, 0, value)) for j, value in enumerate(row))
    link = '<Relationships><Relationship Id="rId1" Type="{}" Target="{}"/></Relationships>'
    kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
    with ZipFile(folder / "rows.xlsb", "w", ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", "<Types/>")
        archive.writestr("_rels/.rels", link.format(f"{kinds}officeDocument", "xl/workbook.bin"))
        archive.writestr("xl/_rels/workbook.bin.rels", link.format(f"{kinds}worksheet", "worksheets/sheet1.bin"))
        archive.writestr("xl/workbook.bin", book + record(144) + record(157, bytes(26)) + record(132))
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(146) + record(130))


def _project(folder):
    """One with many steps, and with every option of every analysis."""
    data = frisch.read(folder / "mixed.tsv")
    steps = [
        {"step": "dates", "column": "date", "order": "day_first"},
        {"step": "missing_code", "code": "-99"},
        {"step": "correct_cell", "column": "a", "row": 2, "value": "0.5"},
        {"step": "scale_range", "variables": ["rating"], "low": 1, "high": 3},
        {"step": "order_answers", "variables": ["site"], "answers": ["north", "south"]},
        {"step": "weights", "column": "rating"},
        {"step": "transform", "how": "difference", "variables": ["a"]},
        {"step": "lags", "variables": ["d"]},
        {"step": "control", "columns": ["site"], "variables": ["c"]},
        {"step": "where", "column": "date", "low": "2020-01-02"},
        {"step": "rename", "old": "d", "new": "e"},
    ]
    selection = Selection(data.with_steps(steps, list("abce")))
    options = {name: Project(selection, _OPTIONS).saved_options(name) for name in ANALYSES}
    save(Project(selection, options), folder / "prepared.frisch")
