"""The websites behind the recorded data. Every pinned release reads them, so only add to them."""
import base64
import dataclasses
import string
import zlib
from pathlib import Path

from support import publisher
from support.hub import Hub
from support.journal import Journal
from support.process import wait_for
from support.publisher import Response

# Stored URLs hold these addresses, so they are fixed, outside the range that other suites draw on.
PREFIX, PORT = "127.201.10", 19310
HOSTS = [f"{PREFIX}.{100 + number}" for number in range(7)]
BLOG, JOURNAL, PORTAL, SHAKY, STRICT, BUSY, PAUSED = (f"http://{host}:{PORT}" for host in HOSTS)
PAUSED_HOST = HOSTS[6]
IMPORTED, LINKING = PAUSED + "/imported", PORTAL + "/linking"
TUNED, PUSHED, HUB = JOURNAL + "/tuned", PORTAL + "/pushed", JOURNAL + "/hub"
PACED_HOST = HOSTS[1]
# These two ask for credentials, and the third has a key in its URL.
MEMBERS, PATRONS, KEYED = JOURNAL + "/members", PORTAL + "/patrons", PORTAL + "/keyed?key=limpet"
ACCOUNT, BEARER = {"username": "member", "password": "pebble"}, {"bearer": "whelk"}
FILES = Path(__file__).resolve().parent / "feeds"

PNG = bytes.fromhex("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c489"
                    "0000000b49444154789c6360000200000500017a5eab3f0000000049454e44ae426082")
NEWS = "Really new"
NEWS_AS = {"rss": f"<item><title>{NEWS}</title></item>",
           "atom": f"<entry><title>{NEWS}</title></entry>",
           "json": f'{{"id": "news", "title": "{NEWS}"}},'}


@dataclasses.dataclass
class Feed:
    """A new `title` changes the bytes but no entry, and shows when the bot has parsed them."""
    text: str
    format: str = "rss"
    encoding: str = "utf-8"
    media_type: str = "application/xml"
    title: str = "As recorded"
    has_news: bool = False
    authorization: str | None = None

    def answer(self, headers):
        if headers.get("authorization") != self.authorization:
            return Response(401)
        news = NEWS_AS[self.format] if self.has_news else ""
        text = string.Template(self.text).substitute(title=self.title, news=news)
        body = text.encode(self.encoding)
        validators = {"ETag": f'W/"{zlib.crc32(body)}"',
                      "Last-Modified": "Mon, 06 Nov 2023 08:00:00 GMT"}
        if headers.get("if-none-match") == validators["ETag"]:
            return Response(304, headers=validators)
        return Response(200, body, {"Content-Type": self.media_type, **validators})


def saved(name, *arguments):
    return Feed((FILES / name).read_text("utf-8"), *arguments)


def rss(*items):
    return Feed(f'<rss version="2.0"><channel><title>$title</title>$news{"".join(items)}'
                "</channel></rss>")


def item(guid, title, link=""):
    return (f'<item><guid isPermaLink="false">{guid}</guid><title>{title}</title>'
            f"<link>{link}</link><pubDate>Sun, 01 Oct 2023 08:00:00 GMT</pubDate></item>")


DROPPED = item("dropped", "Dropped for a while")
EDITED = item("edited", "After the edit")
REGENERATED = item("second-guid", "Under two GUIDs", "/plain.html")
RETRYING = item("retrying", "Its page failed once", PAUSED + "/retrying.html")
PENDING = item("pending", "Its page was never fetched", PAUSED + "/pending.html")


def feeds():
    """Each feed in good health, by URL."""
    return {
        BLOG + "/rss": saved("rss.xml"),
        BLOG + "/rss?guids=no": saved("rss_no_guids.xml", "rss", "cp1252"),
        BLOG + "/rdf": saved("rdf.xml", "rss", "shift_jis"),
        JOURNAL + "/atom": saved("atom.xml", "atom", "utf-16"),
        JOURNAL + "/atom?ids=no": saved("atom_no_ids.xml", "atom", "koi8-r",
                                        "text/xml; charset=KOI8-R"),
        PORTAL + "/json": saved("feed.json", "json", "utf-8-sig", "application/feed+json"),
        BLOG + "/changing": rss(EDITED, REGENERATED, DROPPED),
        LINKING: rss(PENDING, RETRYING, item("private", "Disallowed", BLOG + "/private/2.html")),
        **{url: rss(item("only", "The only entry")) for url in (
            SHAKY + "/failing", SHAKY + "/gone", SHAKY + "/moved", STRICT + "/disallowed",
            BUSY + "/throttled", IMPORTED, TUNED)},
        PUSHED: rss(publisher.atom_link(("hub", HUB)), item("only", "The only entry")),
    }


def private_feeds():
    def for_those_with(authorization):
        return dataclasses.replace(rss(item("only", "For members")), authorization=authorization)

    account = base64.b64encode(":".join(ACCOUNT.values()).encode()).decode()
    return {MEMBERS: for_those_with("Basic " + account),
            PATRONS: for_those_with("Bearer " + BEARER["bearer"]), KEYED: for_those_with(None)}


class Addresses:
    """What a Publisher needs of a Loopback."""

    def address(self, number):
        return f"{PREFIX}.{number}"

    def endpoint(self):
        return f"{PREFIX}.1:{PORT}"


def serve(folder, node):
    """The hub calls back at `node`."""
    def listening():
        try:
            return publisher.Publisher(Addresses(), Journal(folder / "journal.jsonl"), len(HOSTS))
        except OSError:
            return None

    web = wait_for(f"port {PORT}, which another run of these tests may hold", listening)
    web.resources |= feeds() | private_feeds() | {
        HUB: Hub(HUB, web.journal, node),
        PORTAL + "/new-home": rss(item("only", "The only entry")),
        PORTAL + "/previewed": saved("rss.xml"),
        BLOG + "/robots.txt": publisher.robots(
            "User-agent: *\nCrawl-delay: 0.05\nDisallow: /private/\nAllow: /private/open\n"),
        BLOG + "/found.html": publisher.page("/found.png"),
        BLOG + "/plain.html": Response(
            200, b'<html><link rel="alternate" type="application/rss+xml" href="/rss">',
            {"Content-Type": "text/html"}),
        BLOG + "/logo.png": Response(200, PNG, {"Content-Type": "image/png", "ETag": '"logo"'}),
        JOURNAL + "/icon.svg": publisher.icon(),
        SHAKY + "/favicon.ico": Response(200, PNG),
        PAUSED + "/retrying.html": publisher.page("/retried.png"),
        PAUSED + "/pending.html": publisher.page("/pending.png"),
    }
    return web
