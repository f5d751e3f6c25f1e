"""Each design has `draw` and `truth`, as a user's has."""
