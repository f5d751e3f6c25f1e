"""Which edits count as a change of the code, and which stored fits are used again."""

import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from copula_lib.engine.fingerprint import fingerprint, with_named_in
from tests.references import ROOT

FILES = {
    "mine": '''"""Methods."""
import numpy as np
import helper
from tools import scale as factor

SHIFT = 1
TABLE = {}
QUERIED = 5

class Base:
    pass

class Found(Base):
    size = 1

def register(function):
    TABLE[function.__name__] = function
    return function

def fit(sample, rng):
    """Estimates."""
    from late import k
    sample.eval("x + @QUERIED"), Base.__subclasses__()
    return helper.centre(sample) * factor() + SHIFT + k + len(TABLE)

def other(sample, rng):
    return 7

if __name__ == "__main__":
    print(8)
''',
    "helper": "def centre(x):\n    return x.mean() + 2\n\ndef spare():\n    return 9\n",
    "tools": "from deep import *\n",
    "deep": "def scale():\n    return 3\n",
    "late": "k = 4\n",
}


@pytest.mark.parametrize(
    ("file", "old", "new", "counts"),
    [
        ("mine", "SHIFT = 1", "# why\nSHIFT = (\n    1\n)", False),
        ("mine", "Estimates.", "Guesses.", False),
        ("mine", "Methods.", "Mine.", False),
        ("mine", "return 7", "return 8\n\nimport json\nDATA = json.loads('1')", False),
        ("mine", "print(8)", "print(9)", False),
        ("helper", "return 9", "return 10", False),
        ("mine", "SHIFT = 1", "SHIFT = 2", True),
        ("mine", "def other", "SHIFT += 1\ndef other", True),
        ("mine", "def other", "TABLE['a'] = 1\ndef other", True),
        ("mine", "def other", "_ = TABLE.setdefault('a')\ndef other", True),
        ("mine", "def other", "@register\ndef other", True),
        ("mine", "from tools import scale", "from helper import spare", True),
        ("helper", "+ 2", "+ 3", True),
        ("helper", "def spare", "import mine\nmine.SHIFT = 5\ndef spare", True),
        ("mine", "QUERIED = 5", "QUERIED = 6", True),
        ("mine", "size = 1", "size = 2", True),
        ("mine", "def other", "@np.register_as('x')\ndef other", True),
        ("deep", "3", "4", True),
        ("late", "4", "5", True),
    ],
)
def test_only_what_a_function_can_reach_counts(engine, file, old, new, counts):
    engine.write(**FILES)
    before = fingerprint({"code": ["mine.py:fit"]})["parts"]
    assert old in FILES[file]
    engine.write(**{file: FILES[file].replace(old, new)})
    assert (fingerprint({"code": ["mine.py:fit"]})["parts"] != before) == counts


def test_a_name_that_is_computed_makes_the_whole_file_count(engine):
    source = "def fit(sample, rng): return globals()['ot' + 'her']()\ndef other(): return {}"
    hashes = []
    for value in (1, 2):
        engine.write(mine=source.format(value))
        hashes.append(fingerprint({"code": ["mine.py:fit"]})["parts"])
    assert hashes[0] != hashes[1]


def test_a_formula_of_several_lines_keeps_its_names():
    subject = with_named_in("mine.py:fit", {"formula": "y ~\nshift(x) +\tâge"})
    assert subject == "mine.py:fit shift? x? y? âge?"


PARTS = """
import json
from copula_lib.engine.plan import method_code
from copula_lib.workflow.settings import entry, load_settings
study = entry(load_settings({}), "comparison").study
print(json.dumps({each.name: method_code(study, each)["parts"] for each in study.methods}))
"""


@pytest.mark.slow
def test_an_edit_to_our_source_touches_just_what_depends_on_it(tmp_path):
    copy = shutil.copytree(ROOT / "copula_lib", tmp_path / "copula_lib")
    shutil.copy(ROOT / "config.yaml", tmp_path)

    def parts():
        return json.loads(
            subprocess.check_output([sys.executable, "-B", "-c", PARTS], cwd=tmp_path)
        )

    def stale_after(*edits):
        before = parts()
        for file, old, new in edits:
            assert old in (copy / file).read_text()
            (copy / file).write_text((copy / file).read_text().replace(old, new, 1))
        return {
            name for name, after in parts().items() if not before[name].items() <= after.items()
        }

    (copy / "families/twin.py").write_text("class Twin:\n    name = 'twin'\n")
    assert not stale_after(
        ("families/registry.py", '    "normal":', '    "twin": Twin,\n    "normal":'),
        (
            "families/registry.py",
            "\nFAMILIES",
            "from copula_lib.families.twin import Twin\nFAMILIES",
        ),
        ("numerics/normal.py", "\nPEAK =", "\n# A comment.\nPEAK ="),
        ("studies/registry.py", '"gibbs": ', '"plain": '),
    )
    assert stale_after(("extended_rank/chain.py", "SCANS = 12", "SCANS = 13")) == {"hoff"}
    assert stale_after(("families/frank.py", "logaddexp(0, ", "logaddexp(0.0, ")) >= {
        "genest",
        "polyserial",
        "hoff",
    }


def test_only_new_work_is_done_and_the_numbers_never_depend_on_the_route(engine):
    engine.write(
        mine="def a(sample, rng): return sample.mean()\ndef b(sample, rng): return rng.random()"
    )
    engine.run("mine.py:a")
    final = {"grid": {"n": [3, 10]}, "replicates": 9}
    stepwise = engine.run("mine.py:b", "mine.py:a", **final)
    assert engine.reasons == [
        "18 fits of b (nothing stored for these settings)",
        "12 fits of a (new cells or replicates)",
    ]
    engine.run({"name": "renamed", "function": "mine.py:a"}, replicates=4)
    assert not engine.reasons
    shutil.rmtree("work")
    direct = engine.run("mine.py:b", "mine.py:a", batch_seconds=0.004, **final)
    assert len(list(engine.folder.glob("work/fits/*"))) > 6
    pd.testing.assert_frame_equal(direct.drop(columns="seconds"), stepwise.drop(columns="seconds"))


def test_a_flipped_bit_is_noticed(engine):
    engine.write(mine="def a(sample, rng): return sample.mean()")
    before = engine.run("mine.py:a")["estimate"]
    (batch,) = (engine.folder / "work/fits").iterdir()
    content = bytearray(batch.read_bytes())
    content[150] ^= 1
    batch.write_bytes(content)
    assert engine.run("mine.py:a")["estimate"].equals(before)
    assert engine.reasons == ["6 fits of a (a stored batch is damaged)"]


def test_a_change_to_a_users_compiled_helper_is_never_stale(engine):
    mine = "from numba import njit\nfrom helper import shrink\n"
    mine += "@njit(cache=True)\ndef compiled(x): return shrink(x)\n"
    mine += "def fit(sample, rng): return compiled(0.8)"
    for factor in (0.5, 0.25):
        engine.write(
            mine=mine,
            helper=f"import numba\n@numba.njit(cache=True)\ndef shrink(x): return x * {factor:.2f}",
        )
        for file in ("helper.py", "mine.py"):
            os.utime(file, (1e9, 1e9))  # neither size nor age gives it away
        estimates = engine.run({"function": "mine.py:fit", "timeout": 5})
        assert set(estimates["estimate"]) == {0.8 * factor}
    assert engine.reasons == ["6 fits of fit (changed: code)"]
