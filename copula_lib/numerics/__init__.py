"""Compilation, special functions, random streams and small linear algebra."""
