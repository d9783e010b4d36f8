"""A WebSub hub that a Publisher serves. The test decides when it verifies and when it pushes."""
import contextlib
import dataclasses
import http.client
import secrets
import time
import urllib.parse

from support.process import PATIENCE, wait_for
from support.publisher import Response

FORM = "application/x-www-form-urlencoded"
DAY = 86400


@dataclasses.dataclass(frozen=True)
class Intent:
    """What a subscriber has asked for."""
    mode: str
    topic: str
    callback: str
    lease_seconds: str


class Hub:
    """Calls back at `node`, whatever host the callback names, as a load balancer would choose.

    It is as strict as WordPress's: it needs `hub.verify`, and drops a callback that refuses a push.
    """

    def __init__(self, url, journal, node):
        self.url = url
        self.journal = journal
        self.node = node
        self.intents = []
        self.taken = 0
        self.verifies_before_answering = False
        self.refusal = ""  # its answer to every request
        self.dropped = set()  # callbacks

    def answer(self, _headers):
        return Response(405)

    def receive(self, headers, form):
        if headers.get("content-type") != FORM:
            return Response(415)
        fields = dict(urllib.parse.parse_qsl(form))
        for name in ["hub.callback", "hub.mode", "hub.topic", "hub.verify"]:
            if not fields.get(name):
                return Response(400, f"{name} is missing".encode())
        if self.refusal:
            return Response(400, self.refusal.encode())
        intent = Intent(*(fields.get("hub." + field.name) for field in dataclasses.fields(Intent)))
        if self.verifies_before_answering and not self.verify(intent):
            return Response(409)
        self.intents.append(intent)
        return Response(202)

    def next_intent(self):
        wait_for(f"a request to {self.url}", lambda: len(self.intents) > self.taken)
        self.taken += 1
        return self.intents[self.taken - 1]

    def connect(self):
        return http.client.HTTPConnection(self.node.public, timeout=PATIENCE)

    def call_back(self, method, callback, body=None, **fields):
        """The status, the type and the text of the answer."""
        query = urllib.parse.urlencode({"hub." + name: value for name, value in fields.items()})
        target = urllib.parse.urlsplit(callback).path + (query and "?" + query)
        connection = self.connect()
        with contextlib.closing(connection):
            connection.request(method, target, body,
                               {"Content-Type": "application/rss+xml"} if body else {})
            response = connection.getresponse()
            return response.status, response.getheader("Content-Type"), response.read().decode()

    def verify(self, intent, lease_seconds=DAY):
        """Whether the subscriber confirms it. Any answer but the challenge or a 404 is a fault."""
        challenge = secrets.token_urlsafe() + "<+ &>"
        lease = {"lease_seconds": lease_seconds} if intent.mode == "subscribe" else {}
        status, kind, text = self.call_back("GET", intent.callback, mode=intent.mode,
                                            topic=intent.topic, challenge=challenge, **lease)
        confirmed = status == 200 and kind.startswith("text/plain") and text == challenge
        if not confirmed and status != 404:
            raise AssertionError(f"the verification of {intent} gave {status}, {kind}: {text}")
        if confirmed:
            self.dropped.discard(intent.callback)
        return confirmed

    def push(self, callback, feed, body=b"<rss/>"):
        """Gives the status, and tells the auditor."""
        if callback in self.dropped:
            raise AssertionError("the hub has dropped this subscriber")
        began = time.time()
        status, _, _ = self.call_back("POST", callback, body)
        if status // 100 != 2:
            self.dropped.add(callback)
        self.journal.add({"type": "call", "at": began, "end": time.time(), "name": "push",
                          "url": feed.url, "error": "" if status == 202 else str(status)})
        return status
