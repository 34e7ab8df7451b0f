"""Far fewer rows than variables: the thin method, against the one that holds n x n matrices and against CVXPY."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import frisch
from frisch import InputError
from frisch.base import limits
from frisch.base.steps import ignore_step
from frisch.certificates.checker import Checker
from frisch.export.plain import as_text
from frisch.models.wasserstein.problem import RobustProblem
from frisch.solvers import wasserstein
from frisch.solvers.reference.robust_program import robust_program
from frisch.solvers.wasserstein.program import Point, RobustProgram
from frisch.solvers.wasserstein.thin import ThinPoint
from frisch.solvers.wasserstein.thin_newton import ThinSystem
from support.notes import note_of


@pytest.fixture(autouse=True)
def no_second_try(monkeypatch):
    monkeypatch.setattr(wasserstein, "_MAX_SECOND_TRY", 0)


def ball_of(data, thin, scale="correlation"):
    ball = RobustProblem(data, scale).ball
    ball.is_thin = thin
    return ball


def random_point(kind=ThinPoint):
    random = np.random.default_rng(0)
    root, loadings = np.hsplit(random.standard_normal((12, 7)) + 1j * random.standard_normal((12, 7)), [4])
    return kind(RobustProgram(root, 2, 0.1, None, 1e-6), loadings, random.uniform(1, 2, 12))


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize(("lam", "share"), [(1, 0.9), (2, 0.97), (10, 0.85), (100, 0.97)])
def test_agrees_with_the_dense_method(lam, share, complex_valued):
    data = frisch.simulate(48, 2, 10, complex_valued=complex_valued)
    eps = share * ball_of(data, True).distance_to_diagonal()
    thin, dense = (ball_of(data, is_thin).solve(lam, eps) for is_thin in (True, False))
    assert thin.gaps and thin.converged and thin.gap < 1e-6 and thin.distance <= eps
    assert thin.rank == dense.rank
    assert thin.value == pytest.approx(dense.value, rel=2e-6, abs=2e-9 * max(1, lam / 10))


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize(("lam", "eps", "penalty"), [(10, 0.45, None), (2, None, 1.0), (0.5, 0.02, None), (2, None, 8)])
def test_agrees_with_cvxpy(lam, eps, penalty, complex_valued):
    data = frisch.simulate(8, 1, 3, complex_valued=complex_valued)
    ours = ball_of(data, True, "covariance").solve(lam, eps, penalty)
    theirs = robust_program(RobustProblem(data, "covariance").root, lam, eps, penalty)
    assert ours.converged and ours.rank == theirs.rank
    assert ours.value == pytest.approx(theirs.value, rel=1e-5)


@pytest.mark.parametrize("lam", [0.2, 1, 10])
def test_the_closed_form_holds_up_to_its_own_limit(lam, monkeypatch):
    ball = ball_of(frisch.simulate(30, 2, 6), False)
    last = max(eps for eps in np.linspace(0.01, 0.99, 99) if ball.shrunk(lam, eps))
    closed = ball.solve(lam, last)
    monkeypatch.setattr(ball, "shrunk", lambda *_: None)
    solved = ball.solve(lam, last)
    assert solved.gaps and solved.rank == closed.rank == 5
    assert solved.value == pytest.approx(closed.value, rel=2e-6)


@pytest.mark.parametrize("weight", [0.01, 0.3, 30])
def test_the_bound_charges_the_whole_gradients_least_eigenvalue(weight):
    thin, dense = random_point(), random_point(Point)
    gradient = dense.gradient(weight)
    least = min(np.linalg.eigvalsh(gradient[:-1])[0], gradient[-1].real.min())
    assert least < 0 and thin._charge(weight, 0) == pytest.approx(-least * thin.program.trace)
    assert (thin.distance, thin.cost) == pytest.approx((dense.distance, dense.cost))


def test_the_system_has_the_lagrangians_slope_and_curvature():
    point, random = random_point(), np.random.default_rng(1)
    system = ThinSystem(point, 0.3, np.eye(3), np.zeros(12), 0.0, ignore_step)
    signal, turning = np.vsplit(random.standard_normal((15, 3)) + 1j * random.standard_normal((15, 3)), [3])
    turning -= point.axes @ (point.axes.conj().T @ turning)
    signal, noise = signal + signal.conj().T, random.standard_normal(12)
    step = system.packed(signal, noise, turning)
    turned = system.turning(step, np.eye(3))
    change = point.loadings @ (signal @ point.loadings.conj().T / 2 + turned.conj().T)

    def lagrangian(length):
        sizes, axes = np.linalg.eigh(
            point.loadings @ point.loadings.conj().T
            + length * (change + change.conj().T)
            + length**2 * turned @ turned.conj().T
        )
        return Point(point.program, axes[:, -3:] * np.sqrt(sizes[-3:]), point.noise + length * noise).lagrangian(0.3)

    low, middle, high = map(lagrangian, (-1e-4, 0, 1e-4))
    assert np.vdot(system.gradient, step).real == pytest.approx((high - low) / 2e-4, rel=1e-5)
    assert np.vdot(step, system._times(step)).real == pytest.approx((high + low - 2 * middle) / 1e-8, rel=1e-4)


def test_nothing_n_by_n_is_formed_until_it_is_asked_for():
    n = 2000
    data = frisch.simulate(n, 2, 12)
    tracemalloc.start()
    result = frisch.robust(data, eps=0.985)
    for each in (result, frisch.rank_map(data, lams=[0.5, 10], epss=[0, 0.3])):
        assert each.converged and each.charts() and as_text(each)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * n * n and result.gaps and result.fitted_lower_bound == result.rank > 0
    assert_allclose(result.signal.diagonal(), result.signal_variances)


def test_the_certificate_of_some_variables_holds_for_the_whole_fitted_matrix():
    result = frisch.robust(frisch.simulate(400, 2, 12), eps=0.5)
    assert result.fitted_lower_bound == 11
    assert Checker(result.model.covariance, "frisch").accepts(result.certificates[0])


def test_the_rank_of_the_rows_is_no_plateau():
    result = frisch.robust(frisch.simulate(200, 3, 25))
    assert result.converged and result.rank == 3 and note_of(result, "no_plateau")


def test_only_a_lambda_below_one_needs_the_memory_for_n_by_n(monkeypatch):
    monkeypatch.setattr(limits, "available_memory", lambda: 2**27)
    data = frisch.simulate(1000, 2, 8)
    assert frisch.robust(data, eps=0.97).converged
    with pytest.raises(InputError, match="GB of memory"):
        frisch.robust(data, lam=0.1, eps=0.97)
