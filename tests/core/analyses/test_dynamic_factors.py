import numpy as np
import pytest
from scipy import sparse
from scipy.sparse.linalg import spsolve

import frisch
from frisch.models.dynamic.wiener import Density, expected_noise
from support.sources import delayed_sources, error_of, static_estimate


def draw(seed, **settings):
    return delayed_sources(np.random.default_rng(seed), **settings)


def analysed(rows, rank=None, **options):
    return frisch.dynamic_factors(frisch.Dataset.from_observations(rows), rank, **options)


def overview(rows):
    return frisch.choose_rank(frisch.Dataset.from_observations(rows), curve="never")


def codes(result):
    return [note.code for note in result.notes]


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_delayed_sources_are_counted_and_denoised_better_than_by_static_factors(rank):
    rows, signal = draw(100 + rank, rank=rank, n=12)
    result = analysed(rows)
    assert result.rank == rank
    static = [error_of(static_estimate(result.data, factors), signal) for factors in range(1, 8)]
    assert error_of(result.estimate, signal) < min(static)
    np.testing.assert_allclose(result.noise, (rows - signal).var(axis=0), rtol=0.3)


@pytest.mark.parametrize("colour", [0, 0.99])
def test_independent_series_have_no_source(colour):
    rows, _ = draw(110, rank=0, noise_colour=colour)
    result = analysed(rows)
    assert result.rank == 0
    assert not result.signal_spectra.any()
    np.testing.assert_allclose(result.estimate, np.broadcast_to(rows.mean(axis=0), rows.shape), atol=1e-9)


def test_without_delays_little_is_lost():
    rows, signal = draw(120, delay=0)
    result = analysed(rows)
    assert error_of(result.estimate, signal) < 1.1 * error_of(static_estimate(result.data, 2), signal)


def test_the_noise_spectra_are_the_true_ones_in_the_units_of_time():
    random = np.random.default_rng(130)
    signal = delayed_sources(random, rank=1, length=8000)[1]
    white = random.normal(size=(8001, 10))
    result = analysed(signal + white[1:] + 0.5 * white[:-1], sampling_time=0.1)
    truth = 2 * 0.1 * np.abs(1 + 0.5 * np.exp(2j * np.pi * 0.1 * result.frequencies)) ** 2
    np.testing.assert_allclose(np.median(result.noise_spectra, axis=1), truth, rtol=0.15)


@pytest.mark.parametrize("length", [30, 9001])
def test_the_filter_gives_the_conditional_mean_at_the_ends_too(length):
    class OneStepApart:
        def density(self, frequencies):
            turns = np.exp(-2j * np.pi * np.outer(frequencies, [0, 1]))
            return Density.of(np.ones((len(frequencies), 2)), 3 * turns[:, :, None])

    series = np.random.default_rng(0).normal(size=(2, length))
    covariance = sparse.diags([9.0, 10.0, 9.0], [-length - 1, 0, length + 1], (2 * length, 2 * length), "csc")
    expected = spsolve(covariance, series.ravel()).reshape(2, length)
    np.testing.assert_allclose(expected_noise(OneStepApart(), series, lambda step: None), expected, atol=2e-3)


def test_rows_in_any_order_with_gaps_join_back_to_the_file():
    rows, _ = draw(140, rank=1, n=5, length=300)
    rows[50, 2] = np.nan
    order = np.random.default_rng(0).permutation(300)
    days = np.datetime64("2020-01-01") + np.arange(300).astype("timedelta64[D]")
    shuffled = {"date": days[order]} | {f"s{j}": rows[order, j] for j in range(5)}
    result = analysed(shuffled, 1)
    assert "gaps_bridged" in codes(result)
    table = result.tables()[-1]
    np.testing.assert_allclose(table.columns[-1].values, analysed(rows, 1).estimate[order, -1], atol=1e-6)


def test_units_change_nothing():
    rows, _ = draw(150, n=6, length=400)
    units = 10.0 ** np.arange(-60, 60, 20)
    scaled = analysed(rows * units)
    np.testing.assert_allclose(scaled.estimate / units, analysed(rows).estimate, atol=1e-3)


def test_too_few_sources_get_a_note_and_too_many_a_message():
    data = frisch.example("delayed_sources")
    assert "more_sources" in codes(frisch.dynamic_factors(data, 1))
    with pytest.raises(frisch.InputError, match="at most 8 sources"):
        frisch.dynamic_factors(data, 9)


@pytest.mark.parametrize(("shape", "words"), [((200, 2), "3 series"), ((30, 5), "Too few rows")])
def test_too_little_data_get_a_message(shape, words):
    with pytest.raises(frisch.InputError, match=words):
        analysed(np.random.default_rng(0).normal(size=shape))


def test_the_overview_points_here_only_where_delays_inflate_its_count():
    rows, _ = draw(160)
    (note,) = [note for note in overview(rows).notes if note.code == "delayed_sources"]
    assert note.remedy.arguments == {"analysis": "dynamic_factors"}
    for other in (np.random.default_rng(0).permutation(rows), draw(160, delay=0)[0]):
        assert "delayed_sources" not in codes(overview(other))


def test_rows_with_no_order_in_time_are_said_to_have_none():
    rows, _ = draw(7)
    shuffled = analysed(np.random.default_rng(0).permutation(rows))
    for result in (shuffled, frisch.dynamic_factors(frisch.example("wine"))):
        assert not result.has_time_order
        assert "no_time_order" in codes(result)
        assert "no order in time" in result.verdict()
    white_with_delays, _ = draw(7, colour=0)
    slow_without_delays, _ = draw(7, delay=0)
    assert all(analysed(each).has_time_order for each in (rows, white_with_delays, slow_without_delays))
