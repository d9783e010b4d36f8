"""What etcd does on its own bad days must cost no subscription, pause or event."""
import base64
import time

from support import busy_cluster
from support.process import wait_for


class Etcd(busy_cluster.BusyCluster):
    def feed_urls(self):
        return {row["url"] for row in self.cluster.run("feeds")}

    def restart_all(self, wipe=False):
        for node in self.cluster.nodes:
            node.kill()
            if wipe:
                node.wipe()
        self.cluster.start()

    def test_a_lost_answer_to_an_unsubscribe_does_not_undo_the_next_subscription(self):
        cluster = self.make_cluster("ab")
        links = [node.link_to(cluster.etcd.endpoints[0]) for node in cluster.nodes]
        cluster.start()
        web = self.make_publisher(1)
        feed = web.add_feed(web.origins[0] + "/feed")
        self.subscribe(feed.url)
        fences = base64.b64encode(b"/serenebot/fences/")
        for link in links:
            link.loses_answer_to = lambda request: b'"compare"' in request and fences in request
        self.assertEqual(cluster.attempt("unsubscribe", feed.url).status, 1)
        for link in links:
            link.loses_answer_to = lambda request: False
        self.subscribe(feed.url)
        for wipe in False, True:
            self.restart_all(wipe)
            self.assertEqual(self.feed_urls(), {feed.url})

    def test_an_etcd_that_is_restored_from_a_snapshot_is_refilled_from_the_stores(self):
        cluster = self.make_cluster("abc")
        cluster.start()
        self.get_busy()
        dropped = self.publisher.add_feed(self.publisher.origins[0] + "/dropped")
        self.subscribe(dropped.url)
        cluster.etcd.control("snapshot", "save", self.folder / "snapshot")

        self.call("unsubscribe", [dropped.url], dropped.url)
        for _ in range(12):
            self.subscribe_to_one_more()
        cluster.run("pause", "paused.test")
        moved = cluster.nodes[0]
        with self.fault("stop", address=moved.egress):
            moved.stop()
            cluster.start()
        with self.fault("restore"):
            cluster.etcd.restore(self.folder / "snapshot")
            wait_for("word of it", lambda: all(
                "etcd_went_back" in node.log() for node in cluster.nodes))
            cluster.run("wait")
        self.assert_nothing_lost_or_fetched_again()

        self.restart_all(wipe=True)
        self.assertEqual(self.feed_urls(), {feed.url for feed in self.feeds})
        self.assertEqual(cluster.run("host", "paused.test")[0]["pause_reason"],
                         "an operator paused it")

    def test_an_etcd_without_space_is_every_nodes_trouble(self):
        cluster = self.make_cluster("abc")
        cluster.start()
        self.get_busy()
        victim = self.busiest_node()
        others = cluster.others(victim)
        with self.fault("crash", address=victim.egress) as began:
            cluster.etcd.raise_no_space()
            victim.kill()
            wait_for("trouble", lambda: not any(node.ready() for node in others))
            for row in cluster.run("nodes"):
                self.assertRegex(row["trouble"], "space exceeded" if row["up"] else "out of reach")
            since = time.time()
            wait_for("the others to go on polling", lambda: self.publisher.requests(since=since))
            cluster.etcd.control("alarm", "disarm")
            self.wait_for_takeover(victim, began)
        wait_for("readiness", lambda: all(node.ready() for node in others))
        self.assert_nothing_lost_or_fetched_again()

    def test_a_user_and_a_password(self):
        cluster = self.make_cluster("ab")
        password = self.folder / "etcd.password"
        cluster.sections["cluster"].update(etcd_user="root", etcd_password_file=str(password))
        cluster.etcd.start()
        for words in "user add root:s3cret", "user grant-role root root", "auth enable":
            cluster.etcd.control(*words.split())
        password.write_text("wrong")
        cluster.init()
        first = cluster.nodes[0]
        first.start()
        wait_for("the refusal", lambda: "refused the name or the password" in first.log())
        first.kill()

        password.write_text("\ufeffs3cret\r\n")
        cluster.start()
        cluster.etcd.close()  # which forgets its tokens
        cluster.etcd.start()
        cluster.run("pause", "paused.test")
        self.assertNotIn("s3cret", first.log())

    def test_a_compaction_that_is_refused_is_logged_with_its_remedy(self):
        cluster = self.make_cluster("ab")
        for node in cluster.nodes:
            node.link_to(cluster.etcd.endpoints[0]).loses_answer_to = (
                lambda request: b"/v3/kv/compaction" in request)
        cluster.etcd.start()
        for _ in range(2000):
            cluster.etcd.post("/v3/kv/put", {"key": "eA=="})
        cluster.start()
        wait_for("the warning", lambda: any(
            "etcd_not_compacted" in node.log() and "--auto-compaction-retention" in node.log()
            for node in cluster.nodes))
