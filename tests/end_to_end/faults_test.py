"""A cluster under faults, judged by what publishers and the consumer see (R1, R2, P3, P17)."""
import signal
import time

from support import busy_cluster
from support.process import wait_for
from support.scenario import INTERVAL

LEASE = 6
LONG_DELAY = 50


class Faults(busy_cluster.BusyCluster):
    def start(self):
        self.cluster.start()
        self.get_busy()

    def assert_takeover(self, lost, since):
        seconds = self.wait_for_takeover(lost, since)
        self.measured("every feed polled by another node", f"{seconds:.1f} s")

    def assert_recovers(self, node):
        """It has its share again, and polls it."""
        began = time.time()
        self.cluster.wait_until_settled()
        self.measured("shards back in balance", f"{time.time() - began:.1f} s")
        wait_for(f"a poll by node {node.name}", lambda: node.egress in (
            row["from"] for row in self.publisher.requests(since=began)))

    def wait_for_complaint(self, node):
        def trouble():
            rows = self.cluster.attempt("nodes", "--node", node.name).rows
            return next((row["trouble"] for row in rows if row.get("name") == node.name), None)

        self.assertIn("cannot confirm ownership with etcd", wait_for("trouble", trouble, every=1))
        self.assertIn("etcd_out_of_reach", node.log())

    def end_of_last_request(self, nodes, lost_etcd):
        sources = [node.egress for node in nodes]
        end = max(row["end"] for row in self.publisher.requests() if row["from"] in sources)
        self.measured("last request after losing etcd", f"{end - lost_etcd:.1f} s")
        return end

    def test_kill_9(self):
        self.make_cluster("abc")
        self.start()
        victim = self.busiest_node()
        self.subscribe_to_one_more("--node", victim.name)
        self.wait_for_a_round()
        with self.fault("crash", address=victim.egress) as began:
            victim.kill()
            self.assert_takeover(victim, began)
            self.subscribe_to_one_more()
            victim.start()
        self.assert_recovers(victim)
        self.assert_nothing_lost_or_fetched_again()

    def test_sigstop_and_sigcont(self):
        self.make_cluster("abc")
        self.start()
        victim = self.busiest_node()
        with self.fault("freeze", address=victim.egress) as began:
            victim.signal(signal.SIGSTOP)
            self.assert_takeover(victim, began)
            self.subscribe_to_one_more()
        victim.signal(signal.SIGCONT)
        self.assert_recovers(victim)
        self.assert_nothing_lost_or_fetched_again()

    def test_a_node_cut_off_from_etcd_aborts_its_transfers_and_stops(self):
        cluster = self.make_cluster("abc")
        links = {node: node.link_to(cluster.etcd.endpoints[0]) for node in cluster.nodes}
        self.start()
        slow = self.wait_for_a_round()[0]
        victim = next(node for node in cluster.nodes if node.egress == slow["from"])
        self.publisher.delays[slow["url"]] = LONG_DELAY
        wait_for("a slow request",
                 lambda: self.publisher.unanswered.get(slow["url"]) == LONG_DELAY)
        with self.fault("etcd", address=victim.egress) as began:
            links[victim].cut()
            self.wait_for_complaint(victim)
            self.publisher.delays.clear()
            self.assert_takeover(victim, began)
            taken_over = next(row["at"] for row in self.publisher.requests(slow["url"], began)
                              if row["from"] != victim.egress)
            self.assertLess(self.end_of_last_request([victim], began), taken_over)
            self.assertIn(0, [row["status"] for row in self.publisher.requests(slow["url"])])
            self.subscribe_to_one_more("--node", victim.name)
            self.assertEqual(len(cluster.run("feeds", "--node", victim.name)), len(self.feeds))
            links[victim].mend()
        self.assert_recovers(victim)
        self.assert_nothing_lost_or_fetched_again()

    def test_a_client_leaves_a_node_that_is_cut_off_from_everything(self):
        cluster = self.make_cluster("abc")
        a, *others = cluster.nodes
        links = [a.link_to(cluster.etcd.endpoints[0])]
        for other in others:
            links += a.link_to(other.address), other.link_to(a.address)
        self.start()
        with self.fault("cut", address=a.egress) as began:
            for link in links:
                link.cut()
            self.wait_for_complaint(a)
            self.wait_for_takeover(a, began)
        self.assertEqual(a.ask("GET", "/v1/feeds")[0], 503)
        self.assertEqual(len(cluster.run("feeds")), len(self.feeds))

    def test_a_cut_between_two_nodes_only(self):
        cluster = self.make_cluster("abc")
        a, b, _ = cluster.nodes
        links = a.link_to(b.address), b.link_to(a.address)
        self.start()
        with self.fault("link", address=a.egress), self.fault("link", address=b.egress):
            for link in links:
                link.cut()
            wait_for("both to notice", lambda: all(
                "node " + peer.name in cluster.attempt("stats", "--node", node.name).stderr
                for node, peer in ((a, b), (b, a))), every=1)
            wait_for("c to keep the copies of both", lambda: (
                rows := cluster.run("nodes", "--node", "c"))[2]["standby_shards"]
                == rows[0]["shards"] + rows[1]["shards"], every=1)
            self.subscribe_to_one_more("--node", "c")
            self.wait_for_a_round()
            for link in links:
                link.mend()
        wait_for("a whole answer", lambda: not cluster.attempt("stats", "--node", "a").stderr,
                 every=1)
        cluster.wait_until_settled()
        self.assert_nothing_lost_or_fetched_again()

    def test_a_wiped_disk(self):
        self.make_cluster("abc")
        self.start()
        victim = self.busiest_node()
        with self.fault("crash", address=victim.egress) as began:
            victim.kill()
            victim.wipe()
            victim.start()
        resumed = max(poll["at"] for poll in self.wait_for_a_round()) - began
        self.measured("every feed polled again", f"{resumed:.1f} s")
        self.assert_recovers(victim)
        self.assert_nothing_lost_or_fetched_again()

    def test_etcd_loses_a_member_and_then_its_quorum(self):
        cluster = self.make_cluster("abc", etcd_members=3)
        self.start()
        with self.fault("etcd"):
            cluster.etcd.members[0].kill()
            self.wait_for_polls(self.feeds, since=time.time() + LEASE)
            self.subscribe_to_one_more()
            cluster.etcd.members[1].kill()
            lost = time.time()
            for node in cluster.nodes:
                self.wait_for_complaint(node)
            refused = cluster.attempt("subscribe", self.publisher.origins[0] + "/refused")
            self.assertEqual(refused.rows[0]["error"]["code"], "unavailable")
            wait_for("the last requests to end", lambda: not self.publisher.unanswered)
            stopped = time.time()
            time.sleep(2 * INTERVAL)  # every feed falls due
            self.assertEqual(self.publisher.requests(since=stopped), [])
            self.end_of_last_request(cluster.nodes, lost)
            cluster.etcd.start()
        back = time.time()
        resumed = max(poll["at"] for poll in self.wait_for_a_round()) - back
        self.measured("every feed polled after the quorum's return", f"{resumed:.1f} s")
        self.assert_nothing_lost_or_fetched_again()

    def test_a_rolling_restart(self):
        self.make_cluster("abc")
        self.start()
        signals = signal.SIGTERM, signal.SIGINT, signal.SIGTERM
        for node, number in zip(self.cluster.nodes, signals):
            with self.fault("stop", address=node.egress) as began:
                node.signal(number)
                self.assertEqual(node.wait(), 0)
                self.measured("signal to exit", f"{time.time() - began:.1f} s")
                self.assertNotIn("handover_incomplete", node.log())
                self.assert_takeover(node, began)
                self.subscribe_to_one_more()
                node.start()
            self.cluster.run("wait")
        self.assert_nothing_lost_or_fetched_again()
        self.assertNotIn(0, [row["status"] for row in self.publisher.requests()])
        for node in self.cluster.nodes:
            self.assertNotIn("actor_failed", node.log())
