"""One page for each analysis."""
