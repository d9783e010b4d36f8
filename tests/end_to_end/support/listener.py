"""Accepts TCP connections on many addresses, and serves each on a thread of its own."""
import contextlib
import selectors
import socket
import threading


class Listener:
    def __init__(self, addresses, serve):
        self.serve = serve
        self.closing = threading.Event()
        self.selector = selectors.DefaultSelector()
        for address in addresses:
            self.selector.register(socket.create_server(address), selectors.EVENT_READ)
        self.thread = threading.Thread(target=self.accept_all, daemon=True)
        self.thread.start()

    def close(self):
        self.closing.set()
        self.thread.join()
        for key in self.selector.get_map().values():
            key.fileobj.close()
        self.selector.close()

    def accept_all(self):
        while not self.closing.is_set():
            for key, _ in self.selector.select(0.2):
                threading.Thread(target=self.serve_one, args=key.fileobj.accept(),
                                 daemon=True).start()

    def serve_one(self, connection, peer):
        # Clients are killed on purpose.
        with connection, contextlib.suppress(OSError):
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self.serve(connection, peer)
