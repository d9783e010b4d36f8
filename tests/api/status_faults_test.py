"""What the status page says while nodes, etcd or clocks are at fault, in a real browser."""
import time
import unittest
from datetime import date, timedelta
from pathlib import Path

from harness import Bot, eventually, free_ports, frozen, site
from page_case import PageTest, browser
from support.sanitisers import unless_sanitised

DAY = 86_400


def setUpModule():
    global origin
    origin = unittest.enterModuleContext(site())
    unittest.enterModuleContext(browser).start()


class NodesThatFail(PageTest):
    def figure(self, name):
        return self.texts(f".totals [data-key^='{name}'] dd")[0]

    def lines(self):
        return len(self.texts(".chart.polls polyline"))

    def test_a_frozen_node_s_figures_are_stale_and_all_recover_when_it_wakes(self):
        bot = self.enterContext(Bot("abc")).start()
        bot.request("POST", "/v1/import", origin + "/status/404/a.xml")
        eventually(lambda: bot.request("GET", "/v1/feeds", status="backoff").body["feeds"])
        self.sign_in(bot)
        browser.wait_for("1 feed is failing")
        eventually(self.lines)
        with frozen(bot.node.child.pid):
            text = browser.wait_for("figures are stale: they are from")
            self.assertNotRegex(text, "nodes ready|Ready|Open node a")
            bot.cluster.wait_until_settled(bot.cluster.others(bot.node))
        browser.wait_for("3 of 3 nodes ready")
        browser.wait_until_gone("unreachable")
        browser.wait_for("1 feed is failing")
        browser.wait_for("No consumer has read any events")
        eventually(lambda: self.lines() > 1)

    def test_one_answer_that_hung_earns_no_long_rest(self):
        self.open_signed_out(self.enterContext(Bot()).start().url)
        rests = browser.evaluate("""import('/watch.js').then(async ({Watch}) => {
            let time = 0;
            performance.now = () => time;
            const watch = new Watch(async () => time += 20000, 1000, 10);
            const rest = async () => (await watch.reload(), watch.dueAt - time);
            return [await rest(), await rest()];
        })""")
        self.assertEqual(rests, [1000, 200_000])

    def test_a_hung_node_offers_another_which_names_it(self):
        bot = self.enterContext(Bot("abc")).start()
        first, second = (self.subscribe(bot, f"{origin}/{name}.xml") for name in ("one", "two"))
        self.sign_in(bot, "#" + first)
        browser.wait_for("3 of 3 nodes ready")
        browser.wait_for("Recent polls")
        with frozen(bot.node.child.pid):
            browser.enter("subject", second)
            self.assertNotIn(first, browser.wait_for("Loading…"))
            browser.click("Overview")
            browser.click("Open node b")
            browser.wait_for("Sign in")
            self.assertEqual(browser.evaluate("location.host"), bot.cluster.node("b").api)
            browser.enter("token", bot.token)
            browser.wait_for("Node a does not answer")
            browser.wait_for("2 of 3 nodes ready")
            browser.wait_for("unprotected, with no current second copy")
        browser.wait_for("3 of 3 nodes ready")

    def test_a_killed_node_is_not_shown_as_ready_and_the_page_recovers(self):
        bot = self.enterContext(Bot()).start()
        self.sign_in(bot)
        browser.wait_for("Ready")
        bot.node.kill()
        text = browser.wait_for("The node cannot be reached. The cluster's figures are stale")
        self.assertNotRegex(text, "TypeError|[Rr]eady")
        bot.start()
        browser.wait_for("1 of 1 node ready")

    def test_only_live_nodes_are_offered_even_at_the_sign_in(self):
        bot = self.enterContext(Bot("abc"))
        [port] = free_ports(1)
        bot.node.api, bot.url = f"127.0.0.1:{port}", f"http://localhost:{port}"
        self.sign_in(bot.start())
        bot.cluster.node("c").kill()
        browser.wait_for("Node c does not answer")
        bot.node.kill()
        browser.wait_for("figures are stale")
        self.assertEqual(self.texts("#stale a"), ["Open node b"])
        browser.click("Sign out")
        browser.enter("token", bot.token)
        browser.wait_for("The node cannot be reached")
        self.assertEqual(self.texts("#stale a"), ["Open node b"])

    def test_without_etcd_nothing_is_said_to_be_none(self):
        bot = self.enterContext(Bot("abc")).start()
        self.subscribe(bot, origin + "/feed.xml")
        bot.request("GET", "/v1/events", consumer="reader-app")
        bot.request("POST", "/v1/pause", {"host": "127.0.0.1"})
        self.sign_in(bot)
        browser.wait_for("reader-app")
        bot.cluster.etcd.close()
        browser.wait_for("0 of 3 nodes ready")
        browser.command("/refresh")
        browser.wait_for("256 shards are unserved")
        text = browser.wait_until_gone("Loading…")
        self.assertIn("etcd", text)
        self.assertNotRegex(text, "No consumer|No host|No feed|Up to date")
        self.assertEqual([self.figure(name) for name in ("Feeds", "Failing")], ["unknown"] * 2)
        browser.click("Feeds")
        self.assertNotIn("0 feeds", browser.wait_for("could not be read"))

        browser.click("Overview")
        bot.cluster.etcd.start()
        browser.wait_for("reader-app")
        browser.wait_until_gone("could not be read")
        eventually(lambda: self.figure("Feeds") == "1")

    def test_a_full_event_log_is_red_and_shows_its_size(self):
        bot = self.enterContext(Bot(events={"disk_budget": "20kB"})).start()
        bot.request("GET", "/v1/events", consumer="reader-app")
        bot.request("POST", "/v1/import", "\n".join(f"{origin}/{n}.xml" for n in range(100)))
        self.sign_in(bot)
        self.assertIn("of 19.5 KiB", browser.wait_for("has reached its disk budget"))
        eventually(lambda: self.texts("#health .bad") == ["0 of 1 node ready, event log full"])

    def test_a_drained_node_is_undrained(self):
        bot = self.enterContext(Bot("ab")).start()
        self.assertEqual(bot.request("POST", "/v1/drain", {"name": "b"}).status, 200)
        self.sign_in(bot)
        browser.click("Undrain b")
        self.assertNotIn("is draining", browser.wait_for("Node b takes shards again"))
        bot.cluster.wait_until_settled()


@unless_sanitised("libfaketime cannot be loaded before ASan")
class Clocks(PageTest):
    """The node's clock is moved, which leaves the browser's wrong."""

    def setUp(self):
        super().setUp()
        self.bot = self.enterContext(Bot())

    def start_ahead_by(self, seconds):
        if self.bot.node.running():
            self.bot.node.stop()
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        # libfaketime allocates as it starts, and jemalloc reads the clock, so it is bypassed.
        self.bot.node.environment = {
            "LD_PRELOAD": f"{library} libc.so.6 libstdc++.so.6", "FAKETIME": f"{seconds:+}",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1", "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
        self.bot.start()

    def test_a_late_consumer_and_a_pause_are_judged_by_the_node_s_clock(self):
        self.start_ahead_by(0)
        self.subscribe(self.bot, origin + "/feed.xml")
        self.bot.request("GET", "/v1/events", consumer="reader-app")
        self.start_ahead_by(5 * 3600)
        self.bot.request("POST", "/v1/pause", {"host": "127.0.0.1", "for": "3h"})
        self.sign_in(self.bot)
        text = browser.wait_for("reader-app")
        for words in "The consumer reader-app is behind", "5 h ago", "for 3 h more":
            self.assertIn(words, text)

    def test_requests_are_counted_by_the_node_s_days_across_midnight(self):
        days_since_1970 = int(time.time()) // DAY + 3
        second = date(1970, 1, 1) + timedelta(days=days_since_1970)
        first = second - timedelta(days=1)
        midnight = days_since_1970 * DAY - int(time.time())
        self.start_ahead_by(midnight - 900)
        self.subscribe(self.bot, origin + "/one.xml")
        self.sign_in(self.bot, "#127.0.0.1")
        self.assertNotIn(f"{first} 23:", browser.wait_for(f"{first}, so far"))

        self.start_ahead_by(midnight)
        for name in "two", "three":
            self.subscribe(self.bot, f"{origin}/{name}.xml")
        browser.wait_for(f"{second}, so far")
        # Only a time from before midnight needs its date.
        times = browser.evaluate(f"""import('/words.js').then(({{clock}}) =>
            ['{first}T23:59:59Z', '{second}T00:00:00Z'].map(time => clock(Date.parse(time))))""")
        self.assertEqual(times, [f"{first} 23:59:59 UTC", "00:00:00 UTC"])
        browser.wait_for("first add: 2 answered 200")
        today, yesterday = self.texts("[data-key='Requests by day'] tbody tr")
        self.assertRegex(today, f"^{second}, so far.*first add: 2 answered 200")
        self.assertRegex(yesterday, f"^{first}[0-9].*first add: 1 answered 200")


if __name__ == "__main__":
    unittest.main()
