"""Ledermann's number: context for the minimum rank, and never a bound on it."""


def ledermann(n: int, is_complex: bool = False) -> int:
    """The least rank at which a model has as many parameters as the covariance. Almost every matrix needs this much."""
    return next(rank for rank in range(n + 1) if (n - rank) ** 2 <= (n if is_complex else n + rank))
