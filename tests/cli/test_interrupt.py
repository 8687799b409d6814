import signal
import subprocess
import sys

import pytest

DEAF = """
import threading, polars
from semory.cli import _interrupt
_interrupt.watch()
while True:
    try:
        print("busy", flush=True)
        threading.Event().wait()
    except KeyboardInterrupt:
        pass
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_work_that_does_not_heed_it():
    def listen():  # A shell's background jobs start with the signal ignored.
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-c", DEAF]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=listen) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            process.kill()
