"""The serenebot executable as a user meets it: exit statuses, standard output, and files."""
import contextlib
import http.server
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
import unittest
import urllib.request
from pathlib import Path
from unittest import mock

SAMPLE = Path(__file__).resolve().parents[2] / "sample"
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class SampleSite(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=SAMPLE)

    def log_message(self, *_):
        pass

    def log_request(self, *_):
        self.server.paths.append(self.path)
        self.server.agents.add(self.headers["User-Agent"])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Program(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        if Path("/etc/serenebot/cluster.conf").exists():  # no test may reach its nodes
            (self.folder / "cluster.conf").touch()
        self.first_files = list(self.folder.iterdir())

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
        server.agents = self.agents = set()
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    def run_once(self, *sources, status=0):
        return self.serenebot("run", "--once", "--allow-network", "127.0.0.1", *sources,
                              status=status)

    @contextlib.contextmanager
    def running(self, *words):
        """Gives the first line that the command prints, and expects it to stop cleanly."""
        with subprocess.Popen([os.environ["SERENEBOT"], "--json", "--log-level=error", *words],
                              cwd=self.folder, stdout=subprocess.PIPE) as process:
            try:
                yield json.loads(process.stdout.readline())
            finally:
                process.terminate()
                process.communicate()
        self.assertEqual(process.returncode, 0)

    def set_variables(self, **variables):
        self.enterContext(mock.patch.dict(os.environ, {
            "SERENEBOT_" + name: value for name, value in variables.items()}))

    def test_a_node_needs_no_set_up_and_has_what_run_subscribed_to(self):
        site = self.serve_sample()
        self.assertEqual(self.refusal("feeds", status=3), "no_node")
        self.run_once(site + "/feed.xml")
        api = f"127.0.0.1:{free_port()}"
        self.set_variables(FETCH_ALLOW_NETWORKS="127.0.0.0/8,10.1.0.0/16", NODE_API=api)
        with self.running("node") as said:
            token = self.folder / "serenebot-data/secrets/api.token"
            self.assertEqual(said, {"status_page": f"http://{api}/", "token_file": str(token)})
            self.assertEqual([row["url"] for row in self.serenebot("feeds")], [site + "/feed.xml"])
            self.serenebot("unsubscribe", site + "/feed.xml")
            self.serenebot("subscribe", site + "/feed.xml?again")
            asking = urllib.request.Request(said["status_page"] + "v1/feeds", headers={
                "Authorization": "Bearer " + token.read_text().strip()})
            with direct.open(asking) as answer:
                self.assertEqual([row["url"] for row in json.load(answer)["feeds"]],
                                 [site + "/feed.xml?again"])
            (self.folder / "cluster.conf").write_text("[events]\nretention = '1d'")
            self.assertEqual(self.serenebot("reload"), [
                {"node": "local", "changed": ["[events] retention"], "needs_restart": []}])
        self.assertEqual(self.refusal("feeds", status=3), "no_node")

    def test_commands_reach_a_run_and_another_folder_can_have_its_own(self):
        feed = self.serve_sample() + "/feed.xml"
        (self.folder / "cluster.conf").write_text(
            f"[[node]]\nname = 'a'\naddress = '127.0.0.1:{free_port()}'\negress = '127.0.0.1'\n"
            "data = 'a'\n")
        with self.running("run", "--allow-network", "127.0.0.1", feed):
            self.assertTrue(self.run_once("--data", "elsewhere", feed))
            self.assertEqual([row["url"] for row in self.serenebot("feeds")], [feed])
        self.assertEqual(self.refusal("feeds", status=2), "bad_config", "the file counts again")

    def test_a_node_keeps_no_events_for_a_run_that_is_long_gone(self):
        feed = self.serve_sample() + "/feed.xml"
        self.run_once(feed)
        self.set_variables(FETCH_ALLOW_NETWORKS="127.0.0.1", NODE_API=f"127.0.0.1:{free_port()}")
        with self.running("node"):
            self.serenebot("subscribe", feed + "?later")
            time.sleep(2)
            self.assertEqual([row["name"] for row in self.serenebot("consumers")], ["run"])
        self.set_variables(EVENTS_RETENTION="1s")
        with self.running("node"):
            self.assertTrue(any(time.sleep(0.2) or not self.serenebot("consumers")
                                for _ in range(500)))

    def test_a_store_that_is_one_folder_off_is_not_taken_for_none(self):
        self.run_once(self.serve_sample() + "/feed.xml")
        self.assertEqual(self.refusal("run", "--data", "serenebot-data/store", status=2),
                         "bad_config")
        (self.folder / "cluster.conf").write_text(
            f"[[node]]\nname = 'a'\naddress = '127.0.0.1:{free_port()}'\negress = '127.0.0.1'\n"
            "data = 'serenebot-data'\n")
        [row] = self.serenebot("node", status=2)
        self.assertIn(f'data = "{self.folder}/serenebot-data/store"', row["error"]["message"])

    def test_a_file_needs_only_the_name_of_the_bot(self):
        feed = self.serve_sample() + "/feed.xml"
        text = "[bot]\nname = 'Mine'\nurl = 'https://mine.example/bot'"
        (self.folder / "bot.conf").write_text(text)
        self.assertTrue(self.run_once("--config", "bot.conf", feed))
        (self.folder / "bot.conf").rename(self.folder / "cluster.conf")
        self.assertEqual(self.run_once(feed), [], "it has the same data")
        self.serenebot("check", "--allow-network", "127.0.0.1", feed)
        self.assertEqual(self.agents, {"Mine/1.0 (+https://mine.example/bot)"})
        self.assertNotIn("note:", self.stderr)

    def test_a_node_listens_on_one_address_and_is_dialled_at_another(self):
        port = free_port()
        (self.folder / "cluster.conf").write_text(
            f"[[node]]\nname = 'a'\naddress = '192.0.2.1:{port}'\nlisten = '127.0.0.1:{port}'\n"
            f"api = '127.0.0.1:{free_port()}'\negress = '127.0.0.1'\ndata = 'a'\n")
        self.serenebot("init")
        with self.running("node"):
            self.set_variables(NODE_ADDRESS=f"127.0.0.1:{port}")
            self.assertEqual([row["up"] for row in self.serenebot("nodes")], [True])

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
        self.assertEqual(list(self.folder.iterdir()), self.first_files)

    def test_bad_arguments_create_nothing(self):
        self.assertEqual(self.refusal("run", "ftp://127.0.0.1/", status=1), "bad_url")
        self.assertEqual(self.refusal("run", "missing.opml", status=1), "bad_file")
        self.assertEqual(self.refusal("run", "--onse", status=2), "usage")
        self.assertEqual(self.refusal("init", "--config", "missing", status=2), "bad_config")
        self.assertEqual(self.refusal("node", "a", status=2), "usage")
        self.set_variables(FETCH_HOSTGAP="1s")
        self.assertEqual(self.refusal("node", status=2), "bad_config")
        self.assertEqual(list(self.folder.iterdir()), self.first_files)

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
