"""What was shown or acknowledged outlives its node, however late any disk that had it returns."""
import json
import time

from support.newsroom import HOSTS, Newsroom, Ticker, metrics_of
from support.process import wait_for


class LateNodes(Newsroom):
    def lose_two_nodes(self):
        """Gives the node that is left, once it polls for all three."""
        *away, left = self.cluster.nodes
        for node in away:
            node.kill()
        self.cluster.wait_until_settled([left])
        self.wait_for_a_round()
        return left

    def test_two_nodes_that_return_after_their_shards_were_given_up(self):
        self.make_newsroom(give_up_after="5s")
        self.open_newsroom()
        self.post()
        self.post()
        self.lose_two_nodes()
        self.assertTrue(self.news - self.logged().keys(), "they had both copies of some shard")
        self.post()
        self.cluster.start()
        self.assert_nothing_is_lost()

    def test_the_last_of_three_that_were_stopped_in_turn_starts_late(self):
        *first, last = self.make_newsroom(give_up_after="5s").nodes
        self.open_newsroom()
        for node in first:
            node.stop()
        self.post()
        self.post()
        last.stop()
        self.cluster.start(first)
        self.post()
        self.cluster.start()
        self.assert_nothing_is_lost()

    def test_a_consumer_is_given_what_it_had_not_acknowledged_and_ends_with_the_latest(self):
        self.make_newsroom(give_up_after="5s")
        self.open_newsroom()
        self.post()
        acknowledged = self.logged("--consumer", "app")
        self.post()
        unread = self.news - acknowledged.keys()
        self.lose_two_nodes()
        for feed in self.feeds:
            feed.title = "Edited"
        self.wait_for_a_round()
        self.wait_for_a_round()
        read = self.logged("--consumer", "app")
        self.cluster.start()
        self.cluster.run("wait")
        later = self.logged("--consumer", "app")
        self.assertEqual(later.keys() & acknowledged.keys(), set())
        for name, events in later.items():
            read[name] += events
        self.assertEqual({read[name][-1]["entry"]["title"] for name in unread}, {"Edited"})
        self.assertTrue(all(any(event["change"] == "new" and not event["backfill"]
                                for event in read[name]) for name in unread))

    def test_disks_that_never_return_are_reported_until_they_are_written_off(self):
        cluster = self.make_newsroom(give_up_after="5s")
        self.open_newsroom()
        self.post()
        left = self.lose_two_nodes()
        losses = cluster.run("losses")
        self.assertEqual({tuple(sorted(row["last_on"])) for row in losses}, {("a", "b")})
        self.assertIn(f'serenebot_given_up_shards{{node="c"}} {len(losses)}\n', metrics_of(left))
        for row in losses:
            self.assertIn(f'error shard_given_up shard={row["shard"]} ', left.log())
            self.assertIn(f'missing_since_seconds{{node="c",shard="{row["shard"]}"}}',
                          metrics_of(left))

        for node in cluster.others(left):
            node.wipe()
        cluster.start()
        cluster.run("wait")
        self.assertEqual([row["shard"] for row in cluster.run("losses")],
                         [row["shard"] for row in losses])
        self.assertEqual(cluster.run("losses", "write-off"), [{"shards": len(losses)}])
        wait_for("the report to end", lambda: not cluster.run("losses"))

    def test_a_restored_backup_does_not_pass_for_the_disk_that_was_lost(self):
        cluster = self.make_newsroom(give_up_after="5s")
        self.open_newsroom()
        cluster.run("backup", self.folder / "backup")
        self.post()
        self.post()
        for node in cluster.nodes:
            node.kill()
            node.data = self.folder / "backup" / node.name
        cluster.start()
        cluster.run("wait")
        self.assertEqual(len({row["shard"] for row in cluster.run("losses")}), 256)
        self.assertLessEqual({(feed.url, "post-0") for feed in self.feeds}, self.logged().keys())

    def test_a_subscription_that_only_absent_disks_have_outlasts_the_loss_of_etcd(self):
        cluster = self.make_newsroom(give_up_after="5s")
        self.open_newsroom()
        *away, left = cluster.nodes
        left.stop()
        cluster.wait_until_settled(away)
        cluster.run("unsubscribe", self.feeds.pop().url)
        added = [Ticker(origin + "/added") for origin in self.publisher.origins]
        self.publisher.resources.update({feed.url: feed for feed in added})
        self.import_feeds([feed.url for feed in added])
        self.feeds += added
        cluster.run("pause", "paused.test")
        for node in away:
            node.kill()
        cluster.etcd.wipe()
        cluster.start([left])
        cluster.start()
        self.assert_nothing_is_lost()
        self.assertEqual(cluster.run("host", "paused.test")[0]["pause_reason"],
                         "an operator paused it")


class LateVolumes(Newsroom):
    def start_two_without_their_volumes(self):
        cluster = self.cluster
        self.open_newsroom()
        self.post()
        self.post()
        for node in cluster.nodes:
            node.kill()
        for node in cluster.nodes[:2]:
            node.data = self.folder / f"below-{node.name}"
        for node in cluster.nodes:
            node.start()

    def restart_them_with_their_volumes(self):
        for node in self.cluster.nodes[:2]:
            node.stop()
        for node in self.cluster.nodes[:2]:
            node.data = self.folder / node.name
        self.cluster.start()

    def test_two_nodes_wait_for_their_volumes_and_say_so(self):
        cluster = self.make_newsroom()
        self.start_two_without_their_volumes()

        def have_decided():
            rows = cluster.attempt("nodes").rows
            return len(rows) == 3 and rows[2]["shards"] > 0 and all(
                row["shards"] or "mounted" in (row["trouble"] or "") for row in rows[:2]) and rows

        rows = wait_for("the nodes to join or not", have_decided, every=1)
        self.restart_them_with_their_volumes()
        self.assert_nothing_is_lost()
        self.assertEqual([row["shards"] for row in rows[:2]], [0, 0])

    def test_volumes_that_are_mounted_only_after_the_nodes_have_joined(self):
        self.make_newsroom(give_up_after="3s")
        self.start_two_without_their_volumes()
        self.cluster.wait_until_settled()
        self.restart_them_with_their_volumes()
        self.cluster.run("wait")
        self.assertEqual(self.missing_news(), set())


class CutLinks(Newsroom):
    def cut_off_first_node(self):
        cluster = self.make_newsroom()
        owner, *others = cluster.nodes
        links = [link for other in others
                 for link in (owner.link_to(other.address), other.link_to(owner.address))]
        self.open_newsroom()
        feeds = self.feeds_of(owner)
        for link in links:
            link.cut()
        return owner, feeds, links

    def test_what_a_node_has_shown_outlives_it(self):
        owner, feeds, links = self.cut_off_first_node()
        posted, edited = feeds[::2], feeds[1::2]
        for feed in posted:
            feed.post()
        for feed in edited:
            feed.title = "Edited"
        for feed in feeds:
            owner.ask("POST", "/v1/refresh", {"url": feed.url})

        def shown():
            return {(feed.url, entry["id"]) for feed in feeds
                    for entry in owner.ask("GET", "/v1/entries", url=feed.url)[1].get("entries", [])
                    if (entry["id"], entry["title"]) == (feed.id, feed.title)}

        wait_for("the owner to show them", lambda: len(shown()) == len(feeds))
        owner.kill()
        self.news = {(feed.url, feed.id) for feed in posted}
        for feed in posted:
            feed.post()
        for feed in edited:
            feed.title = feed.id
        for link in links:
            link.mend()
        time.sleep(15)  # long enough for a standby to take over, if it is allowed to
        self.cluster.start()
        self.wait_for_a_round()
        self.wait_for_a_round()
        self.assert_nothing_is_lost()
        logged = self.logged()
        for feed in edited:
            titles = [event["entry"]["title"] for event in logged[feed.url, feed.id]]
            self.assertEqual((titles[-1], "Edited" in titles), (feed.title, True))

    def test_nodes_that_cannot_reach_each_other_are_not_ready(self):
        owner, _, links = self.cut_off_first_node()
        nodes = self.cluster.nodes
        wait_for("them to say so", lambda: not any(node.ready() for node in nodes), patience=60)
        self.assertIn("cannot reach node b or c", self.cluster.run("nodes")[0]["trouble"])
        for link in links:
            link.mend()
        wait_for("them to be ready", lambda: all(node.ready() for node in nodes))


class WrongPrefix(Newsroom):
    def add_feeds(self, name):
        added = [Ticker(f"{origin}/{name}") for origin in self.publisher.origins]
        self.publisher.resources.update({feed.url: feed for feed in added})
        self.import_feeds([feed.url for feed in added])
        self.feeds += added
        wait_for("their entries", lambda: {feed.url for feed in added} <= {
            url for url, _ in self.logged()}, every=0.5)

    def correct_it_and_restart_another(self, stray):
        if stray.running():
            stray.stop()
        stray.overrides = {}
        stray.start()
        wait_for("it to be ready", stray.ready)
        self.cluster.nodes[0].stop()
        self.cluster.start()
        self.assert_nothing_is_lost()

    def test_a_node_that_reaches_its_peers_founds_no_second_cluster(self):
        cluster = self.make_newsroom(give_up_after="3s")
        *others, stray = cluster.nodes
        self.open_newsroom()
        stray.stop()
        stray.overrides = {"cluster": {"etcd_prefix": "/serenbot/"}}
        stray.start()
        began = time.time()
        cluster.wait_until_settled(others)
        self.add_feeds("later")
        for _ in range(4):
            self.post()
        sources = {row["from"] for row in self.publisher.requests(since=began)}
        self.assertNotIn(stray.egress, sources)
        self.assertIn("etcd_prefix", cluster.run("nodes")[2]["trouble"])
        self.correct_it_and_restart_another(stray)

    def test_a_second_cluster_that_was_founded_alone_ends_and_overwrites_nothing(self):
        cluster = self.make_newsroom(give_up_after="3s")
        *others, stray = cluster.nodes
        links = [link for other in others
                 for link in (stray.link_to(other.address), other.link_to(stray.address))]
        self.open_newsroom()
        stray.stop()
        cluster.wait_until_settled(others)
        for link in links:
            link.cut()
        stray.overrides = {"cluster": {"etcd_prefix": "/serenbot/"}}
        stray.start()
        wait_for("the second cluster", stray.ready)
        self.add_feeds("later")
        self.post()
        for link in links:
            link.mend()
        wait_for("it to end", lambda: not stray.running(), patience=60)
        self.assertEqual(stray.wait(), 2)
        self.assertIn("etcd_prefix", stray.log().splitlines()[-1])
        self.correct_it_and_restart_another(stray)


class Imports(Newsroom):
    def import_lines(self, lines):
        file = self.folder / "feeds.jsonl"
        file.write_text("\n".join(map(json.dumps, lines)))
        return self.cluster.run("import", file)[0]

    def test_what_an_import_gave_is_as_durable_as_its_subscriptions(self):
        cluster = self.make_newsroom(give_up_after="1s")
        cluster.start()
        for host in self.publisher.hosts:
            cluster.run("pause", host)
        self.import_lines({"url": feed.url, "etag": '"before"', "known_ids": [feed.id]}
                          for feed in self.feeds)
        for node in cluster.nodes:
            node.kill()
            node.wipe()
        cluster.start()
        for host in self.publisher.hosts:
            cluster.run("resume", host)
        polls = self.wait_for_polls(self.feeds, since=0)
        self.assertEqual([poll["headers"].get("if-none-match") for poll in polls],
                         ['"before"'] * HOSTS)
        self.wait_for_a_round()
        self.assertEqual(self.logged(), {})

    def test_many_large_private_feeds_of_one_host(self):
        cluster = self.make_newsroom()
        cluster.start()
        cluster.run("pause", self.publisher.hosts[0])
        total = self.import_lines(
            {"url": f"{self.publisher.origins[0]}/{number}?key={'k' * 7000}",
             "auth": {"username": "u", "password": "p" * 5000}} for number in range(200))
        self.assertEqual(total["added"], 200, total)
