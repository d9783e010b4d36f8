"""The serenebot executable as a user meets it: exit statuses, standard output, and files."""
import http.server
import json
import os
import socket
import subprocess
import tempfile
import threading
import unittest
from pathlib import Path

SAMPLE = Path(__file__).resolve().parents[2] / "sample"


class SampleSite(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=SAMPLE)

    def log_message(self, *_):
        pass

    def log_request(self, *_):
        self.server.paths.append(self.path)


class Program(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def serenebot(self, *words, status=0):
        done = subprocess.run([os.environ["SERENEBOT"], "--json", *words], cwd=self.folder,
                              capture_output=True, text=True, timeout=120)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.stderr = done.stderr
        return [json.loads(line) for line in done.stdout.splitlines()]

    def refusal(self, *words, status):
        [row] = self.serenebot(*words, status=status)
        return row["error"]["code"]

    def serve_sample(self):
        server = self.enterContext(http.server.ThreadingHTTPServer(("127.0.0.1", 0), SampleSite))
        server.paths = self.requested = []
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def run_once(self, *sources, status=0):
        return self.serenebot("run", "--once", "--allow-network", "127.0.0.1", *sources,
                              status=status)

    def test_run_prints_each_event_once_and_p2_fetches_nothing_else(self):
        feed = self.serve_sample() + "/feed.xml"
        types = [event["type"] for event in self.run_once(feed) if event["type"] != "feed"]
        self.assertCountEqual(types, ["entry", "entry", "entry", "image", "icon"])
        self.assertEqual(self.run_once(feed), [])
        self.assertCountEqual(self.requested,
                              ["/robots.txt", "/feed.xml", "/icon.svg", "/posts/limpets.html"])

    def test_run_imports_a_list_and_names_what_fails(self):
        site = self.serve_sample()
        (self.folder / "feeds.txt").write_text(f"\ufeff{site}/feed.xml\r\n\r\nftp://x/\r\n")
        rows = self.run_once("feeds.txt", site + "/posts/limpets.html", status=1)
        self.assertEqual([row["error"]["code"] for row in rows if "error" in row], ["not_a_feed"])
        self.assertEqual(sum(row.get("type") == "entry" for row in rows), 3)
        self.assertIn("feeds.txt, line 3", self.stderr)

    def test_check_gives_one_verdict(self):
        site = self.serve_sample()
        check = ("check", "--allow-network", "127.0.0.1")
        [fit] = self.serenebot(*check, site + "/feed.xml")
        self.assertEqual((fit["fit"], fit["entries"]), (True, 3))
        self.assertEqual(self.refusal(*check, site + "/missing.xml", status=1), "http_error")

    def test_bad_arguments_create_nothing(self):
        self.assertEqual(self.refusal("run", "ftp://127.0.0.1/", status=1), "bad_url")
        self.assertEqual(self.refusal("run", "missing.opml", status=1), "bad_file")
        self.assertEqual(self.refusal("run", "--onse", status=2), "usage")
        self.assertEqual(self.refusal("init", "--config", "missing", status=2), "bad_config")
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_init_never_overwrites_and_no_node_is_status_3(self):
        closed = self.enterContext(socket.socket())
        closed.bind(("127.0.0.1", 0))
        (self.folder / "cluster.conf").write_text(
            f"[[node]]\nname = 'a'\naddress = '127.0.0.1:{closed.getsockname()[1]}'\n"
            "egress = '127.0.0.1'\ndata = 'a'\n")
        self.assertIn(str(self.folder / "secrets/api.token"), self.serenebot("init")[0]["created"])
        self.assertEqual(self.serenebot("init")[0]["created"], [])
        self.assertEqual(self.refusal("stats", status=3), "no_node")
        self.assertEqual(self.refusal("stats", "--node", "b", status=2), "usage")

    def test_inspect_goes_on_after_a_bad_file(self):
        bad, good = self.serenebot("inspect", "feed", SAMPLE / "robots.txt", SAMPLE / "feed.xml",
                                   "--url", "https://a.example/feed", status=1)
        self.assertEqual(bad["error"]["code"], "not_a_feed")
        self.assertEqual(good["entries"][1]["title"], "Anemones & their lodgers")

    def test_inspect_p12_a_wildcard_disallow_stops_pages_but_not_feeds(self):
        rows = self.serenebot("inspect", "robots", SAMPLE / "robots.txt",
                              "--url", "https://a.example/members/feed")
        self.assertEqual(rows, [{"allowed": False, "feed_allowed": True, "crawl_delay": 1}])


if __name__ == "__main__":
    unittest.main()
