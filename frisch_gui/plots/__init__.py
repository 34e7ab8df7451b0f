"""Charts drawn on screen."""
