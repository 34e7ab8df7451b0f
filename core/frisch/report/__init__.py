"""A result as a verdict, tables and charts, and those as text, JSON, spreadsheets, figures and scripts."""
