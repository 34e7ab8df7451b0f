from contextlib import suppress
from functools import partial

import numpy as np
import pytest

import frisch
from frisch import Dataset, InputError, min_trace
from frisch.certificates.optimality import check_minimum_trace
from frisch.solvers.interior_point import main_loop
from support.awkward import awkward_datasets
from support.hard_matrices import exact_model, sample, with_sum
from support.notes import note_of

A = np.array([[2.0, 2, 2], [2, 5, 1], [2, 1, 5]])
N = 7 * np.eye(3) - 2
PROBLEMS = ["frisch", "shapiro", "dual"]


def rescaled(matrix, units):
    return matrix * np.outer(units, units)


@pytest.mark.parametrize(
    ("name", "trace", "rank", "noiseless", "digits"),
    [
        ("harman8", 6.495443506374, 6, 0, 1e-11),
        ("thurstone9", 6.206179111776, 6, 0, 1e-11),
        ("longley", 6.920646991079, 6, 5, 1e-11),
        ("swiss", 4.477916955751, 4, 1, 1e-11),
        ("harman24", 17.779324, 21, 0, 1e-7),
    ],
)
def test_reference_values(name, trace, rank, noiseless, digits):
    result = min_trace(frisch.example(name))
    assert result.objective == pytest.approx(trace, rel=digits)
    assert (result.rank, (result.noise == 0).sum()) == (rank, noiseless)
    assert result.converged and result.certificate.holds


@pytest.mark.parametrize(
    ("matrix", "problem", "noise", "rank"),
    [
        (A, "frisch", [0, 2, 2], 2),
        (A, "shapiro", [-2, 4, 4], 1),
        (1 + np.eye(3), "frisch", [1, 1, 1], 1),
        ([[2, 1, 3], [1, 2, 3], [3, 3, 10]], "frisch", [0, 0, 4], 2),
        (N, "frisch", [1, 1, 1], 2),
        (rescaled(N, [1, 1, 10]), "frisch", [0, 0, 700 / 3], 2),
        ([[215, 64, 33, 22], [64, 97, 57, 25], [33, 57, 103, 36], [22, 25, 36, 77]], "frisch", [162, 1, 43, 44], 3),
        ([[2, 1], [1, 2]], "dual", [1, 1], 1),
        ([[3.0]], "dual", [3], 0),
        (np.diag([1.0, 2]), "shapiro", [1, 2], 0),
    ],
)
def test_golden_splits_in_the_datas_own_units(matrix, problem, noise, rank):
    result = min_trace(matrix, problem=problem, scale="covariance", on_step=lambda step: step.charts())
    assert result.noise == pytest.approx(noise, abs=1e-7)
    assert result.rank == rank and result.certificate.holds


@pytest.mark.parametrize("problem", PROBLEMS)
def test_the_objective_is_the_weighted_trace_on_the_scale_solved(problem):
    covariance, weights = sample(6, rows=40), np.arange(1.0, 7)
    result = min_trace(covariance, problem=problem, weights=weights, scale="covariance")
    split = np.diag(1 / result.noise) - np.linalg.inv(covariance) if problem == "dual" else result.signal
    assert result.objective == pytest.approx(weights @ split.diagonal())


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("problem", PROBLEMS)
def test_answers_are_feasible_and_independent_of_order_and_units(problem, seed):
    random = np.random.default_rng(seed)
    n = int(random.integers(3, 20))
    covariance = sample(n, seed, complex_valued=seed % 2)
    order, units = random.permutation(n), 10.0 ** random.uniform(-140, 140, n)
    first = min_trace(covariance, problem=problem)
    second = min_trace(rescaled(covariance, units)[np.ix_(order, order)], problem=problem)
    assert first.certificate.holds and first.gap <= 1e-8
    assert np.linalg.eigvalsh(first.standardized_signal)[0] > -1e-11
    assert problem == "shapiro" or (first.noise >= 0).all()
    assert np.allclose(first.loadings @ first.loadings.conj().T + np.diag(first.noise), covariance)
    assert np.abs(first.signal @ first.relations).max() < 1e-9
    assert second.rank == first.rank and second.objective == pytest.approx(first.objective, rel=1e-9)
    assert second.standardized_noise == pytest.approx(first.standardized_noise[order], abs=1e-7)


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize("kind", ["real", "complex", "singular"])
def test_agrees_with_cvxpy(kind, problem):
    covariance = sample(7, 2, rows=30, complex_valued=kind == "complex")
    covariance = with_sum(covariance, 2) if kind == "singular" else covariance
    options = {"problem": problem, "weights": np.linspace(1, 2, len(covariance))}
    if (kind, problem) == ("singular", "dual"):
        with pytest.raises(InputError, match="needs the inverse"):
            min_trace(covariance, **options)
        return
    native, other = (min_trace(covariance, engine=engine, **options) for engine in ("native", "cvxpy"))
    assert other.objective == pytest.approx(native.objective, rel=1e-4 if kind == "singular" else 1e-7)
    assert other.standardized_noise == pytest.approx(native.standardized_noise, abs=2e-3)
    assert kind == "singular" or (other.converged and other.rank == native.rank)


def test_the_certificate_meets_the_propositions():
    result = min_trace(frisch.example("swiss"))
    multiplier = result.certificate.factor @ result.certificate.factor.T
    assert np.abs(result.standardized_signal @ multiplier).max() < 1e-9
    assert multiplier.diagonal()[result.noise > 0] == pytest.approx(1)
    assert (multiplier.diagonal()[result.noise == 0] > 1).all()


def test_the_check_rejects_what_is_not_optimal_or_not_feasible():
    result = min_trace(frisch.example("harman8"))

    def check(noise, factor=result.certificate.factor):
        return check_minimum_trace(result.data.correlation, np.ones(8), noise, factor, signed=False, tolerance=1e-8)

    noise = result.standardized_noise
    assert check(noise).holds
    assert not check(0.999 * noise).holds and check(0.999 * noise).excess == pytest.approx(1e-3, rel=0.01)
    assert not check(1.000001 * noise).feasible
    assert not check(noise, np.eye(8)).holds


def test_a_sample_is_said_to_be_taken_as_exact():
    data = frisch.example("harman24")
    result = min_trace(data)
    assert "21 factors" in result.verdict() and "taken as exact" in result.verdict()
    assert [note.remedy.arguments["analysis"] for note in result.notes] == ["choose_rank"]
    assert "exact" not in min_trace(data.covariance).verdict()


@pytest.mark.parametrize("complex_valued", [False, True])
@pytest.mark.parametrize("from_rows", [False, True])
def test_too_few_rows_point_to_the_robust_analysis(from_rows, complex_valued):
    data = frisch.simulate(12, 2, 9, complex_valued=complex_valued)
    result = min_trace(data if from_rows else Dataset.from_covariance(data.covariance, 9))
    assert "nothing to solve" in result.verdict() and note_of(result, "too_few_rows").remedy.arguments == {
        "analysis": "rank_map"
    }
    assert (result.rank, result.noise.any(), result.certificate.holds) == (8, False, True)
    assert np.allclose(result.loadings @ result.loadings.conj().T, data.covariance)


def test_exact_relations_and_negative_noise_are_named():
    data = Dataset.from_covariance(with_sum(1 + np.eye(6), 2), names=[*"abcdef", "total"])
    assert "a, b and total" in note_of(min_trace(data), "exact_relations").text
    assert "x1" in note_of(min_trace(A, problem="shapiro"), "negative_noise").text


def test_variables_that_cannot_be_resolved_are_named():
    covariance = with_sum(sample(9, 3), 2) + 1e-10 * np.eye(10)
    assert note_of(min_trace(covariance), "small_weights")


def test_an_indefinite_matrix_is_refused_with_a_repair():
    with pytest.raises(InputError, match="indefinite") as refusal:
        min_trace(frisch.example("burt8"))
    assert refusal.value.remedy.action == "repair"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": [1, 1]}, "each of the 3 variables"),
        ({"weights": [0, 0, 0]}, "At least one"),
        ({"weights": [1, -1, 1]}, "at least 0"),
        ({"weights": [1, 0, 1], "problem": "shapiro"}, "x2 is 0"),
        ({"weights": [1, 1e-30, 1], "problem": "dual"}, "too uneven"),
    ],
)
def test_unusable_weights_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        min_trace(A, **options)


def test_an_unfinished_solve_claims_nothing(monkeypatch):
    monkeypatch.setattr(main_loop, "MAX_STEPS", 2)
    result = min_trace(sample(10))
    assert not result.converged and not result.certificate.holds
    assert "only the best" in result.verdict() and "proved" not in result.verdict()
    assert note_of(result, "not_converged")


def test_only_digits_that_are_right_are_shown():
    result = min_trace(1 + 1e-12 * np.diag([1.0, 2, 3]))
    noise = result.tables()[1].columns[3]
    assert [float(noise.text(row)) for row in range(3)] == [1e-12, 2e-12, 3e-12]


def test_live_steps_draw_the_results_charts():
    steps = []
    result = min_trace(exact_model(8, 2)[0], on_step=steps.append)
    keys = ["shares", "eigenvalues", "data", "signal", "noise", "gap"]
    assert [chart.key for chart in steps[-1].charts()] == [chart.key for chart in result.charts()] == keys
    assert steps[0].noise.sum() < steps[-1].noise.sum() <= result.standardized_noise.sum()


@pytest.mark.parametrize("name", awkward_datasets())
def test_awkward_data_in_their_own_units_get_a_feasible_answer_or_a_refusal(name):
    data = awkward_datasets()[name]
    runs = [partial(min_trace, problem=problem) for problem in PROBLEMS] + [partial(frisch.min_max, lam=2)]
    for run in runs:
        with suppress(InputError):
            result = run(data, scale="covariance")
            assert result.converged and np.isfinite(result.objective) and result.tables() and result.charts()
            values = np.linalg.eigvalsh(result.standardized_signal)
            assert (np.abs(values[: data.n_variables - result.rank]) < 1e-8).all() and values[0] > -1e-10


def test_a_trace_that_is_not_in_the_datas_units_says_so():
    data = Dataset.from_covariance([[3, 2, 1], [2, 4, 1.3], [1, 1.3, 2]])
    standard, own = (frisch.min_trace(data, scale=scale).tables()[0] for scale in ("correlation", "covariance"))
    assert "standardised" in standard.columns[0].values[0]
    assert "standardised" not in own.columns[0].values[0]
