"""What it costs a cluster to show nothing before the standby has it."""
import collections
import statistics
import threading
import time
from urllib.parse import urlsplit

from bots import SERENEBOT, Bot
from publishers import Site, wait_for
from rig import report

TURNS = 3


def consuming(bot, take, until):
    """Runs a consumer that waits for events, until the condition holds."""
    ended = threading.Event()
    consumer = threading.Thread(target=bot.consume, args=(take, ended))
    consumer.start()
    try:
        wait_for(until, 600, 0.2)
    finally:
        ended.set()
        consumer.join()


def polls_a_second(rig, site, program):
    """As many first polls as the cores allow, with a consumer that keeps up if it can."""
    feeds = 12_000
    bot = rig.start(Bot, nodes=3, program=program)
    bot.run("wait")
    before, start = site.polls(), time.monotonic()
    bot.add(site.urls(feeds, 3000))
    consuming(bot, lambda event: None, lambda: site.polls() >= before + feeds)
    rate = feeds / (time.monotonic() - start)
    bot.stop()
    return rate


def median_delay(rig, site, program):
    """From the publisher's answer to the consumer's event. Each poll finds one new entry."""
    feeds, polls = 60, 10
    bot = rig.start(Bot, nodes=3, interval="1s", program=program)
    bot.run("wait")
    start = time.time()
    bot.add(site.urls(feeds, feeds))
    arrivals = collections.defaultdict(list)

    def take(event):
        if event["type"] == "entry":
            arrivals[urlsplit(event["feed_url"]).hostname].append(time.time())

    consuming(bot, take, lambda: sum(map(len, list(arrivals.values()))) >= feeds * polls)
    bot.stop()
    time.sleep(0.2)
    return statistics.median(arrivals[host].pop(0) - at for at, host, status in site.requests()
                             if at >= start and status == 200 and arrivals[host])


def standby(rig):
    """The programs take turns, to meet the same noise."""
    programs = [SERENEBOT, *filter(None, [rig.options.against])]
    busy = rig.start(Site, entries=2)
    posting = rig.start(Site, entries=1, files=60)
    first = posting.files()[0].resolve().parent
    posting.publish_in_turn([posting.write(newest) for newest in range(2, 20)])
    posting.publish(first)
    for name, unit, scale, measure, site in [
            ("Three nodes with a consumer", "polls a second", 1, polls_a_second, busy),
            ("An event's median delay", "ms", 1000, median_delay, posting)]:
        turns = [[measure(rig, site, program) for program in programs] for _ in range(TURNS)]
        report(name, " against ".join(
            f"{statistics.median(runs) * scale:.0f} {unit} "
            f"({min(runs) * scale:.0f} to {max(runs) * scale:.0f})" for runs in zip(*turns)))
