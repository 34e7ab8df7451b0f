"""Files in, and project files."""
