"""The approach on a thin factor, against the central path alone, which shares none of its steps."""

from dataclasses import replace

import numpy as np
import pytest

import frisch
from frisch.base.steps import ignore_step
from frisch.solvers.interior_point import main_loop, maximize_noise
from frisch.solvers.interior_point.approach import approach
from frisch.solvers.interior_point.path_following import PathFollower, Start
from frisch.solvers.interior_point.refinement import Answer, attempt
from frisch.solvers.interior_point.standard_form import Program, StandardForm, coordinates
from support.hard_matrices import autoregressive, conditioned, exact_model, sample, with_sum

N = 60
MATRICES = {
    "sample": sample(N),
    "complex": sample(N, complex_valued=True),
    "whitened": with_sum(sample(N), 2),
    "complex and whitened": with_sum(sample(N, complex_valued=True), 2),
}
PROGRAMS = {
    "frisch": {},
    "shapiro": {"lower": -np.inf},
    "quadratic": {"quadratic": 4.0},
    "limited": {"lower": -0.01, "upper": 0.2},
}


def standardized(matrix):
    return frisch.Dataset.from_covariance(matrix).correlation


def form_of(matrix):
    program = Program.of(standardized(matrix), 1.0, None, 0.0, np.inf)
    return StandardForm.of(program, coordinates(program))


def approached(form):
    return approach(form, 1e-8, lambda shares, gap: None, ignore_step)


def by_the_path(monkeypatch, *arguments, **options):
    with monkeypatch.context() as patch:
        patch.setattr(main_loop, "approach", lambda *_: None)
        return maximize_noise(*arguments, **options)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("program", PROGRAMS)
def test_the_answer_is_that_of_the_path(kind, program, monkeypatch):
    matrix, options = standardized(MATRICES[kind]), PROGRAMS[program]
    solution, expected = maximize_noise(matrix, 1.0, **options), by_the_path(monkeypatch, matrix, 1.0, **options)
    assert solution.converged and solution.rank == expected.rank
    assert solution.noise == pytest.approx(expected.noise, abs=1e-9)


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize("with_relation", [False, True])
def test_most_samples_need_no_path(complex_valued, with_relation):
    samples = (sample(N, seed, complex_valued=complex_valued) for seed in range(7))
    found = [approached(form_of(with_sum(matrix, 2) if with_relation else matrix)) for matrix in samples]
    assert sum(isinstance(each, Answer) for each in found) > len(found) / 2


@pytest.mark.parametrize("complex_valued", [False, True])
def test_a_nullity_that_is_one_too_high_is_put_right(complex_valued):
    form = form_of(sample(N, complex_valued=complex_valued))
    best = main_loop.solve(form, 1e-8, True, [], ignore_step)
    values, vectors = np.linalg.eigh(form.slack.at(best.shares))
    null = vectors[:, : best.nullity + 1]
    # Lowering the next eigenvalue almost to zero leaves the optimum where it is.
    lowered = form.slack.constant - (values[best.nullity] - 1e-4) * np.outer(null[:, -1], null[:, -1].conj())
    form = replace(form, slack=replace(form.slack, constant=lowered))
    root = null.conj().T @ best.factor
    answer = attempt(form, best.shares, -1.0 * (best.shares == 0), null, root @ root.conj().T, 1e-8, ignore_step)
    assert answer.nullity == best.nullity
    assert answer.shares == pytest.approx(best.shares, abs=1e-9)


@pytest.mark.parametrize("matrix", [exact_model(N, 5)[0], autoregressive(N, 0.8)], ids=["wide null space", "banded"])
def test_what_the_factor_cannot_finish_starts_the_path_nearer(matrix):
    form = form_of(matrix)
    start = approached(form)
    assert isinstance(start, Start)
    assert PathFollower(form, ignore_step, start).gap < PathFollower(form, ignore_step).gap / 2


@pytest.mark.parametrize(
    "spoil",
    [
        lambda start: start._replace(shares=start.shares + 10),
        lambda start: start._replace(factor=start.factor[::-1] * 1e6),
        lambda start: start._replace(factor=start.factor * 1e-6),
    ],
    ids=["infeasible", "huge", "tiny"],
)
def test_a_bad_start_changes_no_answer(spoil, monkeypatch):
    matrix, noise = exact_model(N, 5)
    monkeypatch.setattr(main_loop, "approach", lambda *arguments: spoil(approach(*arguments)))
    solution = maximize_noise(matrix, 1 / matrix.diagonal())
    assert solution.converged and solution.rank == 5
    assert solution.noise == pytest.approx(noise, abs=1e-9)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("weights", "quadratic"),
    [(0.0, None), (np.eye(N)[0], None), (np.geomspace(1, 1e-60, N), None), (1.0, np.eye(N)[0] * 1e60)],
    ids=["no weight", "one weight", "underflow", "overflow"],
)
def test_terms_beyond_single_precision_are_solved(weights, quadratic, monkeypatch):
    matrix = standardized(sample(N))
    solution = maximize_noise(matrix, weights, quadratic=quadratic)
    expected = by_the_path(monkeypatch, matrix, weights, quadratic=quadratic)
    assert solution.status == expected.status
    assert solution.objective == pytest.approx(expected.objective, rel=2e-8)
    assert np.linalg.eigvalsh(matrix - np.diag(solution.noise))[0] > -1e-12


@pytest.mark.parametrize("matrix", [sample(N), exact_model(N, 5)[0], conditioned(N, 1e9)])
def test_each_reported_iterate_is_feasible_and_within_its_gap(matrix):
    matrix, steps = standardized(matrix), []
    best = maximize_noise(matrix, 1.0, on_step=steps.append).objective
    assert steps
    for step in steps:
        assert step.noise.min() >= 0 and np.linalg.eigvalsh(matrix - np.diag(step.noise))[0] > 0
        assert best <= step.noise.sum() * (1 + step.gaps[-1])


def test_a_large_approach_can_be_cancelled_before_its_first_iterate():
    def cancel(step):
        assert not step.gaps
        raise frisch.Cancelled

    with pytest.raises(frisch.Cancelled):
        maximize_noise(sample(300), 1.0, on_step=cancel)
