"""Headless Chromium, over the pages in a scratch folder."""

import os
import shutil
import signal
import subprocess
import unittest
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from scratch import Scratch
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.ui import WebDriverWait

VIDEO_STATE = """[...document.querySelectorAll("video")].map(
  ({ currentTime, paused, seeking, readyState }) => JSON.stringify({ currentTime, paused, seeking, readyState })
).join()"""


def start_browser() -> webdriver.Chrome:
    driver = shutil.which("chromedriver")
    assert driver, "install Chromium and its driver"
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium") or ""
    flags = "headless disable-gpu disable-quic disable-background-networking disable-component-update hide-scrollbars"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
    return webdriver.Chrome(options, webdriver.ChromeService(driver))


class BrowserTest(unittest.TestCase):
    scratch: Scratch
    browser: webdriver.Chrome

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Scratch()
        cls.addClassCleanup(cls.scratch.folder.cleanup)
        cls.browser = start_browser()
        cls.addClassCleanup(cls.browser.quit)

    def open(self, page: str, width: int = 1280, scheme: str = "light") -> None:
        self.resize(width, 900)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        self.browser.get("about:blank")
        self.complaints()
        self.browser.get((self.scratch.path / "pages" / f"{page}.html").as_uri())

    def resize(self, width: int, height: object) -> None:
        metrics = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)

    def complaints(self) -> object:
        return self.browser.execute("getLog", {"type": "browser"})["value"]

    def value(self, expression: str) -> object:
        return self.browser.execute_script(f"return {expression}")

    def shown(self, selector: str) -> list[WebElement]:
        return [found for found in self.browser.find_elements(By.CSS_SELECTOR, selector) if found.is_displayed()]

    def texts(self, selector: str) -> list[str]:
        return [found.text for found in self.shown(selector)]

    def box(self, element: WebElement) -> dict[str, float]:
        """Its edges, from the screen's top left."""
        return dict(self.browser.execute_script("return arguments[0].getBoundingClientRect().toJSON()", element))

    def settle(self) -> None:
        """Waits until the page has been laid out and drawn, and its observers have been told."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")

    def wait(self, condition: Callable[[], object], seconds: float = 60) -> None:
        WebDriverWait(self.browser, seconds, 0.05, [StaleElementReferenceException]).until(lambda _: condition())

    def wait_for(self, observe: Callable[[], object], expected: object) -> None:
        """Fails with what was last seen."""
        seen = []

        def is_expected() -> bool:
            seen.append(observe())
            return seen[-1] == expected

        with suppress(TimeoutException):
            self.wait(is_expected)
        self.assertEqual(seen[-1], expected, self.value(VIDEO_STATE))

    @contextmanager
    def stalled_display(self) -> Iterator[None]:
        """Holds up the process that draws this browser's pages, as a busy machine does."""
        listing = subprocess.check_output(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], text=True)
        processes = [line.split(maxsplit=2) for line in listing.splitlines()]
        family = [str(self.browser.service.process.pid)]
        for member in family:
            family.extend(pid for pid, parent, _ in processes if parent == member)
        [display] = [int(pid) for pid, _, command in processes if pid in family and "--type=gpu-process" in command]
        os.kill(display, signal.SIGSTOP)
        try:
            yield
        finally:
            os.kill(display, signal.SIGCONT)
