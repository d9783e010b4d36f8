"""Copying at a size where a shard takes many messages, through a node's absence and return."""
import time

from support import publisher
from support.process import wait_for
from support.scenario import Scenario

LARGE_FEEDS = 30


class Copies(Scenario):
    def fill(self, **settings):
        """Gives the node that owns the host of the large feeds."""
        web = self.make_publisher(12)
        cluster = self.make_cluster("abc")
        cluster.sections["fetch"].update(host_gap="0s", min_interval="1h", max_interval="1h")
        cluster.sections["cluster"].update(settings)
        cluster.start()
        large = [f"{web.origins[0]}/large{number}" for number in range(LARGE_FEEDS)]
        web.resources.update(dict.fromkeys(large, publisher.large_feed(1)))
        self.feeds = [web.add_feed(origin + "/feed") for origin in web.origins]
        self.import_feeds(large + [feed.url for feed in self.feeds])
        wait_for("the first round", lambda: cluster.run("stats")[0]["polls"] == LARGE_FEEDS + 12,
                 every=1)
        cluster.run("wait")
        return cluster.node(cluster.run("feed", large[0])[0]["node"])

    def total(self, member, nodes):
        names = [node.name for node in nodes]
        return sum(row[member] for row in self.cluster.run("nodes") if row["name"] in names)

    def assert_all_entries_are_there(self):
        entries = sum(len(feed.entries) for feed in self.feeds) + LARGE_FEEDS * 100
        self.cluster.run("consumers", "seek", "all", "1d")
        titles = len(self.feeds) + LARGE_FEEDS  # each imported feed has a `feed` event too
        self.assertEqual(self.cluster.run("consumers")[0]["lag"], entries + titles)

    def test_a_node_that_was_away_is_sent_only_what_changed(self):
        victim = self.fill()
        others = self.cluster.others(victim)
        sent = self.total("replicated_bytes", others)
        victim.kill()
        self.cluster.wait_until_settled(others)
        self.assertGreater(self.total("unprotected_shards", others), 128)
        self.assertIn("not ready", self.cluster.attempt("wait", "--timeout", "1s").rows[0]
                      ["error"]["message"])
        since = time.time()
        for feed in self.feeds:
            feed.post()
            self.cluster.run("refresh", feed.url)
        self.wait_for_polls(self.feeds, since)

        victim.start()
        self.cluster.run("wait")
        self.assertLess(self.total("replicated_bytes", others) - sent, 3 * publisher.MEGABYTE)
        self.assert_all_entries_are_there()

    def test_no_shard_gives_up_its_copy_for_a_node_that_returns_late_and_empty(self):
        first = self.fill(rebuild_after="1s")
        others = self.cluster.others(first)
        first.kill()
        first.wipe()
        self.cluster.wait_until_settled(others)
        wait_for("new copies", lambda: self.total("standby_shards", others) == 256
                 and self.total("unprotected_shards", others) == 0, every=1)

        def has_its_share():
            rows = self.cluster.run("nodes")
            self.assertEqual(sum(row["unprotected_shards"] for row in rows), 0, rows)
            return min(row["shards"] for row in rows) > 60 and not any(
                row["moving_shards"] for row in rows)

        first.start()
        wait_for("the node to have its share", has_its_share)
        self.cluster.run("wait")

        others[0].kill()
        self.cluster.wait_until_settled([first, others[1]])
        self.assert_all_entries_are_there()
        for node in first, others[1]:
            self.assertNotIn("polling_paused", node.log())
