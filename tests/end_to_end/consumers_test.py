"""What consumers can hold back, lose and cost."""
import concurrent.futures

from delivery_test import Delivery
from support import publisher
from support.process import status_of, wait_for
from support.sanitisers import unless_sanitised
from support.scenario import Scenario, entry_names


class Stopping(Scenario):
    def test_a_node_exits_while_a_consumer_waits_at_any_node(self):
        cluster = self.make_cluster("abc")
        cluster.start()
        a, b, _ = cluster.nodes
        for node in a, b:
            self.closing(b.send("GET", "/v1/events", consumer="app", wait=60))
            self.assertEqual(b.ask("GET", "/v1/events", consumer="app", wait=1)[0], 200)
            self.assertEqual(node.stop(), 0)


class IdleNames(Delivery):
    def setUp(self):
        super().setUp()
        self.cluster.sections["events"] = {"disk_budget": "20kB"}
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.consume("app")

    def fill_the_log_twice(self):
        for _ in range(2):
            self.post(150)
            self.assertEqual(len(self.consume("app")), 150)

    def test_a_mistyped_name_stops_no_poll(self):
        self.read(consumer="apq")
        self.cluster.run("consumers", "seek", "aqp", "1h")
        self.fill_the_log_twice()
        wait_for("the node to be ready", self.node.ready)

    def test_a_consumer_that_starts_late_is_told_what_it_missed(self):
        self.assertNotIn("warnings", self.read(consumer="late"))
        self.fill_the_log_twice()
        wait_for("the node to be ready", self.node.ready)
        for _ in range(2):
            page = self.read(consumer="late")
            self.assertIn("events were dropped", page["warnings"][0])
        self.acknowledge("late", page["receipt"])
        self.assertNotIn("warnings", self.read(consumer="late"))
        app, late = self.cluster.run("consumers")
        self.assertEqual(app["missed"], 0)
        self.assertGreaterEqual(late["missed"], 301 - len(entry_names(page["events"])))
        self.assertIn('events_missed consumer="late"', self.node.log())


class Receipts(Delivery):
    def setUp(self):
        super().setUp()
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.consume("app")
        self.post(2)
        self.receipt = self.read(consumer="app")["receipt"]

    def assert_the_receipt_skips_nothing(self):
        status, answer = self.node.ask("POST", "/v1/events/ack",
                                       {"consumer": "app", "receipt": self.receipt})
        self.assertEqual(len(entry_names(self.read(consumer="app")["events"])), 3)
        self.assertEqual((status, len(answer["warnings"])), (200, 1))
        page = self.read(consumer="app", after=self.receipt)
        self.assertEqual(len(entry_names(page["events"])), 3)
        self.acknowledge("app", page["receipt"])
        self.assertEqual(self.consume("app"), [])

    def test_one_from_before_a_seek_does_not_undo_it(self):
        self.cluster.run("consumers", "seek", "app", "1h")
        self.assert_the_receipt_skips_nothing()

    def test_one_from_before_a_removal_does_not_move_the_new_consumer(self):
        self.cluster.run("consumers", "remove", "app")
        self.read(consumer="app")
        self.assert_the_receipt_skips_nothing()

    def test_a_follower_replays_after_a_seek(self):
        self.follow_events()
        wait_for("the entries", lambda: len(self.delivered("entry")) == 3)
        self.cluster.run("consumers", "seek", "follower", "1h")
        wait_for("the replay", lambda: len(self.delivered("entry")) == 6)


class Memory(Delivery):
    @unless_sanitised("the sanitisers keep freed memory")
    def test_many_readers_of_a_backlog_keep_to_a_budget(self):
        self.web.resources[self.feed.url] = publisher.large_feed(9)
        self.cluster.sections["fetch"].update(min_interval="1h", max_interval="1h")
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.node.stop()  # which forgets the memory that parsing took
        self.cluster.start()

        def drain(number):
            entries, receipt = 0, ""
            while (page := self.read(consumer=f"app-{number}", after=receipt))["events"]:
                entries += len(entry_names(page["events"]))
                receipt = page["receipt"]
            return entries

        before = status_of(self.node.child.pid, "VmHWM")
        with concurrent.futures.ThreadPoolExecutor(64) as workers:
            self.assertEqual(list(workers.map(drain, range(64))), [900] * 64)
        growth = (status_of(self.node.child.pid, "VmHWM") - before) // 1000
        self.measured("MB for 64 readers", growth)
        self.assertLess(growth, 250)
