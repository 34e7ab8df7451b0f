"""In-place BLAS and LAPACK on contiguous row-major arrays, real or complex, with the GIL released.

NumPy lacks these routines and SciPy's wrappers hold the GIL, so they are called through SciPy's Cython pointers. NumPy
and SciPy each have a pool of BLAS threads, and an idle pool spins: a loop should keep to this module for its products.

Fortran sees each array transposed. Its lower triangle is our upper one, which is the only one that is read or written.
"""

import ctypes
import re
from collections.abc import Callable
from ctypes import byref, c_char, c_char_p, c_int, c_void_p, py_object
from functools import cache
from typing import Any

import numpy as np

from frisch.base.arrays import Array
from frisch.base.limits import THREADED_FROM

_PREFIXES = {"f": "s", "d": "d", "F": "c", "D": "z"}
_COMPLEX_NAMES = {"syr2k": "her2k", "symv": "hemv", "sygst": "hegst"}
# The arguments that this module passes, all by pointer: a character, a 32-bit integer, or floating-point numbers.
_ARGUMENTS = {
    "potrf": "cifii",
    "potri": "cifii",
    "trsv": "cccififi",
    "trmv": "cccififi",
    "symv": "ciffififfi",
    "sygst": "icififii",
    "syevr": "cccififfiififfiifiiii",
    "gemm": "cciiiffififfi",
    "syr2k": "cciiffififfi",
}
_ARGUMENTS |= {complex_name: _ARGUMENTS[name] for name, complex_name in _COMPLEX_NAMES.items()}
_BLOCK = 128
_BELOW = np.tri(_BLOCK, k=-1, dtype=bool)


@cache
def _routine(name: str, kind: str) -> Callable[..., None]:
    from scipy.linalg import cython_blas, cython_lapack

    if kind.isupper():
        name = _COMPLEX_NAMES.get(name, name)
    name = _PREFIXES[kind] + name
    capsule = cython_blas.__pyx_capi__.get(name) or cython_lapack.__pyx_capi__[name]
    name_of = ctypes.PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", ctypes.pythonapi))
    pointer_in = ctypes.PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", ctypes.pythonapi))
    signature = name_of(capsule)
    check_signature(name, signature.decode())
    return ctypes.CFUNCTYPE(None)(pointer_in(capsule, signature))


def check_signature(name: str, signature: str) -> None:
    """Refuse a routine whose C declaration is not the one called here. A wrong call would corrupt memory silently."""
    declared = re.fullmatch(r"void \((.*)\)", signature)
    kinds = "".join(map(_kind_of, declared[1].split(", "))) if declared else None
    if kinds != _ARGUMENTS[name[1:]]:
        raise ImportError(
            f"This SciPy declares {name} as '{signature}', which Frisch cannot call. Install another version."
        )


def _kind_of(argument: str) -> str:
    if re.fullmatch(r"(\w+_[sd]|\w*(float|double)([_ ]complex)?) \*", argument):
        return "f"
    return {"char *": "c", "int *": "i"}.get(argument, "?")


def _at(array: Array) -> Any:
    """A pointer to the array's data. Raises TypeError unless the array is contiguous and writable."""
    return byref(c_char.from_buffer(array.data))


@cache
def _int(value: int) -> Any:
    return byref(c_int(value))


@cache
def _number(value: int, kind: str) -> Any:
    return _at(np.array([value], kind))


def cholesky(matrix: Array) -> bool:
    """Overwrite the upper triangle with U, where matrix = U* U. False if the matrix is not positive definite."""
    if not matrix.size:
        return True
    n = _int(len(matrix))
    info = c_int()
    _routine("potrf", matrix.dtype.char)(b"L", n, _at(matrix), n, byref(info))
    return not info.value and bool(matrix[-1, -1].real > 0)


def invert(factor: Array, *, whole: bool = True) -> None:
    """Overwrite a Cholesky factor with the inverse of its matrix, or with only the upper triangle of that."""
    n = _int(len(factor))
    _routine("potri", factor.dtype.char)(b"L", n, _at(factor), n, byref(c_int()))
    if whole:
        mirror(factor)


def solver(factor: Array) -> Callable[[Array], Array]:
    """The map from a vector to inv(U* U) @ vector. Its arguments are prepared once, for use in a loop."""
    n = _int(len(factor))
    work = np.empty(len(factor), factor.dtype)
    divide = _routine("trsv", factor.dtype.char)
    rest = b"N", n, _at(factor), n, _at(work), _int(1)

    def solve(vector: Array) -> Array:
        np.conjugate(vector, out=work)
        divide(b"L", b"N", *rest)
        divide(b"L", b"C", *rest)
        return np.asarray(np.conjugate(work))

    return solve


def solve(factor: Array, vector: Array) -> Array:
    """inv(U* U) @ vector."""
    return solver(factor)(vector)


def multiplier(matrix: Array) -> Callable[[Array], Array]:
    """The map from a vector to matrix @ vector, for a whole Hermitian matrix."""
    if len(matrix) <= _BLOCK:
        return matrix.dot
    n = _int(len(matrix))
    kind = matrix.dtype.char
    given, result = np.zeros((2, len(matrix)), kind)
    arguments = b"L", n, _number(1, kind), _at(matrix), n, _at(given), _int(1), _number(0, kind), _at(result), _int(1)

    def multiply(vector: Array) -> Array:
        np.conjugate(vector, out=given)
        _routine("symv", kind)(*arguments)
        return np.asarray(np.conjugate(result))

    return multiply


def times_adjoint(factor: Array, vector: Array) -> Array:
    """U* @ vector."""
    n = _int(len(factor))
    work = np.conjugate(vector).astype(factor.dtype)
    _routine("trmv", factor.dtype.char)(b"L", b"N", b"N", n, _at(factor), n, _at(work), _int(1))
    return work.conj()


def whiten(factor: Array, matrix: Array) -> None:
    """Overwrite the upper triangle of a Hermitian matrix with that of inv(U*) @ matrix @ inv(U)."""
    n = _int(len(factor))
    _routine("sygst", factor.dtype.char)(_int(1), b"L", n, _at(matrix), n, _at(factor), n, byref(c_int()))


def greatest_pairs(matrix: Array, count: int) -> tuple[Array, Array]:
    """The greatest eigenvalues of a real symmetric matrix, ascending, and their vectors. The matrix is overwritten."""
    matrix = np.require(matrix, float, ["C", "W"])
    size = len(matrix)
    n = _int(size)
    unused = _number(0, "d")
    values = np.empty(size)
    vectors = np.empty((count, size))
    work = np.empty(_BLOCK * size)
    support, integer_work = np.empty((2, 10 * size), np.intc)
    info = c_int()
    _routine("syevr", "d")(
        *(b"V", b"I", b"L", n, _at(matrix), n, unused, unused, _int(size - count + 1), n, unused),
        *(byref(c_int()), _at(values), _at(vectors), n, _at(support)),
        *(_at(work), _int(len(work)), _at(integer_work), _int(len(integer_work)), byref(info)),
    )
    if info.value:
        raise np.linalg.LinAlgError("The eigenvalues did not converge.")
    return values[:count], vectors.T


def apply(matrix: Array, vector: Array) -> Array:
    """matrix @ vector, for a Hermitian matrix."""
    n = _int(len(matrix))
    kind = matrix.dtype.char
    result = np.zeros(len(vector), matrix.dtype)
    one = _number(1, kind)
    step = _int(1)
    _routine("symv", kind)(b"L", n, one, _at(matrix), n, _at(vector.conj()), step, one, _at(result), step)
    return result.conj()


def product(left: Array, right: Array, *, adjoint_left: bool = False, adjoint_right: bool = False) -> Array:
    """left @ right, with either one first replaced by its adjoint. Takes any layout."""
    if max(*left.shape, *right.shape) < THREADED_FROM:
        # At this size the solver runs on one thread, and NumPy's call costs less.
        return np.asarray((left.conj().T if adjoint_left else left) @ (right.conj().T if adjoint_right else right))
    dtype = np.result_type(left, right)
    left = np.require(left, dtype, ["C", "W"])
    right = np.require(right, dtype, ["C", "W"])
    rows, inner = left.shape[::-1] if adjoint_left else left.shape
    columns = len(right) if adjoint_right else right.shape[1]
    result = np.zeros((rows, columns), dtype)
    if result.size and inner:
        _routine("gemm", dtype.char)(
            *(b"C" if adjoint else b"N" for adjoint in (adjoint_right, adjoint_left)),
            *(_int(columns), _int(rows), _int(inner), _number(1, dtype.char)),
            *(_at(right), _int(right.shape[1]), _at(left), _int(left.shape[1])),
            *(_number(1, dtype.char), _at(result), _int(columns)),
        )
    return result


def add_products(total: Array, left: Array, right: Array) -> None:
    """Add left @ right* + right @ left* to the upper triangle of `total`."""
    if not left.size:
        return
    n = _int(len(total))
    inner = _int(left.shape[1])
    kind = total.dtype.char
    one = _number(1, kind)
    _routine("syr2k", kind)(b"L", b"C", n, inner, one, _at(left), inner, _at(right), inner, one, _at(total), n)


def mirror(matrix: Array) -> None:
    """Make a matrix Hermitian from its upper triangle, in blocks that stay in the cache."""
    for start in range(0, len(matrix), _BLOCK):
        rows = slice(start, start + _BLOCK)
        corner = matrix[rows, rows]
        np.copyto(corner, corner.T.conj(), where=_BELOW[: len(corner), : len(corner)])
        if start:
            matrix[rows, :start] = matrix[:start, rows].T.conj()
