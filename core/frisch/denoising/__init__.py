"""From a decomposition to the rows: the default fit, the estimate's error, and the exact split."""
