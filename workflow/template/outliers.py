"""Two normal variables with correlation 0.5. A share of the rows are wide, independent outliers."""

RHO = 0.5


def draw(rng, n, share):
    """One sample. Its arguments after `rng` are the keys of the grid."""
    sample = rng.multivariate_normal([0, 0], [[1, RHO], [RHO, 1]], n)
    wild = rng.random(n) < share
    sample[wild] = 4 * rng.standard_normal((wild.sum(), 2))
    return sample


def truth(n, share):
    """The estimands, by name."""
    return {"rho": RHO}
