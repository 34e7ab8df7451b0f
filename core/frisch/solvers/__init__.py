"""Numerical methods. They take and return arrays, and know nothing of names, units or reports."""
