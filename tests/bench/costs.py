"""What a poll, an entry and an event cost, each against a baseline of the same run."""
import statistics
import tempfile
import time

from bots import Bot, folder_bytes
from publishers import FILES, Site, wait_for
from rig import Rounds, baseline, child_cpu, compare, report


def unchanged(rig):
    site = rig.start(Site, entries=2)
    bare = baseline("fetch", rig.list_of(site.urls(3000, 1000))) + baseline("sign")
    time.sleep(0.5)
    rounds = Rounds(rig.start(Bot, interval=rig.interval(6)), site, site.urls(3000, 1000))
    compare("304, against bare libcurl and a signature", rounds.median(), bare)


def mature(rig):
    """Enough rounds for the work that is done only now and then to have its share."""
    feeds, changes = 250, 36
    site = rig.start(Site, files=feeds)
    editions = [site.write(newest) for newest in range(520, 521 + changes)]
    site.publish(site.write(500, entries=500, brief=True))
    bot = rig.start(Bot, interval="1s")
    rounds = Rounds(bot, site, site.urls(feeds, feeds))
    wait_for(lambda: bot.stats()["entries"] >= feeds * 500, 600, 0.2)
    site.publish(editions.pop(0))
    wait_for(lambda: bot.stats()["entries"] >= feeds * 520, 600, 0.2)
    site.publish_in_turn(editions)
    before, written = bot.stats(), bot.bytes_written()
    cost = rounds.cpu_per_poll(*[None] * (changes - 2))
    polls, entries = (bot.stats()[name] - before[name] for name in ("polls", "entries"))
    written = bot.bytes_written() - written
    wait_for(lambda: bot.stats()["entries"] >= feeds * (520 + changes), 600, 0.2)
    compare("1 new entry in a mature feed, against a 304", cost, rounds.cpu_per_poll(*[None] * 10))
    report("  per poll", f"{entries / polls:.2f} entries, {written / polls / 1000:.1f} KB written")


def changed(rig):
    site = rig.start(Site, files=500)
    editions = [site.write(newest) for newest in (40, 60, 80)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as memory:
        newsboat = child_cpu(["newsboat", "-u", rig.list_of(site.urls(1000, 1000)), "-C",
                              "/dev/null", "-c", f"{memory}/cache", "-x", "reload"],
                             env={"HOME": memory, "PATH": "/usr/bin"}) / 1000
    time.sleep(0.5)
    rounds = Rounds(rig.start(Bot, interval=rig.interval(7)), site, site.urls(1000, 1000))
    compare("20 new entries, against Newsboat", rounds.median(editions), newsboat)


def delivery(rig):
    site = rig.start(Site)
    bot = rig.start(Bot)
    bot.add(site.urls(2000, 200))
    bot.wait_until_idle(2000)
    bot.restart("a")
    served = 2 * sum(file.stat().st_size for file in site.files())
    stored = folder_bytes(bot.folder / "data")
    report("Disk, against the feeds' bytes",
           f"{stored / 1e6:.0f} MB against {served / 1e6:.0f} MB: {stored / served:.2f}x")
    before = bot.cpu()
    events = bot.consume()
    each = (bot.cpu() - before) / events
    bot.stop()
    time.sleep(0.5)
    site = rig.start(Site, entries=2)
    rounds = Rounds(rig.start(Bot, interval=rig.interval(4)), site, site.urls(2000, 1000))
    compare("An event read and acknowledged, against a 304", each, rounds.median())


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


def cluster(rig):
    site = rig.start(Site, files=500)
    editions = [site.write(newest) for newest in (40, 60)]
    first = site.files()[0].resolve().parent
    costs = {}
    for nodes in 1, 3:
        site.publish(first)
        bot = rig.start(Bot, nodes=nodes, interval=rig.interval(10))
        rounds = Rounds(bot, site, site.urls(2000, 1000))
        costs[nodes] = rounds.cpu_per_poll(None, None), rounds.median(editions)
        bot.stop()
        time.sleep(0.5)
    compare("Three nodes and etcd against one node, 304", costs[3][0], costs[1][0])
    compare("The same, 20 new entries", costs[3][1], costs[1][1])
