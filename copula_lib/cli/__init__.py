"""The `copula-lib` command."""
