"""Nodes that are asked over HTTP, whose data can be packed and unpacked, at a time of choice."""
import base64
import contextlib
import json
import os
import string
import tarfile
import tempfile
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from unittest import mock

import web
from support.cluster import Cluster
from support.etcd import direct
from support.loopback import Loopback
from support.process import PATIENCE, wait_for


def clock_at(moment):
    """Within this context, child processes live in a time that starts at `moment`."""
    libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
    assert libraries, "libfaketime is not installed"
    # libfaketime allocates as it starts, and jemalloc reads the clock, so jemalloc is bypassed.
    return mock.patch.dict(
        os.environ, LD_PRELOAD=f"{libraries[0]} libc.so.6 libstdc++.so.6",
        FAKETIME=f"{round(moment - time.time()):+}", FAKETIME_DONT_FAKE_MONOTONIC="1",
        FAKETIME_FORCE_MONOTONIC_FIX="0")


def target(path, **query):
    return f"{path}?{urllib.parse.urlencode(query, safe=':/')}" if query else path


class Bot(Cluster):
    def __init__(self, folder, loopback, names):
        # With this interval no poll falls due unasked while a test runs.
        super().__init__(folder, loopback, names, host_gap="0s", min_interval="6h",
                         allow_networks=[web.PREFIX + ".0/24"])
        self.sections["websub"] = {"callback_url": f"http://{web.PREFIX}.1/bot/websub"}
        if len(names) > 1:
            self.add_etcd()

    def start(self):
        super().start()
        self.get("/v1/stats")  # whole once every peer is in reach

    def stop(self):
        running = [node for node in self.nodes if node.running()]
        statuses = super().stop()
        # libfaketime leaves these behind when, as here, one program has exec'd another.
        for node in running:
            for file in Path("/dev/shm").glob(f"*faketime_*_{node.child.pid}"):
                file.unlink()
        return statuses

    def request(self, method, target, body=None, token=None):
        """Gives the status, and the body as JSON, text or hexadecimal bytes."""
        token = token or (self.secrets / "api.token").read_text().strip()
        data = json.dumps(body) if isinstance(body, dict) else body
        request = urllib.request.Request(f"http://{self.nodes[0].api}{target}",
                                         data and data.encode(),
                                         {"Authorization": f"Bearer {token}"}, method=method)
        try:
            response = direct.open(request, timeout=PATIENCE)
        except urllib.error.HTTPError as refusal:
            response = refusal
        with response:
            content, media_type = response.read(), response.headers.get_content_type()
        if media_type == "application/json":
            return response.status, json.loads(content)
        return response.status, content.decode() if "text/" in media_type else content.hex()

    def get(self, path, **query):
        """Asks again while shards on the move leave the answer incomplete."""
        def whole():
            status, answer = self.request("GET", target(path, **query))
            # A feed's own warnings are about its publisher.
            is_list = isinstance(answer, dict) and path.partition("?")[0] != "/v1/feed"
            is_partial = status == 503 or is_list and answer.get("warnings")
            return not is_partial and [answer]

        return wait_for(f"a whole answer from {path}", whole)[0]

    def post(self, path, body=None):
        status, answer = self.request("POST", path, body)
        assert status == 200, (path, body, answer)
        return answer

    def poll(self, url):
        """Makes a feed due, and gives it once it has been polled."""
        before = self.get("/v1/feed", url=url)["recent_polls"]
        self.post("/v1/refresh", {"url": url})
        return self.wait_until("/v1/feed", url, lambda feed: feed["recent_polls"] != before)

    def wait_until(self, path, url, condition):
        def answer():
            found = self.get(path, url=url)
            return "error" not in found and condition(found) and found

        return wait_for(f"a change in {path} of {url}", answer)

    def perform(self, step):
        """Gives the JSON of a request, [METHOD, TARGET, BODY], or of a command's words."""
        text = string.Template(json.dumps(step)).substitute(FOLDER=self.folder, FEEDS=web.FILES)
        step = json.loads(text)
        if step[0].isupper():
            status, answer = self.request(*step)
            return {f"status {status}": answer}
        answer = self.attempt(*step)
        return {f"status {answer.status}": answer.rows}

    def pack(self, archive, folders):
        def anonymous(member):
            member.uid = member.gid = member.mtime = 0
            member.uname = member.gname = ""
            return member

        with tarfile.open(archive, "w:xz", dereference=True) as tar:
            for name in folders:
                tar.add(self.folder / name, name, filter=anonymous)

    def ask_etcd(self, operation, **arguments):
        with direct.open(f"http://{self.etcd.endpoints[0]}/v3/kv/{operation}",
                         json.dumps(arguments).encode(), PATIENCE) as response:
            return json.load(response)

    def dump_etcd(self):
        """Gives values in base64 by key, except those that would end with their lease."""
        rows = self.ask_etcd("range", key="AA==", range_end="AA==")["kvs"]
        return {base64.b64decode(row["key"]).decode(): row.get("value", "")
                for row in rows if "lease" not in row}

    def load_etcd(self, dump):
        for key, value in dump.items():
            self.ask_etcd("put", key=base64.b64encode(key.encode()).decode(), value=value)


@contextlib.contextmanager
def bot_and_web(names):
    """A bot that is yet to start, in a folder of its own, and the websites that it reads."""
    with (tempfile.TemporaryDirectory() as folder,
          contextlib.closing(Loopback()) as loopback,
          contextlib.closing(Bot(Path(folder), loopback, names)) as bot,
          contextlib.closing(web.serve(Path(folder), bot.nodes[0])) as sites):
        if bot.etcd:
            bot.etcd.start()
        try:
            yield bot, sites
        finally:
            bot.stop()
            for file in sorted(bot.folder.glob("*.log")):
                print(f"--- {file.name}", *file.read_text().splitlines()[-15:], sep="\n")


@contextlib.contextmanager
def unpacked(release, name):
    """The same with a release's "node" or "cluster" in place, and what was recorded of it."""
    with bot_and_web("abc" if name == "cluster" else "a") as (bot, sites):
        with tarfile.open(release / f"{name}.tar.xz") as tar:
            tar.extractall(bot.folder)
        if bot.etcd:
            bot.load_etcd(json.loads((release / "etcd.json").read_bytes()))
        yield bot, sites, json.loads((release / f"{name}.json").read_bytes())
