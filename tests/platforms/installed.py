"""What an installed Frisch must do. The checkout's own command says what the answers are."""

import re
import shutil
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pyreadstat
import scipy.io

from frisch.analyses.registry import ANALYSES, find_analysis
from frisch.base.errors import InputError
from frisch.io.examples import example
from frisch.io.project import save
from frisch.project import Project, Selection
from frisch_gui.pages.catalogue import PAGES
from platforms.host import CHECKOUT

ARGUMENTS = {
    "coefficient_bounds": ["example:swiss"],
    "short_relations": ["example:flows"],
    "compare_instruments": ["example:pressure"],
    "dynamics": ["example:gas_furnace"],
    "dynamic_factors": ["example:delayed_sources"],
    "monitor": ["example:flows"],
    "min_rank": ["example:harman8"],
}
SAMPLES = ("kinds.parquet", "kinds.rds", "plain.ods", "plain.xls", "titled-sheet.xlsx", "windows-1252.csv")
EXPORTS = {"--tables": (".xlsx", ".tex"), "--figures": (".png", ".svg", ".pdf"), "--report": (".html",)}
PROJECT = "Größe und Gewicht.frisch"


def write_files(folder):
    """A file for each library that reads one, and the projects of every release."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(CHECKOUT / "tests/projects", folder, ignore=shutil.ignore_patterns("*.json"))
    for name in SAMPLES:
        shutil.copy(CHECKOUT / "tests/files" / name, folder)
    rows = example("wine").observations
    table = pd.DataFrame(rows).add_prefix("v")
    pyreadstat.write_sav(table, folder / "wine.sav")
    table.to_stata(folder / "wine.dta", write_index=False)
    table.to_csv(folder / "wine.csv.xz", index=False)
    np.save(folder / "wine.npy", rows)
    scipy.io.savemat(folder / "wine.mat", {"rows": rows})
    with h5py.File(folder / "wine-7.3.mat", "w", userblock_size=512) as file:
        file.create_dataset("rows", data=rows.T).attrs["MATLAB_class"] = np.bytes_("double")
    with (folder / "wine-7.3.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    save(Project(Selection(example("schools")), page="decomposition"), folder / PROJECT)


def check_command(frisch, folder, its_name):
    """`frisch(*arguments)` gives what the installed command prints. It knows `folder` as `its_name`."""
    for analysis in ANALYSES:
        arguments = [analysis.replace("_", "-"), *ARGUMENTS.get(analysis, ["example:wine"])]
        require_same_verdict(frisch(*arguments), *arguments)
    for path in sorted(folder.iterdir()):
        require_same_verdict(frisch("min-trace", f"{its_name}/{path.name}"), "min-trace", path)
    for flag, suffixes in EXPORTS.items():
        for suffix in suffixes:
            frisch("fit-rank", "example:wine", flag, f"{its_name}/out{suffix}")
            assert list(folder.glob(f"out*{suffix}")), suffix
    frisch("report", "example:wine", "-o", f"{its_name}/out.docx")
    assert (folder / "out.docx").exists()
    print("Every kind of export was written.", flush=True)


def require_same_verdict(printed, *arguments):
    expected = subprocess.check_output([sys.executable, "-m", "frisch", *arguments], encoding="utf-8")
    verdict = printed.split("\n\n")[0]
    assert verdict == expected.split("\n\n")[0], f"{arguments}:\n{verdict}\ninstead of\n{expected}"
    print("The same verdict:", *arguments, flush=True)


def check_window(screen):
    """The window is opening PROJECT. Run Cross-check, and read each page's verdict."""
    _, cross_check, data_page = screen.find("proved optimal", "Cross-check", "Data")
    screen.click(cross_check)
    screen.click(*screen.find("solvers agree"))
    screen.send("key", "Escape")
    print("Cross-check agreed.", flush=True)
    # The title of the open page is white, and hard to read.
    screen.click(data_page)
    pages = [page for page in PAGES.values() if page.analyses]
    for page, place in zip(pages, screen.find(*(page.title for page in pages)), strict=True):
        screen.click(place)
        screen.find(opening_words(page.analyses[0]))
        print(f"The page {page.title} gave its verdict.", flush=True)


def opening_words(analysis):
    try:
        verdict = find_analysis(analysis)(example("schools")).verdict()
    except InputError as error:
        verdict = str(error)
    # The screen is read as English, which has no Greek letters.
    return re.search(r"(?<!\S)([A-Za-z]+ ){2}[A-Za-z]+", verdict)[0]
