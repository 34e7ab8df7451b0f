"""One module for each question that a user asks. The analysis is the function of the module's name."""

ANALYSES = (
    "choose_rank",
    "fit_rank",
    "coefficient_bounds",
    "equations",
    "reliability",
    "min_trace",
    "min_rank",
    "min_max",
    "split",
    "robust",
    "rank_map",
)
