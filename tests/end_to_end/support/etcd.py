"""A real etcd cluster."""
import shutil
import urllib.request

from support.process import Process, wait_for

direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Etcd:
    def __init__(self, folder, loopback, size):
        self.data = folder / "etcd"
        self.endpoints = [loopback.endpoint() for _ in range(size)]
        peers = {f"etcd{number}": f"http://{loopback.endpoint()}" for number in range(size)}
        initial = ",".join(f"{name}={url}" for name, url in peers.items())
        self.members = [
            Process(["etcd", f"--name={name}", f"--data-dir={self.data / name}",
                     f"--listen-client-urls=http://{client}",
                     f"--advertise-client-urls=http://{client}", f"--listen-peer-urls={peer}",
                     f"--initial-advertise-peer-urls={peer}", f"--initial-cluster={initial}"],
                    folder / f"{name}.out")
            for (name, peer), client in zip(peers.items(), self.endpoints)]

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
