"""The real command and real browsers, for the tests and the benchmark."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = shutil.which("chromium")
FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
GECKODRIVER = shutil.which("geckodriver")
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


@contextmanager
def firefox():
    """Headless Firefox, through Selenium, since Playwright drives only a build of its own."""
    from selenium import webdriver

    options = webdriver.FirefoxOptions()
    options.binary_location = FIREFOX
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(GECKODRIVER)) as driver:
        driver.set_window_size(1280, 800)
        yield driver
