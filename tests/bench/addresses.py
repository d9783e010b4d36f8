"""A platform with many names on one address, beside feeds that have addresses of their own."""
import asyncio
import bisect
import multiprocessing
import socket
import time
from collections import defaultdict

from bots import Bot
from publishers import Site, free_port
from rig import report
from support.name_server import NameServer

ADDRESS = "127.200.0.1"
NAMES = 20_000
SECONDS = 60


class Platform:
    """Answers each request after `delay`, and notes when it came and how many were open."""

    def __init__(self, delay):
        self.port = free_port()
        self._delay = delay
        self._open = 0
        self._noted = multiprocessing.SimpleQueue()
        self._asked = multiprocessing.Event()
        listener = socket.create_server((ADDRESS, self.port), backlog=1024)
        self._process = multiprocessing.Process(target=lambda: asyncio.run(self._listen(listener)))
        self._process.start()

    async def _listen(self, listener):
        self._requests = []
        await asyncio.start_server(self._serve, sock=listener)
        while not self._asked.is_set():
            await asyncio.sleep(0.2)
        self._noted.put(self._requests)
        await asyncio.Event().wait()

    async def _serve(self, reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        self._open += 1
        self._requests.append((time.monotonic(), self._open))
        await asyncio.sleep(self._delay)
        self._open -= 1
        body = b"<rss><channel><title>A blog</title></channel></rss>"
        writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
                     % (len(body), body))
        writer.close()

    def requests(self):
        self._asked.set()
        return self._noted.get()

    def stop(self):
        self._process.kill()
        self._process.join()


def lateness(site, interval, since, until):
    """Of the polls that fell due between the two times."""
    times = defaultdict(list)
    for at, host, _ in site.requests():
        times[host].append(at)
    return [after - before - interval for polls in times.values()
            for before, after in zip(polls, polls[1:]) if since <= before + interval < until]


def crowd_one_address(rig, delay):
    platform = Platform(delay)
    rig.callback(platform.stop)
    names = [f"blog{number}.platform.test" for number in range(NAMES)]
    resolver = ("127.200.0.2", free_port())
    rig.callback(NameServer(resolver, dict.fromkeys(names, ADDRESS)).close)
    site = rig.start(Site, entries=2)
    bot = rig.start(Bot, interval="10s", gap="1s", name_servers=["%s:%d" % resolver])
    bot.add(site.urls(1000, 1000))
    time.sleep(10)  # so that the import meets their second round
    began = time.time()
    bot.add(f"http://{name}:{platform.port}/feed" for name in names)
    time.sleep(SECONDS)
    bot.require_no_errors()
    times, at_once = zip(*platform.requests())
    in_a_second = max(bisect.bisect_left(times, at + 1) - index for index, at in enumerate(times))
    rate = len(times) / (times[-1] + delay - times[0])
    report(f"{NAMES:,} names on an address that takes {delay * 1000:.0f} ms",
           f"at most {max(at_once)} at once and {in_a_second} in a second; {rate:.1f} a second, "
           f"{rate / min(50, 16 / delay):.0%} of the limit")
    for when, since, until in ("in the import's first 5 s", -1, 5), ("afterwards", 5, SECONDS):
        late = lateness(site, 10, began + since, began + until)
        report(f"  1,000 feeds elsewhere, {when}",
               f"{len(late)} polls, at worst {max(late):.2f} s late")
    report("  Peak memory", f"{bot.peak_megabytes():.0f} MB")


def address(rig):
    for delay in 0.05, 1:
        with type(rig)(rig.options, rig.slowness) as own:
            crowd_one_address(own, delay)
