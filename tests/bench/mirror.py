"""Readers of the mirror: what they cost the publishers, and the node."""
import concurrent.futures
import http.client
import time

from bots import Bot
from publishers import Site
from rig import Rounds, compare, report

FEEDS = 1000
READERS = 100


class Reader:
    """Keeps each feed's ETag, and one connection unless it is told not to."""

    def __init__(self, bot, token, keeps_connection=True):
        self.connection = http.client.HTTPConnection(bot.cluster.nodes[0].api)
        self.headers = {"Authorization": f"Bearer {token}"}
        if not keeps_connection:
            self.headers["Connection"] = "close"
        self.etags = {}

    def read(self, urls):
        for url in urls:
            self.connection.request("GET", "/mirror/" + url, headers={
                **self.headers, "If-None-Match": self.etags.get(url, '""')})
            response = self.connection.getresponse()
            response.read()
            if response.status != (304 if url in self.etags else 200):
                raise RuntimeError(f"{url} gave {response.status}")
            self.etags[url] = response.headers["ETag"]
        self.connection.close()


def start(rig):
    site = rig.start(Site)
    bot = rig.start(Bot)
    token = bot.cluster.run("tokens", "add", "readers", "--scope", "mirror")[0]["token"]
    return site, bot, token, list(site.urls(FEEDS, FEEDS))


def read_together(bot, token, lists):
    with concurrent.futures.ThreadPoolExecutor(len(lists)) as pool:
        list(pool.map(lambda urls: Reader(bot, token).read(urls), lists))


def read_once(bot, token, urls):
    """As one reader with many threads, since each new feed takes a moment."""
    read_together(bot, token, [urls[first::50] for first in range(50)])


def requests_caused(rig, readers):
    site, bot, token, urls = start(rig)
    if readers == 1:
        read_once(bot, token, urls)
    else:
        firsts = [20 * (reader // 2) for reader in range(readers)]
        read_together(bot, token, [urls[first:] + urls[:first] for first in firsts])
    time.sleep(0.5)
    return site.polls(), bot.peak_megabytes()


def cost_of_304(rig, keeps_connection):
    _, bot, token, urls = start(rig)
    reader = Reader(bot, token, keeps_connection)
    read_once(bot, token, urls)
    reader.read(urls)
    before = bot.cpu()
    reader.read(urls * 5)
    return (bot.cpu() - before) / (5 * FEEDS)


def cost_of_poll(rig):
    site = rig.start(Site)
    return Rounds(rig.start(Bot, interval=rig.interval(6)), site, site.urls(3000, 1000)).median()


def mirror(rig):
    def alone(measure, *arguments):
        with type(rig)(rig.options, rig.slowness) as own:
            return measure(own, *arguments)

    (one, _), (many, megabytes) = alone(requests_caused, 1), alone(requests_caused, READERS)
    report(f"Requests for {FEEDS:,} feeds, with {READERS} readers",
           f"{many:,} against {one:,} with one, in {megabytes:.0f} MB")
    poll = alone(cost_of_poll)
    compare("A 304 from the mirror, against a poll's 304", alone(cost_of_304, True), poll)
    compare("  on a connection of its own", alone(cost_of_304, False), poll)
