"""Users' columns as ordered values, and their ranks."""
