"""The steps of preparation, against pandas and plain least squares."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import frisch
import frisch_resources
from frisch import Dataset, InputError
from frisch.data.time import time_column
from frisch.data.values import distinct_values

TESTS = [f"x{i}" for i in range(1, 10)]
SCHOOLS = pd.read_csv(frisch_resources.FOLDER / "examples" / "schools.csv")


def of(**columns):
    return Dataset.from_observations(columns)


def column(data, name):
    return data.table[name].numbers


def test_filters_and_groups():
    data = frisch.example("schools")
    some = data.where("school", "Pasteur").where("ageyr", low=12, high=13)
    expected = SCHOOLS[(SCHOOLS.school == "Pasteur") & SCHOOLS.ageyr.between(12, 13)]
    assert_allclose(some.covariance, expected[TESTS].cov())
    assert list(some.row_numbers) == list(expected.index + 1)
    assert some.describe_steps() == ["Rows where school is Pasteur", "Rows where ageyr is from 12 to 13"]
    groups = Dataset.from_observations(SCHOOLS[["sex", *TESTS]]).groups("sex")
    assert list(groups) == [1, 2]
    for sex, rows in SCHOOLS.groupby("sex"):
        assert_allclose(groups[sex].covariance, rows[TESTS].cov())


def test_values_go_by_their_labels():
    labels = {"sex": {"value_labels": {1.0: "Male", 2.0: "Female"}}}
    data = Dataset.from_observations({"sex": [1, 2, 2, None], "a": [1, 2, 4, 8]}, declared=labels)
    assert distinct_values(data.table, "sex") == [(1, "Male", 1), (2, "Female", 2)]
    for value in (2, "2", "Female"):
        assert list(data.where("sex", [value]).row_numbers) == [2, 3]
    assert data.where("sex", 2).describe_steps() == ["Rows where sex is Female"]
    with pytest.raises(InputError, match="Male and Female"):
        data.where("sex", ["__import__('os')"])


MONTHS = pd.date_range("2018-01-01", periods=36, freq="MS")
STYLES = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "%m/%d/%y", "%YM%m", "%Y-%m", "%b %Y", "%d-%b-%y", "%Y%m%d"]


@pytest.mark.parametrize("style", [*STYLES, "%Y-%m-%dT00:00:00Z", "%B %d, %Y", "%m/%d/%Y 0:00", "%Y/%m/%d", "%Y%m"])
def test_dates_as_people_write_them(style, tmp_path):
    frame = pd.DataFrame({"date": MONTHS.strftime(style), "a": np.sin(np.arange(36)), "b": np.cos(np.arange(36))})
    frame.to_csv(tmp_path / "series.csv", index=False)
    data = frisch.read(tmp_path / "series.csv")
    assert (time_column(data.table) == MONTHS.to_numpy()).all()
    assert list(data.where("date", low="2019M03", high="2019Q2").row_numbers) == [15, 16, 17, 18]
    assert list(data.where("date", low=pd.Timestamp("2019-12-01"), high=2019).table.mask.nonzero()[0]) == [23]
    assert data.where("date", [2020]).n_samples == 12


def test_dates_that_could_go_either_way():
    data = of(date=["1/2/2020", "3/4/2020", "5/6/2020"], a=[1, 2, 4])
    with pytest.raises(InputError, match="1/2/2020 could have the day or the month first"):
        data.where("date", low="2020-03")
    assert time_column(data.table) is None
    assert list(data.with_step("dates", column="date").where("date", low="2020-04").row_numbers) == [2, 3]
    with pytest.raises(InputError, match="Write the year first"):
        of(date=["2020-01-01", "2020-02-01"], a=[1, 2]).where("date", low="1/2/2020")
    with pytest.raises(InputError, match="row 3"):
        of(date=["2020-01-01", "2020-02-01", "2020-13-01"], a=[1, 2, 4]).where("date", low=2020)


def test_weeks_and_time_zones():
    weeks = of(week=["2020W52", "2020W53", "2021W01", "2021W03"], a=[1, 2, 4, 8])
    assert time_column(weeks.table)[2] == np.datetime64("2021-01-04")
    assert_allclose(column(weeks.transform("difference"), "a"), [np.nan, 1, 2, np.nan])
    tokyo = of(day=["2020-01-01 00:00:00+09:00", "2020-01-02 00:00:00+09:00", "2020-01-03 00:00:00+09:00"], a=[1, 2, 4])
    assert list(tokyo.where("day", low="2020-01-02").row_numbers) == [2, 3]
    summer = of(hour=["2020-03-29T01:00+01:00", "2020-03-29T03:00+02:00", "2020-03-29T04:00+02:00"], a=[1, 2, 4])
    assert_allclose(column(summer.transform("difference"), "a"), [np.nan, 1, 2])


def test_what_counts_as_the_time():
    assert time_column(frisch.example("schools").table) is None
    assert time_column(of(time=[0.31, 0.52, 0.44], a=[1, 2, 4]).table) is None
    assert list(time_column(of(t=[0.0, 0.5, 1.0], a=[1, 2, 4]).table)) == [0, 0.5, 1]
    quarters = time_column(of(year=[2019, 2020], quarter=[4, 1], a=[1, 2]).table)
    assert list(quarters) == [np.datetime64("2019-10"), np.datetime64("2020-01")]
    indexed = Dataset.from_observations(pd.DataFrame({"a": range(36)}, MONTHS))
    assert (time_column(indexed.table) == MONTHS.to_numpy()).all()


def detrended(series):
    known = series.dropna()
    return series - np.polyval(np.polyfit(known.index, known, 1), series.index)


BY_PANDAS = {
    "log": np.log,
    "difference": lambda x: x.diff(),
    "log_difference": lambda x: np.log(x).diff(),
    "return": lambda x: x / x.shift() - 1,
    "detrend": detrended,
    "standardize": lambda x: (x - x.mean()) / x.std(),
    "second_difference": lambda x: x.diff().diff(),
    "log_second_difference": lambda x: np.log(x).diff().diff(),
    "return_difference": lambda x: (x / x.shift() - 1).diff(),
}


@pytest.mark.parametrize("how", BY_PANDAS)
def test_a_shuffled_panel_with_missing_years(how):
    random = np.random.default_rng(0)
    full = pd.DataFrame({"firm": np.repeat(list("abc"), 12), "year": np.tile(range(2000, 2012), 3)})
    full["sales"] = random.lognormal(size=36)
    full.loc[[4, 17, 18], "sales"] = np.nan
    expected = full.groupby("firm").sales.transform(BY_PANDAS[how])
    rows = full.dropna().sample(frac=1, random_state=0)
    data = Dataset.from_observations(rows.reset_index(drop=True)).transform(how, ["sales"], within="firm")
    assert_allclose(column(data, "sales"), expected[rows.index], atol=1e-12)


def test_lags_and_the_order_in_time():
    data = of(quarter=["2021Q1", "2020Q3", "2020Q2", "2020Q1"], a=[8, 4, 2, 1]).with_step("lags", lags=2)
    assert data.names == ("a", "a_lag1", "a_lag2")
    assert_allclose(data.observations[:, 1:].T, [[np.nan, 2, 1, np.nan], [np.nan, 1, np.nan, np.nan]])
    assert "time_gap" in [note.code for note in data.notes]
    trading = of(day=["2020-04-08", "2020-04-09", "2020-04-13", "2020-04-14", "2020-04-28"], a=[1, 2, 4, 8, 16])
    assert_allclose(column(trading.transform("difference"), "a"), [np.nan, 1, 2, 4, np.nan])
    undated = of(a=[1, 2, 4, 8, 16], keep=[1, 1, 0, 1, 1]).where("keep", 1)
    assert_allclose(column(undated.transform("difference"), "a"), [np.nan, 1, np.nan, np.nan, 8])
    with pytest.raises(InputError, match="Rows 1 and 3 have the same year"):
        of(year=[2000, 2001, 2000, 2001], a=[1, 2, 4, 8]).transform("difference")


def test_a_step_that_cannot_apply_names_the_cell():
    data = of(state=["Ohio", "Utah", "Iowa"], a=[1, -2, 3], b=[1, 0, 3])
    with pytest.raises(InputError, match=r"a is -2 in row 2 \(Utah\)"):
        data.transform("log")
    with pytest.raises(InputError, match="b is 0 in row 2"):
        data.transform("return")
    assert data.where("a", low=0).transform("log").n_samples == 2
    with pytest.raises(InputError, match="only a matrix"):
        frisch.example("harman8").transform("log")


def test_the_codes_of_a_fred_file(tmp_path):
    levels = pd.DataFrame(np.random.default_rng(0).lognormal(size=(36, 7)).round(4), columns=list("ABCDEFG"))
    levels.loc[:9, "B"] = np.nan
    lines = levels.set_index(MONTHS.strftime("%m/%d/%Y").rename("sasdate")).to_csv().splitlines()
    (tmp_path / "fred.csv").write_text("\n".join([lines[0], "Transform:,1,2,3,4,5,6,7", *lines[1:]]), "utf-8")
    raw = frisch.read(tmp_path / "fred.csv")
    (offer,) = (note.remedy for note in raw.notes if note.code == "transform_codes")
    assert offer.arguments == {"step": "transform", "how": "fred"}
    hows = ["difference", "second_difference", "log", "log_difference", "log_second_difference", "return_difference"]
    expected = levels.assign(**{name: BY_PANDAS[how](levels[name]) for name, how in zip("BCDEFG", hows, strict=True)})
    data = raw.transform("fred")
    assert_allclose(data.observations, expected)
    assert "transform_codes" not in [note.code for note in data.notes]


def residuals(values, design):
    known = values.notna()
    return values - design @ np.linalg.lstsq(design[known], values[known])[0]


def test_controls():
    frame = SCHOOLS[["school", "ageyr", *TESTS]].assign(grade=SCHOOLS.agemo.map(lambda month: "abc"[month % 3]))
    design = pd.get_dummies(frame[["school", "ageyr", "grade"]], dtype=float).to_numpy()
    expected = frame[TESTS].apply(residuals, design=design)
    data = Dataset.from_observations(frame).controlling(["school", "ageyr", "grade"])
    assert data.names == tuple(TESTS)
    assert_allclose(data.observations, expected, atol=1e-10)
    assert_allclose(data.covariance, expected.T @ expected / (301 - 5))
    assert data.estimate.effective_n == 301 - 4

    frame.loc[::7, "x1"] = np.nan
    gapped = Dataset.from_observations(frame).controlling(["school", "ageyr", "grade"])
    assert_allclose(column(gapped, "x1"), residuals(frame.x1, design), atol=1e-10)
    assert_allclose(gapped.select(TESTS[1:]).covariance, data.covariance[1:, 1:])
    with pytest.raises(InputError, match="predict b exactly"):
        of(a=[1, 2, 3, 5], b=[3, 5, 7, 11]).controlling("a")


def test_a_complex_control_leaves_complex_residuals_of_a_real_variable():
    a = np.array([1, 2j, 3, 5 - 1j, 4])
    b = np.array([3.0, 1, 7, 2, 5])
    design = np.column_stack([np.ones(5), a])
    expected = b - design @ np.linalg.lstsq(design, b, rcond=None)[0]
    assert_allclose(column(of(a=a, b=b).controlling("a"), "b"), expected)


def test_dummies_and_recoding():
    data = of(size=["small", "large", None, "medium"], a=[1, 2, 3, 5])
    dummies = data.with_step("dummies", column="size", reference="small")
    assert dummies.names == ("a", "size_large", "size_medium")
    assert_allclose(dummies.observations[:, 1:].T, [[0, 1, np.nan, 0], [0, 0, np.nan, 1]])
    numbered = data.with_step("recode", columns="size", old=["small", "medium", "large"], new=[1, 2, 3])
    assert numbered.names == ("a", "size")
    assert_allclose(column(numbered, "size"), [1, 3, np.nan, 2])
    swapped = data.with_step("recode", columns="a", old=[1, 2, 5], new=[2, 1, "NA"])
    assert_allclose(column(swapped, "a"), [2, 1, 3, np.nan])
    with pytest.raises(InputError, match="never 7"):
        data.with_step("recode", columns="a", old=[7], new=[1])


def test_long_to_wide():
    long = SCHOOLS.melt(["id", "school"], TESTS, "test", "score").sample(frac=0.95, random_state=0, ignore_index=True)
    data = Dataset.from_observations(long).with_step("long_to_wide", unit="id", names="test")
    assert data.names == tuple(TESTS)
    assert_allclose(data.observations, long.pivot(index="id", columns="test", values="score").loc[long.id.unique()])
    assert data.where("school", "Pasteur").n_samples == 156
    with pytest.raises(InputError, match="would share a cell"):
        Dataset.from_observations(long).with_step("long_to_wide", unit="school", names="test")


def test_a_column_that_joins_the_variables_is_transformed_as_they_all_are():
    two = frisch.example("schools").select(["x1", "x2"])
    joined = two.transform("difference").select(["x1", "x3"])
    assert_allclose(joined.observations, SCHOOLS[["x1", "x3"]].diff().dropna())
    apart = two.transform("difference", ["x1"]).select(["x2", "x3"])
    assert_allclose(column(apart, "x3")[1:], SCHOOLS.x3[1:])
