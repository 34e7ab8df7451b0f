import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter
from scipy.special import chdtrc

import frisch
from frisch import Dataset, InputError
from frisch.analyses.monitor.limits import Limit
from frisch.io.reader import read_text
from frisch.io.rows_to_check import read_rows
from support.notes import note_of
from support.sensors import readings

NAMES = list("abcdefghij")


def plant(seed=0, n_good=400, n_new=200, kind="independent"):
    """Good rows, new rows and the new rows' signal."""
    rows, signal = readings(np.random.default_rng(seed), 10, 2, n_good + n_new, kind=kind)
    frame = pd.DataFrame(rows + 50, columns=NAMES)
    return frame[:n_good], frame[n_good:].reset_index(drop=True), signal[n_good:] + 50


def test_the_statistic_and_the_blame_are_those_of_the_precision():
    good, new, _ = plant()
    result = frisch.monitor(good, new)
    precision = np.linalg.inv(result.model.covariance)
    centred = (new - good.mean()).to_numpy()
    pulls = centred @ precision
    suspects = (pulls**2 / precision.diagonal()).argmax(axis=1)
    assert result.statistic == pytest.approx((pulls * centred).sum(axis=1))
    assert list(result.suspects) == [NAMES[i] for i in suspects]
    assert result.errors == pytest.approx((pulls / precision.diagonal())[np.arange(200), suspects])


@pytest.mark.parametrize("kind", ["independent", "slow signal", "heavy-tailed", "ordinal"])
def test_false_alarms_are_near_the_rate_asked_for(kind):
    rates = [frisch.monitor(*plant(seed, 500, 4000, kind)[:2]).flagged.mean() for seed in range(6)]
    assert 0.005 <= np.mean(rates) <= 0.02


def test_false_alarms_are_near_the_rate_in_the_fitted_rows_too():
    rates = [frisch.monitor(frisch.simulate(30, 3, 150, seed=s), false_alarms=0.05).flagged.mean() for s in range(6)]
    assert 0.025 <= np.mean(rates) <= 0.1


def test_a_bias_is_traced_measured_and_reconciled():
    """The noise is at most 0.6, so a bias of 8 is over ten standard errors."""
    good, new, signal = plant()
    result = frisch.monitor(good, new.assign(c=new.c + 8))
    assert result.flagged.all() and set(result.suspects) == {"c"}
    assert result.errors.mean() == pytest.approx(8, abs=0.3)
    assert np.abs(result.estimate - signal).mean() < 0.4


def test_a_missing_column_is_a_gap_and_is_named():
    good, new, _ = plant()
    result = frisch.monitor(good, new.drop(columns="d").iloc[:, ::-1])
    assert "d" in note_of(result, "absent_variables").text.split(".")[0].split()
    assert np.isfinite(result.estimate).all() and "d" not in result.suspects
    kept = [i for i in range(10) if i != 3]
    centred = (new - good.mean()).to_numpy()[:, kept]
    distances = (centred @ np.linalg.inv(result.model.covariance[np.ix_(kept, kept)]) * centred).sum(axis=1)
    assert np.ptp(result.statistic / distances) < 1e-9
    scattered = frisch.monitor(good, new.assign(d=[50, *[np.nan] * 199]))
    assert scattered.statistic[1:] == pytest.approx(result.statistic[1:])
    assert scattered.errors[1:] == pytest.approx(result.errors[1:])


@pytest.mark.parametrize("wild", [5000, -9999, np.inf])
def test_a_wild_cell_is_flagged_and_never_cleaned_away(wild):
    good, new, signal = plant()
    new.loc[7, "e"] = wild
    assert np.isnan(read_text(new.to_csv(index=False)).observations[7, 4])
    for result in (
        frisch.monitor(good, new),
        frisch.monitor(good, new.to_numpy()),
        frisch.monitor(good, read_text(new.to_csv(index=False))),
        frisch.monitor(read_text(new.to_csv(index=False))),
    ):
        assert result.worst_row() == 7 and result.flagged[7] and result.suspects[7] == "e"
        assert result.estimate[7] == pytest.approx(signal[7], abs=1.5)
        assert all([result.verdict(), result.tables(), result.charts()])


def test_denoising_other_rows_keeps_their_wild_cells():
    good, new, _ = plant()
    new.loc[7, "e"] = 5000
    fit = frisch.fit_rank(good, 2)
    assert frisch.split(read_text(new.to_csv(index=False)), fit).estimate == pytest.approx(fit.model.denoise(new))


def test_a_tables_own_code_for_a_gap_is_no_fault():
    good, new, _ = plant()
    good = good.mask(np.random.default_rng(0).random(good.shape) < 0.03, -99)
    assert frisch.monitor(good).flagged.mean() < 0.03
    assert frisch.monitor(good, new.assign(a=-99)).flagged.mean() < 0.05


def test_one_row_may_come_in_any_form():
    good, new, _ = plant()
    data = Dataset.from_observations(good)
    row = new.iloc[0]
    line = "\t".join(map(repr, row.tolist()))
    forms = [row, row.to_dict(), row.tolist(), row.to_numpy(), read_rows(line, data)]
    forms.append(read_rows(new[:1].iloc[:, ::-1].to_csv(index=False, sep=";", decimal=","), data))
    expected = frisch.monitor(data, new).statistic[:1]
    assert all(frisch.monitor(data, form).statistic == pytest.approx(expected) for form in forms)


@pytest.mark.parametrize(
    "prepare",
    [
        lambda data: data.transform("log"),
        lambda data: data.transform("standardize"),
        lambda data: data.transform("log_difference"),
        lambda data: data.with_step("lags", variables=["a"]),
        lambda data: data.controlling(["j", "shift"]),
        lambda data: data.with_step("dummies", column="shift"),
        lambda data: data.with_step("rename", ["first", *NAMES[1:]], old="a", new="first"),
    ],
)
def test_new_rows_are_prepared_as_the_good_ones_were(prepare):
    """The last 30 good rows, given afresh, must come out as they did among all the others."""
    good = plant()[0].assign(shift=["day"] * 200 + ["night"] * 200)
    data = prepare(Dataset.from_observations(good))
    result = frisch.monitor(data, good[-30:].reset_index(drop=True))
    assert result.values[1:] == pytest.approx(data.observations[-29:])


def test_rows_that_are_already_prepared_are_not_prepared_again():
    data = Dataset.from_observations(plant()[0].assign(t=np.arange(400))).select(NAMES).transform("log")
    late = data.where("t", low=300)
    result = frisch.monitor(data.where("t", high=299), late)
    assert result.values == pytest.approx(late.observations) and result.row_numbers[0] == 301


def test_a_reading_with_no_log_is_flagged():
    good, new, _ = plant()
    result = frisch.monitor(Dataset.from_observations(good).transform("log"), new[:1].assign(b=0))
    assert result.flagged[0] and result.suspects[0] == "b"


def test_a_series_that_skips_the_log_keeps_its_negative_values():
    rows = frisch.example("wine").to_frame()
    rows["ash"] -= rows["ash"].mean()
    good = Dataset.from_observations(rows).with_step("transform", how="log", without_logs=["ash"])
    np.testing.assert_allclose(frisch.monitor(good, rows, rank=2).values, good.observations)


def test_the_drifting_meter_is_found_and_the_tank_is_unchecked():
    result = frisch.monitor(frisch.example("flows"), good_rows=400)
    assert result.rank == 4 and result.unchecked == ("tank_level",)
    assert result.flagged[-20:].all() and set(result.suspects[-20:]) == {"mixed"}
    assert result.charts()[0].x.dates


def test_one_balance_flags_a_fault_that_it_cannot_place():
    random = np.random.default_rng(0)
    parts = 5 * random.normal(size=(300, 2))
    rows = np.column_stack([parts, parts.sum(axis=1)]) + 0.1 * random.normal(size=(300, 3))
    result = frisch.monitor(Dataset.from_observations(rows), [1, 1, 4])
    assert result.flagged[0] and "would look the same" in result.verdict()


def test_respondents_who_answer_at_random_are_found():
    random = np.random.default_rng(0)
    traits = np.repeat(random.normal(size=(1000, 4)), 6, axis=1)
    answers = (3 + traits + 0.6 * random.normal(size=traits.shape)).round().clip(1, 5)
    answers[:40] = random.integers(1, 6, (40, 24))
    result = frisch.monitor(Dataset.from_observations(answers))
    assert result.flagged[:40].mean() > 0.8 and result.flagged[40:].mean() < 0.02
    assert [result.charts(row)[2].y.names[0] for row in range(40)] == list(result.suspects[:40])


def test_what_cannot_be_checked_is_refused_by_name():
    good, new, _ = plant()
    data = Dataset.from_observations(good)
    for call, message in [
        (lambda: frisch.monitor(frisch.example("harman8")), "only a matrix"),
        (lambda: frisch.monitor(good[:5]), "at least 10"),
        (lambda: frisch.monitor(data, frisch.example("wine")), "none of the variables"),
        (lambda: frisch.monitor(data, [1, 2, 3]), "10 variables"),
        (lambda: frisch.monitor(data, rank=10), "at most 9"),
        (lambda: frisch.monitor(data, false_alarms=0), "more than 0"),
        (lambda: frisch.monitor(data, good_rows=500), "only 400"),
        (lambda: frisch.monitor(data.transform("detrend"), new), "cannot be carried"),
        (lambda: read_rows("1, 2, 3", data), "3 values and no names"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_variable_that_is_steady_in_the_good_rows_alone_is_named_so():
    rows = plant()[0].assign(valve=np.arange(400) // 300)
    with pytest.raises(InputError, match=r"first 200 rows.*no variance in valve"):
        frisch.monitor(rows, good_rows=200)


def test_the_limit_allows_for_distances_in_time_being_worth_few():
    random = np.random.default_rng(0)
    slow = lfilter([np.sqrt(1 - 0.95**2)], [1, -0.95], random.normal(size=(400, 5, 300)))[:, :, 200:]
    series = (slow**2).sum(axis=1)
    plain, allowing = (
        np.mean([chdtrc(5, rule(each, 0.01).value) for each in series]) for rule in (Limit.of, Limit.of_series)
    )
    assert 0.005 < allowing < plain / 1.5
    independent = random.chisquare(5, 500)
    assert Limit.of_series(independent, 0.01).value == pytest.approx(Limit.of(independent, 0.01).value, rel=0.02)


def test_several_faults_in_a_row_are_all_kept_out_of_it():
    good, new, signal = plant()
    result = frisch.monitor(good, new.assign(c=new.c + 30, f=new.f - 15))
    assert np.abs(result.estimate - signal).mean() < 0.4
    assert result.faulty[:, [2, 5]].all()
    assert result.errors == pytest.approx(np.where(result.suspects == "c", 30, -15), abs=3)


def test_a_sound_reading_that_faults_frame_is_cleared():
    """Four of nine rough sensors drift together, so at first it is the one fine sensor that looks furthest out."""
    random = np.random.default_rng(0)
    noise = np.r_[0.003, np.full(19, 0.03)]
    rows = np.repeat(random.normal(size=(1100, 2)), 10, axis=1) + noise * random.normal(size=(1100, 20))
    drifting = np.isin(np.arange(20), [1, 2, 3, 4])
    result = frisch.monitor(Dataset.from_observations(rows[:1000]), rows[1000:] + 3 * drifting, rank=2)
    assert (np.abs(result.surprise.errors(result.values)[1]).argmax(axis=1) == 0).all()
    assert drifting[result.suspect_positions].all()
    assert (result.faulty == drifting).all(axis=1).mean() > 0.9


def test_a_sound_reading_is_seldom_left_out_beside_a_fault():
    good, new, _ = plant(n_new=2000)
    faulty = frisch.monitor(good, new.assign(c=new.c + 30)).faulty
    assert (faulty.sum(axis=1) > 1).mean() < 0.02


def logged(frame, start):
    """As a logger saves them, with a record number beside the time."""
    times = pd.date_range(start, periods=len(frame), freq="10min")
    return read_text(frame.assign(Timestamp=times, RECORD=np.arange(len(frame)) + 7000).to_csv(index=False))


def test_a_dead_sensor_is_called_stuck_and_dated():
    good, new, _ = plant()
    new.loc[60:, "c"] = 0
    data = logged(good, "2024-01-01")
    result = frisch.monitor(data, logged(new, "2024-02-01"))
    assert "row 61 (2024-02-01 10:00:00)" in result.verdict()
    assert "row 1 (2024-02-01 00:00:00) to row 200" in result.methods()
    assert "row 61 (2024-02-01 10:00:00): c at 0" in note_of(result, "stuck_sensor").text
    for table in (*result.tables()[3:], frisch.split(data).tables()[1]):
        assert [column.label for column in table.columns[:3]] == ["Row", "RECORD", "Timestamp"]


def test_a_variable_that_often_stands_still_is_not_stuck():
    good, new, _ = plant()
    good.loc[100:150, "c"] = 50
    new.loc[60:, "c"] = 50
    result = frisch.monitor(good, new)
    assert "stuck_sensor" not in [note.code for note in result.notes]
