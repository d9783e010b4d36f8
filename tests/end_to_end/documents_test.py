"""What one document can cost: its own request, and never the node (R16)."""
import contextlib
import os
import resource
import signal
from pathlib import Path

from support.process import status_of, wait_for
from support.publisher import ENTRY_BYTES, MEGABYTE, Response, large_feed
from support.sanitisers import unless_sanitised
from support.scenario import Scenario


class Documents(Scenario):
    def setUp(self):
        super().setUp()
        self.web = self.make_publisher(7)
        [self.node] = self.make_cluster("a").nodes
        self.bystander = self.web.add_feed(self.web.origins[6] + "/feed")
        self.url = self.web.origins[0] + "/feed"

    def start(self, interval=None):
        if interval:
            self.cluster.sections["fetch"].update(min_interval=interval, max_interval=interval)
        self.cluster.start()
        self.subscribe(self.bystander.url)

    def parsers(self):
        return [pid for pid in self.node.children() if status_of(pid, "Seccomp") == 2]

    def last_error(self, url):
        return self.cluster.run("feed", url)[0]["last_error"]

    def assert_node_carries_on(self):
        self.bystander.post()
        self.follow_events()
        self.wait_for_entries([self.bystander])
        self.assertTrue(self.node.ready())
        self.assertNotIn("actor_failed", self.node.log())


class Parsers(Documents):
    def test_a_chain_of_entities_is_refused(self):
        chain = "".join(f'<!ENTITY e{n} "&e{n - 1};">' for n in range(1, 30_000))
        self.web.resources[self.url] = Response(body=(
            f'<!DOCTYPE rss [<!ENTITY e0 "x">{chain}]>'
            "<rss><channel><title>&e29999;</title></channel></rss>").encode())
        self.start()
        self.import_feeds([self.url])
        error = wait_for("the poll to fail", lambda: self.last_error(self.url))
        self.assertIn("entity declarations", error["message"])
        self.assert_node_carries_on()

    def test_a_parser_holds_nothing_but_its_socket(self):
        self.start()
        process = Path(f"/proc/{self.parsers()[0]}")
        self.assertEqual([os.readlink(each)[:7] for each in (process / "fd").iterdir()],
                         ["socket:"])
        self.assertNotIn(b"SERENEBOT", (process / "environ").read_bytes())

    @unless_sanitised("ASan multiplies the use of memory, which tells the busy parser")
    def test_a_parser_that_is_killed_in_mid_document_costs_that_poll(self):
        self.web.resources[self.url] = large_feed(40)
        self.start()
        self.import_feeds([self.url])
        [busy] = wait_for("a parser with the document", lambda: [
            pid for pid in self.parsers() if status_of(pid, "RssAnon") > 30_000], every=0.005)
        os.kill(busy, signal.SIGKILL)
        self.assertEqual(wait_for("the poll to fail", lambda: self.last_error(self.url)),
                         {"code": "unreadable", "message": "its parser was ended by signal 9",
                          "http_status": 200})
        self.assert_node_carries_on()

    def test_a_parser_that_hangs_costs_that_poll(self):
        self.start()
        victim = self.web.add_feed(self.url)
        self.subscribe(self.url)

        def stop_parsers_until_a_poll_fails():
            victim.post()
            for pid in self.parsers():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGSTOP)
            return self.last_error(self.url)

        self.assertEqual(wait_for("the poll to fail", stop_parsers_until_a_poll_fails, every=1),
                         {"code": "unreadable", "message": "its parser took more than 20s",
                          "http_status": 200})
        for pid in self.parsers():
            os.kill(pid, signal.SIGCONT)
        self.assert_node_carries_on()


@unless_sanitised("ASan multiplies the use of memory")
class Memory(Documents):
    def megabytes_held(self):
        """Parsers share the node's code, so only their own data counts."""
        parsers = sum(status_of(pid, "RssAnon") for pid in self.node.children())
        return (status_of(self.node.child.pid, "VmRSS") + parsers) * 1024 / MEGABYTE

    def peak_while_storing(self, feeds, megabytes):
        document = large_feed(megabytes)
        urls = [origin + "/feed" for origin in self.web.origins[:feeds]]
        self.web.resources.update(dict.fromkeys(urls, document))
        self.import_feeds(urls)
        samples = []

        def stored():
            samples.append(self.megabytes_held())
            return len(samples) % 20 == 0 and self.node.ask("GET", "/v1/stats")[1]["polls"] > feeds

        wait_for("the polls", stored, patience=600, every=0.01)
        self.assertEqual(self.cluster.run("stats")[0]["entries"],
                         1 + feeds * megabytes * MEGABYTE // ENTRY_BYTES)
        return max(samples)

    def test_one_feed_takes_under_five_times_its_size(self):
        self.start("1h")
        before = self.megabytes_held()
        peak = self.peak_while_storing(1, 26)
        self.measured("a feed of 26 MB", f"from {before:.0f} to {peak:.0f} MB")
        self.assertLess(peak - before, 5 * 26)

    def test_six_feeds_of_41_mb_take_under_600_mb(self):
        self.start("1h")
        peak = self.peak_while_storing(6, 41)
        self.measured("six feeds of 41 MB", f"{peak:.0f} MB")
        self.assertLess(peak, 600)

    def test_a_feed_that_finds_no_memory_says_so(self):
        self.web.resources[self.url] = large_feed(48)
        self.start()
        pid = self.node.child.pid
        usual = resource.prlimit(pid, resource.RLIMIT_AS)
        limit = status_of(pid, "VmSize") * 1024 + 30 * MEGABYTE
        resource.prlimit(pid, resource.RLIMIT_AS, (limit, usual[1]))
        self.import_feeds([self.url])
        error = wait_for("an error on the feed", lambda: self.last_error(self.url))
        self.assertRegex(error["message"], "could not be stored|out of memory")
        resource.prlimit(pid, resource.RLIMIT_AS, usual)
        self.assert_node_carries_on()
