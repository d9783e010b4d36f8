"""Measures serenebot against its baselines, in one run on loopback. See docs/performance.md."""
import argparse
import contextlib
import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from bots import BUILD, Bot, folder_bytes
from publishers import FILES, Site, SlowSite, host_address, wait_for


class Rig(contextlib.ExitStack):
    """Owns one measure's scratch folder and processes."""

    def __init__(self, options):
        super().__init__()
        self.options = options
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="serene-bench-")))

    def start(self, kind, **settings):
        started = kind(Path(tempfile.mkdtemp(dir=self.folder)) / "it", **settings)
        self.callback(started.stop)
        return started

    def list_of(self, urls):
        path = self.folder / "urls"
        path.write_text("".join(url + "\n" for url in urls))
        return path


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
        self.feeds, self.polls = len(urls), len(urls)
        self.served = site.polls() + self.feeds
        bot.add(urls)
        bot.wait_until_idle(self.polls)

    def cpu_per_poll(self, edition=None):
        """Over the whole next interval, so with every sync, flush and compaction in it."""
        if edition:
            self.site.publish(edition)
        if self.site.polls() != self.served:
            raise RuntimeError("the rounds overlap; the machine is too busy for this measure")
        before = self.bot.cpu()
        self.served += self.feeds
        self.polls += self.feeds
        wait_for(lambda: self.site.polls() >= self.served, 600)
        self.bot.wait_until_idle(self.polls)
        return (self.bot.cpu() - before) / self.feeds

    def median(self, editions=(None,) * 3):
        return statistics.median(map(self.cpu_per_poll, editions))


def unchanged(rig):
    site = rig.start(Site)
    bare = baseline("fetch", rig.list_of(site.urls(5000, 1000))) + baseline("sign")
    time.sleep(0.5)
    rounds = Rounds(rig.start(Bot, interval="15s"), site, site.urls(5000, 1000))
    compare("304, against bare libcurl and a signature", rounds.median(), bare)


def changed(rig):
    site = rig.start(Site)
    all_new = [site.write(newest) for newest in (40, 60, 80)]
    one_new = [site.write(newest) for newest in (81, 82, 83)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        newsboat = child_cpu(["newsboat", "-u", rig.list_of(site.urls(1000, 1000)), "-C",
                              "/dev/null", "-c", f"{memory}/cache", "-x", "reload"],
                             env={"HOME": memory, "PATH": "/usr/bin"}) / 1000
    time.sleep(0.5)
    bot = rig.start(Bot, interval="10s")
    rounds = Rounds(bot, site, site.urls(1000, 1000))
    for name, editions in ("20 new entries", all_new), ("1 new entry of 20", one_new):
        entries, written = bot.stats()["entries"], bot.bytes_written()
        compare(f"{name}, against Newsboat", rounds.median(editions), newsboat)
        report("  per poll", f"{(bot.stats()['entries'] - entries) / 3000:.1f} entries logged, "
               f"{(bot.bytes_written() - written) / 3e6:.1f} KB written")


def parsing(rig):
    files = rig.start(Site).files()
    everything = rig.folder / "all.xml"
    everything.write_bytes(b"".join(file.read_bytes() for file in files))
    report("Size of the usual feed", f"{everything.stat().st_size / FILES / 1000:.1f} KB")

    def sfeed():
        with everything.open() as feeds:
            return child_cpu(["sfeed"], stdin=feeds) / FILES
    # Each takes a tenth of a second, so they take turns to meet the same noise.
    turns = [(baseline("parse", *files), sfeed()) for _ in range(9)]
    compare("Parsing, against sfeed", *map(statistics.median, zip(*turns)))


def https(rig):
    for name, resumption in ("full handshake", False), ("resumed", True):
        site = rig.start(Site, entries=2, certified_hosts=500, resumption=resumption)
        urls = list(site.urls(500, 500, tls=True))
        bare = baseline("fetch", rig.list_of(urls), site.ca_bundle)
        time.sleep(0.5)
        bot = rig.start(Bot, interval="15s", fetch=f'ca_file = "{site.ca_bundle}"')
        compare(f"New HTTPS connection, {name}", Rounds(bot, site, urls).median(), bare)
        bot.stop()


def cluster(rig):
    site = rig.start(Site)
    editions = [site.write(newest) for newest in (40, 60)]
    first = site.files()[0].resolve().parent
    costs = {}
    for nodes in 1, 3:
        site.publish(first)
        bot = rig.start(Bot, nodes=nodes, interval="30s")
        rounds = Rounds(bot, site, site.urls(5000, 1000))
        costs[nodes] = rounds.median((None, None)), rounds.median(editions)
        bot.stop()
        time.sleep(0.5)
    compare("Three nodes and etcd against one node, 304", costs[3][0], costs[1][0])
    compare("The same, 20 new entries", costs[3][1], costs[1][1])


def slow(rig):
    site = SlowSite()
    rig.callback(site.stop)
    bot = rig.start(Bot)
    bot.add(f"http://{host_address(feed % 5500)}:{site.port}/feed{feed}" for feed in range(44000))
    wait_for(lambda: site.held >= 4000, 120)
    waits, held = [], []
    while len(waits) < 100:
        start = time.monotonic()
        bot.stats()
        waits.append(time.monotonic() - start)
        held.append(site.held)
        time.sleep(0.05)
    bot.wait_until_idle(44000)
    report("Requests held by 2 s hosts", f"{site.most_held} at most, {statistics.median(held):.0f} "
           f"typically, in {bot.peak_megabytes():.0f} MB")
    report("  `stats` in the shell meanwhile", f"median {statistics.median(waits) * 1000:.0f} ms, "
           f"slowest of 100 {max(waits) * 1000:.0f} ms")


def crowd(rig):
    site = rig.start(Site, entries=2)
    bot = rig.start(Bot, interval="10s", gap="1s")
    crowded = host_address(5000)
    bot.add(f"http://{crowded}:{site.port}/feeds/0.xml?{index}" for index in range(50_000))
    bot.add(site.urls(1000, 1000))
    time.sleep(45)
    times = defaultdict(list)
    for at, host, _ in site.requests():
        times[host].append(at)
    served = len(times.pop(crowded))
    late = [after - before - 10 for polls in times.values()
            for before, after in zip(polls, polls[1:])]
    report("1,000 feeds beside a host with 50,000 due",
           f"{len(late)} polls, at worst {max(late):.2f} s late; that host got {served}")


def retention(rig):
    site = rig.start(Site)
    editions = [site.write(newest) for newest in range(40, 640, 20)]
    bot = rig.start(Bot, interval="4s", events='retention = "8s"')
    bot.add(site.urls(1000, 1000))
    sizes = []
    for edition in editions:
        served = site.polls() + 1000
        site.publish(edition)
        wait_for(lambda: site.polls() >= served, 600)
        sizes.append(folder_bytes(bot.folder / "data") // 1_000_000)
    report("Store in MB, as each round adds 27 MB of entries", " ".join(map(str, sizes)))


def copies(rig):
    """480 feeds of 1 MB, half of them on one host, and that host's node away for 20 s."""
    site = rig.start(Site, entries=750, files=20)
    urls = [*site.urls(240, 1), *list(site.urls(481, 241))[241:]]
    bot = rig.start(Bot, nodes=3, interval="10s")
    bot.run("wait")
    moves = bot.log_lines_with("shards_moved")
    bot.add(urls)
    bot.wait_until_idle(len(urls))
    bot.run("wait")
    lapses = bot.log_lines_with("polling_paused") + bot.log_lines_with("shards_moved") - moves
    size = statistics.mean(file.stat().st_size for file in site.files()) * len(urls)
    report(f"{size / 1e6:.0f} MB of feeds on three nodes",
           f"{lapses} lost leases or moves, at most {bot.peak_megabytes():.0f} MB in a node")
    victim = json.loads(bot.run("feed", urls[0]))["node"]

    def come_back(name, wiped):
        def sent():
            return sum(row["replicated_bytes"] for row in bot.node_rows().values()
                       if row["name"] != victim)
        before, start = sent(), time.monotonic()
        bot.kill(victim)
        bot.wait_until_serving()
        takeover = time.monotonic() - start
        if wiped:
            shutil.rmtree(bot.folder / "data" / victim)
        time.sleep(max(0, 20 - takeover))
        start = time.monotonic()
        bot.start(victim)
        bot.run("wait")
        whole = time.monotonic() - start
        report(name, f"served by the others in {takeover:.1f} s, whole {whole:.1f} s after its "
               f"return, {(sent() - before) / 1e6:.1f} MB sent, "
               f"at most {bot.peak_megabytes():.0f} MB in a node")

    come_back("  kill -9 of the largest shard's node, back in 20 s", wiped=False)
    come_back("  the same, with its disk wiped", wiped=True)


# The seconds that each figure printed by the tests of a cluster may reach. The half second is
# their Crawl-delay, and 7 is a lease and a second to hang up.
FAILOVER_LIMITS = {"every feed polled by another node": 30.5,
                   "every feed polled again": 30.5,
                   "every feed polled after the quorum's return": 30.5,
                   "last request after losing etcd": 7,
                   "shards back in balance": 60,
                   "a fourth node had its share": 60}


def failover(_rig):
    """The tests check what happens after a fault. How soon it happens depends on the machine."""
    printed = subprocess.check_output(
        [sys.executable, "-B", Path(__file__).parents[1] / "end_to_end/run.py", "faults_test",
         "operations_test.Membership"], text=True,
        env={**os.environ, "SERENEBOT": BUILD / "serenebot", "AUDIT": BUILD / "audit"})
    for name, limit in FAILOVER_LIMITS.items():
        worst = max(map(float, re.findall(rf"^{name}: (\S+) s$", printed, re.MULTILINE)))
        report(name.capitalize(), f"{worst:.1f} s at worst, against a limit of {limit} s"
               + (": MISSED" if worst >= limit else ""))


def first_round(rig, site, feeds, nodes=1):
    bot = rig.start(Bot, nodes=nodes)
    start = time.monotonic()
    bot.add(site.urls(feeds, feeds // 10))
    imported = time.monotonic()
    bot.wait_until_idle(feeds, pause=3)
    cost = bot.cpu() / feeds
    report(f"{feeds:,} feeds of {site.entries} entries on {nodes} node(s)",
           f"import {imported - start:.0f} s, first round {time.monotonic() - start:.0f} s, "
           f"{cost * 1000:.3f} ms a poll, peak {bot.peak_megabytes():.0f} MB, "
           f"{folder_bytes(bot.folder / 'data') / 1e9:.1f} GB on disk")
    return bot, cost


def million(rig):
    site = rig.start(Site, entries=rig.options.entries)
    small, small_cost = first_round(rig, site, rig.options.feeds // 10)
    small.stop()
    bot, cost = first_round(rig, site, rig.options.feeds)
    compare("  CPU per poll, against a tenth of the feeds", cost, small_cost)
    bot.kill("a")
    start = time.monotonic()
    bot.start("a")
    bot.wait_until_serving()
    report("  restart after kill -9, until serving", f"{time.monotonic() - start:.1f} s")
    time.sleep(20)
    before = bot.cpu()
    time.sleep(20)
    report("  CPU when nothing is due", f"{(bot.cpu() - before) / 20:.2%} of a core")


def million_cluster(rig):
    bot, _ = first_round(rig, rig.start(Site, entries=rig.options.entries), rig.options.feeds, 3)
    report("  etcd's database", f"{folder_bytes(bot.folder / 'etcd/member/snap') / 1e6:.0f} MB")
    start = time.monotonic()
    bot.kill("c")
    bot.wait_until_serving()
    report("  takeover after kill -9", f"{time.monotonic() - start:.1f} s")


QUICK = [unchanged, changed, parsing, https, cluster, slow, crowd, retention, copies, failover]
MEASURES = {measure.__name__: measure for measure in [*QUICK, million, million_cluster]}


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"of {', '.join(MEASURES)}; by default all "
                        "but the last two")
    parser.add_argument("--feeds", type=int, default=1_000_000, help="for the last two")
    parser.add_argument("--entries", type=int, default=20, help="in each of their feeds")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"no such measure: {', '.join(unknown)}")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    for measure in [MEASURES[name] for name in options.measures] or QUICK:
        with Rig(options) as rig:
            measure(rig)


if __name__ == "__main__":
    main()
