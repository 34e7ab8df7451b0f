import numpy as np
import pytest
from numpy.testing import assert_allclose

import frisch
from frisch import Dataset, InputError
from frisch.analyses.rank_map import RankMapStep
from frisch.io.examples import EXAMPLES
from frisch.models.wasserstein.curve import RankCurve, rank_curve
from frisch.models.wasserstein.problem import RobustProblem
from frisch.solvers.wasserstein import transport
from support.notes import note_of


def test_the_papers_table_as_the_median_of_ten_seeds():
    options = EXAMPLES["table1"].options | {"epss": [0, 0.14, 0.16]}
    maps = [frisch.rank_map(frisch.simulate(50, 10, 100, seed=seed), **options) for seed in range(10)]
    ranks = np.median([each.ranks for each in maps], axis=0)
    assert all(each.converged for each in maps)
    assert ((ranks[:, 0] >= 44) & (ranks[:, 0] <= 46)).all()
    assert (ranks[1:, 1] == 10).all() and (ranks[0] >= 19).all()


def test_each_cell_is_the_robust_decomposition_in_the_order_given():
    data, lams, epss = frisch.example("wine"), [5, 0, 50], [0.03, 0, 0.5, 0.004]
    result = frisch.rank_map(data, lams=lams, epss=epss)
    cells = [[frisch.robust(data, lam=lam, eps=eps) for eps in epss] for lam in lams]
    assert result.ranks.tolist() == [[cell.rank for cell in row] for row in cells]
    assert_allclose(result.objectives, [[cell.objective for cell in row] for row in cells], rtol=2e-6)


@pytest.mark.parametrize(("name", "rank"), [("harman24", 4), ("thurstone9", 3), ("harman8", 2), ("table1", 10)])
def test_the_plateau_is_at_the_customary_rank(name, rank):
    assert rank_curve(frisch.example(name)).plateau.rank == rank


def test_a_samples_matrix_with_no_size_is_not_taken_as_exact():
    result = frisch.robust(frisch.example("harman24").covariance)
    assert result.rank == 4 and note_of(result, "supposed_sample_size").remedy.action == "set_n_samples"


def test_the_chosen_grid_holds_the_plateau_and_outlines_it():
    result = frisch.rank_map(frisch.example("harman8"))
    plateau, row = result.plateau, result.ranks[list(result.lams).index(10)]
    inside = (result.epss >= plateau.low) & (result.epss <= plateau.high)
    assert result.epss[0] == 0 and inside.sum() >= 3 and (row[inside] == 2).all()
    outline = result.charts()[0].layers[1]
    columns = np.flatnonzero((result.ranks == 2).any(axis=0))
    assert (np.nanmin(outline.x), np.nanmax(outline.x)) == (columns[0] - 0.5, columns[-1] + 0.5)


def test_a_run_below_the_sampling_error_is_no_plateau():
    epss, ranks = np.geomspace(0.001, 0.128, 8), np.array([9, 9, 9, 9, 5, 3, 3, 1])
    assert RankCurve(10, epss, ranks, None, True).plateau.rank == 9
    assert RankCurve(10, epss, ranks, 0.01, True).plateau.rank == 3
    assert RankCurve(10, epss, np.arange(8)[::-1], 0.01, True).plateau is None


def test_exact_and_factorless_matrices():
    loadings = np.random.default_rng(0).standard_normal((10, 3))
    assert rank_curve(Dataset.from_covariance(loadings @ loadings.T + np.eye(10))).plateau.rank == 3
    assert rank_curve(frisch.simulate(20, 0, 100, seed=1)).plateau.rank == 0


@pytest.mark.parametrize(
    ("n", "n_samples", "complex_valued"),
    [(30, 300, False), (30, 20, False), (90, 15, False), (90, 15, True), (20, 100, True), (5, 10_000, False)],
)
def test_the_sampling_error_is_the_typical_distance_from_the_truth(n, n_samples, complex_valued):
    stated, actual = [], []
    for seed in range(20):
        data = frisch.simulate(n, 3, n_samples, complex_valued=complex_valued, seed=seed)
        surroundings = RobustProblem(data, "covariance")
        truth = np.hstack([data.truth.loadings, np.diag(np.sqrt(data.truth.noise))]) / data.deviations.max()
        actual.append(transport(surroundings.root, truth, 1e-9)[0] / (surroundings.units**2).sum())
        stated.append(surroundings.sampling_error)
    assert np.mean(stated) == pytest.approx(np.mean(actual), rel=0.25)


def test_cells_fill_in_live():
    steps = []
    result = frisch.rank_map(frisch.example("harman8"), lams=[2, 10], epss=[0.01, 0.1], on_step=steps.append)
    filled = [int(np.isfinite(step.ranks).sum()) for step in steps if isinstance(step, RankMapStep)]
    assert filled == sorted(filled) and set(filled) == {0, 1, 2, 3}
    known = np.isfinite(steps[-1].charts()[0].layers[0].values)
    assert (steps[-1].ranks[known] == result.ranks[known]).all()


def test_few_rows_are_sent_to_the_overview():
    wide = frisch.rank_map(frisch.simulate(12, 2, 8), lams=[10])
    assert note_of(wide, "too_few_rows").remedy.arguments["analysis"] == "choose_rank"


@pytest.mark.parametrize(
    ("options", "message"),
    [({"lams": []}, "at least one"), ({"epss": [0.1] * 1000}, "at most 2,500"), ({"lams": [-1]}, "at least 0")],
)
def test_a_bad_grid_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        frisch.rank_map(np.eye(2) + 1, **options)
