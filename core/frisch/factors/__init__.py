"""The common-factor model at a chosen rank: its fit, how good that is, its sampling error and its display."""
