"""What every measure needs: a scratch folder, processes, rounds of polls and a way to report."""
import contextlib
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from bots import BUILD
from publishers import wait_for


class Overlap(Exception):
    """A round of polls outlasted its interval."""


class Rig(contextlib.ExitStack):
    """Owns one measure's scratch folder and processes."""

    def __init__(self, options, slowness):
        super().__init__()
        self.options = options
        self.slowness = slowness
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="serene-bench-")))

    def start(self, kind, **settings):
        started = kind(Path(tempfile.mkdtemp(dir=self.folder)) / "it", **settings)
        self.callback(started.stop)
        return started

    def interval(self, seconds):
        return f"{seconds * self.slowness}s"


def patiently(measure, options):
    """Runs it in a rig of its own, and again with longer intervals if its rounds overlap."""
    for slowness in 1, 2, 4:
        try:
            with Rig(options, slowness) as rig:
                return measure(rig)
        except Overlap:
            print("  The rounds overlapped; trying longer ones", flush=True)
    raise SystemExit("the machine is too busy for this measure")


def report(name, text):
    print(f"{name:52} {text}", flush=True)


def compare(name, ours, theirs):
    report(name, f"{ours * 1000:.3f} ms against {theirs * 1000:.3f} ms: {ours / theirs:.2f}x"
           + (f", or {theirs / ours:.1f}x less" if ours < theirs else ""))


def baseline(*words):
    return statistics.median(float(subprocess.check_output([BUILD / "baseline", *words]))
                             for _ in range(3))


def child_cpu(command, **options):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    before = spent()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
    return spent() - before


class Rounds:
    """Feeds that all fall due again after one fixed interval, so that rounds do not overlap."""

    def __init__(self, bot, site, urls):
        self.bot, self.site = bot, site
        urls = list(urls)
        self.feeds = self.polls = len(urls)
        self.served_before = site.polls()
        bot.add(urls)
        wait_for(lambda: bot.stats()["polls"] >= self.polls, 600, 0.5)
        # Polls that are spread over their whole interval leave no idle moment.
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: bot.stats()["idle"], 3, 0.5)
        bot.require_no_errors()

    def served(self):
        return self.site.polls() - self.served_before

    def serve(self, edition):
        if edition:
            self.site.publish(edition)
            if self.served() != self.polls:
                raise Overlap
        else:
            self.polls = self.served() // self.feeds * self.feeds
        self.polls += self.feeds
        wait_for(lambda: self.served() >= self.polls, 600)

    def cpu_per_poll(self, *editions):
        """Over a whole interval for each edition, so with every sync, flush and compaction in it.
        None stands for a round of 304s."""
        cpu, served = self.bot.cpu(), self.served()
        for edition in editions:
            self.serve(edition)
        time.sleep(0.5)
        return (self.bot.cpu() - cpu) / (self.served() - served)

    def median(self, editions=(None,) * 3):
        return statistics.median(map(self.cpu_per_poll, editions))
