"""What an operator does and reads from the command line, on a good day and on a bad one."""
import os
import re
import subprocess
import time

from support.process import PATIENCE, wait_for
from support.publisher import Response, redirect
from support.scenario import Scenario


class Steered(Scenario):
    names = "a"

    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(9)
        self.node = self.make_cluster(self.names).nodes[0]
        self.cluster.start()
        self.feeds = [self.web.add_feed(origin + "/feed") for origin in self.web.origins]
        self.import_feeds([feed.url for feed in self.feeds])
        self.wait_for_polls(self.feeds, 0)

    def text_of(self, *words):
        """What a person sees."""
        done = subprocess.run([self.cluster.program, "--config", self.cluster.config, *words],
                              text=True, capture_output=True, timeout=PATIENCE)
        return done.stdout + done.stderr


class ThreeNodes(Steered):
    names = "abc"

    def test_pause_all_stops_every_host_through_a_takeover_and_spares_their_own_pauses(self):
        cluster, (own, *others) = self.cluster, self.feeds
        cluster.run("pause", self.web.hosts[0])
        self.assertIn("Every host is paused", self.text_of("pause", "--all"))
        paused = time.time()
        cluster.node("c").kill()
        cluster.wait_until_settled(cluster.nodes[:2])
        self.assertRegex(cluster.run("stats")[0]["all_paused_until"], "^9999")
        self.assertCountEqual([row["host"] for row in cluster.run("hosts")], self.web.hosts)
        self.assertEqual({row["waiting_for"] for row in cluster.run("feeds")},
                         {"its host, which is paused: an operator paused " + whom
                          for whom in ("it", "every host")})
        self.assertIn("stays paused because an operator paused every host",
                      self.text_of("pause", self.web.hosts[0], "--for", "1h"))
        self.assertEqual(self.web.requests(since=paused + 1), [])
        cluster.run("resume", "--all")
        self.wait_for_polls(others, paused + 1)
        self.assertEqual(self.web.requests(own.url, since=paused + 1), [])
        self.assertIsNone(cluster.run("stats")[0]["all_paused_until"])

    def test_a_drain_is_undone_and_each_node_tells_its_settings(self):
        cluster = self.cluster
        cluster.run("drain", "b")
        cluster.run("undrain", "b")
        cluster.wait_until_settled()
        self.assertEqual([row["draining"] for row in cluster.run("nodes")], [False] * 3)
        cluster.run("log-level", "debug")
        settings = {(row["name"], row["value"]): row["nodes"] for row in cluster.run("settings")}
        self.assertEqual(settings["[fetch] host_gap", "250ms"], list("abc"))
        self.assertEqual(settings["log-level", "debug"], list("abc"))
        # The hosts' addresses differ from run to run, so any one node may have none of them.
        wait_for("a request in a log",
                 lambda: any("request purpose=" in node.log() for node in cluster.nodes))
        self.assertEqual([(row["node"], row["kind"]) for row in
                          cluster.run("actors", "--kind", "janitor", "--on", "b")],
                         [("b", "janitor")])
        self.assertEqual(len(self.text_of("reload").splitlines()), 4)
        cluster.run("log-level", "error")
        self.assertIn('log_level_changed level="error"', self.node.log())

    def test_only_a_dead_node_is_blamed_and_a_partial_backup_says_what_it_wrote(self):
        self.cluster.node("c").kill()
        blamed = set()

        def has_recovered():
            warnings = self.node.ask("GET", "/v1/feeds")[1].get("warnings", [])
            blamed.update(re.findall(r"\(node (.*?)\)", " ".join(warnings)))
            return not warnings

        wait_for("the takeover", has_recovered)
        self.assertEqual(blamed, {"c"})
        for command in "nodes", "top":
            lines = self.text_of(command).splitlines()
            self.assertLessEqual(max(map(len, lines)), 80, "\n".join(lines))
            self.assertIn("  node c is out of reach", lines)
        self.assertIn(f"only {self.folder}/copy/a on node a and {self.folder}/copy/b on node b",
                      self.text_of("backup", self.folder / "copy"))


class OneNode(Steered):
    def test_changes_from_the_shell_are_logged_without_secrets_and_tokens_tell_their_use(self):
        token = self.cluster.run("tokens", "add", "support", "--scope", "read")[0]["token"]
        self.assertIsNone(self.cluster.run("tokens")[0]["last_used_at"])
        self.cluster.run("pause", self.web.hosts[0])
        self.assertRegex(self.node.log(), r'shell_change command="tokens add" .*name="support"')
        self.assertRegex(self.node.log(), f'shell_change command="pause" .*"{self.web.hosts[0]}"')
        self.assertNotIn(token, self.node.log())
        self.assertEqual(self.node.ask("GET", "/v1/stats", token=token)[0], 200)
        self.node.kill()
        self.cluster.start()
        self.assertIsNotNone(self.cluster.run("tokens")[0]["last_used_at"])

    def test_api_token_is_rotated_as_the_manual_says(self):
        old = (self.cluster.secrets / "api.token").read_text().strip()
        (self.cluster.secrets / "api.token").unlink()
        self.cluster.run("init")
        self.node.stop()
        self.cluster.start()
        self.assertEqual(self.node.ask("GET", "/v1/stats", token=old)[0], 401)
        self.assertEqual(self.node.ask("GET", "/v1/stats")[0], 200)

    def test_a_slip_gets_help(self):
        self.assertIn("no feed is polled at localhost", self.text_of("pause", "localhost"))
        self.assertEqual(self.cluster.run("host", "localhost")[0]["host"], "localhost")
        self.assertNotIn("warning", self.text_of("pause", self.web.hosts[8]))
        url = self.feeds[0].url
        self.assertIn("did you mean " + url, self.text_of("feed", url.replace("http", "https")))
        old, new = self.web.origins[1] + "/old", self.web.add_feed(self.web.origins[2] + "/new").url
        self.web.resources[old] = redirect(new)
        self.web.resources[old].status = 301
        self.subscribe(old)
        self.assertIn("did you mean " + old, self.text_of("feed", new))
        self.assertEqual({row["feed_url"] for row in self.cluster.run("events", "--feed", old)},
                         {old})
        self.assertEqual(len(self.cluster.run("events", "--feed", old, "--limit", "1")), 1)
        self.assertIn('"feeds"', self.text_of("list"))
        self.assertIn("write --all", self.text_of("pause", "all"))
        with self.cluster.config.open("a") as config:
            config.write('[[host_group]]\nsufix = "a.test"\n[fech]\nhost_gap = 2s\n')
        self.cluster.run("resume", "localhost")

    def test_a_publishers_lasting_refusals_have_codes_of_their_own(self):
        for number, (status, code) in enumerate([(401, "unauthorized"), (403, "forbidden"),
                                                 (404, "not_found"), (410, "gone")]):
            url = f"{self.web.origins[number]}/refused"
            self.web.resources[url] = Response(status)
            given, answer = self.node.ask("POST", "/v1/feeds", {"url": url})
            self.assertEqual((given, answer["error"]["code"]), (422, "feed_" + code))
        self.import_feeds([url])
        wait_for("its poll", lambda: self.cluster.run("feed", url)[0]["last_error"])
        self.assertRegex(self.text_of("feed", url), "http_error: the server answered HTTP 410\n")


class FirstSight(Scenario):
    def test_run_sums_up_a_long_list_and_ends_with_what_failed(self):
        web = self.make_publisher(100)
        feeds = [web.add_feed(f"{origin}/{number}") for origin in web.origins for number in (1, 2)]
        for feed in feeds * 6:
            feed.post()
        web.resources[feeds[7].url] = Response(404)
        (self.folder / "feeds.txt").write_text("\n".join(feed.url for feed in feeds))
        done = subprocess.run(
            [os.environ["SERENEBOT"], "run", "--once", "--data", "data", "feeds.txt",
             "--allow-network", "127.0.0.0/8"], cwd=self.folder, text=True, capture_output=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(len(re.findall(r"earlier  Entry \d  \S+  in http", done.stdout)), 5)
        self.assertEqual(len(done.stdout.splitlines()), 6, done.stdout)
        self.assertIn("1,393 earlier entries in 199 feeds", done.stderr)
        self.assertEqual(done.stderr.splitlines()[-2:],
                         ["200 feeds are subscribed, and 1 is failing:",
                          f"  {feeds[7].url}: the server answered HTTP 404"])
