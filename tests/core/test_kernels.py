import subprocess
import sys

import pytest

HEAD = "from semory.core.kernels import helper, kernel\n"


def doubled(folder):
    command = [sys.executable, "-B", "-c", "import outer; print(outer.double())"]
    return int(subprocess.check_output(command, cwd=folder))


def test_a_cached_kernel_follows_helpers_and_constants_in_other_files(tmp_path):
    (tmp_path / "outer.py").write_text(
        f"{HEAD}from inner import number\n@kernel()\ndef double():\n    return 2 * number()"
    )
    for added, constant in ((1, 300), (20, 300), (20, 400)):
        (tmp_path / "constants.py").write_text(f"BASE = {constant}")
        (tmp_path / "inner.py").write_text(
            f"{HEAD}from constants import BASE\n@helper()\ndef number():\n    return BASE + {added}"
        )
        assert doubled(tmp_path) == 2 * (constant + added)


@pytest.mark.parametrize(("ending", "kept"), [("nbi", 0), ("nbc", 100)])
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, ending, kept):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "outer.py").write_text(f"{HEAD}@kernel()\ndef double():\n    return 2 * 21")
    assert doubled(tmp_path) == 42
    (file,) = tmp_path.rglob(f"*.{ending}")
    file.write_bytes(file.read_bytes()[:kept])
    assert doubled(tmp_path) == 42
    assert file.stat().st_size > kept
