"""Addresses and ports that no other test is using."""
import itertools
import random
import socket

# Below the range that the kernel gives to outgoing connections, so a port stays free while its
# server restarts.
FIRST_PORT = 20000


class Loopback:
    """A /24 within 127.0.0.0/8, reserved by listening on its first address."""

    def __init__(self):
        self.ports = itertools.count(FIRST_PORT + 1)
        for _ in range(100):
            self.prefix = f"127.{random.randrange(64, 128)}.{random.randrange(256)}"
            try:
                self.reservation = socket.create_server((self.address(1), FIRST_PORT))
                return
            except OSError as error:
                refusal = error
        raise refusal

    def close(self):
        self.reservation.close()

    def address(self, number):
        return f"{self.prefix}.{number}"

    def endpoint(self):
        """An unused "address:port"."""
        while True:
            port = next(self.ports)
            with socket.socket() as trial:
                try:
                    trial.bind((self.address(1), port))
                except OSError:
                    continue
            return f"{self.address(1)}:{port}"


def split(endpoint):
    host, port = endpoint.split(":")
    return host, int(port)
