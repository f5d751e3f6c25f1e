"""Lengths that figures and tables share. Importing them does not load matplotlib."""

POINTS_PER_INCH = 72
# The default style, for which the lengths in the plots were chosen.
DEFAULT_WIDTH, DEFAULT_FONT_SIZE = 6.5, 8  # inches, and points
