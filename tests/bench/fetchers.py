"""serenebot and the bare libcurl loop, as programs whose rounds of polls are measured."""
import subprocess
import time

from bots import BUILD, Bot, cpu_seconds, with_children
from publishers import wait_for
from rig import Overlap


class Serenebot:
    """Its own schedule starts each round, one fixed interval after the last.

    Pages and icons are off, since they are no part of a poll and Miniflux fetches no pages. All
    else is as by default, so a first poll includes the import and the host's robots.txt."""

    name = "serenebot"

    def __init__(self, folder, web, urls, interval, nodes=1):
        self.urls = urls
        self.bot = Bot(folder, nodes=nodes, interval=interval, gap="1s", pages=False, icons=False,
                       ca_file=str(web.ca_bundle))
        self.cpu, self.stop = self.bot.cpu, self.bot.stop
        self._rounds = 0
        self._stats = self.bot.stats()

    def process_ids(self):
        return [pid for node in self.bot.nodes.values() for pid in with_children(node)]

    def prepare(self):
        pass

    def begin(self):
        if self._rounds == 0:
            self.bot.add(self.urls)
        self._rounds += 1

    def finish(self):
        def done():
            time.sleep(0.5)
            self._stats = self.bot.stats()
            return self._stats["polls"] >= self._rounds * len(self.urls)
        wait_for(done, 600, 0)
        if self._stats["polls"] > self._rounds * len(self.urls):
            raise Overlap

    def entries(self):
        if self._stats["errors"]:
            raise RuntimeError(f"{self._stats['errors']} polls failed")
        return self._stats["entries"]


class Libcurl:
    """The floor. It resolves, connects, verifies and decompresses, and keeps only ETags."""

    name = "bare libcurl"

    def __init__(self, folder, web, urls):
        self.urls = urls
        folder.write_text("".join(url + "\n" for url in urls))
        self.process = subprocess.Popen([BUILD / "baseline", "fetch", folder, web.ca_bundle],
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def cpu(self):
        return cpu_seconds(self.process)

    def prepare(self):
        pass

    def begin(self):
        self.process.stdin.write(b"\n")
        if not self.process.stdout.readline():
            raise RuntimeError("the libcurl loop failed")

    def finish(self):
        pass

    def entries(self):
        return None

    def stop(self):
        self.process.kill()
        self.process.wait()
