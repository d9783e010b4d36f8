"""What an operator does to a cluster: growing, draining, backing up, and changing keys."""
import json
import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

from support import busy_cluster, publisher
from support.cluster import KEY_DIRECTORY, serenebot
from support.process import wait_for
from support.scenario import Scenario, entry_names


class Membership(busy_cluster.BusyCluster):
    def test_a_fourth_node_takes_its_share_and_a_drained_one_gives_all_up(self):
        cluster = self.make_cluster("abcd")
        a, _, _, d = cluster.nodes
        cluster.start(cluster.others(d))
        self.get_busy()
        began = time.time()
        cluster.start()
        self.measured("a fourth node had its share", f"{time.time() - began:.1f} s")

        began = time.time()
        self.assertEqual(cluster.run("drain", "a", "--node", "b"), [{"name": "a", "shards": 0}])
        drained = time.time()
        self.measured("drain", f"{drained - began:.1f} s")
        cluster.run("wait")
        self.assertEqual(cluster.run("nodes")[0]["standby_shards"], 0)
        self.assertTrue(cluster.run("nodes")[0]["draining"])
        self.subscribe_to_one_more("--node", "a")
        self.assert_nothing_lost_or_fetched_again()
        self.assertNotIn(a.egress, [row["from"] for row in self.publisher.requests(since=drained)])

    def test_a_single_node_becomes_the_first_of_two_and_the_other_outlives_it(self):
        cluster = self.make_cluster("a")
        cluster.start()
        self.get_busy()
        cluster.run("pause", "paused.test")
        [a] = cluster.nodes
        with self.fault("crash"):  # a single node waits only briefly for its last responses
            self.assertEqual(a.stop(), 0)
            b = cluster.add_node("b")
            cluster.add_etcd()
            cluster.start()
        self.follow_events()  # the first follower knows of node a alone
        self.wait_for_a_round()
        with self.fault("crash") as began:
            a.kill()
            self.wait_for_takeover(a, began)
        cluster.wait_until_settled([b])
        self.assertEqual(cluster.run("host", "paused.test")[0]["pause_reason"],
                         "an operator paused it")
        self.assertIn("no other node", cluster.attempt("drain", "b").rows[0]["error"]["message"])
        self.assert_nothing_lost_or_fetched_again()

    def test_nodes_found_the_cluster_again_when_etcd_loses_its_data(self):
        cluster = self.make_cluster("abc")
        cluster.start()
        self.get_busy()
        with self.fault("etcd"):
            cluster.etcd.wipe()
            cluster.etcd.start()
            wait_for("a new table", lambda: any(
                "from_earlier_stores=true" in node.log() for node in cluster.nodes))
            cluster.wait_until_settled()
        self.assert_nothing_lost_or_fetched_again()


class Copies(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(12)

    def state(self):
        """All that commands show of the feeds, but for their owners."""
        cluster = self.cluster
        kept = ("url", "status", "etag", "failures", "last_poll_at", "next_poll_at")
        return {"feeds": sorted([row[key] for key in kept] for row in cluster.run("feeds")),
                "pages": [cluster.run("page", origin + "/gone") for origin in self.web.origins],
                "pause": cluster.run("host", "paused.test")[0]["pause_reason"],
                "consumers": cluster.run("consumers")}

    def fill(self, names):
        """Validators, backoff, robots.txt, page verdicts, a pause, read and unread events."""
        cluster = self.make_cluster(names)
        cluster.sections["fetch"].update(min_interval="1h", max_interval="1h")
        cluster.start()
        self.assertEqual(cluster.run("events", "--consumer", "app"), [])
        origins = self.web.origins
        self.feeds = [self.web.add_feed(origin + "/feed") for origin in origins]
        for feed, origin in zip(self.feeds, origins):
            feed.post(article=origin + "/gone")
        self.import_feeds([origin + path for origin in origins for path in ("/feed", "/broken")])
        wait_for("the first round", lambda: len(self.web.requests()) == 7 * len(origins)
                 and cluster.run("stats")[0]["idle"], every=0.5)
        cluster.run("pause", "paused.test")
        read = wait_for("an entry to be read", lambda: entry_names(
            cluster.run("events", "--consumer", "app", "--limit", "9")))
        self.unread = set(entry_names(cluster.run("events"))) - set(read)
        self.assertTrue(0 < len(self.unread) < 2 * len(origins))
        return self.state()

    def assert_carries_on(self, state):
        since = time.time()
        self.assertEqual(self.state(), state)
        self.assertCountEqual(entry_names(self.cluster.run("events", "--consumer", "app")),
                              self.unread)
        for feed in self.feeds:
            self.cluster.run("refresh", feed.url)
        self.wait_for_polls(self.feeds, since)
        self.assertEqual([row["status"] for row in self.web.requests()[7 * len(self.feeds):]],
                         [304] * len(self.feeds))

    def test_a_standby_keeps_everything(self):
        state = self.fill("abc")
        victim = self.cluster.node(self.cluster.run("feeds")[0]["node"])
        victim.kill()
        self.cluster.wait_until_settled(self.cluster.others(victim))
        self.assert_carries_on(state)

    def restore(self, names):
        state = self.fill(names)
        cluster = self.cluster
        copies = cluster.run("backup", self.folder / "backup")
        self.assertEqual([row["node"] for row in copies], list(names))
        cluster.run("unsubscribe", self.feeds[0].url)
        for node, row in zip(cluster.nodes, copies):
            node.kill()
            node.wipe()
            shutil.copytree(row["path"], node.data)
        if cluster.etcd:
            cluster.etcd.wipe()
        cluster.start()
        self.assert_carries_on(state)

    def test_a_single_node_is_restored_from_a_backup(self):
        self.restore("a")

    def test_a_cluster_is_restored_from_a_backup(self):
        self.restore("abc")

    def test_subscriptions_and_pauses_outlive_every_disk(self):
        self.fill("ab")
        for node in self.cluster.nodes:
            node.kill()
            node.wipe()
        self.cluster.start()
        self.assertEqual(len(self.cluster.run("feeds")), 2 * len(self.feeds))
        self.assertEqual(self.cluster.run("host", "paused.test")[0]["pause_reason"],
                         "an operator paused it")


class OneBot(Scenario):
    def test_r5_pages_and_redirect_hops_leave_from_their_hosts_owner_and_any_node_answers(self):
        web = self.make_publisher(12)
        cluster = self.make_cluster("abc")
        a, b, _ = cluster.nodes
        links = a.link_to(b.address), b.link_to(a.address)
        cluster.start()
        home, *elsewhere = web.origins
        for number, origin in enumerate(elsewhere):
            web.resources[f"{home}/{number}"] = publisher.redirect(origin + "/feed")
            web.resources[origin + "/article"] = publisher.page(origin + "/image.png")
            web.add_feed(origin + "/feed").post(article=origin + "/article")
            self.subscribe(f"{home}/{number}", "--node", "abc"[number % 3])
        self.follow_events()
        wait_for("every image", lambda: len(self.delivered("image")) == len(elsewhere))
        owners = {row["host"]: cluster.node(row["node"]) for row in cluster.run("hosts")}
        self.assertGreater(len(set(owners.values())), 1)
        for row in web.requests():
            self.assertEqual(row["from"], owners[row["headers"]["host"].split(":")[0]].egress, row)
        for node in cluster.nodes:
            events = cluster.run("events", "--node", node.name)
            self.assertEqual(len(entry_names(events)), 2 * len(elsewhere))
        self.audit()

        # A cut leaves node a its shards. If it were killed, the warnings would last only seconds.
        for link in links:
            link.cut()
        wait_for("b to notice", lambda: "node a" in cluster.attempt("stats", "--node", "b").stderr)
        for command in ("feeds", "events", "stats", "hosts"):
            answer = cluster.attempt(command, "--node", "b")
            self.assertEqual(answer.status, 0, answer)
            self.assertRegex(answer.stderr, "warning: .*node a")

        a.kill()
        for command in ("feeds", "events", "stats", "hosts"):
            cluster.run(command)
        self.assertEqual([row["up"] for row in cluster.run("nodes")], [False, True, True])
        self.assertEqual(cluster.attempt("stats", "--node", "a").status, 3)

    def test_a_node_whose_settings_disagree_is_refused_and_told_why(self):
        cluster = self.make_cluster("abc")
        a, b, c = cluster.nodes
        cluster.start([a, b])
        for section, key, value in (("fetch", "host_gap", "2s"), ("bot", "name", "Other")):
            c.overrides = {section: {key: value}}
            c.start()
            self.assertEqual(c.wait(), 2)
            self.assertRegex(c.log(), rf"refusing to join.*\[{section}\] {key} is \"{value}\"")
        cluster.wait_until_settled([a, b])

    def test_p16_a_node_without_the_key_signs_through_a_peer_and_rotation_reaches_all(self):
        web = self.make_publisher(12)
        cluster = self.make_cluster("abc")
        cluster.init()
        for node in cluster.nodes:
            own = shutil.copytree(cluster.secrets, self.folder / f"secrets-{node.name}")
            node.overrides = {"cluster": {"secrets": str(own)}}
        a, b, keyless = cluster.nodes
        key_file = self.folder / "secrets-c/signing-keys.json"
        key_file.unlink()
        cluster.start()

        def published(node):
            return [key["kid"] for key in json.loads(node.get_public(KEY_DIRECTORY)[1])["keys"]]

        feeds = [web.add_feed(origin + "/feed") for origin in web.origins]
        self.import_feeds([feed.url for feed in feeds])
        self.follow_events()
        self.wait_for_entries(feeds)
        with self.fault("stop"):
            self.assertEqual(a.stop(), 0)
            rotation = cluster.attempt("keys", "rotate", "--node", "c")
            self.assertEqual([row["state"] for row in rotation.rows], ["signing", "published"])
            self.assertIn("1 of the nodes", rotation.stderr)
            both = [row["key_id"] for row in rotation.rows]
            self.assertEqual([published(b), published(keyless)], [both, both])
            a.start()
        cluster.wait_until_settled()
        wait_for("the node that was away to publish the key", lambda: published(a) == both)
        with self.fault("stop"):
            self.assertEqual(b.stop(), 0)
        polls = self.wait_for_polls(feeds, since=time.time())
        self.assertIn(keyless.egress, [poll["from"] for poll in polls])
        self.assertFalse(key_file.exists())
        self.audit()

    def test_up_runs_a_cluster_until_ctrl_c(self):
        trial = self.folder / "trial"
        up = self.spawn("up", [os.environ["SERENEBOT"], "--json", "up", "--data", trial],
                        subprocess.PIPE)
        with up.child.stdout as lines:
            started = json.loads(lines.readline())
        nodes = serenebot("--config", started["config"], "nodes").rows
        self.assertEqual(len({row["egress"] for row in nodes}), 3)
        self.assertEqual([row["up"] for row in nodes], [True] * 3)
        self.assertEqual(sum(row["shards"] for row in nodes), 256)
        self.assertEqual(sum(row["unprotected_shards"] for row in nodes), 0)

        for node in started["nodes"]:
            os.kill(node["pid"], signal.SIGKILL)
        wait_for("`up` to notice", lambda: not Path(f"/proc/{node['pid']}").exists())
        for node in started["nodes"]:
            self.spawn(node["name"], [os.environ["SERENEBOT"], "--config", started["config"],
                                      "node", node["name"]])
        wait_for("the nodes", lambda: serenebot("--config", started["config"], "wait").status == 0)
        up.signal(signal.SIGINT)
        self.assertEqual(up.wait(), 0)
        self.assertEqual([node for node in started["nodes"]
                          if Path(f"/proc/{node['pid']}").exists()], [])
