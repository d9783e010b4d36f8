"""The status page and a publisher's icon, in a real browser."""
import unittest

from browser import Browser
from harness import MARKUP, Bot, eventually, site


class InChromium(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.site = cls.enterClassContext(site())
        cls.feed = cls.site + "/feed.xml"
        cls.bot = cls.enterClassContext(Bot()).start()
        cls.bot.request("POST", "/v1/feeds", {"url": cls.feed})
        cls.browser = cls.enterClassContext(Browser()).start()

    def test_the_page_needs_the_token_and_shows_markup_as_text(self):
        browser = self.browser
        browser.complaints()
        browser.open(self.bot.url)
        browser.enter("token", "wrong")
        browser.wait_for("refused that token")
        self.assertNotIn("Nodes and shards", browser.text())

        browser.enter("token", self.bot.token)
        browser.wait_for("1 of 1 node ready")
        self.assertIn("a · 256", browser.text())
        self.assertIn("scheduler", browser.text())
        lines = "[...document.querySelectorAll('polyline')].filter(line => line.points.length > 1)"
        eventually(lambda: browser.evaluate(lines + ".length") == 3)

        browser.enter("subject", self.feed)
        browser.wait_for(MARKUP)
        self.assertIn("Recent polls", browser.text())
        browser.enter("subject", "127.0.0.1")
        browser.wait_for(self.site + "/robots.txt")
        browser.enter("subject", self.site + "/unknown.xml")
        browser.wait_for("not subscribed")

        self.assertIsNone(browser.evaluate("window.hacked"))
        self.assertEqual(browser.complaints(), [])
        for url in browser.evaluate("[location.href, ...performance.getEntriesByType('resource')"
                                    ".map(entry => entry.name)]"):
            self.assertTrue(url.startswith(self.bot.url), url)
            self.assertNotIn(self.bot.token, url)

    def test_an_svg_icon_cannot_run_its_script(self):
        browser = self.browser
        eventually(lambda: self.bot.request("GET", "/v1/icon", url=self.feed).status == 200)
        browser.open(self.site + "/icon.svg")
        self.assertEqual(browser.evaluate("window.hacked"), 1)

        browser.devtools("Network.enable")
        browser.devtools("Network.setExtraHTTPHeaders",
                         headers={"Authorization": f"Bearer {self.bot.token}"})
        self.addCleanup(browser.devtools, "Network.setExtraHTTPHeaders", headers={})
        browser.open(f"{self.bot.url}/v1/icon/bytes?url={self.feed}")
        self.assertEqual(browser.evaluate("document.documentElement.tagName"), "svg")
        self.assertIsNone(browser.evaluate("window.hacked"))


if __name__ == "__main__":
    unittest.main()
