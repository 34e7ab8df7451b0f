"""Golden values are from R's psych 2.2.9 (alpha) and factanal, unless they are exact."""

import json

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import frisch
from frisch import Dataset, InputError, reliability
from frisch.export.outline import parts
from frisch.export.plain import as_json
from frisch.results.live import LiveStep
from support.factor_models import five_point, scales
from support.notes import note_of

NAMES = [f"{trait}_{k}" for k in range(1, 6) for trait in ("calm", "tidy", "bold")]
REVERSED = ["tidy_1", "bold_2", "bold_5"]


@pytest.fixture(scope="module")
def survey():
    rows = five_point(np.random.default_rng(1), 15, 3, 500)
    turned = [NAMES.index(name) for name in REVERSED]
    rows[:, turned] = 6 - rows[:, turned]
    return Dataset.from_observations(rows, NAMES)


def remedy(result, code):
    return note_of(result, code).remedy.arguments


@pytest.mark.parametrize(("name", "glb"), [("harman8", 0.9593890), ("thurstone9", 0.9355579), ("harman24", 0.9673109)])
def test_glb_reference_values(name, glb):
    result = reliability(frisch.example(name), bootstrap=0)
    assert result.glb == pytest.approx(glb, abs=1e-7)
    assert result.converged
    assert result.corrected_glb is None


@pytest.mark.parametrize("unit", [1, 1e-300, 1e300])
def test_glb_is_on_the_covariance_as_given(unit):
    covariance = np.array([[215, 64, 33, 22], [64, 97, 57, 25], [33, 57, 103, 36], [22, 25, 36, 77]]) * unit
    assert reliability(covariance).glb == pytest.approx(716 / 966, abs=1e-10)


def test_alpha_omega_and_dropped_items_match_r():
    (scale,) = reliability(frisch.example("harman24"), items=range(6), bootstrap=0).scales
    assert (scale.alpha, scale.omega) == pytest.approx((0.7447072, 0.7441167), abs=1e-5)
    assert_allclose(scale.alpha_if_dropped, [0.6881517, 0.7311556, 0.7173598, 0.715812, 0.7022349, 0.6940491], 1e-6)
    assert_allclose(scale.item_rest_correlations, [0.553179, 0.398763, 0.44957, 0.455193, 0.503868, 0.532672], 2e-6)


def test_keys_and_dropped_glbs_agree_with_cvxpy(survey):
    items = NAMES[2::3]
    (scale,) = reliability(survey, items, ["bold_2", "bold_5"], bootstrap=0).scales
    keyed = survey.select(items).observations * [1, -1, 1, 1, -1]
    for columns, found in (([0, 1, 2, 3, 4], scale.glb), ([0, 2, 3, 4], scale.glb_if_dropped[1])):
        covariance, noise = np.cov(keyed[:, columns].T), cp.Variable(len(columns), nonneg=True)
        total = cp.Problem(cp.Maximize(cp.sum(noise)), [covariance - cp.diag(noise) >> 0]).solve(cp.SCS, eps=1e-9)
        assert found == pytest.approx(1 - total / covariance.sum(), abs=1e-6)


def test_one_factor_makes_the_glb_and_omega_the_true_reliability():
    loadings, noise = np.array([3, 2, -1, 0.5]), np.array([1, 2, 3, 4])
    result = reliability(np.outer(loadings, loadings) + np.diag(noise), reverse=[2])
    assert (result.glb, result.omega) == pytest.approx([6.5**2 / (6.5**2 + 10)] * 2)
    assert result.alpha < result.glb - 0.05


def test_scales_are_proposed_with_their_names_and_keys(survey):
    result = reliability(survey, scales="proposed", bootstrap=0)
    assert result.options["scales"] == [
        {"name": "calm", "items": NAMES[0::3], "reverse": []},
        {"name": "tidy", "items": NAMES[1::3], "reverse": ["tidy_1"]},
        {"name": "bold", "items": NAMES[2::3], "reverse": ["bold_2", "bold_5"]},
    ]
    assert not result.notes
    assert_allclose(reliability(survey, **result.options).glb, result.glb)
    assert [scale["glb"] for scale in json.loads(as_json(result))["scales"]] == result.glb.tolist()
    answers = survey.select(NAMES[1::3]).observations
    assert_allclose(result.scores[:, 1], (6 - answers[:, 0] + answers[:, 1:].sum(axis=1)) / 5)
    correlations = next(table for table in result.tables() if table.title == "Scale correlations")
    assert_allclose([column.values for column in correlations.columns[1:]], np.corrcoef(result.scores.T))


def test_an_item_of_no_factor_joins_no_scale():
    random = np.random.default_rng(0)
    data = Dataset.from_observations(np.column_stack([scales(random, 8, 2, 400), random.standard_normal(400)]))
    result = reliability(data, scales="proposed", bootstrap=0)
    assert [(scale.name, len(scale.items)) for scale in result.scales] == [("Scale with x1", 4), ("Scale with x2", 4)]
    assert "x9" in note_of(result, "items_in_no_scale").text


def test_the_remedies_mend_what_the_notes_name(survey):
    plain = reliability(survey, NAMES[2::3], bootstrap=0)
    mended = reliability(survey, **plain.options | remedy(plain, "looks_reversed"))
    assert mended.scales[0].reverse == ("bold_2", "bold_5")
    assert not mended.notes
    assert mended.alpha > 0.7 > plain.alpha
    listed = reliability(survey, scales=[{"items": NAMES[0::3]}, {"items": NAMES[1::3]}], bootstrap=0)
    assert [scale["reverse"] for scale in remedy(listed, "looks_reversed")["scales"]] == [[], ["tidy_1"]]
    mixed = reliability(survey, reverse=REVERSED, bootstrap=0)
    assert len(reliability(survey, **mixed.options | remedy(mixed, "several_factors")).scales) == 3
    with pytest.raises(InputError, match="calm_1") as refusal:
        reliability(survey.select(NAMES[1:]), **listed.options)
    assert len(reliability(survey.select(NAMES[1:]), **listed.options | refusal.value.remedy.arguments).scales) == 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"items": ["calm_1"]}, "at least 2 items"),
        ({"items": [0, 1, "calm_1"]}, "calm_1 more than once"),
        ({"items": [0, 1], "reverse": [2]}, "cannot reverse bold_1"),
        ({"items": [0, "nope"]}, "no variable 'nope'"),
        ({"scales": {"a": [0, 1]}}, "a list such as"),
        ({"scales": [{"items": [0, 1], "reversed": [0]}]}, "a list such as"),
        ({"scales": [{"name": "a", "items": [0, 1]}] * 2}, "named a"),
        ({"scales": "proposed", "reverse": [0]}, "not both"),
    ],
)
def test_bad_scales_are_refused(survey, options, words):
    with pytest.raises(InputError, match=words):
        reliability(survey, **options)


def test_a_glb_that_means_nothing_says_so():
    wide = reliability(frisch.simulate(20, 1, 10))
    assert (wide.glb, wide.corrected_glb) == (1, None)
    assert "says nothing" in wide.verdict()
    rows = frisch.simulate(4, 1, 50).observations
    assert note_of(reliability(Dataset.from_observations(np.column_stack([rows, rows[:, 0]]))), "derived_columns")
    with pytest.raises(InputError, match="same total"):
        reliability(Dataset.from_observations(rows - rows.mean(axis=1, keepdims=True)))


def test_the_correction_removes_most_of_the_bias():
    loadings = np.linspace(0.35, 0.65, 12)
    truth = loadings.sum() ** 2 / (loadings.sum() ** 2 + (1 - loadings**2).sum())
    errors, covered = [], 0
    for seed in range(16):
        random = np.random.default_rng(seed)
        rows = random.standard_normal((200, 1)) * loadings + random.standard_normal((200, 12)) * np.sqrt(
            1 - loadings**2
        )
        (scale,) = reliability(Dataset.from_observations(rows), bootstrap=60, seed=seed).scales
        errors.append((scale.glb - truth, scale.corrected_glb - truth))
        covered += scale.glb_interval[0] <= truth <= scale.glb_interval[1]
    plain, corrected = np.mean(errors, axis=0)
    assert plain > 0.04
    assert abs(corrected) < plain / 4
    assert covered >= 14


def test_the_bootstrap_is_live_and_only_a_changed_scale_is_drawn_again(survey):
    listed, steps = [{"name": "a", "items": NAMES[0::3]}, {"name": "b", "items": NAMES[1::3]}], []
    first = reliability(survey, scales=listed, bootstrap=40, on_step=steps.append)
    assert steps[-1].verdict() == first.verdict()
    listed[1]["reverse"], steps = ["tidy_1"], []
    second = reliability(survey, scales=listed, bootstrap=40, on_step=steps.append)
    assert {step.stage[0] for step in steps if "Bootstrap" in step.stage} == {"b"}
    assert second.corrected_glb[0] == first.corrected_glb[0]


def test_polychoric_data_give_ordinal_alpha(survey):
    data = frisch.polychoric(survey.select(NAMES[0::3]))
    result = reliability(data, bootstrap=40)
    assert result.alpha == pytest.approx(5 / 4 * (1 - 5 / data.correlation.sum()))
    assert "variables behind" in result.verdict()
    low, high = result.scales[0].alpha_interval
    assert result.alpha - 0.07 < low < result.alpha < high < result.alpha + 0.07


def test_the_coefficients_are_shown_before_items_are_dropped(survey):
    steps = []
    result = reliability(survey, bootstrap=0, on_step=steps.append)
    first = next(step for step in steps if isinstance(step, LiveStep) and step.verdict())
    assert first.verdict() == result.verdict()
    assert np.isnan(first.scales[0].glb_if_dropped).all()
    assert all([first.tables(), first.charts()])


def test_no_scale_is_proposed_from_two_items():
    loadings = np.array([0.6, 0.6, 0.15, 0.15, 0.15])
    matrix = np.outer(loadings, loadings) + np.diag(1 - loadings**2)
    (scale,) = frisch.reliability(Dataset.from_covariance(matrix, 1000), scales="proposed", bootstrap=0).scales
    assert len(scale.items) == 5


def one_scale(n=6):
    random = np.random.default_rng(0)
    answers = np.clip(np.rint(3 + 0.8 * random.normal(size=(300, 1)) + 0.9 * random.normal(size=(300, n))), 1, 5)
    return {f"q{k + 1}": answers[:, k] for k in range(n)}


@pytest.mark.parametrize("scales", [None, "proposed"])
@pytest.mark.parametrize(("divisor", "decimals"), [(1, 0), (6, 2), (6, 1)])
def test_a_total_or_a_rounded_mean_is_no_item(scales, divisor, decimals):
    items = one_scale()
    derived = {"score": (sum(items.values()) / divisor).round(decimals)}
    result = reliability(Dataset.from_observations(derived | items), scales=scales, bootstrap=0)
    assert result.glb == pytest.approx(reliability(Dataset.from_observations(items), bootstrap=0).glb)
    assert note_of(result, "derived_columns").remedy.arguments == {"variables": ["score"]}


@pytest.mark.parametrize("scales", [None, "proposed"])
def test_demographics_are_no_items_unless_they_are_chosen(scales):
    items = one_scale()
    random = np.random.default_rng(1)
    grade = random.integers(7, 9, 300)
    data = Dataset.from_observations({"ageyr": grade + random.integers(5, 8, 300), "grade": grade} | items)
    result = reliability(data, scales=scales, bootstrap=0)
    assert [scale.items for scale in result.scales] == [tuple(items)]
    chosen = reliability(data, **note_of(result, "demographics_left_out").remedy.arguments, bootstrap=0)
    assert chosen.scales[0].items == data.names
    assert reliability(data.select(["ageyr", "grade"]), bootstrap=0).scales[0].items == ("ageyr", "grade")


def test_reversed_items_are_mirrored_within_the_range_that_is_set():
    items = one_scale(3)
    data = Dataset.from_observations(items).with_step("scale_range", variables=list(items), low=1, high=7)
    result = reliability(data, reverse=["q1"], score="total", bootstrap=0)
    assert_allclose(result.scores[:, 0], 8 - items["q1"] + items["q2"] + items["q3"])


def test_a_reversed_item_is_pointed_out_before_the_bootstrap():
    rows = np.random.default_rng(0).normal(size=(200, 6))
    data = Dataset.from_observations((rows[:, :1] + rows[:, 1:]) * [1, 1, 1, 1, -1])
    steps = []
    result = frisch.reliability(data, bootstrap=20, on_step=steps.append)
    first = next(step for step in steps if isinstance(step, LiveStep))
    assert note_of(first, "looks_reversed") == note_of(result, "looks_reversed")


def test_a_report_leaves_out_the_scores_of_many_rows():
    rows = np.random.default_rng(0).normal(size=(200, 6))
    wanted = parts(frisch.reliability(Dataset.from_observations(rows[:, :1] + rows[:, 1:]), bootstrap=0))
    assert (wanted["Table: Items"], wanted["Table: Scores"]) == (True, False)
