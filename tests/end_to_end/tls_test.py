"""Strangers at a node's cluster port get no access and disturb nothing."""
import contextlib
import itertools
import os
import select
import shutil
import socket
import ssl
import time

from support.cluster import serenebot
from support.listener import Listener
from support.loopback import split
from support.process import PATIENCE, reads_by, wait_for
from support.scenario import Scenario

MOST_PENDING = 128
LONG_RECORD = b"\x16\x03\x01\x3e\x80"  # announces 16,000 bytes of a handshake
# A process that waits reads only files and what arrives. One that spins reads its socket thousands
# of times.
FEW_READS = 500


def hung_up(client, wait=0):
    return bool(select.select([client], [], [], wait)[0])


class ClusterPort(Scenario):
    def connect(self):
        return socket.create_connection(split(self.target.address), timeout=PATIENCE)

    def silent_clients(self, count):
        return [self.enterContext(self.connect()) for _ in range(count)]

    def greeting(self, secrets=None):
        """What the node sends to a client with the operator's certificate from this folder."""
        context = ssl.create_default_context(cafile=self.cluster.secrets / "ca.pem")
        context.check_hostname = False
        if secrets:
            context.load_cert_chain(secrets / "operator.pem", secrets / "operator.key")
        try:
            with context.wrap_socket(self.connect()) as connection:
                return connection.recv(100)
        except (ssl.SSLError, ConnectionError):
            return b""


class Strangers(ClusterPort):
    def setUp(self):
        super().setUp()
        self.make_cluster("abc").start()
        self.target = self.cluster.node("a")
        self.logs_before = [node.log() for node in self.cluster.nodes]

    def assert_undisturbed(self):
        nodes = self.cluster.run("nodes", "--node", "a")
        self.assertEqual([row["up"] for row in nodes], [True] * 3)
        for node, before in zip(self.cluster.nodes, self.logs_before):
            self.assertNotIn("peer_out_of_reach", node.log().removeprefix(before))

    def foreign_secrets(self):
        foreign = self.folder / "foreign"
        foreign.mkdir()
        config = shutil.copy(self.cluster.config, foreign)
        self.assertEqual(serenebot("--config", config, "init").status, 0)
        return config, foreign / "secrets"

    def test_no_certificate_or_a_foreign_one_gets_no_access(self):
        config, secrets = self.foreign_secrets()
        for _ in range(10):
            self.assertEqual(self.greeting(), b"")
            self.assertEqual(self.greeting(secrets), b"")
            with self.connect() as plain:
                plain.sendall(b"GET / HTTP/1.1\r\n\r\n")
            self.assertNotEqual(self.greeting(self.cluster.secrets), b"")
        refused = serenebot("--config", config, "stats")
        self.assertEqual(refused.status, 3)
        self.assertIn("not from the CA", refused.rows[0]["error"]["message"])
        self.assert_undisturbed()

    def test_the_oldest_silent_clients_make_room_for_others(self):
        clients = self.silent_clients(2 * MOST_PENDING)
        self.assertNotEqual(self.greeting(self.cluster.secrets), b"")
        newest_first = [hung_up(client) for client in reversed(clients)]
        self.assertLessEqual(newest_first.count(False), MOST_PENDING)
        self.assertEqual(newest_first, sorted(newest_first))
        self.assert_undisturbed()


class Handshakes(ClusterPort):
    """A single node without feeds, so that all it does is for these clients."""

    def setUp(self):
        super().setUp()
        [self.target] = self.make_cluster("a").nodes
        self.cluster.start()

    def test_silent_clients_are_dropped_and_cause_no_work(self):
        before = reads_by(self.target.child.pid)
        clients = self.silent_clients(50)
        clients[0].sendall(LONG_RECORD)
        wait_for("the node to hang up", lambda: all(map(hung_up, clients)))
        reads = reads_by(self.target.child.pid) - before
        self.measured("reads for 50 silent clients", reads)
        self.assertLess(reads, FEW_READS)

        def sleeps_while_a_client_waits():
            with self.connect() as client:
                client.sendall(LONG_RECORD)
                time.sleep(0.1)
                return self.target.asleep() and not hung_up(client)

        wait_for("the node to sleep", sleeps_while_a_client_waits)

    def test_a_dribbling_client_is_dropped_and_each_byte_is_read_once(self):
        before, sent = reads_by(self.target.child.pid), 0
        with self.connect() as client, contextlib.suppress(ConnectionError):
            client.sendall(LONG_RECORD)
            while not hung_up(client, wait=0.1):
                sent += client.send(b"\x01")
                self.assertLess(sent, 10 * PATIENCE, "the node never hung up")
        reads = reads_by(self.target.child.pid) - before
        self.measured(f"reads for {sent} single bytes", reads)
        self.assertLess(reads, FEW_READS + 2 * sent)

    def test_a_missing_certificate_fails_only_the_handshakes_meanwhile(self):
        secrets = self.cluster.secrets
        certificate = secrets / "node-a.pem"
        away = certificate.rename(self.folder / "away")
        self.assertEqual(self.greeting(secrets), b"")
        self.assertIn(f"cannot read {certificate}", self.target.log())
        away.rename(certificate)
        self.assertNotEqual(self.greeting(secrets), b"")


class Dialling(Scenario):
    def test_a_node_that_falls_silent_is_given_up_and_causes_no_work(self):
        [node] = self.make_cluster("a").nodes
        self.cluster.init()
        secrets = self.cluster.secrets
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(secrets / "operator.pem", secrets / "operator.key")
        arrivals = itertools.count()

        def shake_hands_only_once(connection, _):
            if next(arrivals) == 0:
                connection = context.wrap_socket(connection, server_side=True)
            with connection:
                while connection.recv(4096):
                    pass

        self.closing(Listener([split(node.address)], shake_hands_only_once))
        before = reads_by(os.getpid())
        answer = self.cluster.attempt("stats")
        reads = reads_by(os.getpid()) - before
        self.measured("reads by the command", reads)
        self.assertEqual(answer.status, 3, answer)
        self.assertLess(reads, FEW_READS)
