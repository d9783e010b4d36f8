"""Millions of feeds. Each measure takes from ten minutes to an hour."""
import itertools
import time

from bots import Bot, folder_bytes
from publishers import Site, wait_for
from rig import compare, report


def first_round(rig, site, feeds):
    bot = rig.start(Bot)
    start = time.monotonic()
    bot.add(site.urls(feeds, feeds // 10))
    imported = time.monotonic()
    bot.wait_until_idle(feeds, pause=3)
    cost = bot.cpu() / feeds
    report(f"{feeds:,} feeds of {site.entries} entries",
           f"import {imported - start:.0f} s, first round {time.monotonic() - start:.0f} s, "
           f"{cost * 1000:.3f} ms a poll, peak {bot.peak_megabytes():.0f} MB, "
           f"{folder_bytes(bot.folder / 'data') / 1e9:.1f} GB on disk")
    return bot, cost


def million(rig):
    feeds = rig.options.feeds or 1_000_000
    site = rig.start(Site, entries=rig.options.entries)
    small, small_cost = first_round(rig, site, feeds // 10)
    small.stop()
    bot, cost = first_round(rig, site, feeds)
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


def ten_million(rig):
    feeds, at_once = rig.options.feeds or 10_000_000, 1_000_000
    site = rig.start(Site, entries=rig.options.entries)
    bot = rig.start(Bot)
    urls = site.urls(feeds, rig.options.hosts or feeds // 10)
    importing = sum(bot.add(itertools.islice(urls, at_once)) for _ in range(0, feeds, at_once))
    report(f"Import of {feeds:,} feeds, while polling",
           f"{feeds / importing * 60:,.0f} a minute, peak {bot.peak_megabytes():.0f} MB")
    polls, cpu = site.polls(), bot.cpu()
    time.sleep(60 * rig.options.minutes)
    polls = site.polls() - polls
    report(f"  {rig.options.minutes} more minutes of polling",
           f"{polls:,} polls at {(bot.cpu() - cpu) / polls * 1000:.2f} ms, "
           f"peak {bot.peak_megabytes():.0f} MB, "
           f"{folder_bytes(bot.folder / 'data') / 1e9:.1f} GB on disk")
    hosts = bot.stats()["hosts"]
    bot.kill("a")
    time.sleep(1)
    start, polls = time.monotonic(), site.polls()
    bot.start("a")
    bot.wait_until_serving()
    wait_for(lambda: site.polls() > polls, 600)
    serving = time.monotonic() - start
    wait_for(lambda: bot.stats()["hosts"] >= hosts, 600, 0.5)
    report("  restart after kill -9", f"answers and polls after {serving:.1f} s, has read every "
           f"host's queue after {time.monotonic() - start:.1f} s")
