import ctypes

import numpy as np
import pytest

from frisch.solvers import lapack
from frisch.solvers.interior_point.step_length import extreme_rates
from support.hard_matrices import normal, sample

# One size for NumPy's short cuts, and one that takes several blocks and every routine.
cases = pytest.mark.parametrize(("n", "complex_valued"), [(5, False), (5, True), (310, False), (310, True)])


def factored(matrix):
    factor = matrix.copy()
    assert lapack.cholesky(factor)
    return factor


@cases
def test_factor_solve_and_inverse_agree_with_numpy(n, complex_valued):
    matrix = sample(n, complex_valued=complex_valued)
    vector = normal(np.random.default_rng(0), n, complex_valued=complex_valued)
    factor = factored(matrix)
    assert np.allclose(np.triu(factor), np.linalg.cholesky(matrix).conj().T)
    assert np.allclose(lapack.solve(factor, vector), np.linalg.solve(matrix, vector))
    assert np.allclose(lapack.times_adjoint(factor, vector), np.triu(factor).conj().T @ vector)
    assert np.allclose(lapack.multiplier(matrix)(vector), matrix @ vector)
    whitened = matrix.copy()
    lapack.whiten(factor, whitened)
    assert np.allclose(np.triu(whitened), np.eye(n))
    lapack.invert(factor)
    assert np.allclose(factor, np.linalg.inv(matrix))


@cases
def test_products_agree_with_numpy(n, complex_valued):
    left, right = normal(np.random.default_rng(0), 2, n, 3, complex_valued=complex_valued)
    outer = left @ right.conj().T
    assert np.allclose(lapack.product(left, right, adjoint_right=True), outer)
    assert np.allclose(lapack.product(left, right.real, adjoint_left=True), left.conj().T @ right.real)
    assert np.allclose(lapack.product(outer.T, right), outer.T @ right)
    total = np.eye(n, dtype=left.dtype)
    lapack.add_products(total, left, right)
    lapack.mirror(total)
    assert np.allclose(total, np.eye(n) + outer + outer.conj().T)


@cases
def test_extreme_rates_are_near_the_generalised_eigenvalues(n, complex_valued):
    matrix = sample(n, complex_valued=complex_valued)
    change = np.random.default_rng(1).standard_normal(n)
    exact = np.sort(np.linalg.eigvals(np.linalg.solve(matrix, np.diag(change))).real)[[0, -1]]
    for inverse in None, np.linalg.inv(matrix):
        assert extreme_rates(factored(matrix), change, 20, inverse) == pytest.approx(exact, rel=0.05)


@pytest.mark.parametrize("matrix", [[[1.0, 2], [2, 1]], [[1.0, 1], [1, 1]], [[np.nan, 0], [0, 1]]])
def test_only_a_positive_definite_matrix_has_a_factor(matrix):
    assert not lapack.cholesky(np.array(matrix))


def test_an_array_that_fortran_would_misread_is_refused():
    with pytest.raises(TypeError):
        lapack.cholesky(np.eye(4)[::2, ::2])


@pytest.mark.parametrize("kind", "fdFD")
def test_every_routine_loads_and_is_called_without_the_gil(kind):
    """ctypes releases the GIL for every foreign function but those flagged as part of Python's own API."""
    holds_the_gil = ctypes.PYFUNCTYPE(None)._flags_ & ~ctypes.CFUNCTYPE(None)._flags_
    assert holds_the_gil
    for name in ("potrf", "potri", "trsv", "trmv", "symv", "sygst", "gemm", "syr2k"):
        assert not lapack._routine(name, kind)._flags_ & holds_the_gil


@pytest.mark.parametrize(
    "signature",
    [
        "void (char *, int64_t *, double *, int64_t *, int64_t *)",
        "void (char *, int *, double *, int *)",
        "int (char *, int *, double *, int *, int *)",
    ],
)
def test_a_routine_declared_in_another_way_is_refused(signature):
    lapack.check_signature("dpotrf", "void (char *, int *, double *, int *, int *)")
    with pytest.raises(ImportError, match="dpotrf"):
        lapack.check_signature("dpotrf", signature)


@pytest.mark.parametrize(("n", "count"), [(1, 1), (2, 2), (7, 2), (150, 3)])
def test_the_greatest_pairs_are_those_of_the_whole_spectrum(n, count):
    root = np.random.default_rng(n).standard_normal((n, n))
    matrix = root + root.T
    values, vectors = lapack.greatest_pairs(matrix.copy(), count)
    assert np.allclose(values, np.linalg.eigvalsh(matrix)[-count:])
    assert np.allclose(matrix @ vectors, vectors * values)
    assert np.allclose(vectors.T @ vectors, np.eye(count))
