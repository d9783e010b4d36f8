"""The example backend, against three nodes of which one is killed, and when things go wrong."""
import contextlib
import json
import os
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

from support import publisher
from support.process import PATIENCE, wait_for
from support.scenario import Scenario

READER = Path(__file__).resolve().parents[2] / "examples/reader.py"


class WithReader(Scenario):
    def command(self, *words):
        nodes = [f"--api=http://{node.api}" for node in self.cluster.nodes]
        return [sys.executable, READER, *nodes, "--token", self.cluster.secrets / "api.token",
                "--database", self.folder / "reader.db", *words]

    def reader(self, *words):
        output = subprocess.check_output(self.command(*words), text=True, timeout=PATIENCE)
        return [json.loads(line) for line in output.splitlines()]

    def wait_until_shown(self, user, feeds):
        posted = sorted((feed.title, entry["link"]) for feed in feeds for entry in feed.entries)
        wait_for(f"the entries of {user}", every=1, condition=lambda: posted == sorted(
            (row["feed"], row["url"]) for row in self.reader("show", user)))


class ExampleReader(WithReader):
    def test_users_get_every_entry_once_through_a_merge_a_crash_and_a_rebuild(self):
        web = self.make_publisher(8)
        cluster = self.make_cluster("abc")
        cluster.start()
        feeds = [web.add_feed(origin + "/feed") for origin in web.origins]
        alias = web.origins[1] + "/alias"
        web.resources[alias] = publisher.Response(301, headers={"Location": feeds[0].url})
        for feed in feeds:
            self.reader("subscribe", "first", feed.url)
        self.reader("subscribe", "second", alias)
        self.wait_until_shown("second", feeds[:1])
        self.assertCountEqual([row["url"] for row in cluster.run("feeds")],
                              [feed.url for feed in feeds])

        workers = self.spawn("four-workers", self.command("work", "4"))
        feeds[0].title = "Renamed"
        for feed in feeds:
            feed.post()
        self.wait_until_shown("first", feeds)
        self.assertEqual([row["backfill"] for row in self.reader("show", "second")], [1, 0])

        cluster.nodes[0].kill()
        for feed in feeds:
            feed.post()
        workers.kill()
        workers = self.spawn("three-workers", self.command("work", "3"))
        self.wait_until_shown("first", feeds)
        wait_for("every acknowledgement", lambda: cluster.run("consumers")[0]["lag"] == 0)

        workers.kill()
        with contextlib.closing(sqlite3.connect(self.folder / "reader.db")) as database:
            database.executescript("DELETE FROM entries; DELETE FROM feeds")
        self.reader("rebuild")
        self.wait_until_shown("first", feeds)
        self.reader("unsubscribe", "second", feeds[0].url)
        self.reader("unsubscribe", "first", feeds[1].url)
        self.assertEqual(len(cluster.run("feeds")), len(feeds) - 1)


class Failures(WithReader):
    """An option that is given again replaces the one before, except --api."""

    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(1)
        self.feed = self.web.add_feed(self.web.origins[0] + "/feed")
        self.make_cluster("a").init()

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    def assert_fails(self, command, pattern, status=1, **options):
        """Gives the lines of standard error, of which the last must match."""
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, timeout=PATIENCE,
                              **options)
        self.assertNotIn("Traceback", done.stderr)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertRegex(done.stderr.splitlines()[-1], pattern)
        return done.stderr.splitlines()

    def test_a_revoked_token_ends_each_command_with_one_line(self):
        self.cluster.start()
        token = self.cluster.run("tokens", "add", "app", "--scope", "admin")[0]["token"]
        own = ["--token", self.file("app.token", token.encode())]
        self.reader(*own, "subscribe", "first", self.feed.url)
        workers = self.spawn("workers", self.command(*own, "work", "3"))
        wait_for("the workers", lambda: self.cluster.run("consumers"))
        self.cluster.run("tokens", "remove", "app")
        self.feed.post()
        self.assertEqual(workers.wait(), 1)
        self.assertRegex(workers.log(), r"\A.*token.*\n\Z")
        for words in [["subscribe", "second", self.feed.url], ["rebuild"], ["work", "3"]]:
            self.assertEqual(len(self.assert_fails(self.command(*own, *words), "--token")), 1)

    def test_a_closed_pipe_ends_it_in_silence_and_a_full_disk_with_one_line(self):
        self.cluster.start()
        self.reader("subscribe", "first", self.feed.url)
        self.wait_until_shown("first", [self.feed])
        show = self.command("show", "first")
        for unbuffered in ["", "1"]:
            environment = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
            reading, writing = os.pipe()
            os.close(reading)
            with open(writing, "w") as pipe:
                done = subprocess.run(show, stdout=pipe, stderr=subprocess.PIPE, text=True,
                                      env=environment, timeout=PATIENCE)
            self.assertEqual((done.returncode, done.stderr), (128 + signal.SIGPIPE, ""))
            with open("/dev/full", "w") as full:
                self.assert_fails(show, "No space left", stdout=full, env=environment)

    def test_a_command_gives_up_on_nodes_out_of_reach_but_workers_wait(self):
        workers = self.spawn("workers", self.command("--patience=0", "work", "2"))
        self.assert_fails(self.command("--patience=1", "subscribe", "first", self.feed.url),
                          "No node has answered.*--api")
        wait_for("a failed request", lambda: "trying again" in workers.log())
        self.cluster.start()
        self.reader("subscribe", "first", self.feed.url)
        self.feed.post()
        self.wait_until_shown("first", [self.feed])
        self.assertTrue(workers.running())

    def test_ctrl_c_ends_it_without_a_traceback(self):
        for words in [["work", "2"], ["subscribe", "first", self.feed.url]]:
            # A shell's background job, which this test may be, ignores the signal.
            reader = self.spawn(words[0], ["env", "--default-signal=INT", *self.command(*words)])
            wait_for("a failed request", lambda: "trying again" in reader.log())
            reader.signal(signal.SIGINT)
            self.assertEqual(reader.wait(), 128 + signal.SIGINT)
            self.assertNotIn("Traceback", reader.log())

    def test_a_file_that_will_not_do_is_named(self):
        missing = self.folder / "missing/file"
        junk = self.file("junk", b"\xff not\nthis" * 100)
        for option, file in [("--token", missing), ("--token", junk), ("--token", self.folder),
                             ("--token", self.file("empty", b"")),
                             ("--database", missing), ("--database", junk)]:
            self.assert_fails(self.command(option, file, "work", "2"), str(file))
        for file in [missing, junk]:
            self.assert_fails(self.command("subscribe", "first", self.feed.url, "--auth", file),
                              str(file))

    def test_an_address_that_is_not_the_api_is_named(self):
        def command(api):
            return [sys.executable, READER, "--api", api, "--patience=0", "--token",
                    self.cluster.secrets / "api.token", "--database", self.folder / "reader.db",
                    "subscribe", "first", self.feed.url]

        self.cluster.start()
        node = self.cluster.nodes[0]
        self.assert_fails(command(f"http://{node.public}"), f"{node.public} is not .* API")
        self.assert_fails(command(node.api), "--api", status=2)
        self.assert_fails(self.command("work", "0"), "workers", status=2)
