"""What a mature feed, an event and parsing cost, each against a baseline of the same run."""
import statistics
import time

from bots import Bot, folder_bytes
from publishers import FILES, Site, wait_for
from rig import Rounds, baseline, child_cpu, compare, report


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
