"""A time that is held in several columns, against pandas's own dates."""

import numpy as np
import pandas as pd
import pytest

from frisch import InputError
from frisch.data.time import find_times
from frisch.io.reader import read_text
from frisch.results.time_axis import row_axis

N = 80


def timed(start, step, **styles):
    times = pd.date_range(start, periods=N, freq=step)
    columns = {name: times.strftime(style) for name, style in styles.items()}
    return times, pd.DataFrame(columns | {"a": np.sin(np.arange(N)), "b": np.cos(np.arange(N) ** 2)})


def read(frame):
    return read_text(frame.to_csv(index=False))


@pytest.mark.parametrize(
    ("step", "styles"),
    [
        ("MS", {"Year": "%Y", "Month": "%m"}),
        ("MS", {"month": "%b", "year": "%Y"}),
        ("MS", {"Year": "%Y", "Month": "%B"}),
        ("MS", {"Year": "%Y", "Month": "M%m"}),
        ("W-MON", {"year": "%G", "week": "%V"}),
        ("D", {"YEAR": "%Y", "DOY": "%j"}),
        ("h", {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"}),
        ("50min", {"Year": "%Y", "Month": "%m", "Day": "%d", "Hour": "%H", "Minute": "%M"}),
        ("h", {"date": "%Y-%m-%d", "hr": "%H"}),
        ("50min", {"Date": "%d/%m/%Y", "Time": "%H:%M:%S"}),
        ("50min", {"Time (UTC)": "%I:%M %p", "Date": "%m/%d/%Y"}),
        ("h", {"Date": "%d/%m/%Y", "Time": "%H.%M.%S"}),
        ("250ms", {"Date": "%Y-%m-%d", "Time": "%H:%M:%S.%f"}),
    ],
    ids=str,
)
def test_the_parts_make_the_time_and_are_no_variables(step, styles):
    times, frame = timed("2020-12-30", step, **styles)
    data = read(frame)
    names, found = find_times(data.table)
    assert set(names) == set(styles)
    assert (found == times.to_numpy()).all()
    assert data.names == ("a", "b")
    assert np.allclose(data.transform("difference").observations[:, 0], np.diff(frame["a"]))


@pytest.mark.parametrize("style", ["{}", "Q{}"])
def test_quarters_and_the_way_back_to_a_variable(style):
    times, frame = timed("1959", "QS", year="%Y")
    data = read(frame.assign(quarter=list(map(style.format, times.quarter))))
    assert (find_times(data.table)[1] == times.to_numpy()).all()
    assert data.names == ("a", "b")
    assert data.select(["a", "year"]).observations[-1, 1] == 1978


@pytest.mark.parametrize("start", ["1973-05-01", "1975-12-20", "1977-12-20"])
def test_without_a_year_the_days_are_counted(start):
    times, frame = timed(start, "D", Month="%m", Day="%d")
    axis = row_axis(read(frame))
    assert axis.places.tolist() == list(range(times.day_of_year[0], times.day_of_year[0] + N))
    assert not axis.axis.dates


def test_rows_out_of_order_keep_their_time_and_their_variables():
    times, frame = timed("1973-05-01", "D", Month="%m", Day="%d")
    order = np.random.default_rng(0).permutation(N)
    data = read(frame.iloc[order])
    assert data.names == ("Month", "Day", "a", "b")
    assert (find_times(data.table)[1] == times.day_of_year[order]).all()


def test_a_time_taken_is_not_added_to_dates_that_differ():
    _, frame = timed("2020", "D", date="%Y-%m-%d")
    assert find_times(read(frame.assign(time=["3:41", "12:05"] * (N // 2))).table)[0] == ["date"]


def test_a_minimum_is_no_minute():
    _, frame = timed("2020", "h", date="%Y-%m-%d", hour="%H")
    assert read(frame.assign(min=np.arange(N) % 7)).names == ("a", "b", "min")


def test_a_day_that_does_not_exist_is_named():
    _, frame = timed("2021-02-01", "D", year="%Y", month="%m", day="%d")
    frame.loc[27, "day"] = "30"
    with pytest.raises(InputError, match="'2021 2 30' in row 28"):
        read(frame).transform("difference")
