import numpy as np
import pytest
from copula_lib.study.fingerprint import fingerprint
from copula_lib.study.plan import batch_inputs, plan_study
from copula_lib.study.settings.workflow import load_settings
from copula_lib.study.store import Store, Want, write_batch
from hypothesis import given
from hypothesis import strategies as st

from tests.references import ROOT


@given(
    st.lists(
        st.tuples(st.dictionaries(st.sampled_from("abc"), st.integers(1, 30)), st.floats(3, 50)),
        max_size=4,
    )
)
def test_any_history_of_grids_computes_each_replicate_once(tmp_path_factory, history):
    store, code, computed = Store(tmp_path_factory.mktemp("store")), fingerprint([]), []

    def compute(piece):
        computed.extend((piece["key"], index) for index in range(piece["start"], piece["stop"]))
        return np.arange(piece["start"], piece["stop"])

    for counts, seconds in history:
        wants = [Want(key, count, 1.0, 8, lambda *_: {}) for key, count in counts.items()]
        covered = store.cover(store.finished("fits"), "m", wants, {"code": code}, seconds)
        for batch in {part.batch for parts in covered.values() for part in parts}:
            if not store.output("fits", batch).exists():
                write_batch(store.output("fits", batch), store.spec(batch), compute)
        with store.reader("fits") as read:
            for key, count in counts.items():
                assert np.concatenate(list(read(covered[key]))).tolist() == list(range(count))
    assert len(computed) == len(set(computed))


def test_an_edit_during_a_job_leaves_no_batch(tmp_path):
    (source := tmp_path / "mine.py").write_text("x = 1")
    spec = {"code": fingerprint([source]), "pieces": [{"key": "a", "start": 0}]}
    with pytest.raises(ValueError, match="source files changed"):
        write_batch(
            tmp_path / "fits/batch.npz", spec, lambda _: np.array(source.write_text("x = 2"))
        )
    assert not list((tmp_path / "fits").iterdir())


def test_a_large_grid_makes_a_sensible_number_of_jobs(tmp_path):
    copulas = [{"family": "frank", "tau": [k / 120 for k in range(112)]}]
    settings = load_settings(
        ROOT / "config.yaml", {"comparison": {"replicates": 10_000, "copulas": copulas}}
    )
    store = Store(tmp_path)
    plan = store.spec(plan_study(store, settings.comparison, 1, settings.batch_seconds))
    assert len(plan["cells"]) > 2000
    assert 100 < len(batch_inputs(store, plan)) < 1000
