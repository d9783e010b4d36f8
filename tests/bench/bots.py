"""The real binary as the benchmarks run it: one node, or three with etcd."""
import contextlib
import http.client
import json
import os
import subprocess
import time
from pathlib import Path

from publishers import wait_for
from support.cluster import Cluster
from support.loopback import Loopback

BUILD = Path(os.environ.get("SERENE_BUILD") or Path(__file__).resolve().parents[2] / "build")
SERENEBOT = os.environ.setdefault("SERENEBOT", str(BUILD / "serenebot"))


def with_children(process):
    """The ids of a node and of its parsers."""
    lists = Path(f"/proc/{process.pid}/task").glob("*/children")
    return [process.pid, *(int(pid) for each in lists for pid in each.read_text().split())]


def cpu_seconds(process):
    """With its children, both those that are running and those that have ended."""
    def ended():
        stat = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(stat[13]) + int(stat[14])) / os.sysconf("SC_CLK_TCK")
    # A child that ends meanwhile would be counted twice or not at all.
    while process.poll() is None:
        with contextlib.suppress(OSError):
            before = ended()
            # Linux's id for the CPU clock of a process.
            running = sum(time.clock_gettime((~pid << 3) | 2) for pid in with_children(process))
            if ended() == before:
                return before + running
    raise RuntimeError(f"{process.args} has ended")


def proc_field(pid, file, name):
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(name + ":"))


def peak_kilobytes(node):
    """Parsers share the node's code, so only their own data counts."""
    own, *parsers = with_children(node)
    return (proc_field(own, "status", "VmHWM")
            + sum(proc_field(pid, "status", "RssAnon") for pid in parsers))


def folder_bytes(folder):
    """Files may vanish while they are counted, which du survives."""
    return int(subprocess.run(["du", "-sb", folder], capture_output=True).stdout.split()[0])


class Bot:
    def __init__(self, folder, nodes=1, interval="12h", events=None, gap="0s", program=SERENEBOT,
                 **fetch):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True)
        self.cluster = Cluster(self.folder, Loopback(), "abc"[:nodes], program, host_gap=gap,
                               min_interval=interval, max_interval=interval,
                               allow_networks=["127.0.0.0/8"], **fetch)
        self.cluster.sections["events"] = events or {"disk_budget": "1000GB"}
        for node in self.cluster.nodes:
            node.data = self.folder / "data" / node.name
        if nodes > 1:
            self.cluster.add_etcd()
        self._shell = None
        self.cluster.start()

    @property
    def nodes(self):
        """The processes that are running, by name."""
        return {node.name: node.child for node in self.cluster.nodes if node.running()}

    def _command(self, *words):
        return [self.cluster.program, "--config", self.cluster.config, "--json", *words]

    def run(self, *words):
        return subprocess.run(self._command(*words), capture_output=True, check=True).stdout

    def exported_urls(self):
        """Without --json, which would export each feed's whole state."""
        command = [self.cluster.program, "--config", self.cluster.config, "export", "--format=urls"]
        return subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()

    def start(self, name):
        self.cluster.node(name).start()

    def kill(self, name):
        self.cluster.node(name).kill()

    def restart(self, name):
        """A clean stop leaves no write-ahead log."""
        self.cluster.node(name).stop()
        self.start(name)
        self.wait_until_serving()

    def consume(self, take=None, ended=None):
        """Reads and acknowledges every event over HTTP, in usual pages, and counts them. Given the
        arguments, it passes each to `take`, and waits for more until `ended` is set."""
        token = (self.folder / "secrets/api.token").read_text().strip()
        api = http.client.HTTPConnection(self.cluster.nodes[0].api)

        def call(method, path, body=None):
            api.request(method, path, body and json.dumps(body),
                        {"Authorization": f"Bearer {token}", "Content-Type": "application/json"})
            return json.load(api.getresponse())
        count = 0
        while not (ended and ended.is_set()):
            page = call("GET", f"/v1/events?consumer=bench&wait={1 if ended else 0}")
            if not page["events"] and not ended:
                break
            for event in page["events"] if take else []:
                take(event)
            count += len(page["events"])
            answer = call("POST", "/v1/events/ack",
                          {"consumer": "bench", "receipt": page["receipt"]})
            if "error" in answer:
                raise RuntimeError(answer["error"])
        return count

    def stats(self):
        """Through one long-lived shell, so that asking costs no TLS handshake."""
        if not self._shell or self._shell.poll() is not None:
            self._shell = subprocess.Popen(self._command("shell"), stdin=subprocess.PIPE, text=True,
                                           stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                                           bufsize=1)
        self._shell.stdin.write("stats\n")
        stats = json.loads(self._shell.stdout.readline() or "{}")
        if "nodes" not in stats:
            self._shell.kill()
            self._shell.wait()
        return stats

    def wait_until_serving(self):
        wait_for(lambda: sum(node["shards"] for node in self.stats().get("nodes", [])) == 256, 600)

    def node_rows(self):
        return {row["name"]: row for row in map(json.loads, self.run("nodes").splitlines())}

    def log_lines_with(self, word):
        return sum(node.log().count(word) for node in self.cluster.nodes)

    def wait_until_idle(self, polls, pause=0.5):
        def idle():
            stats = self.stats()
            return stats["polls"] >= polls and stats["idle"]
        wait_for(idle, 7200, pause)
        self.require_no_errors()

    def require_no_errors(self):
        if errors := self.stats()["errors"]:
            raise RuntimeError(f"{errors} polls failed; see {self.folder}")

    def add(self, urls):
        """Gives the seconds that the import took."""
        path = self.folder / "urls.txt"
        with path.open("w") as file:
            file.writelines(url + "\n" for url in urls)
        start = time.monotonic()
        self.run("import", path)
        return time.monotonic() - start

    def cpu(self):
        etcd = [each.child for each in self.cluster.etcd.members] if self.cluster.etcd else []
        return sum(map(cpu_seconds, [*self.nodes.values(), *etcd]))

    def cpu_by_thread(self):
        tasks = Path(f"/proc/{self.nodes['a'].pid}/task").iterdir()
        return {task.name: int((task / "schedstat").read_text().split()[0]) / 1e9 for task in tasks}

    def peak_megabytes(self):
        return max(map(peak_kilobytes, self.nodes.values())) / 1000

    def bytes_written(self):
        return sum(proc_field(node.pid, "io", "write_bytes") for node in self.nodes.values())

    def stop(self):
        if self._shell:
            self._shell.kill()
            self._shell.wait()
        self.cluster.close()
        self.cluster.loopback.close()
