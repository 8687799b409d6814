import subprocess
import sys

HEAD = "from semory.core.kernels import helper, kernel\n"


def test_a_cached_kernel_follows_a_helper_in_another_file(tmp_path):
    (tmp_path / "outer.py").write_text(
        f"{HEAD}from inner import number\n@kernel()\ndef double():\n    return 2 * number()"
    )
    for number in (1, 20):
        (tmp_path / "inner.py").write_text(f"{HEAD}@helper()\ndef number():\n    return {number}")
        command = [sys.executable, "-c", "import outer; print(outer.double())"]
        assert int(subprocess.check_output(command, cwd=tmp_path)) == 2 * number
