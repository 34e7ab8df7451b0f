import cvxpy as cp
import numpy as np
import pytest
from scipy.linalg import block_diag

import frisch
from frisch.solvers.interior_point import WarmStart, main_loop, maximize_noise
from frisch.solvers.interior_point.polish import polish
from support.hard_matrices import conditioned, exact_model, kinds, sample, with_sum

B = 1 + np.diag([1.0, 2, 3])


def standardized(matrix):
    return frisch.Dataset.from_covariance(matrix).correlation


def signal_eigenvalues(matrix, noise):
    return np.linalg.eigvalsh(matrix - np.diag(noise))


@pytest.mark.parametrize(("n", "seed"), [(4, 1), (9, 3), (36, 5), (44, 7)])
@pytest.mark.parametrize("program", ["frisch", "shapiro", "quadratic", "capped"])
def test_hard_matrices_are_solved_with_a_true_bound_and_rank(n, seed, program):
    for name, covariance in kinds(n, seed).items():
        matrix = standardized(covariance)
        options = {
            "frisch": {},
            "shapiro": {"lower": -np.inf},
            "quadratic": {"quadratic": 4.0},
            "capped": {"upper": 0.2},
        }[program]
        solution = maximize_noise(matrix, 1.0, **options)
        assert solution.converged and solution.gap <= 1e-8, name
        assert (solution.noise >= options.get("lower", 0)).all() and (solution.noise <= options.get("upper", 1)).all()
        values = signal_eigenvalues(matrix, solution.noise)
        assert values[0] > -1e-12, name
        assert (values[: len(matrix) - solution.rank] < 1e-8).all(), name
        if program == "frisch":
            assert (solution.dual.diagonal().real > 1 - 1e-6).all(), name
            assert np.vdot(solution.dual, matrix).real == pytest.approx(solution.objective, rel=1e-7, abs=1e-12), name


@pytest.mark.parametrize("size", [1e-6, 1e-9, 1e-12])
def test_the_gap_is_relative_on_collinear_data(size):
    solution = maximize_noise(1 + size * np.diag([1.0, 2, 3]), 1.0)
    assert solution.noise / size == pytest.approx([1, 2, 3], rel=2e-15 / size)
    assert solution.rank == 1


def test_variables_in_an_exact_relation_get_no_noise():
    solution = maximize_noise(with_sum(1 + np.eye(6), 3), 1.0)
    assert solution.noise == pytest.approx([0, 0, 0, 1, 1, 1, 0], abs=1e-10)
    assert (solution.rank, solution.singular) == (4, True)
    copied = maximize_noise(with_sum(1 + np.eye(6), 1), 1.0)
    assert copied.noise == pytest.approx([0, 1, 1, 1, 1, 1, 0], abs=1e-10)
    assert copied.rank == 2


def test_with_too_few_rows_there_is_nothing_to_solve():
    solution = maximize_noise(sample(12, rows=7), 1.0)
    assert (solution.status, solution.rank, solution.noise.any()) == ("nothing to solve", 7, False)
    assert (solution.dual.diagonal() > 1 - 1e-9).all()


@pytest.mark.parametrize("coupling", [0, 1e-300, 1e-9])
def test_step_lengths_do_not_stall_on_a_diagonal_matrix(coupling):
    variances = np.linspace(1, 5, 80)
    matrix = np.diag(variances) + coupling
    assert maximize_noise(matrix, 1.0, quadratic=2 / variances).noise == pytest.approx(variances / 2)
    assert maximize_noise(matrix, 1.0).noise == pytest.approx(variances)


def test_zero_weights():
    assert maximize_noise(np.eye(3), [1, 1, 0]).noise[:2] == pytest.approx([1, 1])
    solution = maximize_noise(1 + np.eye(3), [1, 0, 0])
    assert solution.converged and solution.noise == pytest.approx([4 / 3, 0, 0], abs=1e-7)
    unweighted = maximize_noise(B, 0.0)
    assert unweighted.converged and signal_eigenvalues(B, unweighted.noise)[0] > -1e-12


@pytest.mark.parametrize("coupling", [0, 1e-20])
def test_variables_of_tiny_weight_are_resolved(coupling):
    solution = maximize_noise(block_diag(1e12 * B, B) + coupling, 1.0)
    assert solution.noise == pytest.approx([1e12, 2e12, 3e12, 1, 2, 3], rel=1e-8)
    assert (solution.rank, solution.doubtful) == (2, ())


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize(("n", "rank"), [(12, 3), (160, 30)])
def test_planted_noise_is_found_to_rounding_level(n, rank, complex_valued):
    matrix, noise = exact_model(n, rank, noiseless=1, complex_valued=complex_valued)
    solution = maximize_noise(matrix, 1.0)
    assert solution.rank == rank
    assert solution.noise == pytest.approx(noise, abs=1e-9)


def test_the_noise_itself_is_accurate_not_only_its_total():
    """Reordering changes every rounding error, so the two answers can agree only as far as they are right."""
    matrix, order = standardized(sample(40)), np.random.default_rng(0).permutation(40)
    first, second = maximize_noise(matrix, 1.0), maximize_noise(matrix[np.ix_(order, order)], 1.0)
    assert first.accuracy < 1e-10
    assert second.noise == pytest.approx(first.noise[order], abs=1e-10)


@pytest.mark.parametrize("lower", [0, -np.inf])
def test_the_rank_of_a_large_sample_is_that_of_its_signal(lower):
    matrix = standardized(sample(320))
    solution = maximize_noise(matrix, 1.0, lower=lower)
    assert solution.converged and solution.rank == (signal_eigenvalues(matrix, solution.noise) > 1e-9).sum()


@pytest.mark.parametrize("seed", range(6))
def test_every_part_of_the_program_agrees_with_cvxpy(seed):
    random = np.random.default_rng(seed)
    matrix = standardized(sample(7, seed, rows=50))
    weights, quadratic = random.uniform(0.1, 1, (2, 7)) * [[1], [seed % 3]]
    lower, upper = random.uniform(-0.3, 0.01, 7), random.uniform(0.1, 0.8, 7)
    if seed == 4:
        lower[0] = upper[0] = 0.01
    d = cp.Variable(7)
    limits = [matrix - cp.diag(d) >> 0, d <= upper] + [d >= lower] * (seed < 5)
    value = cp.Problem(cp.Maximize(weights @ d - quadratic @ d**2 / 2), limits).solve(cp.SCS, eps=1e-9)
    solution = maximize_noise(matrix, weights, quadratic=quadratic, lower=lower if seed < 5 else -np.inf, upper=upper)
    assert solution.objective == pytest.approx(value, rel=1e-7)
    assert solution.noise == pytest.approx(d.value, abs=1e-4)


def test_a_loose_solve_is_strictly_feasible_and_brackets_the_optimum():
    matrix = standardized(sample(25))
    loose, best = maximize_noise(matrix, 1.0, tolerance=1e-3, verify_rank=False), maximize_noise(matrix, 1.0)
    assert loose.converged and loose.rank is None and signal_eigenvalues(matrix, loose.noise)[0] > 0
    assert loose.objective < best.objective < loose.bound <= loose.objective * (1 + 1e-3)


def test_a_solver_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr(main_loop, "MAX_STEPS", 2)
    matrix = standardized(sample(10))
    solution = maximize_noise(matrix, 1.0)
    assert not solution.converged and solution.gap > 1e-8
    assert signal_eigenvalues(matrix, solution.noise)[0] > 0


def test_a_warm_start_gives_the_cold_answer_in_fewer_steps():
    matrix, warm, steps = standardized(sample(30)), WarmStart(), np.zeros(2)
    for quadratic in np.geomspace(20, 0.5, 20):
        pair = [maximize_noise(matrix, 1.0, quadratic=quadratic, warm=start) for start in (warm, None)]
        assert pair[0].rank == pair[1].rank and pair[0].noise == pytest.approx(pair[1].noise, abs=1e-8)
        steps += [len(solution.gaps) for solution in pair]
    assert steps[0] < steps[1] / 2


def test_each_step_is_reported_and_can_cancel():
    matrix, steps = conditioned(10, 100), []
    maximize_noise(matrix, 1.0, on_step=steps.append)
    assert [len(step.gaps) for step in steps] == list(range(1, len(steps) + 1)) and len(steps) > 3
    assert sorted(step.fraction for step in steps) == [step.fraction for step in steps]
    assert all(signal_eigenvalues(matrix, step.noise)[0] > 0 for step in steps)

    def cancel(step):
        raise frisch.Cancelled

    with pytest.raises(frisch.Cancelled):
        maximize_noise(matrix, 1.0, on_step=cancel)


@pytest.mark.parametrize(
    "options", [{"weights": -1.0}, {"lower": 1.0, "upper": 0.5}, {"lower": [-np.inf, 0, 0]}, {"lower": 5.0}]
)
def test_an_impossible_program_is_refused(options):
    with pytest.raises(ValueError, match="limit"):
        maximize_noise(B, **{"weights": 1.0} | options)


@pytest.mark.parametrize("complex_valued", [False, True])
def test_the_polish_reaches_a_rank_that_exists_and_no_lower(complex_valued):
    matrix, noise = exact_model(12, 4, noiseless=1, complex_valued=complex_valued)
    assert polish(matrix, 0.97 * noise + 0.01, 4) == pytest.approx(noise, abs=1e-9)
    assert polish(matrix, noise, 3) is None


def test_degenerate_optima_of_small_whole_numbers_have_their_exact_rank():
    """Here eigenvalues and their multipliers often vanish together, where Newton's method is at its weakest."""
    random = np.random.default_rng(0)
    for _ in range(150):
        n = random.integers(3, 8)
        loadings = random.integers(-1, 3, (n, random.integers(1, 3)))
        matrix = loadings @ loadings.T + np.diag(random.integers(0, 3, n))
        if matrix.diagonal().all():
            for result in frisch.min_trace(matrix), frisch.min_max(matrix, lam=1, compare=False):
                assert result.converged
                assert result.rank == (np.linalg.eigvalsh(result.standardized_signal) > 1e-11).sum(), matrix


def test_a_matrix_that_single_precision_cannot_bear_is_solved():
    n = 400
    for excess in 0.05, 0.1:
        solution = maximize_noise(np.eye(n) * (n + excess) - 1, 1.0)
        assert solution.converged and solution.rank == n - 1
        assert solution.noise == pytest.approx(excess, rel=1e-7)
