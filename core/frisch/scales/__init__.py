"""Scales made by adding up items: their keys, their reliability and its sampling error."""
