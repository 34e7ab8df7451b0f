"""The options of `coefficient_bounds`."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import numpy as np

from frisch.base.options import Option
from frisch.data.dataset import Variable

ByVariable = Mapping[Any, float | None] | Sequence[float | None] | np.ndarray | float | None
Response = Annotated[
    Variable,
    Option(
        "Explain",
        "The variable on the left of the equation.",
        kind="variable",
        in_form=False,
    ),
]
Caps = Annotated[
    ByVariable,
    Option(
        "Caps",
        'The most noise variance in each variable, in its own units: {"name": 2.5}, or a list in order.',
        kind="by_name",
    ),
]
Reliability = Annotated[
    float | None,
    Option(
        "Common reliability",
        "The least share of each regressor's variance that is signal, unless it has a setting of its own. "
        "0 assumes nothing.",
        minimum=0,
        maximum=1,
        in_form=False,
    ),
]
Reliabilities = Annotated[
    ByVariable,
    Option("Reliabilities", 'The least reliability of single regressors: {"name": 0.9}, or a list.', kind="by_name"),
]
Exact = Annotated[
    Sequence[Variable],
    Option(
        "Exact",
        "Regressors that have no noise. So is a dummy, unless it is given a reliability.",
        kind="variables",
        in_form=False,
    ),
]
Suggest = Annotated[
    bool,
    Option(
        "Suggest a reliability",
        "If no common reliability is given and the limits need one, take the least that makes them useful. "
        "It gives limits only, and no estimate.",
        in_form=False,
    ),
]
Regressors = Annotated[
    Sequence[Variable] | None,
    Option("Regressors", "The variables on the right.", unset="all the others", kind="variables", in_form=False),
]
Controls = Annotated[
    Sequence[str],
    Option(
        "Controls",
        "Columns to hold fixed. They are exact, and a column of text or codes counts as a dummy for each value.",
        kind="columns",
        in_form=False,
    ),
]
Instruments = Annotated[
    Mapping[Any, Any] | None,
    Option(
        "Instruments",
        'A second measurement of a regressor, with noise of its own: {"name": "other column"}, or a list for each.',
        unset="none",
        kind="by_name",
    ),
]
NoiseDeviations = Annotated[
    ByVariable,
    Option(
        "Noise's standard deviations",
        'The standard deviation of the noise in single regressors, in their own units: {"name": 1.5}, or a list.',
        unset="none",
        kind="by_name",
    ),
]
