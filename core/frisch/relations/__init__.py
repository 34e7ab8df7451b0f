"""Limits on the coefficients of a regression whose regressors are noisy."""
