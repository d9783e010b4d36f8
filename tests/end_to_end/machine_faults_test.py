"""The machine lets a node down: it says what is wrong, loses nothing, and recovers unaided."""
import contextlib
import ctypes
import os
import re
import resource
import socket
import subprocess
import time
from pathlib import Path

from support.loopback import split
from support.name_server import AAAA, NameServer
from support.process import wait_for
from support.sanitisers import unless_sanitised
from support.scenario import INTERVAL, Scenario, entry_names

DAY = 86_400


class MachineFault(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(10, delay=0.05)
        [self.node] = self.make_cluster("a").nodes

    def get_busy(self, origins=None):
        self.cluster.start()
        self.feeds = [self.web.add_feed(origin + "/feed") for origin in origins or self.web.origins]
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


class FullDisk(MachineFault):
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
        self.assert_recovers()


@unless_sanitised("UBSan needs file descriptors of its own")
class FewDescriptors(MachineFault):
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
            self.wait_for_complaint("polling_paused.*open files")
        self.assert_recovers()


@unless_sanitised("libfaketime cannot be loaded before ASan")
class ClockJump(MachineFault):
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
        wait_for("the node to take the time", lambda: self.node.log().count("listener=api") == 4)
        self.cluster.run("unsubscribe", broken)
        self.assert_recovers()


class NoNetwork(MachineFault):
    """In namespaces of its own, where it may change the routes and resolv.conf."""

    def setUp(self):
        new_mounts_and_network = 0x00020000 | 0x40000000
        if ctypes.CDLL(None).unshare(new_mounts_and_network) != 0:
            self.cannot_run("only root can make a network namespace")
        self.system("ip link set lo up")
        self.system("mount --make-rprivate /")
        super().setUp()
        self.resolv_conf = self.folder / "resolv.conf"
        self.resolv_conf.touch()
        self.system(f"mount --bind {self.resolv_conf} /etc/resolv.conf")
        self.addCleanup(self.system, "umount /etc/resolv.conf")

    def system(self, command):
        subprocess.run(command.split(), check=True)

    def use_name_server(self, number):
        names = {f"site{index}.test": host for index, host in enumerate(self.web.hosts)}
        server = self.closing(NameServer((self.loopback.address(number), 53), names))
        self.resolv_conf.write_text(f"nameserver {self.loopback.address(number)}\n")
        return server

    def named_origins(self):
        return [origin.replace(host, f"site{index}.test")
                for index, (origin, host) in enumerate(zip(self.web.origins, self.web.hosts))]

    def assert_outage(self, cause):
        wait_for("/readyz to fail", lambda: not self.node.ready())
        self.assertIn(cause, self.cluster.run("nodes")[0]["trouble"])

    def assert_nobody_was_blamed(self):
        self.assert_recovers()
        self.assertNotIn("poll_failed", self.node.log())

    def test_r3_a_dead_resolver_ends_with_a_new_resolv_conf(self):
        first = self.use_name_server(2)
        *origins, unseen = self.named_origins()
        self.get_busy(origins)
        first.silent = True
        self.feeds.append(self.web.add_feed(unseen + "/feed"))
        self.import_feeds([unseen + "/feed"])
        self.assert_outage("name servers do not answer")
        second = self.use_name_server(3)
        self.assert_nobody_was_blamed()
        first_request = next(row["url"] for row in self.web.requests() if unseen in row["url"])
        self.assertEqual(first_request, unseen + "/robots.txt")
        self.assertNotIn(AAAA, first.types_asked | second.types_asked)

    def test_r3_a_lost_route(self):
        self.system("ip address add 10.9.0.2/32 dev lo")
        self.web.listen_also_on("10.9.0.2")
        self.cluster.sections["fetch"]["allow_networks"].append("10.9.0.0/24")
        self.get_busy()
        self.system("ip address del 10.9.0.2/32 dev lo")
        self.assert_outage("no route to 10.9.0.2")
        self.system("ip address add 10.9.0.2/32 dev lo")
        self.assert_nobody_was_blamed()

    def test_r19_a_gateway_that_drops_every_packet(self):
        hosts = [f"10.9.0.{number}" for number in range(2, 7)]

        def change_addresses(verb):
            for host in hosts:
                self.system(f"ip address {verb} {host}/32 dev lo")

        # What is not for an address of this machine goes down a link with nobody at its end.
        self.system("ip link add near arp off up type veth peer name far")
        self.system("ip link set far up")
        self.system("ip route add 10.9.0.0/24 dev near")
        Path("/proc/sys/net/ipv4/conf/near/route_localnet").write_text("1")
        change_addresses("add")
        for host in hosts:
            self.web.listen_also_on(host)
        self.cluster.sections["fetch"]["allow_networks"].append("10.9.0.0/24")
        self.get_busy(self.web.origins[-len(hosts):])
        change_addresses("del")
        self.assert_outage("its link seems dead")
        change_addresses("add")
        self.assert_nobody_was_blamed()


class DamagedStore(MachineFault):
    def crash(self):
        """Gives the write-ahead log, which holds 40 subscriptions."""
        self.cluster.start()
        self.cluster.run("pause", self.web.hosts[0])
        for number in range(40):
            self.import_feeds([f"{self.web.origins[0]}/feed{number}"])
        self.node.kill()
        return max((self.node.data / "store").glob("*.log"))

    def test_a_flipped_bit_stops_the_node_until_the_operator_decides(self):
        log = self.crash()
        content = bytearray(log.read_bytes())
        content[-2000] ^= 1
        log.write_bytes(content)
        refused = self.cluster.attempt("node", "a")
        self.assertEqual(refused.status, 1)
        self.assertIn("restore a backup", refused.rows[0]["error"]["message"])
        (log.parent / "SALVAGE").touch()
        self.cluster.start()
        self.assertIn(len(self.cluster.run("feeds")), range(20, 40))
        self.assertIn("store_lost_writes", self.node.log())

    def assert_refused_until_salvaged(self, damage, reason="lacks writes"):
        log = self.crash()
        damage(log)
        self.node.start()
        wait_for("the node to decide", lambda: not self.node.running() or self.node.ready())
        self.assertEqual(self.node.child.poll(), 1)
        self.assertRegex(self.node.log(), reason + ".*restore a backup")
        self.assertEqual(self.cluster.attempt("node", "a").status, 1)
        (log.parent / "SALVAGE").touch()
        self.cluster.start()
        self.assertIn("store_lost_writes", self.node.log())
        self.node.kill()
        self.cluster.start()

    def test_a_halved_log_stops_the_node(self):
        self.assert_refused_until_salvaged(lambda log: os.truncate(log, log.stat().st_size // 2))

    def test_an_emptied_log_stops_the_node(self):
        self.assert_refused_until_salvaged(lambda log: os.truncate(log, 0))

    def test_a_deleted_log_stops_the_node(self):
        self.assert_refused_until_salvaged(Path.unlink)

    def test_a_log_that_is_deleted_with_its_mark_stops_the_node(self):
        self.assert_refused_until_salvaged(
            lambda log: (log.unlink(), log.with_name("SYNCED").unlink()), "SYNCED")

    def test_a_torn_tail_is_normal_and_a_clean_stop_leaves_no_log(self):
        with self.crash().open("ab") as log:
            log.write(b"crc!\xff\x01\x01half a record")
        self.cluster.start()
        self.assertEqual(len(self.cluster.run("feeds")), 40)
        self.assertEqual(self.node.stop(), 0)
        self.assertNotIn(" error ", self.node.log())
        self.assertEqual({log.stat().st_size for log in self.node.data.glob("store/*.log")}, {0})
