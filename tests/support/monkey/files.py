"""Small files with something in them for every page, step of preparation and remedy."""

import numpy as np

import frisch


def _text(columns):
    cells = [[f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in each] for each in columns.values()]
    lines = [",".join(columns), *(",".join(row).replace("nan", "") for row in zip(*cells, strict=True))]
    return "\n".join(lines) + "\n"


def _survey(draws, n_rows=72):
    """Ratings, words, groups, weights, gaps, a code for no answer, and a slip."""
    trait = draws.normal(size=(n_rows, 1))
    ratings = np.digitize(trait + 0.8 * draws.normal(size=(n_rows, 4)), [-1.2, -0.4, 0.4, 1.2]) + 1.0
    ratings[::11, 0] = np.nan
    ratings[[5, 17], 1] = -99
    height = 170 + 6 * trait[:, 0] + 5 * draws.normal(size=n_rows)
    height[9] = 17200
    columns = {"id": [f"p{i}" for i in range(n_rows)], "town": ["A&B", "Cork", "<b>Graz"] * (n_rows // 3)}
    columns |= {f"q{j}": ratings[:, j] for j in range(4)}
    columns |= {f"w{j}": draws.choice(["cold", "mild", "<b>hot"], n_rows) for j in range(3)}
    return columns | {"height": height, "weight": draws.integers(1, 4, n_rows), "notes": ["", "see me"] * (n_rows // 2)}


def _panel(draws):
    """Long form: each of three firms in each of 24 months, whose dates can be read two ways."""
    level = 40 + draws.normal(size=(72, 1)).cumsum(axis=0) + draws.normal(size=(72, 3))
    dates = [f"01/{month % 12 + 1:02}/{2001 + month // 12}" for month in range(24)]
    return {"firm": np.repeat(["a", "b", "c"], 24), "date": dates * 3} | dict(zip("xyz", level.T, strict=True))


def _plant(draws, n_rows=160):
    """Series in time, with a balance, and an output that follows an input."""
    feed, heat = np.array([np.convolve(draws.normal(size=n_rows + 2), [1, 0.7, 0.3], "valid") for _ in range(2)])
    signals = {"feed": feed, "top": 0.6 * feed + heat, "bottom": 0.4 * feed - heat, "heat": heat}
    signals["level"] = np.convolve(feed, [0, 0.8, 0.4, 0.2])[:n_rows]
    noisy = {name: 20 + signal + 0.15 * draws.normal(size=n_rows) for name, signal in signals.items()}
    return {"day": np.datetime64("2020-01-01") + np.arange(n_rows).astype("timedelta64[D]")} | noisy


def _ratings(draws, n_rows=90):
    """Answers on a short scale, one of them a remark."""
    answers = np.digitize(draws.normal(size=(n_rows, 1)) + draws.normal(size=(n_rows, 5)), [-0.8, 0.6]) + 1
    columns = {f"item{j}": answers[:, j].tolist() for j in range(5)}
    columns["item2"][7] = "torn"
    return columns


def _economy(draws, n_rows=80):
    """Series that wander. One is a copy of another, and one is named by a number."""
    levels = 100 + (0.5 + draws.normal(size=(n_rows, 1)) + draws.normal(size=(n_rows, 4))).cumsum(axis=0)
    names = ["gdp", "pay", "jobs", "500", "output"]
    return {"year": range(1940, 1940 + n_rows)} | dict(zip(names, [*levels.T, levels[:, 0]], strict=True))


def _matrix(name):
    data = frisch.example(name)
    return {"": data.names} | dict(zip(data.names, data.covariance, strict=True))


def write_files(folder):
    """Maps each file to one of new rows with the same columns."""
    files = {}
    for make in (_survey, _plant, _panel, _ratings, _economy):
        first, later = (folder / f"{make.__name__[1:]}{suffix}.csv" for suffix in ("", " later"))
        first.write_text(_text(make(np.random.default_rng(0))), "utf-8")
        later.write_text(_text(make(np.random.default_rng(1))), "utf-8")
        files[first] = later
    for name in ("burt8", "harman8"):
        path = folder / f"{name}.csv"
        path.write_text(_text(_matrix(name)), "utf-8")
        files[path] = later
    return files
