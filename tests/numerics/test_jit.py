import os
import shutil
import subprocess
import sys

import pytest

from tests.references import ROOT

PROGRAM = """
import numpy as np
from copula_lib.numerics.optimise import newton_step
print(newton_step(np.ones(1), np.ones((1, 1)))[1])
"""


def test_the_cache_is_shared_safely_and_never_stale(tmp_path):
    shutil.copytree(ROOT / "copula_lib", tmp_path / "copula_lib")
    environment = os.environ | {"COPULA_LIB_CACHE": str(tmp_path / "cache")}

    def run(copies):
        command = [sys.executable, "-B", "-c", PROGRAM]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        jobs = [
            subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) for _ in range(copies)
        ]
        outputs = [job.communicate() for job in jobs]
        return {float(out) for out, _ in outputs}, sum("Compiling" in err for _, err in outputs)

    assert run(3) == ({1.0}, 1)
    helper = tmp_path / "copula_lib/numerics/sums.py"
    helper.write_text(helper.read_text().replace("len(a))[0]", "len(a))[0] + 0.5"))
    results, compilations = run(1)
    assert results != {1.0} and compilations == 1


def run_with(cache, program=PROGRAM, **variables):
    environment = os.environ | {"COPULA_LIB_CACHE": str(cache)} | variables
    done = subprocess.run(
        [sys.executable, "-B", "-c", program], env=environment, capture_output=True, text=True
    )
    assert done.stdout == "1.0\n", done.stderr
    return "Compiling" in done.stderr


def test_a_damaged_cache_is_compiled_again(tmp_path):
    assert run_with(tmp_path)
    for pattern in ("*.nbi", "*.nbc"):
        for file in tmp_path.rglob(pattern):
            file.write_bytes(file.read_bytes()[:40])
        assert run_with(tmp_path)
    assert not run_with(tmp_path)


@pytest.mark.parametrize("limit", [0, 5000])
def test_a_full_cache_is_done_without(tmp_path, limit):
    quota = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({limit}, {limit}))"
    assert run_with(tmp_path, quota + PROGRAM)


def test_our_code_is_compiled_even_where_the_users_is_not(tmp_path):
    assert run_with(tmp_path, NUMBA_DISABLE_JIT="1")
