"""One node on its own store: crashes, images and icons, `check`, and refusals to start."""
import collections
import concurrent.futures
import random
import socket
import threading
import time

from support import publisher
from support.loopback import split
from support.process import wait_for
from support.scenario import Scenario, entry_names

SEED = 1
KILLS = 12


class SingleNode(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(20, delay=0.02)
        self.site = self.web.origins[0]
        [self.node] = self.make_cluster("a").nodes


class Crashes(SingleNode):
    def keep_subscribing(self, done):
        """Gives the feeds whose subscription was acknowledged, all of which keep posting."""
        acknowledged = []
        chance = random.Random(SEED)
        for number in range(400):
            feed = self.web.add_feed(f"{self.web.origins[2 + number % 18]}/feed{number}")
            if self.call("subscribe", [feed.url], feed.url).status == 0:
                acknowledged.append(feed)
            for busy in chance.sample(self.feeds + acknowledged, 5):
                busy.post()
            if done.wait(0.05):
                break
        return acknowledged

    def test_kill_9_at_random_moments_loses_and_repeats_nothing(self):
        web, cluster = self.web, self.cluster
        cluster.start()
        broken, paused = self.site + "/broken", web.origins[1] + "/feed"
        web.resources[broken] = publisher.Response(500)
        cluster.run("pause", web.hosts[1])
        self.feeds = [web.add_feed(f"{origin}/imported{number}")
                      for origin in web.origins[2:] for number in range(3)]
        self.import_feeds([broken, paused, *(feed.url for feed in self.feeds)])
        backoff = wait_for("the backoff", lambda: [
            row for row in cluster.run("feed", broken) if row["status"] == "backoff"])

        chance = random.Random(SEED)
        done = threading.Event()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            subscriber = pool.submit(self.keep_subscribing, done)
            try:
                for _ in range(KILLS):
                    # Counted in requests, so that a slow machine is killed at work too.
                    goal = len(web.requests()) + chance.randrange(60)
                    wait_for("some work", lambda: len(web.requests()) >= goal, every=0.01)
                    time.sleep(chance.random() / 10)
                    with self.fault("crash"):
                        self.node.kill()
                        self.node.start()
            finally:
                done.set()
        self.assertTrue(subscriber.result())
        feeds = self.feeds + subscriber.result()

        cluster.wait_until_settled()
        self.assertLessEqual({feed.url for feed in feeds},
                             {row["url"] for row in cluster.run("feeds")})
        self.follow_events()
        self.wait_for_entries(feeds)
        logged = collections.Counter(entry_names(cluster.run("events")))
        self.assertEqual([name for name, count in logged.items() if count > 1], [])
        self.measured("subscriptions and entries kept", f"{len(feeds)}, {len(logged)}")
        self.assertEqual(cluster.run("feed", broken), backoff)
        self.assertEqual((len(web.requests(broken)), web.requests(paused)), (1, []))
        self.audit()


class Fetching(SingleNode):
    def test_p2_p4_p5_an_image_and_an_icon_arrive_and_nothing_else_is_requested(self):
        web, site = self.web, self.site
        feed = web.add_feed(site + "/feed")
        feed.post(article=site + "/article")
        web.resources[site + "/article"] = publisher.page("/picture.png")
        web.resources[site + "/apple-touch-icon.png"] = publisher.icon()
        self.cluster.start()
        self.subscribe(feed.url)
        self.follow_events()
        wait_for("both", lambda: self.delivered("image") and self.delivered("icon"))
        self.assertEqual(self.delivered("image")[0]["image_url"], site + "/picture.png")
        self.assertEqual(self.delivered("icon")[0]["media_type"], "image/svg+xml")
        self.cluster.run("icon", feed.url, "--output", self.folder / "icon")
        self.assertEqual((self.folder / "icon").read_bytes(), publisher.ICON)
        self.wait_for_polls([feed], since=time.time())
        self.assertCountEqual(
            [row["url"].removeprefix(site) for row in web.requests() if row["status"] != 304],
            ["/robots.txt", "/feed", "/article", "/favicon.ico", "/apple-touch-icon.png"])
        self.audit()

    def check_honours_a_pause(self):
        cluster, feed = self.cluster, self.web.add_feed(self.site + "/feed")
        cluster.start()
        self.assertTrue(cluster.run("check", feed.url)[0]["fit"])
        cluster.run("pause", self.web.hosts[0])
        while_running = cluster.attempt("check", feed.url)
        self.node.kill()
        for answer in while_running, cluster.attempt("check", feed.url):
            self.assertEqual((answer.status, answer.rows[0]["error"]["code"]), (1, "host_paused"))
        self.assertEqual([row["url"] for row in self.web.requests()],
                         [self.site + "/robots.txt", feed.url])

    def test_check_honours_a_pause_in_the_store(self):
        self.check_honours_a_pause()

    def test_check_honours_a_pause_in_etcd(self):
        self.cluster.add_etcd()
        self.check_honours_a_pause()

    def test_p12_check_obeys_robots_txt(self):
        feed = self.web.add_feed(self.site + "/feed")
        self.web.resources[self.site + "/robots.txt"] = publisher.robots(
            "User-agent: SereneReader\nDisallow: /\n")
        self.cluster.init()
        answer = self.cluster.attempt("check", feed.url)
        self.assertEqual((answer.status, answer.rows[0]["robots"]), (1, "disallowed"))
        self.assertEqual(self.web.requests(feed.url), [])


class BadInput(SingleNode):
    def assert_refused(self, words, status, message):
        def files():
            return sorted(self.folder.rglob("*"))

        self.cluster.init()
        before = files()
        answer = self.cluster.attempt(*words)
        self.assertEqual((answer.status, len(answer.rows), answer.stderr), (status, 1, ""), answer)
        self.assertIn(message, answer.rows[0]["error"]["message"])
        self.assertEqual(files(), before)

    def test_a_port_in_use(self):
        for endpoint in self.node.address, self.node.public, self.node.api:
            with self.subTest(endpoint), socket.create_server(split(endpoint)):
                self.assert_refused(["node", "a"], 1, f"cannot listen on {endpoint}")

    def test_a_locked_store(self):
        self.cluster.start()
        self.cluster.add_node("b").data = self.node.data
        self.cluster.nodes.remove(self.node)
        self.addCleanup(self.node.kill)
        self.assert_refused(["node", "b"], 1, "locked by another process")
        self.assertTrue(self.node.running())

    def test_an_egress_address_that_the_machine_lacks(self):
        self.node.egress = "192.0.2.1"
        self.assert_refused(["node", "a"], 1, "192.0.2.1, which is not an address of this machine")

    def test_a_page_that_is_no_feed(self):
        self.web.resources[self.site + "/"] = publisher.Response(
            body=b'<html><link rel="alternate" type="application/rss+xml" href="/feed">')
        self.cluster.start()
        answer = self.cluster.attempt("subscribe", self.site + "/")
        [row] = answer.rows
        self.assertEqual((answer.status, row["error"]["code"], row["error"]["candidates"]),
                         (1, "not_a_feed", [self.site + "/feed"]))
        self.assertEqual(self.cluster.run("feeds") + self.cluster.run("events"), [])
        self.assertEqual(self.web.requests(self.site + "/feed"), [])
