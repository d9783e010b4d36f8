"""Headless Chromium, driven over WebDriver."""
import contextlib
import json
import os
import shutil
import subprocess
import unittest
from urllib.request import ProxyHandler, Request, build_opener

from harness import eventually, free_ports, running

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"]
ENTER = "\ue007"


class Browser(contextlib.ExitStack):
    def start(self):
        if not shutil.which("chromedriver") and not os.environ.get("CI"):
            raise unittest.SkipTest("chromedriver is not installed")
        [port] = free_ports(1)
        driver = self.enter_context(running("chromedriver", f"--port={port}",
                                            stdout=subprocess.PIPE, text=True))
        next(line for line in driver.stdout if "started successfully" in line)
        self.url = f"http://127.0.0.1:{port}/session"
        flags = FLAGS + ["--no-sandbox"] * (os.geteuid() == 0)
        wanted = {"goog:chromeOptions": {"args": flags}, "goog:loggingPrefs": {"browser": "ALL"}}
        self.url += "/" + self.command("", capabilities={"alwaysMatch": wanted})["sessionId"]
        self.callback(self.command, "", "DELETE")
        return self

    def command(self, path, method="POST", **body):
        request = Request(self.url + path, json.dumps(body).encode(), method=method)
        with build_opener(ProxyHandler({})).open(request, timeout=120) as response:
            return json.load(response)["value"]

    def open(self, url):
        self.command("/url", url=url)

    def devtools(self, name, **parameters):
        return self.command("/goog/cdp/execute", cmd=name, params=parameters)

    def evaluate(self, expression):
        return self.command("/execute/sync", script=f"return {expression}", args=[])

    def enter(self, field_id, text):
        [element] = self.command("/element", using="css selector", value=f"#{field_id}").values()
        self.command(f"/element/{element}/clear")
        self.command(f"/element/{element}/value", text=text + ENTER)

    def click(self, words):
        """Clicks the link or button that says just this, once there is one."""
        path = f"//*[self::a or self::button][. = '{words}']"
        found = eventually(lambda: self.command("/elements", using="xpath", value=path))
        [element] = found[0].values()
        self.command(f"/element/{element}/click")

    def resize(self, width, height):
        self.devtools("Emulation.setDeviceMetricsOverride", width=width, height=height,
                      deviceScaleFactor=1, mobile=width < 600)

    def text(self):
        return self.evaluate("document.body.innerText")

    def wait_for(self, words):
        """Gives the text in which they were found."""
        try:
            return eventually(lambda: words in (text := self.text()) and text)
        except AssertionError:
            raise AssertionError(f"the page never said {words!r}:\n{self.text()}") from None

    def wait_until_gone(self, words):
        """Gives the first text without them."""
        try:
            return eventually(lambda: words not in (text := self.text()) and text)
        except AssertionError:
            raise AssertionError(f"the page still says {words!r}:\n{self.text()}") from None

    def complaints(self):
        """What the console has said since the last time, apart from HTTP statuses."""
        return [line for line in self.command("/se/log", type="browser")
                if line["source"] != "network"]
