"""A wrong clock neither stalls a node nor cuts a wait short."""
import contextlib
import datetime
import time
from pathlib import Path

from support import publisher
from support.process import wait_for
from support.sanitisers import unless_sanitised
from support.scenario import Scenario, entry_names

HOUR, DAY = 3600, 86_400


@unless_sanitised("libfaketime cannot be loaded before ASan")
class WrongClock(Scenario):
    def prepare(self, names):
        self.web = self.make_publisher(6)
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        for node in self.make_cluster(names).nodes:
            # libfaketime allocates as it starts, and jemalloc reads the clock, so it is bypassed.
            node.environment = {
                "LD_PRELOAD": f"{library} libc.so.6 libstdc++.so.6",
                "FAKETIME_TIMESTAMP_FILE": str(self.folder / f"{node.name}.clock"),
                "FAKETIME_CACHE_DURATION": "1", "FAKETIME_DONT_FAKE_MONOTONIC": "1",
                "FAKETIME_FORCE_MONOTONIC_FIX": "0"}
        self.set_clocks(0)
        *origins, throttling, failing, _ = self.web.origins
        self.feeds = [self.web.add_feed(origin + "/feed") for origin in origins]
        self.waiting = {throttling + "/feed": 2 * HOUR, failing + "/feed": HOUR / 4}
        self.web.resources[throttling + "/feed"] = publisher.Response(
            429, headers={"Retry-After": str(2 * HOUR)})

    def set_clocks(self, offset, nodes=None):
        for node in nodes or self.cluster.nodes:
            draft = self.folder / "clock.new"
            draft.write_text(f"{offset:+}\n")
            draft.replace(node.environment["FAKETIME_TIMESTAMP_FILE"])

    def get_busy(self):
        self.cluster.start()
        self.import_feeds([*(feed.url for feed in self.feeds), *self.waiting])
        self.paused_at = time.time()
        self.cluster.run("pause", self.web.hosts[-1], "--for", "2h")
        wait_for("the failed polls", lambda: all(
            self.cluster.run("feed", url)[0]["failures"] for url in self.waiting))
        self.assert_polls()

    def restart(self, offset, nodes=None):
        if self.cluster.etcd:
            self.cluster.run("wait")
        for node in self.cluster.nodes:
            node.kill()
        self.set_clocks(offset, nodes)
        self.cluster.start()

    def assert_polls(self):
        def logged():
            return entry_names(row for row in self.cluster.attempt("events").rows if "type" in row)

        for feed in self.feeds:
            feed.post()
        posted = {(feed.url, entry["id"]) for feed in self.feeds for entry in feed.entries}
        wait_for("every entry", lambda: set(logged()) == posted, every=1)

    def shown_time(self, member, *command):
        def shown():
            with contextlib.suppress(IndexError):
                return self.cluster.attempt(*command).rows[0].get(member)

        return datetime.datetime.fromisoformat(wait_for(member, shown)).timestamp()

    def assert_waits_are_whole(self, offset=0):
        """They end when they should by a clock that is so far off, or a little later."""
        def assert_ends(end, earliest):
            self.assertGreaterEqual(end - offset, earliest - 2)
            self.assertLess(end - offset, earliest + HOUR)

        for url, wait in self.waiting.items():
            [request] = self.web.requests(url)
            assert_ends(self.shown_time("next_poll_at", "feed", url), request["at"] + wait)
        # In etcd, an operator's pause ends at the time that its command gave.
        if not self.cluster.etcd:
            assert_ends(self.shown_time("paused_until", "host", self.web.hosts[-1]),
                        self.paused_at + 2 * HOUR)

    def wait_for_the_right_time(self):
        wait_for("polls that are dated by the right time", lambda: abs(
            self.shown_time("last_poll_at", "feed", self.feeds[0].url) - time.time()) < HOUR)


class OneNode(WrongClock):
    def setUp(self):
        super().setUp()
        self.prepare("a")

    def test_it_starts_a_day_behind_and_is_stepped_to_the_right_time(self):
        self.get_busy()
        self.restart(-DAY)
        self.assert_polls()
        self.assert_waits_are_whole(-DAY)
        self.set_clocks(0)
        self.wait_for_the_right_time()
        self.assert_polls()
        self.assert_waits_are_whole()

    def test_it_runs_a_month_ahead_and_is_restarted_with_the_right_time(self):
        self.set_clocks(30 * DAY)
        self.get_busy()
        self.restart(0)
        self.assert_polls()
        self.assert_waits_are_whole()

    def test_a_restart_a_month_ahead_ends_no_wait(self):
        self.get_busy()
        self.restart(30 * DAY)
        self.assert_polls()
        self.assert_waits_are_whole(30 * DAY)
        self.restart(0)
        self.assert_polls()
        self.assert_waits_are_whole()


class ThreeNodes(WrongClock):
    def setUp(self):
        super().setUp()
        self.prepare("abc")

    def test_they_run_a_month_ahead_and_are_restarted_with_the_right_time(self):
        self.set_clocks(30 * DAY)
        self.get_busy()
        self.restart(0)
        self.assert_polls()
        self.assert_waits_are_whole()

    def test_one_that_starts_a_day_behind_takes_the_time_of_the_others(self):
        self.get_busy()
        late = self.cluster.nodes[-1]
        self.restart(-DAY, [late])
        self.assert_polls()
        self.assert_waits_are_whole()
        self.assertRegex(late.log(), "clock_differs.*behind")
        self.set_clocks(0)
        wait_for("all to be ready", lambda: all(node.ready() for node in self.cluster.nodes))
