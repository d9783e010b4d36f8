"""What HTTPS costs, and whether it uses every core."""
import os
import time

from bots import Bot
from publishers import Site, wait_for
from rig import Rounds, baseline, compare, report


def https(rig):
    for name, resumption in ("full handshake", False), ("resumed", True):
        site = rig.start(Site, entries=2, certified_hosts=300, resumption=resumption)
        urls = list(site.urls(300, 300, tls=True))
        bare = baseline("fetch", rig.list_of(urls), site.ca_bundle)
        time.sleep(0.5)
        bot = rig.start(Bot, interval=rig.interval(5), ca_file=str(site.ca_bundle))
        compare(f"New HTTPS connection, {name}, {site.key_exchange()}",
                Rounds(bot, site, urls).median(), bare)
        bot.stop()


def cores(rig):
    """Every feed is always due. nginx is held to the same cores as the node."""
    every = os.sched_getaffinity(0)
    rig.callback(os.sched_setaffinity, 0, every)
    rates = []
    for count in 1, 2:
        os.sched_setaffinity(0, sorted(every)[:count])
        site = rig.start(Site, entries=2, certified_hosts=500, resumption=False)
        bot = rig.start(Bot, interval="1s", ca_file=str(site.ca_bundle))
        bot.add(site.urls(500, 500, tls=True))
        wait_for(lambda: site.polls() >= 750, 600)
        start, polls, threads = time.monotonic(), site.polls(), bot.cpu_by_thread()
        time.sleep(8)
        rates.append((site.polls() - polls) / (time.monotonic() - start))
        spent = [cpu - threads.get(thread, 0) for thread, cpu in bot.cpu_by_thread().items()]
        bot.stop()
    report(f"HTTPS polls a second, two cores and one, {site.key_exchange()}",
           f"{rates[1]:.0f} against {rates[0]:.0f}: {rates[1] / rates[0]:.2f}x; "
           f"the busiest thread did {max(spent) / sum(spent):.0%} of the work")
