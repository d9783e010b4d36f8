"""The event log and the HTTP API of one node, when consumers and clients misbehave."""
import os
import shutil
import socket
import time
from unittest import mock

from support.loopback import split
from support.process import reads_by, wait_for
from support.scenario import Scenario, entry_names


class Delivery(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(1)
        [self.node] = self.make_cluster("a").nodes
        self.feed = self.web.add_feed(self.web.origins[0] + "/feed")

    def post(self, count):
        """Returns when the node has stored the entries."""
        for _ in range(count):
            self.feed.post()
        etag = f'"{len(self.feed.entries)}"'
        wait_for("a poll", lambda: self.cluster.run("feed", self.feed.url)[0]["etag"] == etag,
                 every=0.5)

    def read(self, **query):
        status, page = self.node.ask("GET", "/v1/events", limit=5000, **query)
        self.assertEqual(status, 200, page)
        return page

    def acknowledge(self, consumer, receipt):
        status, answer = self.node.ask("POST", "/v1/events/ack",
                                       {"consumer": consumer, "receipt": receipt})
        self.assertEqual(status, 200, answer)

    def consume(self, consumer):
        page = self.read(consumer=consumer)
        self.acknowledge(consumer, page["receipt"])
        return entry_names(page["events"])


class FullLog(Delivery):
    def start(self, **events):
        self.cluster.sections["events"] = {"disk_budget": "20kB", **events}
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.consume("app")

    def trouble(self):
        return self.cluster.run("nodes")[0]["trouble"] or ""

    def test_only_unread_events_pause_polling_and_their_consumer_is_named(self):
        self.start()
        for _ in range(4):
            self.post(150)
            self.assertEqual(len(self.consume("app")), 150)
        self.post(150)
        wait_for("the name", lambda: 'consumer "app"' in self.trouble(), every=0.5)
        self.assertFalse(self.node.ready())
        self.assertEqual(len(self.consume("app")), 150)
        self.post(1)

    def test_a_mistyped_name_holds_nothing_beyond_the_retention(self):
        self.start(retention="5s")
        self.read(consumer="apq")
        self.post(150)
        self.assertEqual(len(self.consume("app")), 150)
        self.post(1)
        self.assertEqual(len(self.consume("app")), 1)


class Restore(Delivery):
    def test_no_position_from_before_a_restore_skips_an_event(self):
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.consume("app")
        self.follow_events()
        wait_for("the follower", lambda: self.delivered("entry"))
        self.cluster.run("backup", self.folder / "backup")
        for _ in range(2):
            self.node.stop()
            self.cluster.start()
        self.post(50)
        self.wait_for_polls([self.feed], since=time.time())
        receipt = self.read(consumer="app")["receipt"]
        wait_for("the follower", lambda: len(self.delivered("entry")) >= 51)

        self.node.stop()
        shutil.rmtree(self.node.data)
        shutil.copytree(self.folder / "backup/a", self.node.data)
        self.cluster.start()
        self.post(30)
        self.assertEqual(len(entry_names(self.read(after=receipt)["events"])), 80)
        self.acknowledge("app", receipt)
        self.assertEqual(len(self.consume("app")), 80)
        wait_for("the follower", lambda: len(self.delivered("entry")) >= 51 + 80)


class Clients(Delivery):
    def setUp(self):
        super().setUp()
        self.cluster.start()

    def wait_in_line(self, count):
        return [self.closing(self.node.send("GET", "/v1/events", consumer="app", wait=60))
                for _ in range(count)]

    def has_a_seat(self):
        return self.node.ask("GET", "/v1/events", consumer="app", wait=1)[0] == 200

    def fill_the_seats(self):
        waiters = self.wait_in_line(64)
        while self.has_a_seat():
            waiters += self.wait_in_line(1)
        return waiters

    def test_slow_clients_without_a_token_shut_nobody_out(self):
        for _ in range(520):
            slow = self.closing(socket.create_connection(split(self.node.api)))
            slow.sendall(b"POST /v1/import HTTP/1.1\r\nHost: bot\r\nContent-Length: 9\r\n\r\n")
        self.assertEqual(self.node.ask("GET", "/healthz")[0], 200)
        self.assertEqual(self.node.ask("GET", "/v1/feeds")[0], 200)
        slow.sendall(b"123456789")
        self.assertIn(b" 401 ", slow.recv(100), "no timeout made the room")

    def test_a_waiter_that_hangs_up_frees_its_seat(self):
        for waiter in self.fill_the_seats():
            waiter.close()
        wait_for("a seat", self.has_a_seat, patience=45)

    def test_idle_waiters_run_no_commands_until_an_event_wakes_them(self):
        def commands():
            return next(row["messages"] for row in self.cluster.run("actors")
                        if row["kind"] == "command_executor")

        waiters = self.wait_in_line(60)

        def quiet():
            before = commands()
            time.sleep(2)
            return commands() - before < len(waiters)

        wait_for("two seconds without a read by each waiter", quiet, patience=45)
        self.subscribe(self.feed.url)
        for waiter in waiters:
            self.assertIn(b"entry-1", waiter.getresponse().read())

    def test_an_unknown_node_is_the_callers_mistake(self):
        status, answer = self.node.ask("GET", "/v1/feeds", node="x")
        self.assertEqual((status, answer["error"]["code"]), (400, "usage"))


class Seek(Delivery):
    def test_seeking_does_not_read_the_whole_log(self):
        self.cluster.start()
        self.subscribe(self.feed.url)
        self.post(5000)
        self.node.stop()  # which takes the events out of memory
        # The costly invariants read the whole log as a node starts, and may still be at it.
        with mock.patch.dict(os.environ):
            os.environ.pop("SERENEBOT_COSTLY_INVARIANTS", None)
            self.cluster.start()
        before = reads_by(self.node.child.pid)
        time.sleep(1)
        self.cluster.run("consumers", "seek", "app", "now")
        self.assertLess(reads_by(self.node.child.pid) - before, 500)
        self.assertEqual(entry_names(self.read(consumer="app")["events"]), [])
