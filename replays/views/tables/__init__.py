"""Each table is defined once, and the terminal, the report and the files that a paper takes in all draw on it."""
