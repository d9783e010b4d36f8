"""The container image, run by Podman as compose.yaml runs it."""
import io
import json
import os
import socket
import subprocess
import tarfile
import time
import unittest
import urllib.error
import urllib.request
from pathlib import Path

import yaml

from sample_site import ROOT, sample_site

SERVICE = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["serenebot"]
NAME = f"serenebot-test-{os.getpid()}"
HOST_LOOPBACK = "10.0.2.2"  # as slirp4netns shows it to a container
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def podman(*words, check=True):
    done = subprocess.run(["podman", *words], capture_output=True, text=True, timeout=300)
    assert not check or done.returncode == 0, (words, done.stdout, done.stderr)
    return done


def serenebot(*words):
    lines = podman("exec", NAME, "serenebot", "--json", *words).stdout.splitlines()
    return [json.loads(line) for line in lines]


def state():
    return json.loads(podman("inspect", "--type=container", NAME).stdout)[0]["State"]


def status_of(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


class Image(unittest.TestCase):
    def setUp(self):
        self.feed = self.enterContext(sample_site()).replace("127.0.0.1", HOST_LOOPBACK)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.addCleanup(podman, "volume", "rm", "--force", NAME, check=False)
        self.addCleanup(podman, "rm", "--force", NAME, check=False)

    def start(self):
        [port], [volume] = SERVICE["ports"], SERVICE["volumes"]
        self.assertTrue(SERVICE["read_only"])
        podman("run", "--detach", "--name", NAME, "--read-only", "--read-only-tmpfs=false",
               *(f"--cap-drop={each}" for each in SERVICE["cap_drop"]),
               *(f"--security-opt={each}" for each in SERVICE["security_opt"]),
               "--network=slirp4netns:allow_host_loopback=true",
               "--publish", port.replace(":8201:", f":{self.port}:"),
               "--volume", volume.replace("data:", NAME + ":"),
               "--env", f"SERENEBOT_FETCH_ALLOW_NETWORKS={HOST_LOOPBACK}/32", SERVICE["image"])
        deadline = time.monotonic() + 120
        while podman("healthcheck", "run", NAME, check=False).returncode != 0:
            self.assertTrue(state()["Running"] and time.monotonic() < deadline,
                            podman("logs", NAME))
            time.sleep(0.5)

    def get(self, path, token):
        request = urllib.request.Request(f"http://127.0.0.1:{self.port}{path}",
                                         headers={"Authorization": "Bearer " + token})
        with direct.open(request, timeout=60) as answer:
            return json.load(answer)

    def assert_is_confined(self):
        pids = podman("top", NAME, "hpid").stdout.split()[1:]
        processes = {status["Name"]: status for status in map(status_of, pids)}
        node, parser = processes["serenebot"], processes["serene-parser"]
        self.assertNotIn("0", node["Uid"].split())
        self.assertEqual(int(node["CapBnd"], 16), 0)
        self.assertEqual(int(parser["Seccomp_filters"]), int(node["Seccomp_filters"]) + 1)

    def test_it_polls_answers_stops_cleanly_and_keeps_its_data(self):
        self.start()
        self.assertTrue(serenebot("subscribe", self.feed)[0]["title"])
        self.assert_is_confined()
        token = serenebot("tokens", "add", "reader", "--scope", "app")[0]["token"]
        with self.assertRaisesRegex(urllib.error.HTTPError, "401"):
            self.get("/v1/feeds", "wrong")
        entries = [entry["key"] for entry in serenebot("entries", self.feed)]
        self.assertEqual(len(entries), 3)

        podman("stop", "--time=120", NAME)
        self.assertEqual(state()["ExitCode"], 0)
        podman("rm", NAME)
        self.start()
        self.assertEqual([feed["url"] for feed in self.get("/v1/feeds", token)["feeds"]],
                         [self.feed])
        self.assertEqual([entry["key"] for entry in serenebot("entries", self.feed)], entries)

    def test_the_node_owns_the_folder_from_which_docker_makes_its_volume(self):
        podman("create", "--name", NAME, "--image-volume=ignore", SERVICE["image"])
        exported = subprocess.check_output(["podman", "export", NAME])
        with tarfile.open(fileobj=io.BytesIO(exported)) as files:
            self.assertEqual(files.getmember("serenebot-data").uid, 65532)

    def test_the_health_check_fails_without_a_node(self):
        [image] = json.loads(podman("inspect", "--type=image", SERVICE["image"]).stdout)
        check = (image.get("Healthcheck") or image["Config"]["Healthcheck"])["Test"]
        done = podman("run", "--rm", "--network=none", SERVICE["image"], *check[2:], check=False)
        self.assertEqual(done.returncode, 3, done)


if __name__ == "__main__":
    unittest.main()
