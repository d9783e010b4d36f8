"""How a node behaves under load, and a cluster under faults."""
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from bots import BUILD, SERENEBOT, Bot, folder_bytes
from publishers import Site, SlowSite, host_address, wait_for
from rig import report


def hold_requests(rig, program=SERENEBOT):
    """Gives the bot, the site, the times of 100 `stats`, and the requests held at each."""
    site = SlowSite()
    rig.callback(site.stop)
    bot = rig.start(Bot, program=program)
    bot.add(f"http://{host_address(feed % 5500)}:{site.port}/feed{feed}" for feed in range(44000))
    wait_for(lambda: site.held.value >= 4000, 120)
    waits, held = [], []
    while len(waits) < 100:
        start = time.monotonic()
        bot.stats()
        waits.append(time.monotonic() - start)
        held.append(site.held.value)
        time.sleep(0.05)
    return bot, site, waits, held


def slow(rig):
    bot, site, waits, held = hold_requests(rig)
    report("Requests held by 2 s hosts", f"{site.most_held.value} at most, "
           f"{statistics.median(held):.0f} typically, in {bot.peak_megabytes():.0f} MB")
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
    bot = rig.start(Bot, interval="4s", events={"retention": "8s"})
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
