"""A network with nothing but loopback, so that no address in a real feed can be reached."""
import ctypes
import fcntl
import os
import socket
import struct
import tempfile
from pathlib import Path

RESOLVER = "127.0.0.53"
NEW_MOUNTS, NEW_USERS, NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
MS_BIND, MS_REC, MS_PRIVATE = 0x1000, 0x4000, 0x40000
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
libc = ctypes.CDLL(None, use_errno=True)


def require(result):
    if result != 0:
        raise SystemExit("cannot make a network of loopback alone "
                         f"({os.strerror(ctypes.get_errno())}); it needs root or user namespaces")


def replace_file(path, text):
    with tempfile.NamedTemporaryFile("w") as file:
        file.write(text)
        file.flush()
        os.chmod(file.name, 0o644)
        require(libc.mount(file.name.encode(), path.encode(), None, MS_BIND, None))


def isolate():
    """Moves this process and its later children there. Call it before any thread starts."""
    user, group = os.geteuid(), os.getegid()
    require(libc.unshare(NEW_MOUNTS | NEW_NETWORK | (NEW_USERS if user else 0)))
    if user:
        # Its own id, not root's, which PostgreSQL would refuse.
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
        Path("/proc/sys/net/ipv4/ip_unprivileged_port_start").write_text("0")
    require(libc.mount(None, b"/", None, MS_REC | MS_PRIVATE, None))
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    replace_file("/etc/resolv.conf", f"nameserver {RESOLVER}\n")
    # Other sources of names are daemons outside this network.
    replace_file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files dns\n")
