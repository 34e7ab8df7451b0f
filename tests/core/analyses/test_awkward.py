"""Every analysis gives a right answer or a clear message, and whatever it gives can be shown."""

import json
from functools import cache

import numpy as np
import pytest

import frisch
from frisch.analyses.registry import ANALYSES
from frisch.export.plain import as_json, as_text
from frisch.results.charts import Line, Points
from frisch.results.decomposition import Decomposition, ExactDecomposition
from frisch.results.geometry import ranges
from support.awkward import BAD_MATRICES, awkward_datasets

DATASETS = awkward_datasets()
ORDINARY = ("huge", "tiny", "hostile names", "notes")
QUICK = {"rank_sweep": {"max_rank": 2}}


@cache
def outcome(analysis, case):
    try:
        return getattr(frisch, analysis)(DATASETS[case], **QUICK.get(analysis, {}))
    except frisch.InputError as error:
        return error


@pytest.mark.parametrize("case", DATASETS)
@pytest.mark.parametrize("analysis", ANALYSES)
def test_an_answer_or_a_message(analysis, case):
    result = outcome(analysis, case)
    if isinstance(result, frisch.InputError):
        assert case not in ORDINARY
        assert len(str(result).split()) > 4
        return
    assert json.loads(as_json(result))["names"] == list(DATASETS[case].names)
    assert "\x1b" not in as_text(result)
    assert result.methods()
    assert " nan" not in result.verdict()
    for chart in result.charts():
        assert np.isfinite(ranges(chart)).all()
        for marks in (layer for layer in chart.layers if isinstance(layer, Line | Points)):
            assert np.size(marks.x) == np.size(marks.y) or 1 in (np.size(marks.x), np.size(marks.y)), chart.key
    assert all(len(column.values) == table.n_rows for table in result.tables() for column in table.columns)
    decomposition = getattr(result, "decomposition", result)
    if isinstance(decomposition, Decomposition):
        loadings = decomposition.standardized_loadings
        assert (decomposition.noise >= 0).all()
        np.testing.assert_allclose(loadings @ loadings.conj().T, decomposition.standardized_signal, atol=1e-7)
    if isinstance(decomposition, ExactDecomposition):
        assert np.linalg.eigvalsh(decomposition.standardized_signal)[0] > -1e-9


@pytest.mark.parametrize("case", ["huge", "tiny", "huge and tiny"])
@pytest.mark.parametrize("analysis", ["choose_rank", "fit_rank", "min_trace", "min_rank", "min_max", "split", "robust"])
def test_units_change_no_conclusion(analysis, case):
    ordinary, scaled = (getattr(r, "decomposition", r) for r in (outcome(analysis, "notes"), outcome(analysis, case)))
    assert scaled.rank == ordinary.rank
    if analysis in ("min_trace", "min_max", "split", "robust"):
        np.testing.assert_allclose(scaled.standardized_noise, ordinary.standardized_noise, atol=2e-3)


@pytest.mark.parametrize("fault", BAD_MATRICES)
@pytest.mark.parametrize("analysis", ANALYSES)
def test_a_bad_matrix_is_refused(analysis, fault):
    with pytest.raises(frisch.InputError, match=fault):
        getattr(frisch, analysis)(BAD_MATRICES[fault])


@pytest.mark.parametrize("analysis", ANALYSES)
def test_the_first_step_can_cancel(analysis):
    def cancel(step):
        raise frisch.Cancelled

    with pytest.raises(frisch.Cancelled):
        getattr(frisch, analysis)(frisch.simulate(8, 2, 120), on_step=cancel)
