"""The HTTP API of real nodes. Every answer is also held to the OpenAPI file."""
import json
import os
import re
import select
import subprocess
import unittest
from pathlib import Path

import contract
from harness import ICON, MARKUP, ROOT, Bot, answer_on, eventually, site

SHARDS = 256


class ApiTest(unittest.TestCase):
    def setUp(self):
        self.site = self.enterContext(site())
        self.feed = self.site + "/feed.xml"
        self.succeeded = set()

    def start(self, *arguments, **options):
        self.bot = self.enterContext(Bot(*arguments, **options)).start()

    def call(self, method, path, body=None, expect=200, **query):
        self.answer = self.bot.request(method, path, body, **query)
        self.assertEqual(self.answer.status, expect, self.answer.body)
        if path.startswith("/mirror/"):
            path = "/mirror/{url}"
        contract.check(method, path, self.answer)
        if expect == 200:
            self.succeeded.add((method, path))
        return self.answer.body

    def get(self, path, **query):
        return self.call("GET", path, **query)

    def post(self, path, body=None, **query):
        return self.call("POST", path, body, **query)

    def subscribe_and_settle(self):
        """Gives the feed's events, once its image and icon have come too."""
        self.post("/v1/feeds", {"url": self.feed})
        eventually(lambda: {"image", "icon"} <= {
            event["type"] for event in self.get("/v1/events")["events"]})
        return self.get("/v1/events")["events"]


class Description(unittest.TestCase):
    def test_the_openapi_file_is_what_the_declarations_give(self):
        built = Path(os.environ["SERENEBOT"]).with_name("openapi.json")
        self.assertTrue(contract.DOCUMENT == json.loads(built.read_text()), "run ./dev reference")


class Cluster(ApiTest):
    maxDiff = None

    def test_every_operation_answers_as_documented(self):
        self.start("abc")
        eventually(self.shards_have_settled)
        offered = {(each["method"], each["path"]): each["parameters"]
                   for each in self.get("/v1")["operations"]}
        documented = {route: contract.parameters_of(*route)
                      for route in contract.OPERATIONS if route[1].startswith("/v1/")}
        self.assertEqual({route: {each["name"]: each["required"] for each in parameters}
                          for route, parameters in offered.items()}, documented)
        self.use_a_feed()
        self.use_consumers()
        self.use_lists()
        self.use_hosts()
        self.use_the_cluster()
        self.assertEqual(self.succeeded, set(contract.OPERATIONS))

    def shards_have_settled(self):
        """`up` returns once each node has some shards, while more may be on their way to it."""
        nodes = self.get("/v1/nodes")["nodes"]
        shares = [node["shards"] for node in nodes]
        copies = sum(node["standby_shards"] for node in nodes)
        return sum(shares) == copies == SHARDS and min(shares) >= 0.7 * SHARDS / len(nodes)

    def use_a_feed(self):
        self.assertFalse(self.get("/v1/preview", url=self.site + "/other.xml")["from_store"])
        self.subscribe_and_settle()
        self.assertEqual(self.get("/v1/feed", url=self.feed)["title"], MARKUP)
        self.assertEqual(len(self.get("/v1/entries", url=self.feed)["entries"]), 2)
        self.assertEqual(self.get("/v1/page", url=self.site + "/first.html")["status"], "found")
        self.assertEqual(self.get("/v1/icon", url=self.feed)["size"], len(ICON))
        self.assertEqual(self.get("/v1/icon/bytes", url=self.feed), ICON)
        self.post("/v1/refresh", {"url": self.feed})
        changed = self.call("PATCH", "/v1/feed", {"url": self.feed, "priority": "high"})
        self.assertEqual(changed["priority"], "high")
        self.post("/v1/capture", {"url": self.feed})
        self.post("/v1/refresh", {"url": self.feed})
        eventually(lambda: self.get("/v1/responses", url=self.feed)["responses"])
        self.get("/v1/forecast", url=self.feed)
        eventually(lambda: b"First" in self.get("/mirror/" + self.feed))

    def use_consumers(self):
        page = self.get("/v1/events", consumer="app")
        self.assertEqual(self.get("/v1/events", consumer="app"), page)
        self.assertEqual(self.get("/v1/events", after=page["receipt"])["events"], [])
        self.post("/v1/events/ack", {"consumer": "app", "receipt": page["receipt"]})
        self.assertEqual(self.get("/v1/events", consumer="app", wait=0.3)["events"], [])
        self.post("/v1/consumers/seek", {"name": "app", "time": "1h"})
        self.assertEqual(self.get("/v1/consumers")["consumers"][0]["lag"], len(page["events"]))
        self.call("DELETE", "/v1/consumers", name="app")

    def use_lists(self):
        urls = [f"{self.site}/{number}.xml" for number in range(4)] + [self.feed]
        totals = self.post("/v1/import", ("\ufeff" + "\r\n".join(urls + ["ftp://x/"])).encode())
        self.assertEqual((totals["added"], totals["already"], totals["rejected"]), (4, 1, 1))
        self.assertEqual(totals["feeds"][-1]["line"], 6)
        self.assertEqual([line["result"] for line in totals["feeds"]],
                         ["added"] * 4 + ["already", "rejected"])
        listed, cursor = [], ""
        while cursor is not None:
            page = self.get("/v1/feeds", limit=2, after=cursor)
            self.assertLessEqual(len(page["feeds"]), 2)
            listed, cursor = listed + [feed["url"] for feed in page["feeds"]], page["cursor"]
        self.assertCountEqual(listed, urls)
        self.assertCountEqual(self.get("/v1/export", format="urls").decode().split(), urls)
        opml = self.get("/v1/export")
        self.call("DELETE", "/v1/feeds", url=urls[0])
        self.assertEqual(self.post("/v1/unsubscribe", "\n".join(urls[:2]).encode()),
                         {"removed": 1, "not_subscribed": 1, "rejected": 0})
        self.assertEqual(self.post("/v1/import", opml)["added"], 2)
        lines = self.get("/v1/export", format="jsonl")
        self.assertEqual(self.post("/v1/import", lines)["already"], 5)
        [line] = self.post("/v1/import", f"""<opml><body><outline text="A"><outline text="B">
            <outline text="C" xmlUrl="{urls[0]}#top"/></outline></outline></body></opml>
            """.encode())["feeds"]
        self.assertEqual((line["url"], line["title"], line["folder"]), (urls[0], "C", "A/B"))

    def use_hosts(self):
        self.assertRegex(self.post("/v1/pause", {"host": "127.0.0.1"})["paused_until"], "^9999")
        self.post("/v1/feeds", {"url": self.site + "/new.xml"}, expect=409)
        self.assertIn("paused", self.get("/v1/feed", url=self.feed)["waiting_for"])
        self.assertEqual(len(self.get("/v1/stats")["paused_hosts"]), 1)
        self.assertEqual(self.get("/v1/host", host="127.0.0.1")["robots"][0]["rules"], 1)
        self.post("/v1/resume", {"host": "127.0.0.1"})
        self.post("/v1/pace", {"host": "127.0.0.1", "gap": "100ms"})
        self.assertIsNone(self.get("/v1/hosts")["hosts"][0]["paused_until"])

    def use_the_cluster(self):
        self.assertEqual(self.get("/v1/losses")["losses"], [])
        self.assertEqual(self.call("DELETE", "/v1/losses")["shards"], 0)
        self.get("/healthz")
        self.get("/readyz")
        self.assertNotIn(b'node="b"', self.get("/metrics"))
        self.assertEqual({row["node"] for row in self.get("/v1/actors")["actors"]}, set("abc"))
        self.assertEqual(self.post("/v1/keys/rotate"), self.get("/v1/keys"))
        copies = self.post("/v1/backup", {"dir": str(self.bot.folder / "copy")})["backup"]
        self.assertEqual(len(copies), 3)
        self.post("/v1/wait")
        self.post("/v1/undrain", {"name": "b"})
        self.assertEqual(len(self.post("/v1/log-level", {"level": "info"})["levels"]), 3)
        self.get("/v1/settings")
        self.assertEqual(len(self.post("/v1/reload")["reloads"]), 3)
        self.post("/v1/tokens", {"name": "support", "scope": "read"})
        self.assertEqual(len(self.get("/v1/tokens")["tokens"]), 1)
        self.call("DELETE", "/v1/tokens", name="support")
        self.assertEqual(self.post("/v1/drain", {"name": "c"})["shards"], 0)
        self.bot.cluster.node("c").kill()
        self.assertIn("node c", self.get("/v1/stats")["warnings"][0])
        self.assertEqual([node["up"] for node in self.get("/v1/nodes")["nodes"]].count(False), 1)


class OneNode(ApiTest):
    def test_everything_under_v1_needs_the_token(self):
        self.start()
        token = self.bot.token
        for wrong in ("", "Bearer", f"Bearer {token[:-1]}", f"Bearer {token}x", f"Basic {token}"):
            for (method, path), operation in contract.OPERATIONS.items():
                is_open = operation.get("security") == []
                self.call(method, path, headers={"Authorization": wrong},
                          expect=200 if is_open else 401)
        self.assertEqual(self.bot.request("GET", "/", headers={}).status, 401)
        self.assertEqual(self.bot.request("GET", "/").status, 200)
        self.get("/v1/stats", headers={"authorization": f"bearer  {token}"})

    def test_a_mistake_is_named_and_changes_nothing(self):
        self.start()
        for body, status, words in [
            ("{", 400, "not a JSON object"),
            ("[" * 60_000, 400, "not a JSON object"),
            ({}, 400, "url is missing"),
            ({"url": 7}, 400, "must be a string"),
            ({"ulr": self.feed}, 400, "url"),
            ({"url": "x" * 70_000}, 400, "limit"),
            ({"url": "ftp://127.0.0.1/"}, 400, "bad_url"),
            ({"url": self.site + "/first.html"}, 422, self.feed),
            ({"url": self.site + "/private/feed.xml"}, 422, "robots_disallowed"),
            ({"url": self.site + "/missing"}, 422, "feed_not_found"),
            ({"url": self.site + "/status/500/"}, 502, "500"),
        ]:
            self.assertIn(words, str(self.post("/v1/feeds", body, expect=status)["error"]))
        self.get("/v1/feed", url=self.feed, expect=404)
        self.get("/v1/host", host=b"caf\xe9", expect=400)
        self.get("/v1/feeds", limit=0, expect=400)
        self.get("/v1/feeds", after="!", expect=400)
        self.get("/v1/events", wait=-1, expect=400)
        self.post("/v1/events/ack", {"consumer": "app", "receipt": "made-up"}, expect=400)
        self.post("/v1/import", "<html><p>No list</p></html>", expect=400)
        self.post("/v1/import", headers={"Content-Length": "4000001"}, expect=413)
        self.assertEqual(self.bot.request("GET", "/v1/caf%E9").status, 404)
        self.assertEqual(self.bot.request("GET", "/v1/pause").headers["Allow"], "POST")
        self.assertEqual(self.get("/v1/feeds"), {"feeds": [], "cursor": None})

    def fill_the_waiting_room(self):
        """Sends one request too many, and gives those that were let in."""
        waiting = {each.sock: each for each in
                   (self.bot.send("GET", "/v1/events", wait=60) for _ in range(65))}
        [refused], _, _ = select.select(waiting, [], [], 120)
        answer = answer_on(waiting.pop(refused))
        self.assertEqual((answer.status, answer.headers["Retry-After"]), (429, "1"))
        return waiting.values()

    def test_waiters_are_bounded_and_an_event_wakes_them_all(self):
        self.start()
        waiting = self.fill_the_waiting_room()
        self.post("/v1/feeds", {"url": self.feed})
        for connection in waiting:
            self.assertNotEqual(answer_on(connection).body["events"], [])

    def test_waiters_do_not_hold_up_a_stop(self):
        self.start()
        for connection in self.fill_the_waiting_room():
            self.addCleanup(connection.close)
        self.bot.node.child.terminate()
        self.assertEqual(self.bot.node.child.wait(45), 0)

    def test_a_backup_of_a_live_node_restores_feeds_events_and_offsets(self):
        self.start()
        events = self.subscribe_and_settle()
        first = self.get("/v1/events", consumer="app", limit=1)
        self.post("/v1/events/ack", {"consumer": "app", "receipt": first["receipt"]})
        feed = self.get("/v1/feed", url=self.feed)
        self.post("/v1/backup", {"dir": str(self.bot.folder / "copy")})
        self.call("DELETE", "/v1/feeds", url=self.feed)
        self.bot.node.stop()

        self.bot.node.data = self.bot.folder / "copy/a"
        self.bot.start()
        self.assertEqual(self.get("/v1/feed", url=self.feed), feed)
        self.assertEqual(self.get("/v1/events", consumer="app")["events"], events[1:])

    def test_metrics_pass_promtool_and_have_what_the_alerts_need(self):
        self.start()
        self.subscribe_and_settle()
        self.get("/v1/events", consumer="app")
        metrics = self.get("/metrics").decode()
        subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True, check=True)
        self.assertIn('serenebot_entries_total{node="a"} 2\n', metrics)
        self.assertNotIn("127.0.0.1", metrics)
        needed = set(re.findall(r"serenebot_\w+", (ROOT / "packaging/alerts.yml").read_text()))
        self.assertLessEqual(needed, set(re.findall(r"^\w+", metrics, re.MULTILINE)))

    def test_a_node_at_its_disk_budget_is_alive_but_not_ready(self):
        self.start(events={"disk_budget": "100B"})
        self.get("/readyz")
        self.post("/v1/feeds", {"url": self.feed})
        self.get("/readyz", expect=503)
        self.get("/healthz")
        self.assertIn(b'serenebot_ready{node="a"} 0\n', self.get("/metrics"))


if __name__ == "__main__":
    unittest.main()
