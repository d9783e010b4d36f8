"""The project's sample site, on loopback."""
import contextlib
import http.server
import threading
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class Pages(http.server.SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=ROOT / "sample")

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def sample_site():
    """Gives the URL of its feed."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Pages) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/feed.xml"
        finally:
            server.shutdown()
