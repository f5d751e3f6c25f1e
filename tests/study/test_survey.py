import pytest
from copula_lib.study.survey import classical_regressions

import copula_lib as cl


def test_the_two_regressions_match_r():
    table = classical_regressions(cl.dataset("gss1994")).set_index(["response", "predictor"])
    assert table.loc[("INC", "CHILD"), ["estimate", "p_value"]].tolist() == pytest.approx(
        [1.113, 0.148], abs=5e-4
    )
    assert table.loc[("CHILD", "INC"), ["estimate", "p_value"]].tolist() == pytest.approx(
        [0.004, 0.014], abs=5e-4
    )
