"""Strangers at a node's cluster port get no access and disturb nothing."""
import contextlib
import shutil
import socket
import ssl
import time

from support.cluster import serenebot
from support.loopback import split
from support.scenario import Scenario

SILENT_CLIENTS = 50


class Strangers(Scenario):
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

    def connect(self):
        return socket.create_connection(split(self.target.address), timeout=60)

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

    def share_of_a_core(self, processes, meanwhile):
        began, before = time.monotonic(), [each.cpu_seconds() for each in processes]
        while time.monotonic() < began + 12:
            meanwhile()
        return [(each.cpu_seconds() - start) / (time.monotonic() - began)
                for each, start in zip(processes, before)]

    def stay_silent(self, count):
        """Returns when the node has hung up on all of them."""
        with contextlib.ExitStack() as stack:
            clients = [stack.enter_context(self.connect()) for _ in range(count)]
            clients[0].sendall(b"\x16\x03\x01")  # the start of a handshake
            self.assert_undisturbed()
            for client in clients:
                with contextlib.suppress(ConnectionError):
                    while client.recv(100):
                        pass

    def test_silent_clients_are_dropped_and_pin_no_core(self):
        idle = self.share_of_a_core([*self.cluster.nodes, *self.cluster.etcd.members],
                                    lambda: time.sleep(1))
        self.measured("idle CPU of a, b, c and etcd", ", ".join(f"{each:.1%}" for each in idle))
        for count in (1, SILENT_CLIENTS):
            [share] = self.share_of_a_core([self.target], lambda: self.stay_silent(count))
            self.measured(f"CPU with {count} silent", f"{share:.1%}")
            self.assertLess(share, 0.25)
        self.assert_undisturbed()
