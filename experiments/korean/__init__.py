"""From raw Korean text to a table of scores. docs/results.md has the method and the results."""
