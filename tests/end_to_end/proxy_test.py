"""The public pages and WebSub's callback, behind the nginx configuration in the docs."""
import base64
import contextlib
import hashlib
import http.client
import json
import re
import signal
import ssl
from pathlib import Path

from support.cluster import KEY_DIRECTORY
from support.hub import Hub
from support.nginx import start_nginx
from support.scenario import Scenario

DOCS = Path(__file__).resolve().parents[2] / "docs"
CLIENT_PATIENCE = 40  # seconds; less than nginx waits for a node by default
# Like many sites, it compresses what it can and hides files that start with a dot.
SITE = r"""
  listen {listen} ssl;
  ssl_certificate site.pem;
  ssl_certificate_key site.key;
  gzip on;
  gzip_types *;
  location ~ /\. {{ return 403; }}
  location / {{ return 200 "the site"; }}
"""


def documented(page, pattern):
    [found] = re.findall(pattern, (DOCS / page).read_text(), re.DOTALL)
    return found


class Proxy(Scenario):
    def start(self, names):
        self.endpoint = self.loopback.endpoint()
        path = documented("configuration.md", r"`callback_url` \|[^\n]*?`https://[^/]+(/[^`]*)`")
        cluster = self.make_cluster(names)
        cluster.sections["websub"] = {"callback_url": f"https://{self.endpoint}{path}"}
        cluster.sections["fetch"]["max_interval"] = "1h"
        cluster.start()

    def start_nginx(self, upstreams):
        """Only the nodes' addresses and the site's own lines differ from the docs."""
        block = documented("cluster.md", r"```nginx\n(.*?)```")
        addresses = iter(upstreams)
        block, count = re.subn(r"(?<=server )[\d.]+:\d+", lambda _: next(addresses), block)
        self.assertEqual(count, len(upstreams))
        block, count = re.subn(r"# \.\.\..*", lambda _: SITE.format(listen=self.endpoint), block)
        self.assertEqual(count, 1)
        start_nginx(self, self.endpoint, block)

    def connect(self):
        trust = ssl.create_default_context(cafile=self.folder / "site.pem")
        return http.client.HTTPSConnection(self.endpoint, timeout=CLIENT_PATIENCE, context=trust)

    def get(self, path, headers=None, expect=200):
        with contextlib.closing(self.connect()) as connection:
            connection.request("GET", path, headers=headers or {})
            response = connection.getresponse()
            self.assertEqual(response.status, expect, path)
            return response.headers, response.read()

    def take_lease(self):
        """The feed's max-age puts its scheduled poll an hour off, so only a push can bring one."""
        self.follow_events()
        web = self.make_publisher(2)
        self.hub = Hub(web.origins[1] + "/hub", self.journal, node=None)
        self.hub.connect = self.connect
        web.resources[self.hub.url] = self.hub
        self.feed = web.add_feed(web.origins[0] + "/feed?a=1&b=%2B")
        self.feed.hub = self.hub.url
        self.feed.headers["Cache-Control"] = "max-age=3600"
        self.subscribe(self.feed.url)
        intent = self.hub.next_intent()
        self.assertTrue(self.hub.verify(intent))
        self.assertEqual(self.cluster.run("feed", self.feed.url)[0]["push"]["hub"], self.hub.url)
        return intent.callback

    def assert_a_push_brings_an_entry(self, callback, **options):
        self.feed.post()
        self.assertEqual(self.hub.push(callback, self.feed, **options), 202)
        self.wait_for_entries([self.feed])

    def test_the_public_pages_arrive_unchanged_while_two_nodes_are_down(self):
        self.start("a")
        [node] = self.cluster.nodes
        self.start_nginx([self.loopback.endpoint(), self.loopback.endpoint(), node.public])

        self.assertEqual(self.get("/bot")[1].decode(), node.get_public("/bot")[1])
        self.assertEqual(self.get("/bot?lang=ja")[0]["Content-Language"], "ja")
        self.assertEqual(self.get("/bot", {"Accept-Language": "es"})[0]["Content-Language"], "es")

        headers, body = self.get("/bot/ips.json")
        self.assertEqual(json.loads(body)["prefixes"], [{"ipv4Prefix": node.egress + "/32"}])
        self.get("/bot/ips.json", {"If-None-Match": headers["ETag"]}, expect=304)

        headers, body = self.get(KEY_DIRECTORY, {"Accept-Encoding": "gzip"})
        digest = base64.b64encode(hashlib.sha256(body).digest()).decode()
        self.assertEqual(headers["Content-Digest"], f"sha-256=:{digest}:")
        own_headers, own_body = node.get_public(KEY_DIRECTORY)
        self.assertEqual(body.decode(), own_body)
        self.assertEqual(headers["Content-Type"], own_headers["Content-Type"])
        for name in ["Signature", "Signature-Input"]:
            self.assertRegex(headers[name], "^binding0=")

        for path in ["/", "/bottle", "/metrics"]:
            self.assertEqual(self.get(path)[1], b"the site")

    def test_a_hub_verifies_a_lease_and_pushes_as_much_as_the_docs_allow(self):
        self.start("a")
        self.start_nginx([self.cluster.nodes[0].public] * 3)
        callback = self.take_lease()
        megabytes = int(documented("behaviour.md", r"even if it has up to (\d+) MB"))
        self.assert_a_push_brings_an_entry(callback, body=b" " * megabytes * 1_000_000)
        wrong_token = callback[:-1] + ("1" if callback.endswith("0") else "0")
        self.assertEqual(self.hub.push(wrong_token, self.feed), 410)

    def test_no_push_is_refused_while_a_node_is_frozen(self):
        self.start("abc")
        self.start_nginx([node.public for node in self.cluster.nodes])
        callback = self.take_lease()
        owner = self.cluster.node(self.cluster.run("feed", self.feed.url)[0]["node"])
        frozen = self.cluster.others(owner)[0]
        frozen.signal(signal.SIGSTOP)
        for _ in self.cluster.nodes:  # nginx takes them in turn
            self.assertEqual(self.hub.push(callback, self.feed), 202)
        frozen.signal(signal.SIGCONT)
        self.assertIn("upstream timed out", (self.folder / "nginx.log").read_text())
