"""What the tests of the status page share. Each module starts the browser."""
import json
import unittest

from browser import Browser
from harness import eventually

# Whatever reaches past the window's edge, or has to be scrolled sideways.
CUT_OFF = """[...document.querySelectorAll('html, body :not(input, svg *)')].filter(each =>
    each.getBoundingClientRect().right > document.documentElement.clientWidth + 1 ||
    (each.clientWidth > 0 && each.scrollWidth > each.clientWidth + 1)).map(each => each.tagName)"""

browser = Browser()


class PageTest(unittest.TestCase):
    def setUp(self):
        browser.resize(1280, 900)
        browser.complaints()

    def tearDown(self):
        self.assertEqual(browser.complaints(), [])
        browser.open("about:blank")

    def open_signed_out(self, url):
        browser.open(url)
        browser.evaluate("sessionStorage.clear()")
        browser.command("/refresh")

    def sign_in(self, bot, fragment="", token=None):
        self.open_signed_out(f"{bot.url}/{fragment}")
        browser.enter("token", token or bot.token)
        browser.wait_for("As of")

    def subscribe(self, bot, url):
        self.assertEqual(bot.request("POST", "/v1/feeds", {"url": url}).status, 200)
        return url

    def wait_for_a_new_sample(self):
        dateline = "document.getElementById('dateline').textContent"
        before = browser.evaluate(dateline)
        eventually(lambda: browser.evaluate(dateline) != before)

    def texts(self, selector):
        return browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})]"
                                ".map(each => each.textContent)")
