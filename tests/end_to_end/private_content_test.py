"""Who can read what a private feed's publisher wrote, and until when."""
import contextlib
import http.client
import json
import urllib.parse

from support import publisher
from support.process import PATIENCE, wait_for
from support.scenario import Scenario, entry_names

# Every word and link of the private feed has it.
MARK = "anemone"


def marked_feed(*numbers):
    items = "".join(f"<item><guid isPermaLink='false'>{MARK}-{number}</guid><title>{MARK}</title>"
                    f"<link>/{MARK}/{number}</link></item>" for number in numbers)
    return publisher.Response(body=(
        f"<rss><channel><title>{MARK}</title><description>{MARK}</description><link>/{MARK}</link>"
        f"<image><url>/{MARK}.svg</url></image>{items}</channel></rss>").encode())


class PrivateContent(Scenario):
    def setUp(self):
        super().setUp()
        self.web = web = self.make_publisher(1)
        [self.node] = self.make_cluster("a").nodes
        self.cluster.start()
        [origin] = web.origins
        self.url = origin + "/members"
        self.article = f"{origin}/{MARK}/1"
        web.resources[self.url] = marked_feed(1)
        web.resources[self.article] = publisher.page(f"{origin}/{MARK}.png")
        web.resources[f"{origin}/{MARK}.svg"] = publisher.icon()
        self.public = web.add_feed(origin + "/open")

    def get(self, path, **query):
        status, answer = self.node.ask("GET", path, **query)
        self.assertEqual(status, 200, answer)
        return answer

    def subscribe_privately(self):
        status, feed = self.node.ask("POST", "/v1/feeds",
                                     {"url": self.url, "auth": {"bearer": "pebble"}})
        self.assertEqual(status, 200, feed)
        wait_for("its image and icon", lambda: {"image", "icon"} <= {
            event["type"] for event in self.get("/v1/events")["events"]
            if event["feed_url"] == feed["url"]})
        return feed["url"]

    def get_with(self, token, path, **query):
        with contextlib.closing(http.client.HTTPConnection(self.node.api, timeout=PATIENCE)) as api:
            api.request("GET", f"{path}?{urllib.parse.urlencode(query)}",
                        headers={"Authorization": f"Bearer {token}"})
            response = api.getresponse()
            return response.status, response.read().decode()

    def test_a_read_token_sees_the_state_and_no_content(self):
        name = self.subscribe_privately()
        feed = self.web.resources[self.url]
        feed.body = feed.body.replace(b"</description>", b" again</description>")
        wait_for("its change", lambda: any(event["type"] == "feed"
                                           for event in self.get("/v1/events")["events"]))
        self.subscribe(self.public.url)
        read, app = (self.cluster.run("tokens", "add", scope, "--scope", scope)[0]["token"]
                     for scope in ("read", "app"))
        values = {"url": [name, self.article], "host": self.web.hosts,
                  "format": ["opml", "urls", "jsonl"]}
        requests = []
        for operation in self.get("/v1")["operations"]:
            if operation["method"] == "GET" and operation["scope"] == "read":
                requests.append((operation["path"], {}))
                requests += [(operation["path"], {each["name"]: value})
                             for each in operation["parameters"]
                             for value in values.get(each["name"], [])]
        leaks = [(path, query) for path, query in requests
                 if (answer := self.get_with(read, path, **query))[0] == 200 and MARK in answer[1]]
        self.assertEqual(leaks, [])

        for path, url in [("/v1/entries", name), ("/v1/icon", name), ("/v1/icon/bytes", name),
                          ("/v1/page", self.article)]:
            statuses = [self.get_with(token, path, url=url)[0] for token in (read, app)]
            self.assertEqual(statuses, [403, 200], path)
        self.assertIn(MARK, self.get_with(app, "/v1/events")[1])
        feed = json.loads(self.get_with(read, "/v1/feed", url=name)[1])
        self.assertEqual((feed["status"], feed["private"], feed["title"]), ("active", True, None))
        self.assertIn("Entry 1", self.get_with(read, "/v1/entries", url=self.public.url)[1])

        events, receipt = [], ""
        while (page := json.loads(
                self.get_with(read, "/v1/events", limit=1, after=receipt)[1]))["events"]:
            events += page["events"]
            receipt = page["receipt"]
        self.assertEqual(entry_names(events), [(self.public.url, "entry-1")])
        self.assertEqual({event["type"] for event in events if event["feed_url"] == name}, {"feed"})

    def test_the_events_of_an_unsubscribed_one_cannot_be_read_again(self):
        self.subscribe(self.public.url)
        page = self.get("/v1/events", consumer="app")
        self.node.ask("POST", "/v1/events/ack", {"consumer": "app", "receipt": page["receipt"]})
        name = self.subscribe_privately()
        self.cluster.run("unsubscribe", name)
        self.assertNotIn(name, json.dumps(self.get("/v1/events")))
        self.assertEqual(self.get("/v1/events", consumer="app")["events"], [])
        self.assertEqual(self.cluster.run("consumers")[0]["lag"], 0)

        self.web.resources[self.url] = marked_feed(2)
        self.web.resources[f"{self.web.origins[0]}/{MARK}/2"] = publisher.page("/2.png")
        self.assertEqual(self.subscribe_privately(), name)
        self.cluster.run("unsubscribe", self.public.url)
        self.cluster.run("consumers", "seek", "app", "1h")
        self.assertEqual(entry_names(self.get("/v1/events", consumer="app")["events"]),
                         [(self.public.url, "entry-1"), (name, f"{MARK}-2")])
