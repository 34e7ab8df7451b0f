"""Lower bounds on the minimum rank, a module to a family, and the checker of their witnesses."""
