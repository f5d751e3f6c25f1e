import numpy as np
import pytest
from copula_lib.study.methods.hoff import hoff
from hypothesis import given
from hypothesis import strategies as st

import copula_lib as cl
from copula_lib.numerics.sums import dot


@given(st.lists(st.integers(-1000, 1000), max_size=70))
def test_sums_of_any_length(values):
    a = np.array(values, float)
    assert (dot(a, None), dot(a, np.append(a, 9.0))) == (a.sum(), a @ a)


@pytest.mark.parametrize("n", [5, 20, 37, 100])
def test_results_do_not_depend_on_where_arrays_lie_in_memory(n):
    sample, clutter, results = (
        cl.sample("normal", n, rho=0.8, margins=("normal", "ordinal"), seed=1),
        [],
        set(),
    )
    for attempt in range(60):
        clutter = [*clutter[::2], *(np.empty(n + k) for k in range(attempt % 9))]
        fits = [cl.pseudo_likelihood(*sample.T, family) for family in ("normal", "gumbel")]
        fits.append(cl.polyserial(*sample.T))
        mean = hoff(sample, np.random.default_rng(1))["estimate"]
        results.add(repr((mean, fits, cl.empirical_likelihood(sample - [0, 2]).log_ratio)))
    assert len(results) == 1
