"""Feeds in successive editions, each with one new entry at the top: generated, or from files."""
import dataclasses
import html
import json
import random
import re
import statistics
import subprocess
import time
from email.utils import formatdate

from articles import Writer
from bots import SERENEBOT

EDITIONS = 3
MOST = 120
USUAL_BYTES = 100_000
SMALLEST_BYTES = 4000  # a smaller file is a test case or a licence, and no feed of a service
START = int(time.time())


@dataclasses.dataclass
class Document:
    editions: list

    @property
    def suffix(self):
        return "json" if is_json(self.editions[0]) else "xml"


def is_json(data):
    return data.lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"{")


def iso_date(at):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(at))


class Post:
    """Numbers above zero are the new entries of later editions."""

    def __init__(self, feed, number, size):
        site = f"https://site{feed}.test"
        writer = Writer(f"{feed}/{number}", site)
        self.title, self.author, self.summary = (writer.words(n, 2 * n) for n in (4, 1, 25))
        self.tags = writer.words(1, 4).split()
        self.link = f"{site}/{1000 + number}/{writer.words(3, 6, '-')}/"
        self.at = START - 600 + number * (60 if number > 0 else 90_000)
        self.html = writer.article(size * writer.random.uniform(0.3, 1.7))

    def rss(self):
        return (f"<item>\n\t<title>{self.title}</title>\n\t<link>{self.link}</link>\n"
                f"\t<dc:creator><![CDATA[{self.author}]]></dc:creator>\n"
                f"\t<pubDate>{formatdate(self.at)}</pubDate>\n"
                + "".join(f"\t<category><![CDATA[{tag}]]></category>\n" for tag in self.tags)
                + f'\t<guid isPermaLink="false">{self.link}</guid>\n'
                f"\t<description><![CDATA[{self.summary} [&#8230;]]]></description>\n"
                f"\t<content:encoded><![CDATA[{self.html}]]></content:encoded>\n</item>\n")

    def plain_rss(self):
        """Needs no namespace, and so fits any RSS feed."""
        return (f"<item><title>{self.title}</title><link>{self.link}</link>"
                f"<guid>{self.link}</guid><pubDate>{formatdate(self.at)}</pubDate>"
                f"<description>{html.escape(self.html)}</description></item>\n")

    def atom(self):
        return (f"<entry>\n  <id>{self.link}</id>\n  <title>{self.title}</title>\n"
                f'  <link rel="alternate" type="text/html" href="{self.link}"/>\n'
                f"  <published>{iso_date(self.at)}</published>\n"
                f"  <updated>{iso_date(self.at)}</updated>\n"
                f"  <author><name>{self.author}</name></author>\n"
                + "".join(f'  <category term="{tag}"/>\n' for tag in self.tags)
                + f'  <content type="html">{html.escape(self.html)}</content>\n</entry>\n')

    def json(self):
        return json.dumps({"id": self.link, "url": self.link, "title": self.title,
                           "date_published": iso_date(self.at), "content_html": self.html}) + ","


def rss_around(items, feed, at):
    return ('<rss version="2.0" xmlns:content="http://purl.org/rss/1.0/modules/content/" '
            'xmlns:dc="http://purl.org/dc/elements/1.1/">\n'
            f"<channel>\n<title>Site {feed}</title>\n<link>https://site{feed}.test/</link>\n"
            f"<description>A site</description>\n<lastBuildDate>{formatdate(at)}</lastBuildDate>\n"
            f"{items}</channel>\n</rss>\n")


def atom_around(entries, feed, at):
    return (f'<feed xmlns="http://www.w3.org/2005/Atom">\n<title>Site {feed}</title>\n'
            f'<id>https://site{feed}.test/</id>\n<link href="https://site{feed}.test/"/>\n'
            f"<updated>{iso_date(at)}</updated>\n{entries}</feed>\n")


def generate(feed, size):
    write, around = [(Post.rss, rss_around), (Post.atom, atom_around), (Post.rss, rss_around),
                     (Post.atom, atom_around), (Post.plain_rss, rss_around)][feed % 5]
    listed = random.Random(feed).choice([10, 10, 15, 20, 20, 25, 25, 40])
    each = 0.75 * size / listed  # a quarter of a feed is XML and escapes
    posts = [Post(feed, number, each) for number in range(EDITIONS - 1, -listed, -1)]
    return Document([
        ('<?xml version="1.0" encoding="UTF-8"?>\n'
         + around("".join(map(write, posts[top:top + listed])), feed, posts[top].at)).encode()
        for top in reversed(range(EDITIONS))])


def generated():
    """As with real feeds, most are below the mean size, and a few far above it."""
    chance = random.Random(1)
    sizes = [chance.lognormvariate(0, 0.8) for _ in range(MOST)]
    scale = USUAL_BYTES / statistics.mean(sizes)
    return [generate(feed, size * scale) for feed, size in enumerate(sizes)]


def with_new_entries(feed, data):
    """The editions of a real feed, or None if no place for an entry is found."""
    found = re.search(rb'"items"\s*:\s*\[()' if is_json(data) else rb"()<(item|entry)[\s>]", data)
    if not found:
        return None
    write = Post.json if is_json(data) else Post.atom if found[2] == b"entry" else Post.plain_rss
    editions, top = [data], found.start(1)
    for number in range(1, EDITIONS):
        # ASCII suits whatever encoding the feed declares.
        entry = write(Post(feed, number, 3500)).encode("ascii", "xmlcharrefreplace")
        editions.append(editions[-1][:top] + entry + editions[-1][top:])
    return editions


def count_entries(feeds, scratch):
    files = [scratch / f"{number}.feed" for number in range(len(feeds))]
    for file, data in zip(files, feeds):
        file.write_bytes(data)
    shown = subprocess.run([SERENEBOT, "--json", "inspect", "feed", *files,
                            "--url", "https://site.test/feed"], capture_output=True).stdout
    return [len(json.loads(line).get("entries", [])) for line in shown.splitlines()]


def real(folder, scratch):
    """Up to MOST of the feeds in and below the folder."""
    files = sorted(file for file in folder.rglob("*")
                   if file.is_file() and file.stat().st_size >= SMALLEST_BYTES)
    random.Random(1).shuffle(files)
    # A feed that says that it has moved would be looked for at its new address.
    feeds = [with_new_entries(feed, re.sub(rb"new-feed-url|newLocation", b"was", file.read_bytes()))
             for feed, file in enumerate(files[:2 * MOST])]
    feeds = [editions for editions in feeds if editions]
    before, after = (count_entries([each[index] for each in feeds], scratch) for index in (0, -1))
    usable = [Document(editions) for editions, first, last in zip(feeds, before, after)
              if first and last == first + EDITIONS - 1]
    if not usable:
        raise SystemExit(f"{folder} has no feed of {SMALLEST_BYTES} bytes or more")
    return usable[:MOST]
