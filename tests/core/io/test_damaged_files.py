"""A damaged file gives data or an InputError. tests/studies/study_fuzz.py tries far more."""

import shutil
import struct

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import frisch
from frisch.io.cells.formats import FILE_TYPES
from support.fuzzing import GOOD, fuzz, use
from support.sample_files import ROWS, write_samples


@pytest.fixture(scope="module")
def samples(tmp_path_factory):
    write_samples(folder := tmp_path_factory.mktemp("samples"))
    return folder


def test_the_samples_are_whole_and_of_every_format(samples, tmp_path):
    paths = [path for path in samples.iterdir() if path.name != "one-wrong-cell.csv"]
    # No code page of Windows holds this name, so a library that opens files by a narrow name would fail there.
    (folder := tmp_path / "données 数据 данные").mkdir()
    for path in paths:
        use(folder / shutil.copy(path, folder))
    assert all({path.suffix for path in paths} & set(suffixes) for suffixes in FILE_TYPES.values())
    assert np.array_equal(frisch.read(samples / "rows.xlsb").observations, ROWS)


def test_no_damage_gives_a_traceback_a_crash_or_a_hang(samples, tmp_path):
    paths = sorted(samples.iterdir())
    trials = list(fuzz(paths + list(samples.glob("*.frisch")), range(3), tmp_path))
    assert [trial for trial in trials if trial.outcome not in GOOD] == []
    assert {trial.outcome for trial in trials} == set(GOOD)


def test_a_matlab_array_of_no_known_type(tmp_path):
    """It crashes SciPy's reader, or gives it nonsense."""
    savemat(path := tmp_path / "rows.mat", {"X": ROWS})
    path.write_bytes(path.read_bytes().replace(struct.pack("<2i", 9, ROWS.nbytes), struct.pack("<2i", 8, ROWS.nbytes)))
    with pytest.raises(frisch.InputError, match="damaged"):
        frisch.read(path)


def test_a_sparse_array_with_an_entry_outside_it(tmp_path):
    savemat(path := tmp_path / "sparse.mat", {"S": sparse.eye_array(4).tocsc()})
    path.write_bytes(path.read_bytes().replace(struct.pack("<4i", 0, 1, 2, 3), struct.pack("<4i", 0, 1, 5, 3), 1))
    with pytest.raises(frisch.InputError, match="damaged"):
        frisch.read(path)
