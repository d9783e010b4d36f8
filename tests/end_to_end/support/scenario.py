"""A test with a folder, addresses and a journal of its own, which the auditor judges."""
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
import unittest
from pathlib import Path

from support.cluster import KEY_DIRECTORY, Cluster
from support.journal import Journal
from support.loopback import Loopback
from support.process import Process, wait_for
from support.publisher import Publisher
from support.sanitisers import no_reports

HOST_GAP = 0.25
INTERVAL = 3


class Scenario(unittest.TestCase):
    """Set $KEEP_LOGS to a folder to keep the files of every test there."""

    def setUp(self):
        self.enterContext(no_reports())
        if keep := os.environ.get("KEEP_LOGS"):
            self.folder = Path(tempfile.mkdtemp(prefix=self._testMethodName[:40], dir=keep))
        else:
            self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(self.print_logs)
        self.loopback = self.closing(Loopback())
        self.journal = Journal(self.folder / "journal.jsonl")

    def print_logs(self):
        for file in sorted(self.folder.glob("*.log")):
            last_lines = file.read_text(errors="replace").splitlines()[-25:]
            print(f"--- {file.name}", *last_lines, sep="\n", file=sys.stderr)

    def cannot_run(self, reason):
        """Skips the test, except under CI, where nobody would notice."""
        if os.environ.get("CI"):
            self.fail(reason)
        self.skipTest(reason)

    def closing(self, thing):
        return self.enterContext(contextlib.closing(thing))

    def make_publisher(self, hosts, delay=0.0):
        self.publisher = self.closing(Publisher(self.loopback, self.journal, hosts, delay))
        return self.publisher

    def make_cluster(self, names, etcd_members=1):
        self.cluster = self.closing(Cluster(
            self.folder, self.loopback, names, host_gap=f"{HOST_GAP}s",
            min_interval=f"{INTERVAL}s", max_interval=f"{INTERVAL}s"))
        if len(names) > 1:
            self.cluster.add_etcd(etcd_members)
        return self.cluster

    def spawn(self, name, command, stdout=None):
        process = Process(command, self.folder / f"{name}.log")
        self.addCleanup(process.kill)
        process.start(stdout)
        return process

    def measured(self, what, figure):
        """No test asserts on a time. `./dev bench failover` holds these to their limits."""
        print(f"{what}: {figure}", flush=True)

    # ---- What the application does

    def note_call(self, name, url, began, **facts):
        self.journal.add({"type": "call", "at": began, "end": time.time(), "name": name,
                          "url": url, **facts})

    def call(self, name, urls, *words, **facts):
        began = time.time()
        answer = self.cluster.attempt(name, *words)
        for url in urls:
            self.note_call(name, url, began, error="no_answer" if answer.status else "", **facts)
        return answer

    def subscribe(self, url, *options, **facts):
        answer = self.call("subscribe", [url], url, *options, **facts)
        self.assertEqual(answer.status, 0, answer)
        return answer.rows[0]

    def import_feeds(self, urls):
        file = self.folder / "feeds.txt"
        file.write_text("\n".join(urls))
        answer = self.call("import", urls, file)
        self.assertEqual(answer.status, 0, answer)

    def deliver(self, event):
        self.journal.add({"type": "delivery", "at": time.time(), "event": event})

    def follow_events(self):
        """Reads and acknowledges events in the background."""
        consumer = self.spawn("consumer", [
            os.environ["SERENEBOT"], "--config", self.cluster.config, "--json", "events",
            "--consumer", "follower", "--follow"], subprocess.PIPE)

        def read():
            with consumer.child.stdout as lines:
                for line in lines:
                    self.deliver(json.loads(line))

        reader = threading.Thread(target=read, daemon=True)
        reader.start()
        self.addCleanup(reader.join)
        self.addCleanup(consumer.kill)

    def delivered(self, kind):
        events = (row["event"] for row in self.journal.of_type("delivery"))
        return [event for event in events if event.get("type") == kind]

    def wait_for_entries(self, feeds):
        posted = {(feed.url, entry["id"]) for feed in feeds for entry in feed.entries}
        wait_for("every entry", lambda: posted <= set(entry_names(self.delivered("entry"))))

    # ---- What the publisher sees

    def wait_for_polls(self, feeds, since):
        """Gives each feed's first request from then on."""
        def first_polls():
            first = {row["url"]: row for row in reversed(self.publisher.requests(since=since))}
            return all(feed.url in first for feed in feeds) and [first[f.url] for f in feeds]

        return wait_for("a poll of every feed", first_polls, every=0.3)

    @contextlib.contextmanager
    def fault(self, kind, **facts):
        """Tells the auditor what is done to the bot within the block, and gives its start."""
        began = time.time()
        yield began
        self.journal.add({"type": "fault", "kind": kind, "at": began, "until": time.time(),
                          **facts})

    def audit(self, **setup):
        """Holds the journal to every promise. The consumer must have read all there is."""
        witness = next(node for node in self.cluster.nodes if node.running())
        self.journal.add({"type": "directory", "at": 0,
                          "body": witness.get_public(KEY_DIRECTORY)[1]})
        self.journal.add({"type": "addresses", "at": 0,
                          "body": witness.get_public("/bot/ips.json")[1]})
        self.journal.add({"type": "setup", "host_gap": HOST_GAP, "tolerance": 0.02, "copy_lag": 3,
                          "min_interval": INTERVAL, "max_interval": INTERVAL, "most_excused": 0.25,
                          "addresses": [node.egress for node in self.cluster.nodes], **setup})
        self.journal.add({"type": "end", "at": time.time()})
        with self.journal.lock:
            verdict = subprocess.run([os.environ["AUDIT"], self.journal.path], text=True,
                                     capture_output=True)
        self.assertEqual(verdict.returncode, 0, verdict.stdout + verdict.stderr)


def entry_names(events):
    return [(event["feed_url"], event["entry"]["id"]) for event in events
            if event["type"] == "entry"]
