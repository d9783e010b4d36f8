"""The status page, the public page and a publisher's icon, in a real browser."""
import json
import threading
import unittest
from datetime import date, timedelta
from http.server import ThreadingHTTPServer
from urllib.parse import quote

from harness import MARKUP, Bot, Pages, eventually, site
from page_case import CUT_OFF, PageTest, browser

LOWEST_BUTTON = """Math.min(...[...document.querySelectorAll('button')]
    .map(each => each.offsetHeight).filter(Boolean))"""


def setUpModule():
    global origin
    origin = unittest.enterModuleContext(site())
    unittest.enterModuleContext(browser).start()


class TuesdayPages(Pages):
    """A site whose feed has posted at 09:30 UTC on ten Tuesdays."""

    def do_GET(self):
        if self.path != "/tuesdays.xml":
            return super().do_GET()
        tuesday = date.today() - timedelta(days=date.today().weekday() - 1)
        entries = "".join(f"<entry><id>{weeks}</id><title>Issue</title><published>"
                          f"{tuesday - timedelta(weeks=weeks)}T09:30:00Z</published></entry>"
                          for weeks in range(1, 11))
        self.send_response(200)
        self.send_header("Content-Type", "application/atom+xml")
        self.end_headers()
        self.wfile.write(f'<feed xmlns="http://www.w3.org/2005/Atom">{entries}</feed>'.encode())


class OneNode(PageTest):
    @classmethod
    def setUpClass(cls):
        cls.feed = origin + "/feed.xml"
        cls.bot = cls.enterClassContext(Bot()).start()
        cls.bot.request("POST", "/v1/feeds", {"url": cls.feed})

    def host(self):
        return self.bot.request("GET", "/v1/host", host="127.0.0.1").body

    def test_the_page_needs_the_token_and_shows_markup_as_text(self):
        self.open_signed_out(self.bot.url)
        browser.enter("token", "wrong")
        self.assertNotIn("Nodes and shards", browser.wait_for("refused that token"))

        browser.enter("token", self.bot.token)
        self.assertIn("a · 256", browser.wait_for("1 of 1 node ready"))
        lines = "[...document.querySelectorAll('polyline')].filter(line => line.points.length > 1)"
        eventually(lambda: browser.evaluate(lines + ".length") == 3)
        browser.click("Actors")
        browser.wait_for("scheduler")
        browser.click("Feeds")
        browser.wait_for(MARKUP)
        browser.click(self.feed)
        text = browser.wait_for("Second")
        for words in MARKUP, "Recent polls", "Next poll reason":
            self.assertIn(words, text)

        self.assertIsNone(browser.evaluate("window.hacked"))
        for url in browser.evaluate("[location.href, ...performance.getEntriesByType('resource')"
                                    ".map(entry => entry.name)]"):
            self.assertTrue(url.startswith(self.bot.url), url)
            self.assertNotIn(self.bot.token, url)
        browser.click("Sign out")
        self.assertNotIn(self.feed, browser.evaluate("document.body.textContent"))

    def test_a_token_that_no_header_can_carry_gets_the_usual_refusal(self):
        for token in f"\u201c{self.bot.token}\u201d", self.bot.token + "\u200b":
            self.open_signed_out(self.bot.url)
            browser.enter("token", token)
            browser.wait_for("refused that token")
            browser.evaluate(f"sessionStorage.setItem('token', {json.dumps(token)})")
            browser.command("/refresh")
            self.assertIn("Sign in", browser.wait_for("refused that token"))

    def test_a_look_up_takes_what_people_paste(self):
        self.sign_in(self.bot)
        for subject, words in [(origin + "/", "Recent requests"),
                               (self.feed.removeprefix("http://"), "Recent polls"),
                               ("never.example", "Unknown host"),
                               (origin + "/unknown.xml", "not subscribed"),
                               ("127.0.0.1", origin + "/robots.txt"),
                               ("two words", "neither a URL nor a host")]:
            browser.enter("subject", subject)
            browser.wait_for(words)
        browser.open(f"{self.bot.url}/#{quote(self.feed, safe='')}")
        browser.wait_for("Recent polls")

    def test_a_host_is_paused_resumed_and_paced(self):
        self.sign_in(self.bot, "#127.0.0.1")
        browser.wait_for("Recent requests")
        browser.enter("pause-for", "soon")
        browser.wait_for('Pausing was refused: "soon" will not do')
        browser.enter("pause-for", "3h")
        browser.wait_for("an operator paused it")
        self.assertIsNotNone(self.host()["paused_until"])
        browser.click("Resume")
        browser.wait_for("no longer paused")
        self.assertIsNone(self.host()["paused_until"])

        browser.enter("gap", "2h")
        browser.wait_for("Pacing was refused: a gap is at most")
        browser.enter("gap", "7s")
        browser.wait_for("7 s, set by an operator")
        browser.command("/refresh")
        browser.wait_for("7 s, set by an operator")
        self.assertEqual(browser.evaluate("document.getElementById('gap').value"), "7s")
        browser.click("Set pace")
        browser.wait_for("Polls are 7 s apart")
        browser.click("Remove pace")
        browser.wait_for("as configured")
        self.assertIsNone(self.host()["gap"])

    def test_a_feed_is_refreshed_and_unsubscribed_once_that_is_confirmed(self):
        url = self.subscribe(self.bot, origin + "/brief.xml")
        self.sign_in(self.bot, "#" + url)
        browser.click("Refresh")
        browser.wait_for("made due")
        browser.wait_for("unchanged")
        browser.click("Unsubscribe…")
        browser.click("Keep it")
        self.assertEqual(self.bot.request("GET", "/v1/feed", url=url).status, 200)
        browser.click("Unsubscribe…")
        browser.click("Yes, unsubscribe")
        browser.wait_for("Unsubscribed.")
        self.assertNotIn("Recent polls", browser.wait_for("not subscribed"))
        self.assertEqual(self.texts(".notice.bad"), [])
        self.subscribe(self.bot, url)
        self.assertNotIn("Unsubscribed.", browser.wait_for("Recent polls"))

    def test_a_near_match_is_offered(self):
        mistaken = self.feed.replace("http:", "https:")
        for fragment in "#" + mistaken, "#/feed?url=" + mistaken:
            self.sign_in(self.bot, fragment)
            browser.wait_for("Did you mean")
            browser.click(self.feed)
            browser.wait_for("Recent polls")

    def test_a_mirror_s_token_is_turned_away_and_its_feeds_have_no_entries(self):
        made = self.bot.request("POST", "/v1/tokens", {"name": "readers", "scope": "mirror"})
        self.open_signed_out(self.bot.url)
        browser.enter("token", made.body["token"])
        self.assertIn("Sign in", browser.wait_for("scope does not allow this page"))

        url = origin + "/mirrored.xml"
        self.assertEqual(self.bot.request("GET", "/mirror/" + url).status, 200)
        self.sign_in(self.bot, "#" + url)
        browser.wait_for("No entries are kept, as only the mirror wants this feed")
        self.assertEqual(self.texts(".notice.bad"), [])

    def test_an_address_is_shown_and_found_in_its_own_script(self):
        self.subscribe(self.bot, f"{origin}/{quote('新着')}.xml")
        self.sign_in(self.bot, "#/feeds")
        browser.enter("search", "新着")
        self.assertIn(f"{origin}/新着.xml", browser.wait_for("1 match"))

        names = ["日本語.jp", "www.bücher.example", "пример.испытание", "ドメイン名例.jp"]
        shown = {f"https://{name.encode('idna').decode()}/": f"https://{name}/" for name in names}
        for kept in ["xn--.jp", "xn--99999999999.jp", "http://a/xn--wgv71a119e",
                     "http://a/%E2%80%AE%2F%20%E3%80%80%E3%81%C0%80"]:
            shown[kept] = kept
        self.assertEqual(browser.evaluate(f"""import('/addresses.js').then(({{readable}}) =>
            {json.dumps(list(shown))}.map(readable))"""), list(shown.values()))

    def test_a_long_title_is_shortened(self):
        self.open_signed_out(self.bot.url)
        self.assertEqual(browser.evaluate("import('/parts.js').then(({brief}) => "
                                          "brief('😀'.repeat(500)).textContent)"), "😀" * 99 + "…")

    def test_a_consumer_shows_its_lag(self):
        self.bot.request("GET", "/v1/events", consumer="reader-app")
        self.sign_in(self.bot)
        self.assertIn("Has unread events", browser.wait_for("reader-app"))

    def test_focus_selection_and_typing_outlive_a_redraw(self):
        self.sign_in(self.bot)
        browser.wait_for(self.bot.node.egress)
        browser.evaluate("getSelection().selectAllChildren("
                         "document.querySelector('td[data-label=Egress]'))")
        self.wait_for_a_new_sample()
        self.assertEqual(browser.evaluate("String(getSelection())").strip(), self.bot.node.egress)

        browser.enter("subject", "127.0.0.1")
        browser.wait_for(MARKUP)
        browser.evaluate("(document.getElementById('gap').value = '3', "
                         "document.querySelector('main td a').focus())")
        focused = browser.evaluate("document.activeElement.href")
        self.bot.request("POST", "/v1/pause", {"host": "127.0.0.1"})
        self.addCleanup(self.bot.request, "POST", "/v1/resume", {"host": "127.0.0.1"})
        browser.wait_for("until further notice")
        self.assertIn("#/feed?", focused)
        self.assertEqual(browser.evaluate("document.activeElement.href"), focused)
        self.assertEqual(browser.evaluate("document.getElementById('gap').value"), "3")

    def test_a_row_keeps_the_focus_when_the_order_changes(self):
        self.open_signed_out(self.bot.url)
        result = browser.evaluate("""import('/dom.js').then(({html, redraw}) => {
            const list = document.body.appendChild(html('div', ''));
            const draw = keys => redraw(list, ...[...keys].map(key =>
                html('a', {href: '#', 'data-key': key}, key)));
            draw('abcd');
            list.children[2].focus();
            return ['cab', 'ebac', 'ce'].map(keys =>
                (draw(keys), `${list.textContent} ${document.activeElement.textContent}`));
        })""")
        self.assertEqual(result, ["cab c", "ebac c", "ce c"])

    def test_only_a_long_url_wraps(self):
        url = self.subscribe(self.bot, f"{origin}/{quote('日本語のフィード' * 4)}/{'x' * 150}.xml")
        self.sign_in(self.bot)
        wrapped = """[...document.querySelectorAll('td:not(.long, .prose)')].filter(cell => {
            const range = new Range();
            range.selectNodeContents(cell);
            return range.getBoundingClientRect().height > 30;
        }).map(cell => cell.textContent)"""
        for width in 1280, 360:
            browser.resize(width, 800)
            for fragment, words in [("127.0.0.1", MARKUP), ("/", "Consumers"), (url, "Second"),
                                    ("/hosts", "1 host"), ("/feeds", "日本語のフィード"),
                                    ("/actors", "robots")]:
                browser.open(f"{self.bot.url}/#{quote(fragment)}")
                browser.wait_for(words)
                self.assertEqual(browser.evaluate(wrapped), [], (width, fragment))
                self.assertEqual(browser.evaluate(CUT_OFF), [], (width, fragment))

    def test_the_public_page_fits_a_phone(self):
        browser.resize(360, 740)
        for language in "en", "es", "ja":
            browser.open(f"http://{self.bot.node.public}/bot?lang={language}")
            self.assertEqual(browser.evaluate(CUT_OFF), [], language)
            link = "document.querySelector('a[href$=blocking]').getBoundingClientRect()"
            self.assertLess(browser.evaluate(link + ".bottom"), 740, language)

    def test_an_svg_icon_cannot_run_its_script(self):
        eventually(lambda: self.bot.request("GET", "/v1/icon", url=self.feed).status == 200)
        browser.open(origin + "/icon.svg")
        self.assertEqual(browser.evaluate("window.hacked"), 1)

        browser.devtools("Network.enable")
        browser.devtools("Network.setExtraHTTPHeaders",
                         headers={"Authorization": f"Bearer {self.bot.token}"})
        self.addCleanup(browser.devtools, "Network.setExtraHTTPHeaders", headers={})
        browser.open(f"{self.bot.url}/v1/icon/bytes?url={self.feed}")
        self.assertEqual(browser.evaluate("document.documentElement.tagName"), "svg")
        self.assertIsNone(browser.evaluate("window.hacked"))
        browser.complaints()  # the refusal to run it


class Lists(PageTest):
    def setUp(self):
        super().setUp()
        self.bot = self.enterContext(Bot()).start()

    def import_feeds(self, urls):
        self.assertEqual(self.bot.request("POST", "/v1/import", "\n".join(urls)).status, 200)

    def test_failing_feeds_are_grouped_by_cause_even_after_a_restart(self):
        paths = ["status/404/a", "status/404/b", "status/410/c", "private/d", "well"]
        self.import_feeds(f"{origin}/{path}.xml" for path in paths)
        eventually(lambda: all(feed["last_poll_at"] or feed["status"] != "active"
                               for feed in self.bot.request("GET", "/v1/feeds").body["feeds"]))
        self.bot.node.stop()
        self.sign_in(self.bot.start())
        browser.wait_for("4 feeds are failing")
        browser.click("See which and why")
        text = browser.wait_for("The server answers HTTP 404 · 2 feeds")
        self.assertIn("The feed is gone · 1 feed", text)
        self.assertIn("robots.txt disallows it · 1 feed", text)
        self.assertRegex(text, r"404/a.xml.*ago\sin \d+")
        self.assertNotIn("well.xml", text)
        browser.click(f"{origin}/status/404/a.xml")
        browser.click("Refresh")
        browser.wait_for("does not shorten a backoff")

    def test_a_disallowed_feed_says_how_long_the_stored_rules_hold(self):
        self.import_feeds([origin + "/private/a.xml"])
        self.sign_in(self.bot, f"#{origin}/private/a.xml")
        text = browser.wait_for("The stored rules hold until")
        [rules] = self.bot.request("GET", "/v1/host", host="127.0.0.1").body["robots"]
        self.assertIn(rules["expires_at"][11:19] + " UTC", text)
        browser.click("Refresh")
        text = browser.wait_for("A refresh sends no request")
        self.assertIn("not sent", text)
        self.assertNotIn("no answer", text)

    def test_too_many_failing_feeds_are_counted_as_at_least_so_many(self):
        self.import_feeds(f"{origin}/private/{number}.xml" for number in range(510))
        self.sign_in(self.bot, "#/failing")
        self.assertIn("The list is partial", browser.wait_for("At least 500 feeds are failing"))
        browser.click("Page through them all")
        browser.wait_for("Page 1: 50 feeds")

    def test_resume_admits_that_a_host_s_own_pause_goes_on(self):
        self.bot.request("POST", "/v1/feeds", {"url": origin + "/status/429/a.xml"})
        self.sign_in(self.bot, "#/hosts?show=paused")
        browser.click("127.0.0.1")
        browser.click("Resume")
        browser.wait_for("The host stays paused")

    def test_a_long_list_is_paged_and_a_search_says_when_it_is_partial(self):
        self.bot.request("POST", "/v1/pause", {"host": "127.0.0.1"})
        self.import_feeds(f"{origin}/{number:04}.xml" for number in range(5100))
        self.sign_in(self.bot, "#/feeds")
        self.assertIn("/0049.xml", browser.wait_for("Page 1: 50 feeds. The list is partial"))
        browser.click("Next")
        self.assertIn("/0050.xml", browser.wait_for("Page 2"))
        browser.click(f"{origin}/0050.xml")
        browser.wait_for("Recent polls")
        browser.command("/back")
        self.assertIn("/0050.xml", browser.wait_for("Page 2"))
        browser.click("Previous")
        browser.wait_for("/0000.xml")

        browser.enter("search", "5099.XML")
        browser.wait_for("0 matches among 5,000 feeds. The search is partial")
        browser.click("Search further")
        text = browser.wait_for("1 match among 100 feeds")
        self.assertIn("/5099.xml", text)
        self.assertNotIn("partial", text)


class OnCall(PageTest):
    def setUp(self):
        super().setUp()
        browser.resize(360, 800)
        self.bot = self.enterContext(Bot()).start()
        self.feed = self.subscribe(self.bot, origin + "/feed.xml")

    def test_a_host_s_requests_are_added_up_by_day(self):
        self.sign_in(self.bot, "#127.0.0.1")
        self.assertIn("robots.txt: 1 answered 200", browser.wait_for("first add: 1 answered 200"))
        self.assertEqual(browser.evaluate(CUT_OFF), [])

        days = [dict(zip(["day", "purpose", "status", "requests", "bytes"], row)) for row in [
            ("2026-01-30", "poll", 200, 1, 10), ("2026-01-31", "robots", 404, 1, 512),
            ("2026-01-31", "poll", None, 2, 0), ("2026-01-31", "poll", 200, 5, 1024)]]
        cells = browser.evaluate(f"""import('/days.js').then(({{dayTable}}) =>
            [...dayTable({json.dumps(days)}).querySelectorAll('td')].map(td => td.textContent))""")
        self.assertEqual(cells, [
            "2026-01-31", "8", "1.5 KiB",
            "poll: 5 answered 200, 2 got no answer; robots.txt: 1 answered 404",
            "2026-01-30", "1", "10 B", "poll: 1 answered 200"])

    def test_a_forecast_names_the_likeliest_hours(self):
        self.sign_in(self.bot, "#" + self.feed)
        browser.wait_for("No entry has shown when it posts yet")

        server = self.enterContext(ThreadingHTTPServer(("127.0.0.1", 0), TuesdayPages))
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        self.addCleanup(server.shutdown)
        url = self.subscribe(self.bot, f"http://127.0.0.1:{server.server_port}/tuesdays.xml")
        browser.enter("subject", url)
        browser.wait_for("The likeliest hours, in UTC, are 09:00–10:00 on Tuesday.")
        self.assertEqual(len(self.texts(".week .hour")), 7 * 24)
        self.assertEqual(browser.evaluate(CUT_OFF), [])

    def test_only_the_actions_of_the_token_s_scope_are_offered(self):
        of_feed, of_host = ["Refresh", "Unsubscribe…"], ["Pause", "Set pace"]
        for scope, *offers in ("read", [], []), ("app", of_feed, []), ("admin", of_feed, of_host):
            name = scope.ljust(64, "x")
            made = self.bot.request("POST", "/v1/tokens", {"name": name, "scope": scope})
            self.sign_in(self.bot, token=made.body["token"])
            browser.wait_for(f"Signed in as {name}, with the scope {scope}")
            views = (self.feed, "Recent polls", "app"), ("127.0.0.1", "Recent requests", "admin")
            for (subject, words, needed), offered in zip(views, offers):
                browser.enter("subject", subject)
                text = browser.wait_for(words)
                self.assertEqual(self.texts(".controls button"), offered, scope)
                self.assertEqual("Pause all…" in text, scope == "admin")
                self.assertEqual(f"need the scope {needed}, and this token has {scope}" in text,
                                 not offered, text)
                self.assertEqual(browser.evaluate(CUT_OFF), [], scope)
                self.assertGreaterEqual(browser.evaluate(LOWEST_BUTTON), 44)
        browser.click("Sign out")
        self.assertNotIn("Signed in as", browser.text())


class Pauses(PageTest):
    def setUp(self):
        super().setUp()
        self.bot = self.enterContext(Bot()).start()
        self.feed = self.subscribe(self.bot, origin + "/feed.xml")

    def all_paused_until(self):
        return self.bot.request("GET", "/v1/stats").body["all_paused_until"]

    def test_a_pause_s_message_goes_when_it_expires_or_a_colleague_resumes(self):
        self.sign_in(self.bot, "#127.0.0.1")
        browser.wait_for("Recent requests")
        for path, body in ("/v1/pause", {"for": "1s"}), ("/v1/resume", {}):
            browser.enter("pause-for", "1h")
            browser.wait_for("The host is paused.")
            self.bot.request("POST", path, {"host": "127.0.0.1", **body})
            self.assertNotIn("is paused", browser.wait_until_gone("an operator paused it"))

    def test_a_feed_says_that_it_waits_for_its_paused_host(self):
        self.bot.request("POST", "/v1/pause", {"host": "127.0.0.1"})
        self.bot.request("POST", "/v1/refresh", {"url": self.feed})
        self.sign_in(self.bot, "#/feeds")
        browser.wait_for("waits for its host, which is paused")
        self.assertEqual(self.texts("td .badge"), ["waiting"])

    def test_all_is_paused_and_resumed_once_that_is_confirmed(self):
        browser.resize(360, 800)
        self.sign_in(self.bot)
        browser.click("Pause all…")
        self.assertEqual(browser.evaluate(CUT_OFF), [])
        browser.click("Keep polling")
        self.assertIsNone(self.all_paused_until())
        browser.click("Pause all…")
        browser.click("Yes, pause all")
        self.assertNotIn("No host is paused", browser.wait_for("paused until further notice"))
        self.assertRegex(self.all_paused_until(), "^9999")
        for tab, words in ("Feeds", "1 feed."), ("Hosts", "1 host."), ("Actors", "scheduler"):
            browser.click(tab)
            self.assertIn("All hosts are paused", browser.wait_for(words))

        browser.click("Resume all…")
        browser.click("Stay paused")
        self.assertIsNotNone(self.all_paused_until())
        browser.click("Resume all…")
        browser.click("Yes, resume all")
        self.assertNotIn("All hosts are paused", browser.wait_for("pause of all hosts is over"))
        self.assertIsNone(self.all_paused_until())

        browser.click("Pause all…")
        browser.enter("pause-all-for", "3h")
        self.assertNotIn("is over", browser.wait_for("All hosts are paused for 3 h more"))
        self.bot.request("POST", "/v1/pause", {"all": True, "for": "1s"})
        browser.wait_until_gone("All hosts are paused")


if __name__ == "__main__":
    unittest.main()
