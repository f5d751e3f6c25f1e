import numpy as np
import pandas as pd
import pytest

import copula_lib as cl
from copula_lib.frequentist.mixed import nearest_correlation


def test_each_pair_gets_its_own_estimator_on_its_complete_rows():
    rng = np.random.default_rng(1)
    z = rng.multivariate_normal(np.zeros(4), 0.5 + 0.5 * np.eye(4), 400)
    z[:, 2:] = np.digitize(z[:, 2:], [-0.5, 0.6])
    table = pd.DataFrame(np.where(rng.random(z.shape) < 0.1, np.nan, z), columns=list("abcd"))
    result = cl.mixed_correlation(table)
    assert result.types.tolist() == ["continuous", "continuous", "ordinal", "ordinal"]
    assert not result.repaired
    matrix = result.matrix
    assert matrix.loc["a", "b"] == pytest.approx(table.a.corr(table.b))
    assert matrix.loc["c", "a"] == cl.polyserial(table.a, table.c, "two-step").value
    assert matrix.loc["c", "d"] == cl.polychoric(table.c, table.d, "two-step").value
    overruled = cl.mixed_correlation(table, continuous=["c"])
    assert overruled.matrix.loc["a", "c"] == pytest.approx(table.a.corr(table.c))


def test_repair_matches_highams_example():
    repaired = nearest_correlation(np.array([[1.0, 1, 0], [1, 1, 1], [0, 1, 1]]))
    assert repaired[0, 1:] == pytest.approx([0.7607, 0.1573], abs=1e-4)


@pytest.mark.parametrize("shape", [(5, 12), (50, 3)])
def test_singular_tables_are_repaired_and_say_so(shape):
    values = np.random.default_rng(2).normal(size=shape)
    values[:, 1] = values[:, 0]
    result = cl.mixed_correlation(values)
    assert result.repaired
    assert "not positive definite" in repr(result)
    assert np.linalg.eigvalsh(result.matrix)[0] > 0
    assert np.diag(result.matrix) == pytest.approx(1)


def test_a_pair_that_does_not_vary_together_is_named():
    table = {"a": [0, 1, 0, 0, None], "b": [1, None, 0, 1, 0]}
    with pytest.raises(ValueError, match="'a' and 'b' do not both vary"):
        cl.mixed_correlation(table)
