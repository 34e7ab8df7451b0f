"""How many factors a sample supports, and the checks and second opinions that go with the count."""
