"""Each feed's own settings, a host's pace, and subscribing to a feed that was only imported."""
import time

from support import publisher
from support.process import wait_for
from support.scenario import HOST_GAP, Scenario

HOUR = 3600
SETTINGS = ("min_interval", "max_interval", "priority")


def settings_of(feed):
    return tuple(feed[name] for name in SETTINGS)


class Settings(Scenario):
    def start(self, names="a"):
        """A feed is polled once an hour, unless it has settings of its own."""
        self.web = self.make_publisher(2)
        cluster = self.make_cluster(names)
        cluster.sections["fetch"].update(min_interval="1h", max_interval="1h",
                                         shortest_interval="2s")
        cluster.start()
        self.node = cluster.nodes[0]
        self.host = self.web.hosts[0]
        self.feeds = [self.web.add_feed(f"{self.web.origins[0]}/feed{n}") for n in range(3)]

    def shown(self, feed):
        return settings_of(self.cluster.run("feed", feed.url)[0])

    def spacing(self):
        return self.cluster.run("host", self.host)[0]["spacing"]

    def command(self, name, url, *words, **facts):
        answer = self.call(name, [url], *words, **facts)
        self.assertEqual(answer.status, 0, answer)

    def over_http(self, name, url, request, body, **facts):
        began = time.time()
        query = {"url": url} if name == "set" else {}
        status, answer = self.node.ask(*request.split(), body, **query)
        self.assertEqual(status // 100, 2, answer)
        self.note_call(name, url, began, **facts)
        return answer

    def wait_for_rounds(self, feeds, count=2):
        for _ in range(count):
            self.wait_for_polls(feeds, since=time.time())

    def assert_promises_kept(self):
        self.follow_events()
        self.wait_for_entries([feed for feed in self.feeds if self.web.requests(feed.url)])
        # Of its dozen requests, a few are bound to meet the fault.
        self.audit(min_interval=HOUR, max_interval=HOUR, shortest_interval=2, most_excused=0.5)


class OneNode(Settings):
    def test_the_command_line_sets_changes_and_clears_a_feeds_settings(self):
        self.start()
        quick, plain, _ = self.feeds
        self.assertEqual(settings_of(self.subscribe(plain.url)), (None, None, "normal"))
        answer = self.subscribe(quick.url, "--min-interval", "2s", "--max-interval", "3s",
                                "--priority", "high", min_interval=2)
        self.assertEqual(settings_of(answer), ("2s", "3s", "high"))
        self.wait_for_rounds([quick])

        for words in [("--min-interval", "1s"), ("--max-interval", "1s"), ("--priority", "top"),
                      ("--min-interval", "soon"), ("--min-interval", "9s", "--max-interval", "5s")]:
            refusal = self.cluster.attempt("set", quick.url, *words)
            self.assertEqual(refusal.status, 2, words)
            self.assertEqual(refusal.rows[0]["error"]["code"], "usage")
        self.assertEqual(self.shown(quick), ("2s", "3s", "high"))
        unknown = self.cluster.attempt("set", self.feeds[2].url, "--priority", "low")
        self.assertEqual(unknown.rows[0]["error"]["code"], "not_found")

        self.command("set", quick.url, quick.url, "--min-interval", "null",
                     "--max-interval", "null")
        self.assertEqual(self.shown(quick), (None, None, "high"))
        self.assertEqual(len(self.web.requests(plain.url)), 1)
        # A maximum alone drags the minimum down with it, and brings the next poll forward.
        self.command("set", plain.url, plain.url, "--max-interval", "2s", min_interval=2)
        self.wait_for_rounds([plain], 3)
        self.assert_promises_kept()

    def test_http_sets_changes_and_clears_a_feeds_settings(self):
        self.start()
        feed = self.feeds[0]
        answer = self.over_http("subscribe", feed.url, "POST /v1/feeds",
                                {"url": feed.url, "min_interval": "5m", "priority": "low"},
                                min_interval=300)
        self.assertEqual(settings_of(answer), ("5m", None, "low"))
        for body in [{"min_interval": "1s"}, {"priority": "top"}, {"max_interval": []}]:
            for status, answer in [
                    self.node.ask("PATCH", "/v1/feed", body, url=feed.url),
                    self.node.ask("POST", "/v1/feeds", {"url": self.feeds[1].url, **body})]:
                self.assertEqual((status, answer["error"]["code"]), (400, "usage"), body)
        self.assertEqual([row["url"] for row in self.cluster.run("feeds")], [feed.url])

        answer = self.over_http("set", feed.url, "PATCH /v1/feed",
                                {"min_interval": "2s", "max_interval": "2s"}, min_interval=2)
        self.assertEqual(settings_of(answer), ("2s", "2s", "low"))
        self.wait_for_rounds([feed])
        answer = self.over_http("set", feed.url, "PATCH /v1/feed", dict.fromkeys(SETTINGS))
        self.assertEqual(settings_of(answer), (None, None, "normal"))
        self.assert_promises_kept()

    def test_a_pace_holds_at_once_and_through_kill_9_until_it_is_cleared(self):
        self.start()
        origin = self.web.origins[0]
        for feed in self.feeds:
            self.subscribe(feed.url, "--max-interval", "2s", min_interval=2)
        self.command("pace", origin, self.host, "--gap", "1s", gap=1)
        shown = self.cluster.run("host", self.host)[0]
        self.assertEqual(shown["spacing"], 1)
        self.assertGreaterEqual(shown["round_seconds"], len(self.feeds))
        self.wait_for_rounds(self.feeds)

        with self.fault("crash"):
            self.node.kill()
            self.cluster.start()
        self.assertEqual(self.spacing(), 1)
        self.wait_for_rounds(self.feeds, 1)
        self.command("pace", origin, self.host)
        self.assertEqual(self.spacing(), HOST_GAP)

        self.over_http("pace", origin, "POST /v1/pace", {"host": self.host, "gap": "0s"}, gap=0)
        self.assertEqual(self.spacing(), 0)
        status, _ = self.node.ask("POST", "/v1/pace", {"host": self.host, "gap": "slow"})
        self.assertEqual(status, 400)
        self.over_http("pace", origin, "POST /v1/pace", {"host": self.host})
        self.assertEqual(self.spacing(), HOST_GAP)
        self.assert_promises_kept()

    def test_subscribing_to_an_import_is_a_first_add_but_not_during_its_backoff(self):
        self.start()
        web, cluster = self.web, self.cluster
        origin, feed = web.origins[0], self.feeds[0]
        page, broken = origin + "/", web.origins[1] + "/broken"
        web.resources[broken] = publisher.Response(500)
        web.resources[page] = publisher.Response(
            200, b'<html><head><link rel="alternate" type="application/rss+xml" href="/feed0">',
            {"Content-Type": "text/html"})
        # Polls wait a minute for this, and first adds do not.
        web.resources[origin + "/robots.txt"] = publisher.robots("User-agent: *\nCrawl-delay: 60")
        self.import_feeds([feed.url, page, broken])
        wait_for("robots.txt", lambda: web.requests(origin + "/robots.txt"))

        self.assertEqual(self.subscribe(feed.url)["title"], "A feed")
        self.assertEqual(len(cluster.run("entries", feed.url)), 1)
        error = self.call("subscribe", [page], page).rows[0]["error"]
        self.assertEqual((error["code"], error["candidates"]), ("not_a_feed", [feed.url]))

        wait_for("the backoff", lambda: cluster.run("feed", broken)[0]["status"] == "backoff")
        self.assertEqual(self.call("subscribe", [broken], broken).status, 1)
        self.assertEqual(len(web.requests(broken)), 1)
        self.assert_promises_kept()


class ThreeNodes(Settings):
    def give_settings(self):
        self.start("abc")
        first, second, cleared = self.feeds
        self.subscribe(first.url, "--max-interval", "2s", "--priority", "high", min_interval=2)
        self.import_feeds([second.url])
        self.over_http("set", second.url, "PATCH /v1/feed",
                       {"min_interval": "2s", "max_interval": "3s", "priority": "low"},
                       min_interval=2)
        self.subscribe(cleared.url, "--min-interval", "2h")
        self.command("set", cleared.url, cleared.url, "--min-interval", "null")
        self.command("pace", self.web.origins[0], self.host, "--gap", "1s", gap=1)

    def assert_settings_hold(self):
        self.assertEqual(list(map(self.shown, self.feeds)),
                         [(None, "2s", "high"), ("2s", "3s", "low"), (None, None, "normal")])
        self.wait_for_rounds(self.feeds[:2])
        self.assertEqual(self.spacing(), 1)
        self.assert_promises_kept()

    def test_settings_and_a_pace_outlive_their_owner(self):
        self.give_settings()
        cluster = self.cluster
        owner = cluster.node(cluster.run("feed", self.feeds[0].url)[0]["node"])
        with self.fault("crash", address=owner.egress):
            owner.kill()
            cluster.wait_until_settled(cluster.others(owner))
        self.assert_settings_hold()

    def test_settings_and_a_pace_outlive_every_disk(self):
        began = time.time()
        self.give_settings()
        with self.fault("crash", uncopied=time.time() - began):
            for node in self.cluster.nodes:
                node.kill()
                node.wipe()
            self.cluster.start()
        self.wait_for_polls(self.feeds, since=began)
        self.assert_settings_hold()
