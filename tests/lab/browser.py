"""The real command and a real browser, for the tests and the benchmark."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = shutil.which("chromium")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def running_lab():
    """`semory lab` in a process of its own: the process and its address."""
    command = [Path(sys.executable).with_name("semory"), "lab", "--no-browser", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, "The lab did not start."
            yield process, address
        finally:
            process.kill()


@contextmanager
def chromium():
    """Headless Chromium. Playwright passes `--no-sandbox`, which only root needs, unless told."""
    from playwright.sync_api import sync_playwright

    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, args=FLAGS, chromium_sandbox=not root
        )
