"""A network link that a test can cut, with no need for root."""
import selectors
import socket
import threading

from support.listener import Listener
from support.loopback import split


class Relay:
    """Forwards TCP. While cut it holds every byte back, as a link that drops packets does."""

    def __init__(self, endpoint, target):
        self.endpoint = endpoint
        self.target = target
        self.whole = threading.Event()
        self.whole.set()
        self.loses_answer_to = lambda request: False
        self.listener = Listener([split(endpoint)], self.forward)

    def close(self):
        self.listener.close()
        self.mend()

    def cut(self):
        self.whole.clear()

    def mend(self):
        self.whole.set()

    def forward(self, near, _):
        self.whole.wait()
        with socket.create_connection(split(self.target)) as far, selectors.PollSelector() as ends:
            far.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            ends.register(near, selectors.EVENT_READ, far)
            ends.register(far, selectors.EVENT_READ, near)
            doomed = False
            while True:
                for end, _ in ends.select():
                    self.whole.wait()
                    data = end.fileobj.recv(1 << 16)
                    if not data or (doomed and end.fileobj is far):
                        return
                    doomed |= end.fileobj is near and self.loses_answer_to(data)
                    end.data.sendall(data)
