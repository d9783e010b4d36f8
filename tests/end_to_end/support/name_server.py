"""A DNS server that knows a few names, and that a test can silence."""
import socket
import struct
import threading

A, AAAA = 1, 28


class NameServer:
    def __init__(self, address, names):
        self.names = names  # from name to IPv4 address
        self.silent = False
        self.types_asked = set()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind(address)
        threading.Thread(target=self.serve, daemon=True).start()

    def close(self):
        self.silent = True

    def serve(self):
        while True:
            query, asker = self.socket.recvfrom(512)
            if not self.silent:
                self.socket.sendto(self.answer(query), asker)

    def answer(self, query):
        """RFC 1035 section 4.1."""
        labels, at = [], 12
        while length := query[at]:
            labels.append(query[at + 1:at + 1 + length].decode())
            at += 1 + length
        [kind] = struct.unpack_from("!H", query, at + 1)
        self.types_asked.add(kind)
        address = self.names.get(".".join(labels))
        record = b""
        if address and kind == A:
            record = struct.pack("!HHHIH", 0xC00C, A, 1, 0, 4) + socket.inet_aton(address)
        flags = 0x8180 if address else 0x8183
        head = query[:2] + struct.pack("!5H", flags, 1, bool(record), 0, 0)
        return head + query[12:at + 5] + record
