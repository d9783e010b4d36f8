"""Many websites on loopback addresses, which note every request in a journal."""
import dataclasses
import http.client
import select
import time
import urllib.parse
from xml.sax.saxutils import quoteattr

from support.listener import Listener

ICON = b'<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16"/>'
MEGABYTE = 1_000_000
ENTRY_BYTES = 10_000


@dataclasses.dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)
    facts: dict = dataclasses.field(default_factory=dict)  # about the body, for the auditor

    def answer(self, _headers):
        return self


def robots(text):
    return Response(200, text.encode(), {"Content-Type": "text/plain"}, {"text": text})


def page(image_url):
    html = f'<html><head><meta property="og:image" content="{image_url}"></head></html>'
    return Response(200, html.encode(), {"Content-Type": "text/html"})


def icon():
    return Response(200, ICON, {"Content-Type": "image/svg+xml"}, {"is_image": True})


def large_feed(megabytes):
    text = "&lt;p&gt;" + "Tide pools fill twice a day. " * (ENTRY_BYTES // 29)
    items = "".join(
        f"<item><guid isPermaLink='false'>{number}</guid><title>Entry {number}</title>"
        f"<description>{number} {text}</description></item>"
        for number in range(megabytes * MEGABYTE // ENTRY_BYTES))
    return Response(body=f"<rss><channel><title>Large</title>{items}</channel></rss>".encode())


def redirect(url):
    return Response(302, headers={"Location": url})


class Feed:
    """An RSS feed that keeps every entry, and answers its current ETag with 304."""

    def __init__(self, url):
        self.url = url
        self.site = urllib.parse.urljoin(url, "/")
        self.entries = []
        self.title = "A feed"
        self.hub = ""
        self.self_url = ""
        self.links_in_header = False  # where it names those two; otherwise in the body
        self.headers = {}  # more of them, for every answer
        self.hidden = 0  # how many of the latest entries a stale cache leaves out

    def post(self, article=None):
        """An entry has an image of its own, unless it links to an article that may have one."""
        number = len(self.entries) + 1
        self.entries.append({"id": f"entry-{number}", "title": f"Entry {number}",
                             "link": article or f"{self.url}/{number}", "has_image": not article})

    def answer(self, headers):
        entries = self.entries[::-1][self.hidden:]
        common = {"ETag": f'"{len(entries)}"', **self.headers}
        if headers.get("if-none-match") == common["ETag"]:
            return Response(304, headers=common)
        links = {rel: url for rel, url in [("hub", self.hub), ("self", self.self_url)] if url}
        items = "".join(map(rss_item, entries))
        if self.links_in_header:
            common["Link"] = ", ".join(f'<{url}>; rel="{rel}"' for rel, url in links.items())
        else:
            items = "".join(map(atom_link, links.items())) + items
        body = (f'<rss version="2.0"><channel><title>{self.title}</title><link>{self.site}</link>'
                f'{items}</channel></rss>')
        return Response(200, body.encode(), {"Content-Type": "application/rss+xml", **common},
                        {"feed": {"site": self.site, "entries": entries, **links}})


def atom_link(link):
    rel, url = link
    return f'<a:link xmlns:a="http://www.w3.org/2005/Atom" rel="{rel}" href={quoteattr(url)}/>'


def rss_item(entry):
    image = f'<enclosure url="{entry["link"]}.png" type="image/png" length="1"/>'
    return (f'<item><guid isPermaLink="false">{entry["id"]}</guid><title>{entry["title"]}</title>'
            f'<link>{entry["link"]}</link>{image if entry["has_image"] else ""}</item>')


class Publisher:
    """Serves `resources`, from URL to Response, Feed or Hub, and 404 for anything else."""

    def __init__(self, loopback, journal, hosts, delay=0.0):
        port = int(loopback.endpoint().split(":")[1])
        self.hosts = [loopback.address(100 + number) for number in range(hosts)]
        self.origins = [f"http://{host}:{port}" for host in self.hosts]
        self.journal = journal
        self.resources = {}
        self.delay = delay  # seconds before each answer
        self.delays = {}  # the same for single URLs
        self.unanswered = {}  # the delay of each URL that is being asked for
        self.port = port
        self.listeners = [Listener([(host, port) for host in self.hosts], self.converse)]

    def close(self):
        for listener in self.listeners:
            listener.close()

    def listen_also_on(self, host):
        self.origins.append(f"http://{host}:{self.port}")
        self.listeners.append(Listener([(host, self.port)], self.converse))

    def add_feed(self, url):
        self.resources[url] = feed = Feed(url)
        feed.post()
        return feed

    def requests(self, url=None, since=0):
        """Those that have ended: {at, end, from, url, headers, status}, in order of arrival."""
        rows = [row for row in self.journal.of_type("request")
                if url in (None, row["url"]) and row["at"] >= since]
        return sorted(rows, key=lambda row: row["at"])

    def converse(self, connection, peer):
        with connection.makefile("rb") as stream:
            while line := stream.readline():
                arrival = time.time()
                method, target, _ = line.decode().split()
                headers = {name.lower(): value
                           for name, value in http.client.parse_headers(stream).items()}
                form = stream.read(int(headers.get("content-length", 0))).decode()
                self.respond(connection, {"type": "request", "at": arrival, "from": peer[0],
                                          "method": method, "headers": headers, "form": form,
                                          "url": f"http://{headers['host']}{target}"})

    # The end is noted before the answer is sent, so a busy machine cannot make a pause look short.
    def respond(self, connection, request):
        url = request["url"]
        self.unanswered[url] = delay = self.delays.get(url, self.delay)
        client = select.poll()
        client.register(connection, select.POLLRDHUP)
        hung_up = client.poll(1000 * delay)
        self.unanswered.pop(url, None)
        if hung_up:
            self.journal.add({**request, "end": time.time(), "status": 0, "hung_up": True})
            return
        resource = self.resources.get(url, Response(404))
        if request["method"] == "POST" and hasattr(resource, "receive"):
            response = resource.receive(request["headers"], request["form"])
        else:
            response = resource.answer(request["headers"])
        self.journal.add({**request, "end": time.time(), "status": response.status,
                          "response_headers": response.headers, "bytes": len(response.body),
                          **response.facts})
        headers = {**response.headers, "Content-Length": len(response.body)}
        lines = [f"HTTP/1.1 {response.status} {http.client.responses[response.status]}",
                 *(f"{name}: {value}" for name, value in headers.items()), "", ""]
        connection.sendall("\r\n".join(lines).encode() + response.body)
