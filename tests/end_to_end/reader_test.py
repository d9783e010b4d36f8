"""The example backend, against three nodes of which one is killed."""
import contextlib
import json
import sqlite3
import subprocess
import sys
from pathlib import Path

from support import publisher
from support.process import PATIENCE, wait_for
from support.scenario import Scenario

READER = Path(__file__).resolve().parents[2] / "examples/reader.py"


class ExampleReader(Scenario):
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
