"""The search that narrows the minimum rank from both sides, in rounds that can be taken up again."""
