"""The count on look-alikes of real data: trails of small factors, coarse items, sorted tables and wandering series."""

import numpy as np
import pytest

import frisch
from frisch import Dataset
from frisch.data.wandering import wandering
from frisch.models.rank.estimate import chosen_rank, estimate_rank
from support import factor_models as models
from support.notes import note_of


def overview(rows):
    return frisch.choose_rank(Dataset.from_observations(rows), curve="never")


def questionnaire(sizes, loading=0.65, pairs=(), between=0.2):
    """The correlations of scales of these sizes, with 0.15 more between the items of each pair."""
    pattern = loading * np.repeat(np.eye(len(sizes)), sizes, axis=0)
    matrix = pattern @ (between + (1 - between) * np.eye(len(sizes))) @ pattern.T
    for i, j in pairs:
        matrix[i, j] = matrix[j, i] = matrix[i, j] + 0.15
    np.fill_diagonal(matrix, 1)
    return matrix


def misfit(matrix, seed=0):
    """With the small errors by which real correlations depart from any model."""
    errors = np.triu(np.random.default_rng(seed).normal(0, 0.02, matrix.shape), 1)
    return matrix + errors + errors.T


@pytest.mark.parametrize("n_rows", [300, 3000, 30_000])
@pytest.mark.parametrize("sizes", [(5,), (8,), (12, 12), (5,) * 5])
def test_more_rows_uncover_no_more_major_factors(sizes, n_rows):
    pairs = [(first, first + 1) for first in np.cumsum([0, *sizes[:-1]])]
    result = frisch.choose_rank(
        Dataset.from_covariance(misfit(questionnaire(sizes, pairs=pairs)), n_rows), curve="never"
    )
    assert result.rank == len(sizes)
    assert result.detectable > result.rank or n_rows == 300


def test_facets_within_domains_are_two_levels():
    matrix = (
        0.3 * np.kron(np.eye(2), np.ones((12, 12))) + 0.25 * np.kron(np.eye(6), np.ones((4, 4))) + 0.45 * np.eye(24)
    )
    result = frisch.choose_rank(Dataset.from_covariance(misfit(matrix), 5000), curve="never")
    assert (result.broad, result.narrow) == (2, 6)
    assert {result.rank, note_of(result, "two_levels").remedy.arguments["options"]["rank"]} == {2, 6}


@pytest.mark.parametrize("noise", [0.02, 0.3])
def test_five_flows_have_two_sources(noise):
    random = np.random.default_rng(0)
    flows = random.normal(size=(500, 2)) @ [[1, 0, 1, 0.3, 0.7], [0, 0.6, 0.6, 0.18, 0.42]]
    assert overview(flows + noise * flows.std(axis=0) * random.normal(size=flows.shape)).rank == 2


def test_a_dozen_rows_can_show_two_strong_factors():
    matrix = questionnaire((3, 2), loading=0.99, between=0)
    assert chosen_rank(Dataset.from_covariance(matrix, 12)) == 2


def test_a_large_panel_is_counted_by_the_factors_that_pervade_it():
    random = np.random.default_rng(0)
    clusters = np.repeat(random.normal(size=(600, 40)), 3, axis=1)
    rows = random.normal(size=(600, 4)) @ random.normal(size=(4, 120)) / 2 + 0.7 * clusters
    result = overview(rows + 0.7 * random.normal(size=rows.shape))
    assert result.rank == result.bai_ng == 4
    assert result.detectable > 20


def test_map_and_the_table_of_fit_match_psych():
    """From psych::vss and psych::fa(fm = "ml") on Harman74.cor."""
    result = frisch.choose_rank(frisch.example("harman24"), curve="never")
    assert result.map == 4
    assert [fit.test.chi_square for fit in result.fits[3:5]] == pytest.approx([295.59, 226.68], abs=0.01)
    assert "Fit by number of factors" in [table.title for table in result.tables()]


def test_every_rule_finds_well_separated_scales():
    result = overview(models.scales(np.random.default_rng(0), 40, 4, 1000))
    assert {result.broad, result.narrow, result.horn, result.map, result.hull, result.bai_ng} == {4}
    assert result.certainty == "clear"


def items(seed, n_rows, n_items, cuts, difficulty, loading=0.7):
    """Answers to items of one factor."""
    random = np.random.default_rng(seed)
    latent = loading * random.normal(size=(n_rows, 1)) + np.sqrt(1 - loading**2) * random.normal(size=(n_rows, n_items))
    return 1.0 * np.digitize(latent + np.linspace(-difficulty, difficulty, n_items), cuts)


@pytest.mark.parametrize("correlation", ["pearson", "polychoric"])
@pytest.mark.parametrize(("cuts", "difficulty"), [([0], 2), ([-1.2, -0.4, 0.4, 1.2], 1.8)])
def test_items_of_varied_difficulty_have_one_factor(cuts, difficulty, correlation):
    data = Dataset.from_observations(items(0, 2000, 30, cuts, difficulty)).prepared(
        correlation=correlation, repair=True
    )
    result = frisch.choose_rank(data, curve="never")
    assert (result.rank, result.horn, result.left_out) == (1, 1, ())
    assert (result.bartlett is None) == (correlation == "polychoric")


def test_patterns_sorted_by_their_total_are_no_time_series():
    rows = items(0, 1000, 5, [0], 1, loading=0.5)
    result = overview(rows[np.lexsort([*rows.T, rows.sum(axis=1)])])
    assert (result.rank, result.estimate.effective_rows) == (1, 1000)
    assert result.evidence == pytest.approx(overview(rows).evidence)


@pytest.mark.parametrize(("n_rows", "n"), [(1000, 30), (60, 100), (200, 5)])
def test_independent_random_walks_have_no_factor(n_rows, n):
    walks = (np.random.default_rng(seed).normal(size=(n_rows, n)).cumsum(axis=0) for seed in range(20))
    assert [chosen_rank(Dataset.from_observations(rows)) for rows in walks].count(0) >= 18


@pytest.mark.parametrize("in_logs", [False, True])
def test_wandering_series_are_counted_as_after_the_remedy(in_logs):
    walks = models.scales(np.random.default_rng(0), 12, 2, 800).cumsum(axis=0)
    rows = 100 * np.exp(0.02 * walks) if in_logs else walks
    rows[5, 3] = np.nan
    result = overview(rows)
    step = dict(note_of(result, "wandering").remedy.arguments)
    after = frisch.choose_rank(result.data.with_step(step.pop("step"), **step), curve="never")
    assert step["how"] == ("log_difference" if in_logs else "difference")
    assert (result.rank, after.rank, after.estimate.wandering) == (2, 2, None)
    assert result.kmo == pytest.approx(after.kmo)


def test_a_series_that_passes_through_zero_does_not_keep_the_others_from_their_logs():
    walks = models.scales(np.random.default_rng(0), 12, 2, 800).cumsum(axis=0)
    rows = np.column_stack([walks[:, 0] - walks[:, 0].mean(), 100 * np.exp(0.02 * walks[:, 1:])])
    result = overview(rows)
    step = dict(note_of(result, "wandering").remedy.arguments)
    after = result.data.with_step(step.pop("step"), **step)
    assert after.observations == pytest.approx(np.diff(walks, axis=0) * [1, *[0.02] * 11])
    assert result.tested.observations == pytest.approx(after.observations)


def test_logs_do_not_hide_the_identity_between_two_rates_and_their_spread():
    levels = 100 * np.exp(0.02 * models.scales(np.random.default_rng(0), 12, 2, 800).cumsum(axis=0))
    spread = levels[:, 0] - levels[:, 1]
    result = overview(np.column_stack([levels, (spread - spread.mean()).round(3)]))
    names = result.data.names
    assert note_of(result, "wandering").remedy.arguments["without_logs"] == [names[0], names[1], names[12]]
    assert (result.rank, len(result.left_out)) == (2, 1)


@pytest.mark.parametrize("rank", [None, 2])
def test_the_loadings_of_wandering_series_offer_the_same_differences(rank):
    steps = models.scales(np.random.default_rng(0), 12, 2, 800)
    result = overview(steps.cumsum(axis=0))
    assert note_of(frisch.fit_rank(result.data, rank), "wandering").remedy == note_of(result, "wandering").remedy
    assert "wandering" not in [note.code for note in frisch.fit_rank(Dataset.from_observations(steps), rank).notes]


@pytest.mark.parametrize("rank", [None, 2])
def test_the_loadings_name_a_rounded_total_as_the_cause_of_a_heywood_case(rank):
    rows = models.scales(np.random.default_rng(0), 12, 2, 400)
    data = Dataset.from_observations(np.column_stack([rows, (rows[:, 0] + rows[:, 1]).round(2)]))
    note = note_of(frisch.fit_rank(data, rank), "heywood_derived_columns")
    assert note.remedy.arguments == {"variables": [data.names[-1]]}


def test_what_only_looks_smooth_does_not_wander():
    random = np.random.default_rng(0)
    precise = random.normal(size=(200, 1)) + 0.001 * random.normal(size=(200, 4))
    sources = random.normal(size=(500, 2)).cumsum(axis=0) @ random.normal(size=(2, 12))
    for rows in (
        precise[precise[:, 0].argsort()],
        sources + 0.05 * random.normal(size=sources.shape),
        models.autocorrelated(random, 12, 2, 500),
        np.column_stack([np.arange(200), 2 * np.arange(200), precise]),
    ):
        assert wandering(Dataset.from_observations(rows)) is None


def test_a_counter_among_walks_is_left_as_it_is():
    rows = np.column_stack([np.arange(300), np.random.default_rng(0).normal(size=(300, 8)).cumsum(axis=0)])
    chosen = estimate_rank(Dataset.from_observations(rows))
    assert (chosen.count.major, len(chosen.wandering.differenced)) == (0, 8)
