"""Find the linear relations in data where every variable is noisy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from frisch.analyses import ANALYSES
from frisch.errors import Cancelled, InputError
from frisch.notes import Note, Remedy

if TYPE_CHECKING:
    from frisch.analyses.choose_rank import choose_rank
    from frisch.analyses.coefficient_bounds import coefficient_bounds
    from frisch.analyses.equations import equations
    from frisch.analyses.fit_rank import fit_rank
    from frisch.analyses.min_max import min_max
    from frisch.analyses.min_rank import min_rank
    from frisch.analyses.min_trace import min_trace
    from frisch.analyses.rank_map import rank_map
    from frisch.analyses.reliability import reliability
    from frisch.analyses.robust import robust
    from frisch.analyses.split import split
    from frisch.dataset import Dataset
    from frisch.decomposition import Decomposition
    from frisch.examples import example
    from frisch.io.reader import read
    from frisch.ordinal import polychoric
    from frisch.repair import nearest_valid
    from frisch.report.figures import save_figure
    from frisch.report.page import save_report
    from frisch.report.sheets import save_tables
    from frisch.results import Result, Step
    from frisch.simulation import simulate

__all__ = [
    "Cancelled",
    "Dataset",
    "Decomposition",
    "InputError",
    "Note",
    "Remedy",
    "Result",
    "Step",
    "choose_rank",
    "coefficient_bounds",
    "equations",
    "example",
    "fit_rank",
    "min_max",
    "min_rank",
    "min_trace",
    "nearest_valid",
    "polychoric",
    "rank_map",
    "read",
    "reliability",
    "robust",
    "save_figure",
    "save_report",
    "save_tables",
    "simulate",
    "split",
]

# Loaded on first use, so that the window and the command line start without SciPy or pandas.
_HOMES = {name: f"analyses.{name}" for name in ANALYSES} | {
    "Dataset": "dataset",
    "Decomposition": "decomposition",
    "Result": "results",
    "Step": "results",
    "example": "examples",
    "nearest_valid": "repair",
    "polychoric": "ordinal",
    "read": "io.reader",
    "save_figure": "report.figures",
    "save_report": "report.page",
    "save_tables": "report.sheets",
    "simulate": "simulation",
}


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("frisch-gui")
    if name not in _HOMES:
        raise AttributeError(f"module 'frisch' has no attribute {name!r}")
    return getattr(import_module(f"frisch.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
