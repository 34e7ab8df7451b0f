"""The named arrays in a MATLAB file, also those inside structs and cells."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any
from warnings import catch_warnings

import numpy as np

from frisch.base.arrays import Array
from frisch.io.cells.deferred import MIN_DEFERRED_SIZE, Deferred, unless_small
from frisch.io.cells.reading import Reading, Sheet
from frisch.io.cells.workspaces import workspace_sheet

Members = Iterator[tuple[str, Array | Deferred]]
_NUMERIC = re.compile(r"double|single|logical|u?int\d+")
# A longer cell array holds a column of values, and not a few tables.
_MAX_CELLS = 100


def matlab_file(path: Path, reading: Reading) -> Sheet:
    from scipy.io.matlab import matfile_version

    with path.open("rb") as stream:
        if matfile_version(stream)[0] < 2:
            return workspace_sheet(dict(_classic_file(stream)), reading, matlab=True)
    import h5py

    with h5py.File(path, "r") as file:
        return workspace_sheet(dict(_hdf_members(file)), reading, matlab=True)


def _classic_file(stream: Any) -> Members:
    from scipy.io.matlab import loadmat, whosmat

    def load(*names: str) -> Any:
        # SciPy is changing the class of its sparse arrays, and either will do.
        with catch_warnings(action="ignore", category=DeprecationWarning):
            return loadmat(stream, simplify_cells=True, variable_names=names)

    def load_one(name: str) -> Any:
        value = load(name)[name]
        return _dense(value) if hasattr(value, "toarray") else value

    others = []
    for name, shape, kind in whosmat(stream):
        if (_NUMERIC.fullmatch(kind) or kind == "sparse") and np.prod(shape, dtype=float) >= MIN_DEFERRED_SIZE:
            yield name, Deferred(shape, partial(load_one, name), kind == "sparse")
        else:
            others.append(name)
    yield from _classic_members(load(*others))


def _classic_members(struct: Mapping[str, Any], prefix: str = "") -> Members:
    for name, value in struct.items():
        if name.startswith("__"):
            continue
        if isinstance(value, dict):
            yield from _classic_members(value, f"{prefix}{name}.")
        elif hasattr(value, "toarray"):
            yield prefix + name, unless_small(Deferred(value.shape, partial(_dense, value), is_sparse=True))
        elif isinstance(value, int | float | complex):
            yield prefix + name, np.array(value)
        elif type(value) is np.ndarray and value.dtype != object:
            yield prefix + name, value
        elif type(value) is np.ndarray and all(isinstance(entry, str) for entry in value.flat):
            yield prefix + name, value.astype(str)
        elif type(value) is np.ndarray and value.size <= _MAX_CELLS:
            cells = {f"{name}{{{i}}}": cell for i, cell in enumerate(value.ravel("F"), 1) if np.ndim(cell) == 2}
            yield from _classic_members(cells, prefix)


def _hdf_members(group: Any, prefix: str = "") -> Members:
    """The arrays of a MATLAB 7.3 file, which stores them transposed, complex ones as pairs, cells as references."""
    import h5py

    for name in group:
        if name.startswith("#") or not isinstance(group.get(name, getlink=True), h5py.HardLink):
            continue
        member = group[name]
        if isinstance(member, h5py.Group):
            if "MATLAB_sparse" in member.attrs and "data" in member:
                shape = (int(member.attrs["MATLAB_sparse"]), len(member["jc"]) - 1)
                yield prefix + name, unless_small(Deferred(shape, partial(_hdf_sparse, member, shape), is_sparse=True))
            elif _class_of(member) == "struct":
                yield from _hdf_members(member, f"{prefix}{name}.")
        elif _class_of(member) == "cell" and member.dtype == object and member.size < MIN_DEFERRED_SIZE:
            cells = [group.file[reference] for reference in member[()].flat]
            if all(_class_of(cell) == "char" for cell in cells):
                yield prefix + name, np.array(["".join(map(chr, cell[()].flat)) for cell in cells])
            elif len(cells) <= _MAX_CELLS:
                for i, cell in enumerate(cells, 1):
                    if isinstance(cell, h5py.Dataset) and cell.size > 1:
                        yield from _hdf_array(f"{prefix}{name}{{{i}}}", cell)
        else:
            yield from _hdf_array(prefix + name, member)


def _class_of(member: Any) -> str:
    kind = member.attrs.get("MATLAB_class", b"double")
    return kind.decode() if isinstance(kind, bytes) else str(kind)


def _hdf_array(name: str, member: Any) -> Members:
    if "MATLAB_empty" in member.attrs:
        return
    if _NUMERIC.fullmatch(_class_of(member)):
        yield name, unless_small(Deferred(member.shape[::-1], lambda: _hdf_numbers(member).T))
    elif _class_of(member) == "char" and member.ndim == 2 and member.size < MIN_DEFERRED_SIZE**2:
        yield name, np.array(["".join(map(chr, row)) for row in member[()].T])


def _hdf_numbers(member: Any) -> Array:
    array = member[()]
    return np.asarray(array["real"] + 1j * array["imag"] if array.dtype.names else array)


def _hdf_sparse(group: Any, shape: tuple[int, int]) -> Array:
    from scipy.sparse import csc_array

    parts = _hdf_numbers(group["data"]), group["ir"][()].astype(int), group["jc"][()].astype(int)
    return _dense(csc_array(parts, shape))


def _dense(sparse: Any) -> Array:
    """SciPy would write wherever a damaged index points."""
    columns = sparse.tocsc()
    columns.check_format(full_check=True)
    return np.asarray(columns.toarray())
