import numpy as np
import pytest
from click.testing import CliRunner
from scipy.optimize import minimize

import frisch
from frisch.base.balance_text import parse_balance
from frisch.cli import main
from frisch.editing import edits
from frisch.project import Project, Selection
from support.networks import are_the_balances, flow_network

NAMES = ["Feed", "Feed 2", "Product", "Vent-A", "Recycle", "Waste"]


def plant(seed=0, n_rows=800, vent=1.0, offset=0.0, noise=0.2):
    """Feed = Product + vent * Vent-A, Feed 2 = Product + Recycle, and Waste = Recycle + Vent-A."""
    random = np.random.default_rng(seed)
    product, vented, recycle = random.normal(30, 4, (3, n_rows))
    flows = [product + vent * vented + offset, product + recycle, product, vented, recycle, recycle + vented]
    rows = np.column_stack(flows) + noise * random.standard_normal((n_rows, 6))
    return frisch.Dataset.from_observations(rows, NAMES)


@pytest.mark.parametrize(("seed", "nodes", "meters"), [(0, 10, 16), (1, 3, 8), (2, 25, 40), (3, 10, 38), (4, 15, 30)])
def test_the_balances_of_a_network_are_found_by_default(seed, nodes, meters):
    rows, balances = flow_network(seed, nodes, meters)
    result = frisch.short_relations(frisch.Dataset.from_observations(rows))
    assert result.rank == meters - nodes
    assert are_the_balances(result.relations, balances)
    assert (np.diff(result.looseness) >= -1e-6).all()


def test_round_balances_read_as_an_engineer_writes_them():
    assert set(frisch.short_relations(plant()).texts) == {
        'Feed = Product + "Vent-A"',
        "Feed 2 = Product + Recycle",
        'Waste = "Vent-A" + Recycle',
    }


@pytest.mark.parametrize(("vent", "expected"), [(2, [1, -1, -2]), (0.5, [2, -2, -1]), (1.137, None)])
def test_coefficients_are_rounded_only_where_the_data_allow(vent, expected):
    result = frisch.short_relations(plant(vent=vent))
    (j,) = np.flatnonzero(result.relations[0])
    found = result.relations[[0, 2, 3], j]
    assert result.kinds[j] == ("round" if expected else "estimated")
    np.testing.assert_allclose(found, expected or [1, -1, -vent], atol=0 if expected else 0.01)


def test_wide_intervals_are_not_rounded():
    assert "round" not in frisch.short_relations(plant(n_rows=25, noise=1.5), 3).kinds


def test_intervals_cover_the_truth():
    covered = []
    for seed in range(40):
        result = frisch.short_relations(plant(seed, 300, 1.137), 3)
        j = np.flatnonzero(result.relations[0])[0]
        covered += [result.lower[i, j] <= truth <= result.upper[i, j] for i, truth in ((2, -1), (3, -1.137))]
    assert 0.87 <= np.mean(covered) < 1


def test_units_change_no_relations_variables():
    rows, _ = flow_network(5, 8, 14)
    units = 10.0 ** np.arange(-7, 7) * 1.37 ** np.arange(14)
    plain, scaled = (frisch.short_relations(frisch.Dataset.from_observations(x)) for x in (rows, rows * units))
    assert {tuple(r) for r in plain.relations.T != 0} == {tuple(r) for r in scaled.relations.T != 0}


@pytest.mark.parametrize("kind", ["exact matrix", "no noise", "gaps"])
def test_other_kinds_of_data(kind):
    rows, balances = flow_network(6, 8, 13, noise=(0, 0) if kind == "no noise" else (0.1, 0.3))
    if kind == "gaps":
        rows[np.random.default_rng(0).random(rows.shape) < 0.05] = np.nan
    data = frisch.Dataset.from_observations(rows)
    if kind == "exact matrix":
        data = 9 * (np.eye(13) - balances @ np.linalg.pinv(balances)) + np.diag(np.linspace(0.01, 0.1, 13))
    assert are_the_balances(frisch.short_relations(data).relations, balances)


def with_total(data, total, first=False):
    columns = dict(zip(data.names, data.observations.T, strict=True))
    return frisch.Dataset.from_observations({"Total": total} | columns if first else columns | {"Total": total})


@pytest.mark.parametrize("kind", ["exact", "first", "rounded", "gaps", "matrix"])
def test_a_computed_total_is_an_identity_and_hides_no_balance(kind):
    total = plant().observations[:, [0, 5]].sum(axis=1)
    data = with_total(plant(), total.round(1) if kind == "rounded" else total, first=kind == "first")
    if kind == "gaps":
        rows = data.observations.copy()
        rows[::17, 2] = np.nan
        rows[::13, [0, 6]] = np.nan
        data = frisch.Dataset.from_observations(rows, data.names)
    elif kind == "matrix":
        data = frisch.Dataset.of_matrix(data.names, data.covariance, 800)
    result = frisch.short_relations(data)
    assert (result.rank, result.derived) == (3, ("Total",))
    assert (result.texts[-1], result.kinds[-1]) == ("Total = Feed + Waste", "identity")
    assert set(result.texts[:-1]) == set(frisch.short_relations(plant()).texts)


def test_the_computed_term_of_an_identity_is_told_by_the_fit():
    rows = plant().observations
    result = frisch.short_relations(with_total(plant(), rows[:, 1] - rows[:, 5], first=True))
    assert result.derived == ("Total",)
    assert set(result.texts) == {"Feed 2 = Total + Waste", *frisch.short_relations(plant()).texts}


def test_precise_meters_are_no_identity():
    rows = plant(noise=np.array([0.002, 0.3, 0.002, 0.002, 0.3, 0.3])).observations
    result = frisch.short_relations(frisch.Dataset.from_observations(rows, NAMES))
    assert not result.derived
    assert 'Feed = Product + "Vent-A"' in result.texts


@pytest.mark.parametrize("rounds", [True, False])
def test_balances_with_a_computed_total_are_tested_and_imposed(rounds):
    data = with_total(plant(), plant().observations[:, [0, 5]].sum(axis=1).round(1))
    typed = ["Total = Feed + Waste", "Total = Product + Vent-A + Waste", "Total = Feed"]
    tests = frisch.short_relations(data, balances=typed, round_coefficients=rounds).tests
    assert [test.outcome for test in tests] == ["holds", "holds", "fails"]
    result = frisch.short_relations(data, balances=typed[:2], impose=True, round_coefficients=rounds)
    assert (len(result.kinds), result.kinds[0], result.kinds[-1]) == (4, "imposed", "identity")
    np.testing.assert_allclose(result.model.denoise(data) @ result.relations[:, 0], 0, atol=1e-9)


def test_every_text_can_be_typed_in_again_and_holds():
    data = plant(vent=1.137, offset=5)
    texts = frisch.short_relations(data).texts
    assert [test.outcome for test in frisch.short_relations(data, balances=texts).tests] == ["holds"] * 3


def test_typed_balances_are_tested():
    typed = ["Feed 2 = Product + Recycle", "Feed = Product + Vent-A", "Feed 2 = Product + 1.2 Recycle", "Feed = Waste"]
    holds, leaking, bent, wrong = frisch.short_relations(plant(offset=0.5), balances=typed).tests
    assert [test.outcome for test in (holds, leaking, bent, wrong)] == ["holds", "has an offset", "fails", "fails"]
    assert leaking.offset == pytest.approx(0.5, abs=2 * leaking.offset_margin)
    assert (bent.instead, wrong.instead) == ("Feed 2 = Product + Recycle", None)


def test_the_drifting_meter_of_the_example_shows_in_its_balance_alone():
    result = frisch.short_relations(frisch.example("flows"), balances=["mixed = product + waste", "cooler = cooled"])
    assert [test.outcome for test in result.tests] == ["drifts", "holds"]
    assert [each.residual.drifts for each in result.each] == ["mixed" in text for text in result.texts]


def test_imposed_balances_lead_and_the_denoised_rows_obey_them():
    data = plant(offset=0.5)
    typed = ["Feed = Product + Vent-A + 0.45", "2 Feed - 0.9 = 2*(Product + Vent-A)"]
    result = frisch.short_relations(data, balances=typed, impose=True)
    assert result.converged and result.kinds == ("imposed", "round", "round")
    np.testing.assert_allclose(result.model.denoise(data) @ result.relations[:, 0], 0.45, atol=1e-9)
    with pytest.raises(frisch.InputError, match="contradicts"):
        frisch.short_relations(data, balances=["Feed = Waste", "Feed = Waste + 1"], impose=True)
    wrong = frisch.short_relations(data, balances="Feed = Waste", impose=True)
    assert "imposed_balance_fails" in [note.code for note in wrong.notes]


def test_the_imposed_fit_is_the_most_likely_one_that_obeys_the_balance():
    data = frisch.simulate(5, 1, 200)
    model = frisch.short_relations(data, 1, balances="x1 = 2 x2", impose=True).model

    def objective(covariance):
        return np.linalg.slogdet(covariance)[1] + np.trace(np.linalg.solve(covariance, data.covariance))

    def direct(p):
        loadings = np.array([2 * p[0], *p[:4]])
        return objective(np.outer(loadings, loadings) + np.diag(np.exp(p[4:])))

    best = min(minimize(direct, np.random.default_rng(seed).normal(1, 1, 9)).fun for seed in range(3))
    assert objective(model.covariance) == pytest.approx(best, abs=1e-6)


@pytest.mark.parametrize(
    ("text", "terms", "constant"),
    [
        ("Feed 2 = Feed + 2", {"Feed 2": 1, "Feed": -1}, 2),
        ("2Feed − 0.5·Vent-A", {"Feed": 2, "Vent-A": -0.5}, 0),
        ('-"Feed" = (Product - Waste*3)/4 - 1e2', {"Feed": -1, "Product": -0.25, "Waste": 0.75}, -100),
        ("Feed+Feed-Waste=Waste", {"Feed": 2, "Waste": -2}, 0),
    ],
)
def test_the_grammar(text, terms, constant):
    balance = parse_balance(text, NAMES)
    assert (balance.terms, balance.constant) == (terms, constant)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("Feeds = Waste", "no variable 'Feeds'"),
        ("print('x')", "no variable 'print'"),
        ("Feed * Waste = 1", "cannot multiply"),
        ("Feed / 0", "divides by 0"),
        ("Feed = 0,5 Waste", "decimal point"),
        ("Feed = Waste = Product", "out of place"),
        ("Feed = ", "missing at the end"),
        ("Feed = Feed", "no variable"),
        ("(Feed", "not closed"),
        ("1e999 Feed", "too large"),
        ("(" * 2000 + "Feed", "too deeply"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(text, why):
    with pytest.raises(frisch.InputError, match=why):
        parse_balance(text, NAMES)


def test_balances_follow_a_rename_and_wait_for_an_unticked_variable():
    typed = ["Feed = Product + Vent-A", "Feed 2 = Product + Recycle", "Fed = Waste"]
    project = Project(Selection(plant()), {"short_relations": {"balances": typed}})
    project = project.with_selection(edits.rename_variable(project.selection, "Feed", 'In "A"+B'))
    renamed = ['"In ""A""+B" = Product + Vent-A', *typed[1:]]
    project = project.with_selection(edits.tick(project.selection, ["Feed 2"], False))
    assert project.options_for("short_relations")["balances"] == renamed[::2]
    assert project.run("short_relations", {"balances": renamed[:1]}).tests[0].outcome == "holds"
    project = project.with_selection(edits.tick(project.selection, ["Feed 2"], True))
    assert project.options_for("short_relations")["balances"] == renamed


def test_the_command_takes_a_flag_for_each_balance(tmp_path):
    plant().to_frame().to_csv(path := tmp_path / "plant.csv", index=False)
    flags = ["--balances", "Feed = Product + Vent-A", "--balances", "Feed = Waste"]
    assert (
        "Of your 2 balances, 1 holds and 1 fails."
        in CliRunner().invoke(main, ["short-relations", str(path), *flags]).output
    )
