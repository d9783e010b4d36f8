"""The secrets of private feeds reach their publisher, and show nowhere else."""
import base64
import json
import time

from support import publisher
from support.process import wait_for
from support.scenario import Scenario

PASSWORD, TOKEN = "pebble-4417", "limpet-9082"
BASIC = base64.b64encode(f"member:{PASSWORD}".encode()).decode()


class PrivateFeeds(Scenario):
    def test_no_file_and_no_answer_holds_a_secret_and_a_takeover_keeps_it(self):
        web = self.make_publisher(2)
        cluster = self.make_cluster("abc")
        for node in cluster.nodes:
            node.command += ["--log-level", "debug"]
        cluster.start()
        guarded = web.add_feed(web.origins[0] + "/members")
        tokened = f"{web.origins[1]}/{TOKEN}/feed?key={TOKEN}"
        web.resources[tokened] = publisher.Response(
            body=b"<rss><channel><item><title>A</title><link>post</link></item></channel></rss>")
        public = web.add_feed(web.origins[1] + "/open?session=visible-nowhere")
        credentials = self.folder / "auth.json"
        credentials.write_text("\ufeff" + json.dumps({"username": "member", "password": PASSWORD}))
        [first] = cluster.run("subscribe", guarded.url, "--auth", credentials)
        credentials.unlink()
        status, second = cluster.nodes[0].ask("POST", "/v1/feeds",
                                              {"url": tokened, "private": True})
        self.assertEqual((status, second["private"]), (200, True))
        cluster.run("subscribe", public.url)

        cluster.node(first["node"]).kill()
        killed = time.time()
        wait_for("polls after the takeover", lambda: web.requests(guarded.url, since=killed + 1)
                 and web.requests(tokened, since=killed + 1))
        self.assertEqual({(row["url"], row["headers"].get("authorization"))
                          for row in web.requests()
                          if row["url"] == guarded.url or "authorization" in row["headers"]},
                         {(guarded.url, "Basic " + BASIC)})

        commands = [["feeds"], ["events"], ["export"], ["backup", self.folder / "copy"],
                    ["feed", second["url"]], *(["host", host] for host in web.hosts)]
        shown = json.dumps([cluster.attempt(*words).rows for words in commands])
        self.assertIn(second["url"], shown)
        files = [file for file in self.folder.rglob("*")
                 if file.is_file() and file != self.journal.path]
        logs = "".join(file.read_text() for file in self.folder.glob("?.log"))
        self.assertIn("/open?...", logs)
        self.assertNotIn("visible-nowhere", logs)
        for secret in (PASSWORD, TOKEN, BASIC):
            self.assertNotIn(secret, shown)
            self.assertEqual([file for file in files if holds(file, secret)], [])
        self.assertTrue(any(holds(file, second["url"]) for file in files if "etcd" in str(file)))


def holds(file, text):
    try:
        return text.encode() in file.read_bytes()
    except FileNotFoundError:
        return False
