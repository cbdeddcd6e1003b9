"""Headless Chromium that can reach nothing but this machine."""

import os
import shutil
from contextlib import contextmanager

from selenium import webdriver
from selenium.webdriver.common.by import By
from tests.processes import wait_until

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,800",
]


class Browser(webdriver.Chrome):
    def one(self, selector):
        return self.find_element(By.CSS_SELECTOR, selector)

    def texts(self, selector):
        return [one.get_property("textContent") for one in self.find_elements(By.CSS_SELECTOR, selector)]

    def click(self, selector):
        self.one(selector).click()

    def submit(self, view):
        button = self.one(f"#{view}-form [type=submit]")
        button.click()
        wait_until(button.is_enabled, "the page has its answer")

    def loaded_origins(self):
        """Of all that the page asked for, whether or not it came."""
        script = "return performance.getEntriesByType('resource').map((entry) => new URL(entry.name).origin)"
        return set(self.execute_script(script))


@contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    for flag in _FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    # With the driver's path given, Selenium does not go looking for one to download.
    with Browser(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield browser
