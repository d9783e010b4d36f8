"""How tests and benchmarks start nodes: of the executable that $SERENEBOT names, by default."""
import contextlib
import copy
import dataclasses
import http.client
import json
import os
import shutil
import signal
import subprocess
import urllib.parse

from support.etcd import Etcd, direct
from support.process import PATIENCE, Process, wait_for
from support.relay import Relay
from support.sanitisers import is_sanitised

SHARDS = 256
KEY_DIRECTORY = "/.well-known/http-message-signatures-directory"


@dataclasses.dataclass
class Answer:
    status: int
    rows: list
    stderr: str


def serenebot(*words, program=None):
    done = subprocess.run([program or os.environ["SERENEBOT"], "--json", *words], text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=PATIENCE)
    return Answer(done.returncode, list(map(json.loads, done.stdout.splitlines())), done.stderr)


def write_config(file, sections, nodes):
    tables = [(f"[{name}]", keys) for name, keys in sections.items()]
    tables += [("[[node]]", keys) for keys in nodes]
    file.write_text("".join(
        heading + "\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
        for heading, keys in tables))


class Node(Process):
    """Reads a configuration of its own, so that it can differ from the others'."""

    def __init__(self, cluster, name):
        folder, loopback = cluster.folder, cluster.loopback
        self.cluster = cluster
        self.name = name
        self.config = folder / f"{name}.conf"
        self.data = folder / name
        self.egress = loopback.address(11 + len(cluster.nodes))
        self.address, self.api, self.public = (loopback.endpoint() for _ in range(3))
        self.overrides = {}  # by section and key
        self.relays = {}  # by the endpoint that each leads to
        super().__init__([cluster.program, "--config", self.config, "node", name],
                         folder / f"{name}.log")

    def start(self):
        self.cluster.configure(self.config, self)
        super().start()

    def wipe(self):
        shutil.rmtree(self.data)

    def link_to(self, endpoint):
        """A relay that this node uses from its next start."""
        self.relays[endpoint] = Relay(self.cluster.loopback.endpoint(), endpoint)
        return self.relays[endpoint]

    def send(self, method, path, body=None, token=None, **query):
        """Gives the connection to its HTTP API, on which the answer is yet to be read."""
        token = token or (self.cluster.secrets / "api.token").read_text().strip()
        connection = http.client.HTTPConnection(self.api, timeout=PATIENCE)
        connection.request(method, f"{path}?{urllib.parse.urlencode(query)}",
                           body and json.dumps(body), {"Authorization": f"Bearer {token}"})
        return connection

    def ask(self, *arguments, **query):
        """The status and the JSON of an answer from its HTTP API."""
        with contextlib.closing(self.send(*arguments, **query)) as connection:
            response = connection.getresponse()
            return response.status, json.load(response)

    def ready(self):
        with contextlib.suppress(ConnectionError):
            return self.ask("GET", "/readyz")[0] == 200
        return False

    def get_public(self, path):
        """The headers and the text."""
        with direct.open(f"http://{self.public}{path}", timeout=PATIENCE) as response:
            return response.headers, response.read().decode()


class Cluster:
    """With one name and no call of `add_etcd`, a single node."""

    def __init__(self, folder, loopback, names, program=None, **fetch):
        self.program = program or os.environ["SERENEBOT"]
        self.folder = folder
        self.loopback = loopback
        self.config = folder / "cluster.conf"
        self.secrets = folder / "secrets"
        self.sections = {"bot": {}, "cluster": {},
                         "fetch": {"allow_networks": [loopback.address(0) + "/24"], **fetch}}
        self.etcd = None
        self.nodes = []
        for name in names:
            self.add_node(name)

    def stop(self):
        """Gives the exit statuses of the nodes that were running."""
        running = [node for node in self.nodes if node.running()]
        for node in running:
            node.signal(signal.SIGTERM)
            node.signal(signal.SIGCONT)
        return [node.wait() for node in running]

    def close(self):
        try:
            # A process that is killed does not look for leaks.
            if is_sanitised():
                self.stop()
        finally:
            for node in self.nodes:
                node.kill()
                for relay in node.relays.values():
                    relay.close()
            if self.etcd:
                self.etcd.close()

    def add_node(self, name):
        self.nodes.append(Node(self, name))
        return self.nodes[-1]

    def add_etcd(self, size=1):
        self.etcd = Etcd(self.folder, self.loopback, size)

    def node(self, name):
        return next(node for node in self.nodes if node.name == name)

    def others(self, node):
        return [other for other in self.nodes if other is not node]

    def configure(self, file, reader=None):
        def route(endpoint):
            relayed = reader and endpoint in reader.relays
            return reader.relays[endpoint].endpoint if relayed else endpoint

        sections = copy.deepcopy(self.sections)
        if self.etcd:
            sections["cluster"]["etcd"] = [f"http://{route(each)}" for each in self.etcd.endpoints]
        for name, keys in (reader.overrides if reader else {}).items():
            sections.setdefault(name, {}).update(keys)
        write_config(file, sections, [
            {"name": node.name, "address": route(node.address), "api": node.api,
             "public": node.public, "egress": node.egress, "data": str(node.data)}
            for node in self.nodes])

    def init(self):
        self.configure(self.config)
        self.run("init")

    def start(self, nodes=None):
        """Returns when these nodes, by default all, share every shard."""
        self.init()
        if self.etcd:
            self.etcd.start()
        for node in nodes or self.nodes:
            if not node.running():
                node.start()
        return self.wait_until_settled(nodes)

    def attempt(self, *words):
        return serenebot("--config", self.config, *words, program=self.program)

    def run(self, *words):
        """The rows of a command that must succeed."""
        answer = self.attempt(*words)
        if answer.status != 0:
            raise AssertionError(f"{words} gave {answer}")
        return answer.rows

    def wait_until_settled(self, nodes=None):
        """Until each has its share and, if all are there, every shard a copy. Gives the shares."""
        nodes = nodes or self.nodes

        def shares():
            for node in nodes:
                if not node.running():
                    raise AssertionError(f"node {node.name} has ended")
            rows = [row for row in self.attempt("nodes", "--node", nodes[0].name).rows
                    if row.get("name") in (node.name for node in nodes)]
            served = {row["name"]: row["shards"] for row in rows}
            unsafe = sum(row["unprotected_shards"] + row["moving_shards"] for row in rows)
            whole = len(nodes) == len(self.nodes) > 1
            settled = (sum(served.values()) == SHARDS and not (whole and unsafe)
                       and min(served.values()) >= 0.7 * SHARDS / len(nodes))
            return settled and served

        return wait_for("the shards to settle", shares, every=1 if self.etcd else 0.1)
