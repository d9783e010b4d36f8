"""Publishers that cost little, for measures of load: tidy feeds over plain HTTP on many hosts."""
import asyncio
import functools
import itertools
import multiprocessing
import os
import random
import socket
import subprocess
import time
from email.utils import formatdate
from pathlib import Path

FILES = 1000
ICON = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
_letters = random.Random(1)
WORDS = ["".join(_letters.choices("eeettaaooiinnsshrdlcumwfgypbvk", k=_letters.randint(2, 9)))
         for _ in range(5000)]
# Word frequencies fall off as in real text, which decides how well the store compresses.
FREQUENCIES = list(itertools.accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def host_address(index):
    return f"127.{1 + index // 62500}.{index // 250 % 250}.{1 + index % 250}"


def wait_for(condition, seconds, pause=0.05):
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s")
        time.sleep(pause)


@functools.lru_cache(maxsize=20_000)
def item(feed, number, length):
    words = random.Random(f"{feed}/{number}").choices(WORDS, cum_weights=FREQUENCIES, k=length)
    title, first, link, bold, second = (
        " ".join(words[start:end]) for start, end in
        [(0, 6), (6, 76), (76, 79), (79, 82), (82, 150)])
    url = f"http://posts.invalid/{feed}/{number}"
    # The entry has an image, so no article page is asked for.
    return (f"<item><title>{title}</title><link>{url}</link><guid>{url}</guid>"
            f"<pubDate>{formatdate(1_700_000_000 + 3600 * number, usegmt=True)}</pubDate>"
            f'<description><![CDATA[<p><img src="{url}.jpg" alt="">{first} <a href="/{number}">'
            f"{link}</a></p><p><strong>{bold}</strong> {second}</p>]]></description></item>\n")


class Site:
    """Every host serves the same thousand feeds. The usual one has 20 entries in 27 KB."""

    def __init__(self, folder, entries=20, files=FILES, brief=False):
        self.file_count = files
        self.folder = Path(folder)
        self.entries = entries
        self.port = free_port()
        self.log = self.folder / "access.log"
        self._counted = (0, 0)
        (self.folder / "www").mkdir(parents=True)
        (self.folder / "www/robots.txt").write_text("User-agent: *\nDisallow: /private\n")
        (self.folder / "www/icon.svg").write_bytes(ICON)
        self.publish(self.write(newest=entries, brief=brief))
        (self.folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid nginx.pid; error_log error.log;
            worker_rlimit_nofile 30000; events {{ worker_connections 20000; }}
            http {{
              log_format brief '$msec $server_addr $status'; access_log off;
              client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .;
              uwsgi_temp_path .; scgi_temp_path .;
              server {{
                listen {self.port} backlog=16384;
                allow 127.0.0.0/8; deny all; root www;
                location /feeds/ {{
                  access_log access.log brief buffer=64k flush=100ms;
                  try_files "/after/$http_if_modified_since$uri" $uri =404;
                }}
              }}
            }}""")
        self.process = subprocess.Popen(["nginx", "-p", self.folder, "-c", "nginx.conf",
                                         "-e", "error.log"])
        wait_for((self.folder / "nginx.pid").exists, 10)

    def write(self, newest, entries=None, brief=False):
        """Prepares the edition of every feed whose newest entry has this number."""
        edition = self.folder / f"edition-{newest}"
        edition.mkdir()
        icon = f"http://127.0.0.1:{self.port}/icon.svg"
        for feed in range(self.file_count):
            items = "".join(item(feed, newest - age, 8 if brief else 150)
                            for age in range(entries or self.entries))
            path = edition / f"{feed}.xml"
            path.write_text(f'<?xml version="1.0" encoding="UTF-8"?>\n<rss version="2.0"><channel>'
                            f"<title>Feed {feed}</title><image><url>{icon}</url></image>\n"
                            f"{items}</channel></rss>\n")
            os.utime(path, (1_700_000_000 + newest,) * 2)
        return edition

    def publish(self, edition):
        link = self.folder / "next"
        link.symlink_to(edition)
        link.replace(self.folder / "www/feeds")

    def publish_in_turn(self, editions):
        """Each poll gets the edition after the one it has, until it has the last."""
        for held, following in zip([self.folder / "www/feeds", *editions], editions):
            date = formatdate((held / "0.xml").stat().st_mtime, usegmt=True)
            (self.folder / "www/after" / date).mkdir(parents=True)
            (self.folder / "www/after" / date / "feeds").symlink_to(following)
        self.publish(editions[-1])

    def files(self):
        return sorted((self.folder / "www/feeds").iterdir())

    def urls(self, feeds, hosts):
        return (f"http://{host_address(index % hosts)}:{self.port}"
                f"/feeds/{index % self.file_count}.xml?{index}" for index in range(feeds))

    def polls(self):
        """How many requests for feeds it has answered."""
        offset, lines = self._counted
        with self.log.open("rb") as log:
            log.seek(offset)
            added = log.read()
        self._counted = offset + len(added), lines + added.count(b"\n")
        return self._counted[1]

    def requests(self):
        """Each as (time, host, status)."""
        with self.log.open() as log:
            return [(float(at), host, int(status)) for at, host, status in map(str.split, log)]

    def stop(self):
        self.process.terminate()
        self.process.wait()


class SlowSite:
    """Answers every request for a feed after two seconds, and counts those it holds."""

    FEED = (b'<rss version="2.0"><channel><title>Slow</title><image><url>http://127.0.0.1:%d/icon'
            b"</url></image></channel></rss>")

    def __init__(self):
        self.port = free_port()
        self.held, self.most_held = multiprocessing.RawValue("i"), multiprocessing.RawValue("i")
        listener = socket.create_server(("", self.port), backlog=16384)
        # A thread would hold up the benchmark's own clock readings.
        self._process = multiprocessing.Process(target=lambda: asyncio.run(self._listen(listener)))
        self._process.start()

    async def _listen(self, listener):
        server = await asyncio.start_server(self._serve, sock=listener, backlog=16384)
        await server.serve_forever()

    async def _serve(self, reader, writer):
        try:
            if not writer.get_extra_info("peername")[0].startswith("127."):
                return
            body = b""
            if (await reader.readuntil(b"\r\n\r\n")).startswith(b"GET /feed"):
                self.held.value += 1
                self.most_held.value = max(self.most_held.value, self.held.value)
                await asyncio.sleep(2)
                self.held.value -= 1
                body = self.FEED % self.port
            writer.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: %d\r\n\r\n%s"
                         % (len(body), body))
        except (OSError, asyncio.IncompleteReadError):
            pass
        finally:
            writer.close()

    def stop(self):
        self._process.kill()
        self._process.join()
