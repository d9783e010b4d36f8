"""What watches a cluster while its nodes come and go: a consumer, and gauges."""
import collections
import contextlib
import http.client
import itertools
import json
import multiprocessing
import threading
import time

from bots import peak_kilobytes


class Api:
    """Keeps its connection to one node."""

    def __init__(self, node):
        self._connection = http.client.HTTPConnection(node.api, timeout=30)
        self._token = (node.cluster.secrets / "api.token").read_text().strip()

    def call(self, method, path, body=None):
        """Gives None if it fails."""
        with contextlib.suppress(OSError, http.client.HTTPException):
            self._connection.request(method, path, body and json.dumps(body),
                                     {"Authorization": f"Bearer {self._token}"})
            response = self._connection.getresponse()
            text = response.read()
            if response.status == 200:
                return json.loads(text)
        self._connection.close()
        return None


class Consumer:
    """Reads and acknowledges at any node that answers, and ticks off each entry of a Site.

    It is a process, since its JSON would hold up the threads that take times."""

    def __init__(self, nodes, feeds, entries):
        self._entries = entries
        self._seen = multiprocessing.RawArray("b", feeds * entries)
        self.distinct, self.repeats = multiprocessing.RawValue("q"), multiprocessing.RawValue("q")
        self._process = multiprocessing.Process(target=self._consume, args=(nodes,))
        self._process.start()

    def _consume(self, nodes):
        for api in itertools.cycle(map(Api, nodes)):
            while page := api.call("GET", "/v1/events?consumer=bench&wait=1&limit=5000"):
                for event in page["events"]:
                    if event["type"] == "entry":
                        self._tick_off(event)
                if api.call("POST", "/v1/events/ack",
                            {"consumer": "bench", "receipt": page["receipt"]}) is None:
                    break
                if len(page["events"]) < 1000:
                    time.sleep(0.25)  # fuller pages cost less
            time.sleep(0.2)

    def _tick_off(self, event):
        feed = int(event["feed_url"].rpartition("?")[2])
        place = feed * self._entries + int(event["entry"]["id"].rpartition("/")[2]) - 1
        (self.repeats if self._seen[place] else self.distinct).value += 1
        self._seen[place] = 1

    def running(self):
        return self._process.is_alive()

    def stop(self):
        self._process.kill()
        self._process.join()


class Gauges:
    """Five times a second, times `stats` at one node, and notes peak memory."""

    def __init__(self, bot):
        self.waits, self.failures = [], 0
        self.peaks = collections.Counter()
        self._bot = bot
        self._api = Api(bot.cluster.nodes[0])
        self._asking = threading.Lock()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch)
        self._thread.start()

    def _watch(self):
        while not self._ended.wait(0.2):
            with self._asking:
                start = time.monotonic()
                self.failures += self._api.call("GET", "/v1/stats") is None
                self.waits.append(time.monotonic() - start)
            if len(self.waits) % 5 == 0:
                self.note_memory()

    def turn_to(self, node):
        """Returns when no question to the earlier node is open."""
        with self._asking:
            self._api = Api(node)

    def note_memory(self):
        for name, process in self._bot.nodes.items():
            # A process may end while it is read.
            with contextlib.suppress(OSError, StopIteration):
                self.peaks[name] = max(self.peaks[name], peak_kilobytes(process) / 1000)

    def stop(self):
        self._ended.set()
        self._thread.join()
