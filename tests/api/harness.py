"""Real nodes, and a site for them to poll, on loopback."""
import collections
import contextlib
import http.client
import http.server
import json
import os
import signal
import socket
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import urlencode
from xml.sax.saxutils import escape

from support.cluster import Cluster
from support.loopback import Loopback

ROOT = Path(__file__).resolve().parents[2]
SERENEBOT = os.environ["SERENEBOT"]
MARKUP = '<img src=x onerror="window.hacked=1"><b>bold</b>'
ICON = (b'<svg xmlns="http://www.w3.org/2000/svg" width="16" height="16">'
        b'<script>window.hacked=1</script></svg>')

Answer = collections.namedtuple("Answer", "status headers body")


def eventually(probe):
    """The first true value that the probe gives."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        with contextlib.suppress(ConnectionError):
            if value := probe():
                return value
        time.sleep(0.1)
    raise AssertionError("it did not happen in two minutes")


def free_ports(count):
    with contextlib.ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


@contextlib.contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextlib.contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


class Pages(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        status, media_type, body = 404, "text/plain", b""
        if self.path.startswith("/status/"):
            status = int(self.path.split("/")[2])
        elif self.path.endswith(".xml"):
            status, media_type, body = 200, "application/atom+xml", f"""
                <feed xmlns="http://www.w3.org/2005/Atom">
                  <title type="text">{escape(MARKUP)}</title><icon>/icon.svg</icon>
                  <entry><id>1</id><title>First</title><link href="/first.html"/>
                    <link rel="enclosure" href="/first.mp3" type="audio/mpeg"/></entry>
                  <entry><id>2</id><title>Second</title></entry>
                </feed>""".strip().encode()
        elif self.path == "/first.html":
            status, media_type = 200, "text/html"
            body = (b'<html><meta property="og:image" content="/first.png">'
                    b'<link rel="alternate" type="application/atom+xml" href="/feed.xml">')
        elif self.path == "/icon.svg":
            status, media_type, body = 200, "image/svg+xml", ICON
        elif self.path == "/robots.txt":
            status, body = 200, b"User-agent: SereneReader\nDisallow: /private/\n"
        self.send_response(status)
        if status == 429:
            self.send_header("Retry-After", "3600")
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def site():
    """Gives the origin of a site on which any path that ends with .xml is a feed.

    Those below /status/503/ answer 503 instead, and likewise for any status.
    """
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class Bot(contextlib.ExitStack):
    """One node, or a cluster with its etcd. Requests go to the first node."""

    def __init__(self, names="a", **sections):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.cluster = Cluster(self.folder, self.enter_context(contextlib.closing(Loopback())),
                               names, host_gap="0s", allow_networks=["127.0.0.0/8"])
        self.callback(self.cluster.close)
        self.cluster.sections.update(sections)
        if len(names) > 1:
            self.cluster.add_etcd()
        self.node = self.cluster.nodes[0]
        self.url = f"http://{self.node.api}"

    def start(self):
        self.cluster.start()
        self.token = (self.cluster.secrets / "api.token").read_text().strip()
        return self

    def send(self, method, path, body=None, headers=None, **query):
        """Gives the connection, on which the response is yet to be read."""
        connection = http.client.HTTPConnection(self.node.api, timeout=120)
        if headers is None:
            headers = {"Authorization": f"Bearer {self.token}"}
        connection.request(method, f"{path}?{urlencode(query)}" if query else path,
                           json.dumps(body) if isinstance(body, dict) else body, headers)
        return connection

    def request(self, *arguments, **options):
        return answer_on(self.send(*arguments, **options))


def answer_on(connection):
    with contextlib.closing(connection):
        response = connection.getresponse()
        body = response.read()
    is_json = response.headers["Content-Type"] == "application/json"
    return Answer(response.status, response.headers, json.loads(body) if is_json else body)
