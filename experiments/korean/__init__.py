"""From raw Korean text to a table of scores. docs/pretraining.md has the method and the results."""
