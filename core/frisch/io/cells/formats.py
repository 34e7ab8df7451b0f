"""The kinds of file, and the library that opens each."""

import re
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from frisch.base.errors import InputError
from frisch.io.cells import packed
from frisch.io.cells.delimited import text_file
from frisch.io.cells.guarded import opened_apart, reporting_damage
from frisch.io.cells.matlab import matlab_file
from frisch.io.cells.r_data import r_file
from frisch.io.cells.reading import Reading, Sheet
from frisch.io.cells.statistics import READERS, statistics_file
from frisch.io.cells.workbooks import workbook
from frisch.io.cells.workspaces import numpy_file

FILE_TYPES = {
    "Text": (".csv", ".tsv", ".txt", ".dat", ".tab", ".cov", ".cor", ".out"),
    "Spreadsheets": (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    "SPSS": (".sav", ".zsav", ".por"),
    "Stata": (".dta",),
    "SAS": (".sas7bdat", ".xpt"),
    "R": (".rds", ".rda", ".rdata", ".RData"),
    "Parquet and Arrow": (".parquet", ".feather", ".arrow"),
    "NumPy": (".npy", ".npz"),
    "MATLAB": (".mat",),
    "Compressed": packed.SUFFIXES,
}
STANDARD_INPUT = Path("-")
_OTHER_PROGRAMS = {
    ".omv": "jamovi", ".jasp": "JASP", ".jmp": "JMP", ".mtw": "Minitab", ".mpx": "Minitab", ".numbers": "Numbers",
    ".spv": "SPSS's output viewer", ".wf1": "EViews", ".gdt": "gretl", ".doc": "Word", ".docx": "Word",
}  # fmt: skip
_UNREAD = (".pkl", ".pickle", ".pdf", ".7z", ".rar", ".tar", ".zst")
_SUFFIXES_BY_START = {b"$FL2": ".sav", b"$FL3": ".zsav", b"<stata_dta>": ".dta"}
_R_START = re.compile(rb"RD[XAB][23]\r?\n|[XB]\n\0\0\0[\2\3]|A\r?\n[23]\r?\n\d{6}\r?\n")
_OLD_WORKBOOK_START = b"\xd0\xcf\x11\xe0"
# A compressed file of R's may be in a zip file.
_MAX_LAYERS = 2


def open_sheet(path: Path, reading: Reading) -> Sheet:
    """The cells of a file, of a pipe, or of STANDARD_INPUT."""
    if path != STANDARD_INPUT and path.is_file():
        return _open_file(path, reading, 0)
    with TemporaryDirectory() as folder:
        if path != STANDARD_INPUT:
            with path.open("rb") as stream:
                copy = packed.copied(stream, Path(folder, path.name), reading)
        elif sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped in. Give a file, or pipe a table to '-'.")
        else:
            copy = packed.copied(sys.stdin.buffer, Path(folder, "The input"), reading)
        return _open_file(copy, reading, 0)


def _open_file(path: Path, reading: Reading, layers: int) -> Sheet:
    """A file's first bytes count for more than its name: many programs save text as .xls or .mat."""
    with path.open("rb") as stream:
        start = stream.read(512)
    suffix = next(
        (suffix for mark, suffix in _SUFFIXES_BY_START.items() if start.startswith(mark)), path.suffix.lower()
    )
    if not start:
        raise InputError(f"{path.name} is empty.")
    if suffix in _OTHER_PROGRAMS:
        raise InputError(f"{path.name} is a file of {_OTHER_PROGRAMS[suffix]}. Export the table from there as CSV.")
    if suffix in _UNREAD:
        raise InputError(f"Frisch does not read {suffix} files. Save the table as CSV, or copy and paste it.")
    if start.startswith(packed.COMPRESSED_STARTS) or _is_archive(path, start):
        return _unpacked(path, start, reading, layers)
    if suffix in FILE_TYPES["NumPy"] or start.startswith(b"\x93NUMPY"):
        with reporting_damage(path, "a NumPy file"):
            return numpy_file(path, reading)
    if (start.startswith(b"MATLAB ") and b"MAT-file" in start) or (suffix == ".mat" and b"\0" in start):
        return opened_apart(matlab_file, path, "a MATLAB file", reading)
    if suffix in FILE_TYPES["R"] or _R_START.match(start):
        return opened_apart(r_file, path, "a file of R", reading)
    if suffix in FILE_TYPES["Parquet and Arrow"] or start.startswith((b"PAR1\x15", b"ARROW1\0")):
        from frisch.io.cells.parquet import arrow_file

        opener = partial(arrow_file, is_parquet=not start.startswith(b"ARROW1"))
        return opened_apart(opener, path, "Parquet or Arrow", reading)
    if suffix in READERS:
        program = next(name for name, suffixes in FILE_TYPES.items() if suffix in suffixes)
        return opened_apart(partial(statistics_file, kind=READERS[suffix]), path, f"a file of {program}", reading)
    if start.startswith((packed.ZIP_START, _OLD_WORKBOOK_START)):
        return opened_apart(workbook, path, "a spreadsheet", reading)
    return text_file(path, reading)


def _is_archive(path: Path, start: bytes) -> bool:
    """Whether it is a zip file of other files. Spreadsheets and NumPy's archives are zip files too."""
    if not start.startswith(packed.ZIP_START) or path.suffix.lower() in (*FILE_TYPES["Spreadsheets"], ".npz"):
        return False
    with reporting_damage(path, "a zip file"), ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"} & set(archive.namelist())


def _unpacked(path: Path, start: bytes, reading: Reading, layers: int) -> Sheet:
    if layers == _MAX_LAYERS:
        raise InputError(f"{path.name} is compressed several times over. Unpack it first.")
    known = {suffix for suffixes in FILE_TYPES.values() for suffix in suffixes}
    with TemporaryDirectory() as folder:
        with reporting_damage(path, "a compressed file"):
            if start.startswith(packed.ZIP_START):
                inner = packed.unzipped(path, known, Path(folder), reading)
            else:
                inner = packed.decompressed(path, start, Path(folder), reading)
        return _open_file(inner, reading, layers + 1)


def file_filters(*more: str) -> list[str]:
    """For a dialog that opens any file of data, or one with these other suffixes."""

    def patterns(suffixes: Iterable[str]) -> str:
        return " ".join(f"*{suffix}" for suffix in dict.fromkeys(suffixes))

    every = patterns([*more, *(suffix for suffixes in FILE_TYPES.values() for suffix in suffixes)])
    return [f"Data ({every})", *(f"{label} ({patterns(kind)})" for label, kind in FILE_TYPES.items()), "All files (*)"]
