"""A real etcd cluster."""
import json
import os
import shutil
import subprocess
import urllib.request

from support.process import Process, wait_for

RESTORER = shutil.which("etcdutl") or "etcdctl"  # etcd 3.4 has only the second
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Etcd:
    def __init__(self, folder, loopback, size):
        self.data = folder / "etcd"
        self.endpoints = [loopback.endpoint() for _ in range(size)]
        peers = {f"etcd{number}": f"http://{loopback.endpoint()}" for number in range(size)}
        initial = ",".join(f"{name}={url}" for name, url in peers.items())
        self.settings = [[f"--name={name}", f"--data-dir={self.data / name}",
                          f"--initial-advertise-peer-urls={peer}", f"--initial-cluster={initial}"]
                         for name, peer in peers.items()]
        self.members = [
            Process(["etcd", *settings, f"--listen-client-urls=http://{client}",
                     f"--advertise-client-urls=http://{client}", f"--listen-peer-urls={peer}"],
                    folder / f"{name}.out")
            for (name, peer), client, settings in zip(peers.items(), self.endpoints, self.settings)]

    def start(self):
        for member in self.members:
            if not member.running():
                member.start()
        wait_for("etcd", self.healthy)

    def healthy(self):
        try:
            with direct.open(f"http://{self.endpoints[0]}/health", timeout=5):
                return True
        except OSError:
            return False

    def close(self):
        for member in self.members:
            member.kill()

    def wipe(self):
        self.close()
        shutil.rmtree(self.data)

    def control(self, *words):
        subprocess.run(["etcdctl", f"--endpoints={self.endpoints[0]}", *words], check=True,
                       capture_output=True, env={**os.environ, "ETCDCTL_API": "3"})

    def restore(self, snapshot):
        """As the manual says."""
        self.wipe()
        for settings in self.settings:
            subprocess.run([RESTORER, "snapshot", "restore", snapshot, *settings], check=True,
                           capture_output=True)
        self.start()

    def post(self, path, request):
        with direct.open(f"http://{self.endpoints[0]}{path}", json.dumps(request).encode()) as got:
            return json.load(got)

    def raise_no_space(self):
        member = self.post("/v3/maintenance/status", {})["header"]["member_id"]
        self.post("/v3/maintenance/alarm",
                  {"action": "ACTIVATE", "alarm": "NOSPACE", "memberID": member})
