"""Columns of numbers that say whose a row is, or when, and are no variables."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import frisch
from frisch.editing.remedies import apply_remedy
from frisch.project import Selection
from support.notes import note_of

REGIONS = ["North", "South", "East", "West"]
ITEMS = ["calm", "tense", "upset", "rested", "secure"]


def survey(tmp_path, labels, **options):
    names = list(dict.fromkeys([*labels, *ITEMS]))
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.integers(1, 5, 200) for name in names})
    coded = {name: dict(enumerate(words, 1)) for name, words in labels.items()}
    pyreadstat.write_sav(frame, tmp_path / "survey.sav", variable_value_labels=coded)
    return frisch.read(tmp_path / "survey.sav", **options)


def test_codes_of_categories_are_groups_and_no_variable(tmp_path):
    data = survey(tmp_path, {"area": REGIONS})
    assert list(data.names) == ITEMS
    assert note_of(data, "columns_set_aside").remedy.arguments["variables"] == ["area"]
    rows = pd.DataFrame(data.observations)
    within = rows - rows.groupby(data.table["area"].numbers).transform("mean")
    assert data.with_step("control", columns=["area"]).observations == pytest.approx(within.to_numpy())
    assert survey(tmp_path, {"area": REGIONS}, columns=["area", "calm"]).names == ("area", "calm")


@pytest.mark.parametrize(
    "labels",
    [
        {"health": ["Poor", "Fair", "Good", "Excellent"]},
        {"age": ["Under 20", "20-39", "40-59", "Older"]},
        {"mood": ["Gloomy", "Flat", "Cheerful"]},
        dict.fromkeys(["a", "b", "c"], ("Nie", "Selten", "Oft", "Immer")),
        {f"bdi{k}": [f"{word} {'x' * k}" for word in REGIONS] for k in (1, 2, 3)},
        {name: [f"{word} {name}" for word in REGIONS] for name in ITEMS},
    ],
)
def test_labelled_answers_stay_variables(tmp_path, labels):
    assert set(survey(tmp_path, labels).names) == {*labels, *ITEMS}


def panel(time, first):
    index = pd.MultiIndex.from_product([REGIONS, range(first, first + 12)], names=["country", time])
    return pd.DataFrame(np.random.default_rng(0).normal(size=(48, 3)), index, ["gdp", "prices", "rate"]).reset_index()


@pytest.mark.parametrize(("time", "first"), [("year", 1990), ("time", 1)])
@pytest.mark.parametrize("by_time", [False, True])
def test_the_time_of_a_panel_is_no_variable(tmp_path, time, first, by_time):
    frame = panel(time, first).drop(index=[0, 20])
    frame = frame.sort_values(time) if by_time else frame
    frame.to_csv(tmp_path / "panel.csv", index=False)
    data = frisch.read(tmp_path / "panel.csv")
    assert data.names == ("gdp", "prices", "rate")
    after = apply_remedy(Selection(data), note_of(data, "panel").remedy).selected
    rows = frame[list(data.names)]
    assert after.observations == pytest.approx((rows - rows.groupby(frame["country"]).transform("mean")).to_numpy())


@pytest.mark.parametrize("by_time", [False, True])
@pytest.mark.parametrize(("codes", "are_units"), [(range(1, 11), True), (range(3, 90, 7), True), ([0, 10, 20], False)])
def test_many_numbered_units_are_no_variable_but_a_few_doses_are(tmp_path, codes, are_units, by_time):
    index = pd.MultiIndex.from_product([codes, range(1935, 1955)], names=["firm", "year"])
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(len(index), 3)), index, ["inv", "value", "capital"])
    (frame.sort_index(level="year") if by_time else frame).to_csv(tmp_path / "firms.csv")
    data = frisch.read(tmp_path / "firms.csv")
    assert data.names == (*([] if are_units else ["firm", "year"]), "inv", "value", "capital")
    assert ("panel" in [note.code for note in data.notes]) == are_units


def test_a_year_among_cases_of_several_kinds_stays_a_variable(tmp_path):
    frame = panel("year", 1990)
    frame["year"] = np.random.default_rng(0).integers(1990, 2002, 48)
    frame.to_csv(tmp_path / "cars.csv", index=False)
    assert "year" in frisch.read(tmp_path / "cars.csv").names
