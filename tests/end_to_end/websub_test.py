"""The bot as a WebSub subscriber, against a hub on loopback."""
import dataclasses
import re
import time
import urllib.request

from support import publisher
from support.hub import Hub
from support.loopback import Loopback
from support.process import wait_for
from support.scenario import INTERVAL, Scenario, entry_names

HOUR = 3600


class WebSub(Scenario):
    def start(self, names="a", min_interval=INTERVAL, on=True):
        """The feed's max-age puts its scheduled poll an hour off, so only a push can bring one."""
        self.web = self.make_publisher(3)
        cluster = self.make_cluster(names)
        self.setup = {"min_interval": min_interval, "max_interval": HOUR}
        cluster.sections["fetch"].update({key: f"{value}s" for key, value in self.setup.items()})
        if on:
            self.setup["websub_callback"] = f"http://{cluster.nodes[0].public}/bot/websub"
            cluster.sections["websub"] = {"callback_url": self.setup["websub_callback"]}
        cluster.start()
        self.follow_events()
        self.hub = self.add_hub(self.web.origins[1] + "/hub")
        self.feed = self.add_feed(self.web.origins[0] + "/feed", self.hub.url)

    def add_hub(self, url):
        self.web.resources[url] = hub = Hub(url, self.journal, self.cluster.nodes[0])
        return hub

    def add_feed(self, url, hub_url):
        feed = self.web.add_feed(url)
        feed.hub = hub_url
        feed.headers["Cache-Control"] = f"max-age={HOUR}"
        return feed

    def take_lease(self, **options):
        self.subscribe(self.feed.url)
        intent = self.hub.next_intent()
        self.assertTrue(self.hub.verify(intent, **options))
        return intent

    def shown(self):
        return self.cluster.run("feed", self.feed.url)[0]

    def counts(self):
        with urllib.request.urlopen(f"http://{self.cluster.nodes[0].api}/metrics") as answer:
            found = re.findall(r"serenebot_websub_(\w+)_total{.*} (\d+)", answer.read().decode())
        return {name: int(count) for name, count in found}

    def polls(self):
        return self.web.requests(self.feed.url)

    def push(self, intent, **options):
        return self.hub.push(intent.callback, self.feed, **options)

    def assert_a_push_brings_an_entry(self, intent):
        self.feed.post()
        self.assertEqual(self.push(intent), 202)
        self.wait_for_entries([self.feed])

    def assert_promises_kept(self):
        self.wait_for_entries([self.feed])
        self.audit(**self.setup)


class Leases(WebSub):
    def test_any_node_verifies_a_lease_and_takes_a_push_also_after_the_owner_dies(self):
        self.start("abc")
        cluster = self.cluster
        self.feed.self_url = self.feed.url + "?a=1&b=%2B"
        owner = cluster.node(self.subscribe(self.feed.url)["node"])
        intent = self.hub.next_intent()
        self.assertEqual((intent.mode, intent.topic, intent.lease_seconds),
                         ("subscribe", self.feed.self_url, "864000"))
        self.assertRegex(intent.callback, f"^{self.setup['websub_callback']}/[0-9a-f]{{34}}$")
        self.assertIsNone(self.shown()["push"])

        self.hub.node, third = cluster.others(owner)
        self.assertTrue(self.hub.verify(intent))
        shown = self.shown()
        self.assertEqual((shown["hubs"], shown["self_url"], shown["push"]["hub"]),
                         ([self.hub.url], self.feed.self_url, self.hub.url))
        self.hub.node = third
        self.assert_a_push_brings_an_entry(intent)

        cluster.run("wait")
        with self.fault("crash", address=owner.egress):
            owner.kill()
            self.assert_a_push_brings_an_entry(intent)
            cluster.wait_until_settled(cluster.others(owner))
        self.assertEqual(self.shown()["push"], shown["push"])
        self.assert_a_push_brings_an_entry(intent)
        self.assert_promises_kept()

    def test_a_wrong_token_topic_or_mode_is_refused(self):
        self.start()
        self.feed.links_in_header = True
        self.subscribe(self.feed.url)
        intent = self.hub.next_intent()
        self.assertEqual(intent.topic, self.feed.url)
        stem, last = intent.callback[:-1], intent.callback[-1]
        wrong_token = stem + ("1" if last == "0" else "0")
        for wrong in [{"callback": wrong_token}, {"callback": stem}, {"mode": "unsubscribe"},
                      {"topic": self.feed.url + "/other"}]:
            self.assertFalse(self.hub.verify(dataclasses.replace(intent, **wrong)), wrong)
        self.assertEqual(self.push(intent), 410, "the lease has not been verified")
        self.assertIsNone(self.shown()["push"])

        self.assertTrue(self.hub.verify(intent))
        self.assertEqual(self.hub.push(wrong_token, self.feed), 410)
        self.assertFalse(self.hub.verify(dataclasses.replace(intent, mode="unsubscribe")))
        self.assert_a_push_brings_an_entry(intent)

        status, _, _ = self.hub.call_back("GET", intent.callback, mode="denied", topic=intent.topic)
        self.assertEqual(status // 100, 2)
        self.assertIsNone(self.shown()["push"])
        self.assertEqual(self.push(intent), 410)
        self.assert_promises_kept()

    def test_a_lease_is_renewed_and_ended_on_unsubscribing(self):
        self.start()
        self.take_lease(lease_seconds=8)
        first = self.shown()["push"]
        renewal = self.hub.next_intent()
        self.assertEqual(renewal.mode, "subscribe")
        self.assertTrue(self.hub.verify(renewal))
        self.assertGreater(self.shown()["push"]["expires_at"], first["expires_at"] if first else "")
        self.assert_a_push_brings_an_entry(renewal)

        self.assertEqual(self.call("unsubscribe", [self.feed.url], self.feed.url).status, 0)
        leaving = self.hub.next_intent()
        self.assertEqual((leaving.mode, leaving.topic, leaving.callback),
                         ("unsubscribe", renewal.topic, renewal.callback))
        self.assertEqual(self.push(renewal), 410)
        self.assertFalse(self.hub.verify(renewal))
        self.assertTrue(self.hub.verify(leaving))
        self.assert_promises_kept()

    def test_the_lease_moves_to_a_new_hub_that_redirects_and_verifies_before_it_answers(self):
        self.start()
        old_hub, old = self.hub, self.take_lease()
        new_hub = self.add_hub(self.web.origins[2] + "/hub")
        new_hub.verifies_before_answering = True
        self.feed.hub = self.web.origins[2] + "/moved"
        self.web.resources[self.feed.hub] = publisher.redirect(new_hub.url)
        self.web.resources[self.web.origins[2] + "/robots.txt"] = publisher.robots(
            "User-agent: *\nDisallow: /\nCrawl-delay: 1\n")
        self.assert_a_push_brings_an_entry(old)

        leaving = old_hub.next_intent()
        self.assertEqual((leaving.mode, leaving.callback), ("unsubscribe", old.callback))
        self.assertTrue(old_hub.verify(leaving))
        self.assertEqual(self.push(old), 410)
        new = new_hub.next_intent()
        self.assertNotEqual(new.callback, old.callback)
        self.assertEqual(self.shown()["push"]["hub"], self.feed.hub)
        self.assert_a_push_brings_an_entry(new)
        self.assert_promises_kept()


class Pushes(WebSub):
    def test_a_push_is_not_trusted_and_is_tried_again_if_a_cache_hides_the_entry(self):
        self.start()
        intent = self.take_lease()
        self.feed.hidden = 1
        self.feed.post()
        answer = self.feed.answer

        def answer_once_from_the_cache(headers):
            response = answer(headers)
            self.feed.hidden = 0
            return response

        self.feed.answer = answer_once_from_the_cache
        forged = b"<rss><channel><item><guid>forged</guid><title>No</title></item></channel></rss>"
        self.assertEqual(self.push(intent, body=forged), 202)
        self.wait_for_entries([self.feed])
        self.assertEqual([poll["status"] for poll in self.polls()], [200, 304, 200])
        self.assertNotIn((self.feed.url, "forged"), entry_names(self.cluster.run("events")))
        self.assert_promises_kept()

    def test_a_push_of_any_size_is_taken_and_counted(self):
        self.start()
        intent = self.take_lease()
        self.feed.post()
        self.assertEqual(self.push(intent, body=b" " * 30_000_000), 202)
        self.assert_promises_kept()
        self.assertEqual(self.counts(), {"leases": 1, "pushes": 1, "failures": 0})

    def flood(self, intent, until):
        def push_more():
            self.assertEqual({self.push(intent) for _ in range(5)}, {202})
            return until()

        wait_for("the polls that the pushes earn", push_more)

    # The auditor holds the polls of these two to the spacing that coalescing allows.
    def test_a_flood_that_brings_nothing_polls_no_more_often_than_min_interval(self):
        self.start()
        self.flood(self.take_lease(), until=lambda: len(self.polls()) > 4)
        self.assert_promises_kept()

    def test_a_flood_brings_an_entry_before_min_interval_with_one_poll(self):
        self.start(min_interval=HOUR)
        intent = self.take_lease()
        self.feed.post()
        self.flood(intent, until=lambda: len(self.delivered("entry")) == 2)
        deadline = time.monotonic() + 2
        self.flood(intent, until=lambda: time.monotonic() > deadline)
        self.assert_promises_kept()


class Refusals(WebSub):
    def test_no_hub_is_asked_at_a_guarded_address_or_against_its_robots_txt(self):
        self.start()
        outside = self.closing(publisher.Publisher(self.closing(Loopback()), self.journal, 1))
        guarded, forbidding = outside.origins[0], self.web.origins[2]
        self.web.resources[forbidding + "/robots.txt"] = publisher.robots(
            "User-agent: SereneReader\nDisallow: /\n")
        for number, origin in enumerate([guarded, forbidding]):
            self.subscribe(self.add_feed(f"{self.feed.url}{number}", origin + "/hub").url)
        wait_for("the refusal of the address", lambda: "blocked_address" in str(
            self.cluster.attempt("host", outside.hosts[0]).rows))
        wait_for("the hub's robots.txt", lambda: self.web.requests(forbidding + "/robots.txt"))

        self.assert_a_push_brings_an_entry(self.take_lease())
        self.assertEqual([row["url"] for row in self.web.requests()
                          if row["url"].startswith((guarded, forbidding))],
                         [forbidding + "/robots.txt"])
        self.assertEqual([row["url"] for row in self.cluster.run("feeds") if row["push"]],
                         [self.feed.url])
        self.assertEqual({row["status"] for row in self.cluster.run("feeds")}, {"active"})
        self.assert_promises_kept()

    def test_a_hubs_reason_is_shown(self):
        self.start()
        self.hub.refusal = "You may only subscribe to another topic"
        self.subscribe(self.feed.url)
        wait_for("the refusal", lambda: self.shown()["push_error"])
        self.assertIn("HTTP 400: " + self.hub.refusal, self.shown()["push_error"])
        self.assertEqual(self.counts()["failures"], 1)

    def test_websub_is_off_by_default(self):
        self.start(on=False)
        shown = self.subscribe(self.feed.url)
        self.assertEqual((shown["hubs"], shown["push"]), ([self.hub.url], None))
        since = time.time()
        self.call("refresh", [self.feed.url], self.feed.url)
        self.wait_for_polls([self.feed], since)
        self.assertIn(self.hub.push("/bot/websub/" + "0" * 34, self.feed), (404, 405))
        self.assertNotIn("WebSub", self.cluster.nodes[0].get_public("/bot")[1])
        self.assertEqual([row for row in self.web.requests()
                          if row["url"].startswith(self.web.origins[1])], [])
        self.assert_promises_kept()
