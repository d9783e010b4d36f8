"""A node that cannot work leaves that to the others, and one that can is not turned away."""
import concurrent.futures
import os
import subprocess
import time

from support.newsroom import Newsroom
from support.process import wait_for


class Nodes(Newsroom):
    def test_a_node_with_a_full_disk_hands_its_shards_over_and_takes_them_back(self):
        cluster = self.make_newsroom()
        *others, full = cluster.nodes
        full.data.mkdir()
        mount = ["mount", "-t", "tmpfs", "-o", "size=400m", "tmpfs", full.data]
        if subprocess.run(mount).returncode != 0:
            self.cannot_run("mounting a small disk needs root")
        self.addCleanup(subprocess.run, ["umount", "--lazy", full.data])
        self.open_newsroom()
        self.post()
        ballast = full.data / "ballast"
        with open(ballast, "wb") as file:
            room = os.statvfs(full.data)
            os.posix_fallocate(file.fileno(), 0, room.f_bavail * room.f_frsize - 100_000)
        wait_for("the handover", lambda: sum(
            row["shards"] for row in cluster.run("nodes")[:2]) == 256, patience=60, every=1)
        self.assertFalse(full.ready())
        self.post()
        ballast.unlink()
        self.assert_nothing_is_lost()

    def test_nodes_that_start_with_another_shared_setting_wait_for_the_keys_of_the_dead(self):
        cluster = self.make_newsroom()
        self.open_newsroom()
        first, *others = cluster.nodes
        for node in cluster.nodes:
            node.kill()
        # etcd gives every key a new life when it starts, as after a power cut.
        cluster.etcd.close()
        cluster.sections["fetch"]["host_gap"] = "100ms"
        first.start()
        wait_for("it to miss etcd", lambda: "etcd_out_of_reach" in first.log())
        cluster.etcd.start()
        wait_for("it to join or end", lambda: not first.running() or first.ready())
        self.assertTrue(first.running())
        cluster.start()
        self.post()

    def test_a_subscription_that_races_an_unsubscription_succeeds(self):
        cluster = self.make_newsroom("a")
        cluster.sections["fetch"]["host_gap"] = "0s"
        cluster.start()
        [node], url = cluster.nodes, self.feeds[0].url

        def ask(method, delay):
            time.sleep(delay)
            return node.ask(method, "/v1/feeds", url=url)[0]

        with concurrent.futures.ThreadPoolExecutor() as pool:
            for number in range(200):
                self.assertEqual(ask("POST", 0), 200)
                calls = pool.submit(ask, "POST", 0), pool.submit(ask, "DELETE", number % 5 / 10_000)
                self.assertEqual([call.result() for call in calls], [200, 200])
