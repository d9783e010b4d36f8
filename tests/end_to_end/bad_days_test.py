"""The machine lets a node down: it says what is wrong, loses nothing, and recovers unaided."""
import contextlib
import os
import re
import resource
import socket
import subprocess
import time
import unittest
from pathlib import Path

from support.loopback import split
from support.process import wait_for
from support.scenario import INTERVAL, Scenario, entry_names

DAY = 86_400
SANITISED = b"libasan" in subprocess.check_output(["ldd", os.environ["SERENEBOT"]])


class BadDay(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(10, delay=0.05)
        [self.node] = self.make_cluster("a").nodes

    def get_busy(self):
        self.cluster.start()
        self.feeds = [self.web.add_feed(origin + "/feed") for origin in self.web.origins]
        self.import_feeds([feed.url for feed in self.feeds])
        self.post_and_wait()

    def post(self):
        for feed in self.feeds:
            feed.post()

    def post_and_wait(self):
        self.post()
        posted = [(feed.url, entry["id"]) for feed in self.feeds for entry in feed.entries]
        wait_for("every entry", lambda: len(self.logged()) >= len(posted), every=1)
        self.assertCountEqual(self.logged(), posted)

    def logged(self):
        return entry_names(row for row in self.cluster.attempt("events").rows if "type" in row)

    def wait_for_complaint(self, pattern):
        wait_for(f"{pattern!r} in the log", lambda: re.search(pattern, self.node.log()))

    def assert_recovers(self):
        self.post_and_wait()
        self.assertEqual({row["failures"] for row in self.cluster.run("feeds")}, {0})
        self.assertIsNone(self.cluster.run("nodes")[0]["trouble"])
        self.node.kill()
        self.cluster.start()
        self.post_and_wait()


class FullDisk(BadDay):
    def setUp(self):
        super().setUp()
        self.node.data.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=160M", "tmpfs", self.node.data]
        if os.geteuid() != 0 or subprocess.run(mount).returncode != 0:
            self.cannot_run("only root can mount a small disk")
        self.addCleanup(subprocess.run, ["umount", "--lazy", self.node.data], check=True)
        self.ballast = self.node.data / "ballast"

    def leave_free(self, size):
        def filled():
            disk = os.statvfs(self.node.data)
            # The node may write in between, and leave less room than this.
            with open(self.ballast, "wb") as file, contextlib.suppress(OSError):
                os.posix_fallocate(file.fileno(), 0, disk.f_bavail * disk.f_frsize - size)
                return True
        wait_for("the disk to fill", filled)

    def test_a_nearly_full_disk_pauses_polling(self):
        self.get_busy()
        self.leave_free(50_000_000)
        self.wait_for_complaint("polling_paused.*MB is free")
        self.assertIn("MB is free", self.cluster.run("nodes")[0]["trouble"])
        wait_for("the last polls", lambda: not self.cluster.run("stats")[0]["in_flight"])
        time.sleep(INTERVAL)
        since = time.time()
        self.post()
        time.sleep(INTERVAL)
        self.assertEqual(self.web.requests(since=since), [])
        self.ballast.unlink()
        self.assert_recovers()

    def test_a_disk_that_fills_up_while_responses_are_on_their_way(self):
        self.get_busy()
        self.web.delay = INTERVAL + 2
        for _ in range(20):
            self.post()
        wait_for("slow polls", lambda: len(self.web.unanswered) >= len(self.feeds) / 2)
        self.leave_free(0)
        time.sleep(self.web.delay)
        self.web.delay = 0.05
        # Its name alone is longer than the room that the store's last page may have left.
        late = self.web.add_feed(self.web.origins[0] + "/late" + "e" * 5000)
        listing = self.folder / "late.txt"
        listing.write_text(late.url)
        refused = self.cluster.attempt("import", str(listing))
        self.assertEqual(refused.status, 1, refused)
        self.wait_for_complaint("No space left on device")
        self.ballast.unlink()
        wait_for("the store to recover",
                 lambda: self.cluster.attempt("import", str(listing)).status == 0, every=1)
        self.feeds.append(late)
        # A feed whose answer could not be stored waits 15 minutes, or until a restart.
        self.node.kill()
        self.cluster.start()
        self.assert_recovers()


@unittest.skipIf(SANITISED, "UBSan needs file descriptors of its own")
class FewDescriptors(BadDay):
    @contextlib.contextmanager
    def no_descriptors(self):
        pid = self.node.child.pid
        limits = resource.prlimit(pid, resource.RLIMIT_NOFILE)
        resource.prlimit(pid, resource.RLIMIT_NOFILE, (8, limits[1]))
        yield
        resource.prlimit(pid, resource.RLIMIT_NOFILE, limits)

    def test_no_feed_is_blamed_and_no_thread_spins(self):
        self.get_busy()
        with self.no_descriptors():
            self.post()
            self.wait_for_complaint("(?i)file descriptors|open files")
            with socket.create_connection(split(self.node.address)):
                self.wait_for_complaint("connection_failed.*too many open files")
                wait_for("the node to sleep with a client in its queue", self.node.asleep)
            self.assertEqual(self.cluster.attempt("stats").status, 3)
        self.assert_recovers()


@unittest.skipIf(SANITISED, "libfaketime cannot be loaded before ASan")
class ClockJump(BadDay):
    def setUp(self):
        super().setUp()
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        self.offset_file = self.folder / "clock"
        self.set_clock(0)
        # libfaketime allocates as it starts, and jemalloc reads the clock, so it is bypassed.
        self.node.environment = {
            "LD_PRELOAD": f"{library} libc.so.6 libstdc++.so.6",
            "FAKETIME_TIMESTAMP_FILE": str(self.offset_file),
            "FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "FAKETIME_FORCE_MONOTONIC_FIX": "0"}

    def set_clock(self, offset):
        draft = self.offset_file.with_suffix(".new")
        draft.write_text(f"{offset:+}\n")
        draft.replace(self.offset_file)

    def signing_offset(self):
        last = self.web.requests()[-1]
        return int(re.search(r"created=(\d+)", last["headers"]["signature-input"])[1]) - last["at"]

    def test_a_jump_either_way_neither_hurries_nor_stalls_a_poll(self):
        self.get_busy()
        broken = self.web.origins[0] + "/broken"
        self.import_feeds([broken])
        wait_for("a failed poll", lambda: self.web.requests(broken))
        for offset, complaint in (30 * DAY, "ahead"), (-30 * DAY, "behind"):
            self.set_clock(offset)
            self.wait_for_complaint("wall_clock_jumped.*" + complaint)
            wait_for("signatures to follow", lambda: abs(self.signing_offset() - offset) < 60)
            self.post_and_wait()
        self.assertEqual(len(self.web.requests(broken)), 1)
        self.set_clock(0)
        self.cluster.run("unsubscribe", broken)
        self.assert_recovers()
