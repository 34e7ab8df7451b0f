"""Changes to the data by hand: the edits, their undoing, and blocks of numbers for the clipboard."""
