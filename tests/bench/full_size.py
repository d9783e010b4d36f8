"""Three nodes with a million feeds and a consumer, through a kill, a wiped disk and restarts."""
import collections
import re
import signal
import statistics
import subprocess
import time

from bots import Bot, folder_bytes, proc_field
from observers import Api, Consumer, Gauges
from publishers import Site, wait_for
from rig import report

TAKEOVER_SECONDS = 12
NODE_MEGABYTES = 512
STATS_SECONDS = 0.1
STALLED_SECONDS = 180
TROUBLE = re.compile(r"^\S+ (?:warning|error|critical|info(?= poll_failed)) (\w+)", re.MULTILINE)


def verdict(held):
    return "" if held else ": MISSED"


def describe(waits):
    ordered = sorted(waits) or [0]
    figures = statistics.median(ordered), ordered[len(ordered) * 99 // 100], ordered[-1]
    return ("median {:.0f} ms, 99th percentile {:.0f} ms, slowest {:.0f} ms".format(
        *(1000 * figure for figure in figures)) + f" of {len(waits):,}")


class Trial:
    def __init__(self, rig):
        self.feeds = rig.options.feeds or 1_000_000
        self.entries = self.feeds * rig.options.entries
        self.site = rig.start(Site, entries=rig.options.entries, brief=True)
        self.bot = rig.start(Bot, nodes=3, gap="1s")
        self.cluster = self.bot.cluster
        self.bot.run("wait")
        self.consumer = Consumer(self.cluster.nodes, self.feeds, rig.options.entries)
        rig.callback(self.consumer.stop)
        self.gauges = Gauges(self.bot)
        rig.callback(self.gauges.stop)
        self.start = self._reported_at = time.monotonic()
        self._reported_waits = 0

    def urls(self):
        # With few feeds, only their hosts' spacing makes the round last through the faults.
        return self.site.urls(self.feeds, max(1, self.feeds // (10 if self.feeds > 2e5 else 120)))

    def note(self, name, text):
        """With how things stand, and how `stats` has answered since the last note."""
        self._reported_at = time.monotonic()
        waits = self.gauges.waits[self._reported_waits:]
        self._reported_waits += len(waits)
        report(f"{self._reported_at - self.start:4.0f} s  {name}", text)
        print(f"{'':10}{self.site.polls() / self.feeds:.0%} polled, "
              f"{self.consumer.distinct.value / self.entries:.0%} consumed, peak "
              f"{max(self.gauges.peaks.values(), default=0):.0f} MB; stats: {describe(waits)}",
              flush=True)

    def go_on_until(self, done):
        """Or until neither polls nor entries have come for a long time."""
        progress, progress_at = None, None
        while not done():
            if len(self.bot.nodes) < 3 or not self.consumer.running():
                raise RuntimeError(f"a node or the consumer has ended; up: {list(self.bot.nodes)}")
            if progress != (latest := (self.site.polls(), self.consumer.distinct.value)):
                progress, progress_at = latest, time.monotonic()
            elif time.monotonic() - progress_at > STALLED_SECONDS:
                return self.note("Stalled", f"no poll and no entry for {STALLED_SECONDS} s")
            if time.monotonic() - self._reported_at > 60:
                self.note("Polling", "")
            time.sleep(0.5)

    def poll_until(self, share):
        self.go_on_until(lambda: self.site.polls() >= share * self.feeds)

    def subscribe(self):
        self.note(f"Import of {self.feeds:,} feeds", f"{self.bot.add(self.urls()):.0f} s")

    def interrupt(self, title, name, how, wiped=False):
        """Ends a node with that signal, and brings it back once the others have taken over."""
        node = self.cluster.node(name)
        witness = self.cluster.others(node)[0]
        api = Api(witness)

        def taken_over():
            rows = (api.call("GET", "/v1/stats") or {}).get("nodes", [])
            return sum(row["shards"] for row in rows if row["name"] != name) == 256

        self.gauges.turn_to(witness)
        self.gauges.note_memory()
        start = time.monotonic()
        node.signal(how)
        wait_for(taken_over, 900, 0.1)
        seconds = time.monotonic() - start
        status = node.wait()
        self.note(title, f"taken over in {seconds:.1f} s, against a limit of {TAKEOVER_SECONDS} s"
                  + verdict(seconds <= TAKEOVER_SECONDS)
                  + (f"; it exited with {status}" if status and how == signal.SIGTERM else ""))
        if wiped:
            node.wipe()
        start = time.monotonic()
        node.start()
        try:
            self.bot.run("wait", "--node", witness.name)
            self.note(f"  {name} is back", f"whole after {time.monotonic() - start:.1f} s")
        except subprocess.CalledProcessError as error:
            raise RuntimeError(f"`wait` failed: {error.stdout} {error.stderr}") from None

    def report_losses(self):
        """Gives whether nothing is lost."""
        got = self.consumer.distinct.value
        report("Entries that reached the consumer", f"{got:,} of {self.entries:,}, and "
               f"{self.consumer.repeats.value:,} repeats" + verdict(got == self.entries))
        exported = self.bot.exported_urls()
        self.gauges.stop()
        kept = set(exported)
        found = sum(url in kept for url in self.urls())
        report("Subscriptions that are still there",
               f"{found:,} of {self.feeds:,}" + verdict(found == self.feeds))
        given_up = self.bot.log_lines_with("shard_given_up")
        report("Shards given up", f"{given_up}" + verdict(not given_up))
        report("Polls that were repeated", f"{self.site.polls() - self.feeds:,}")
        return got == self.entries and found == self.feeds and not given_up

    def report_costs(self):
        gauges = self.gauges
        gauges.note_memory()
        for name, peak in sorted(gauges.peaks.items()):
            disk = folder_bytes(self.cluster.node(name).data) / 1e6
            report(f"Node {name} with its parsers", f"{disk:,.0f} MB on disk; peak memory "
                   f"{peak:.0f} MB, against a limit of {NODE_MEGABYTES} MB"
                   + verdict(peak <= NODE_MEGABYTES))
        slow = sum(wait > STATS_SECONDS for wait in gauges.waits)
        report("`stats` throughout", f"{describe(gauges.waits)}; {gauges.failures} failed, {slow} "
               f"over the limit of {STATS_SECONDS * 1000:.0f} ms"
               + verdict(not slow and not gauges.failures))
        etcd = self.cluster.etcd
        report("etcd", f"a database of {folder_bytes(etcd.data / 'etcd0/member/snap') / 1e6:.0f} MB"
               f", {folder_bytes(etcd.data) / 1e6:.0f} MB with its log; peak memory "
               f"{proc_field(etcd.members[0].child.pid, 'status', 'VmHWM') / 1000:.0f} MB")

    def report_logs(self):
        """They go with the scratch folder."""
        for node in self.cluster.nodes:
            log = node.log()
            counts = collections.Counter(TROUBLE.findall(log))
            report(f"Trouble in the log of {node.name}",
                   ", ".join(f"{count} {name}" for name, count in counts.most_common()))
            if not node.running():
                print(log[-2000:], flush=True)


def million_cluster(rig):
    """The faults come during the first round of polls, when the nodes are busiest."""
    trial = Trial(rig)
    try:
        trial.subscribe()
        trial.poll_until(0.15)
        trial.interrupt("kill -9 of c", "c", signal.SIGKILL)
        trial.poll_until(0.35)
        trial.interrupt("kill -9 of b, and its disk wiped", "b", signal.SIGKILL, wiped=True)
        trial.poll_until(0.55)
        for name in "abc":
            trial.interrupt(f"Rolling restart: SIGTERM to {name}", name, signal.SIGTERM)
        trial.go_on_until(lambda: trial.consumer.distinct.value == trial.entries)
        trial.note("The end", "")
        whole = trial.report_losses()
        trial.report_costs()
    finally:
        trial.report_logs()
    if not whole:
        raise SystemExit("something was lost")
