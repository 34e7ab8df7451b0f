"""A regression test: the keys and numbers of each analysis's JSON change only on purpose."""

import json

import pytest

from support.snapshots import FOLDER, INPUTS, RUNS, snapshot


def assert_alike(found, saved, place):
    if isinstance(saved, dict):
        assert found.keys() == saved.keys(), place
        for key in saved:
            assert_alike(found[key], saved[key], f"{place}/{key}")
    elif isinstance(saved, list):
        assert len(found) == len(saved), place
        for i, entry in enumerate(saved):
            assert_alike(found[i], entry, f"{place}/{i}")
    elif isinstance(saved, float):
        assert found == pytest.approx(saved, rel=1e-3, abs=1e-4), place
    else:
        assert found == saved, place


@pytest.mark.parametrize("kind", INPUTS)
@pytest.mark.parametrize("command", RUNS)
def test_the_json_is_as_last_reviewed(command, kind):
    everything = json.loads((FOLDER / f"{command}.json").read_text("utf-8"))
    saved = {key.removeprefix(f"{kind}: "): value for key, value in everything.items() if key.startswith(f"{kind}: ")}
    assert_alike(snapshot(command, kind), saved, command)
