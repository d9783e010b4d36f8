"""Reloading, the request log and the metrics, with real processes."""
import json
import signal

from support import publisher
from support.etcd import direct
from support.process import PATIENCE, wait_for
from support.scenario import Scenario


class Reloading(Scenario):
    def test_reload_applies_what_it_can_and_nothing_if_a_file_is_bad(self):
        cluster = self.make_cluster("abc")
        cluster.start()
        a, b, _ = cluster.nodes
        a.overrides = {"fetch": {"max_interval": "1h", "memory_budget": "300MB"}}
        b.overrides = {"fetch": {"max_interval": "soon"}}
        for node in a, b:
            cluster.configure(node.config, node)
        self.assertIn("node b", cluster.attempt("reload").rows[0]["error"]["message"])
        self.assertEqual([row["differing_settings"] for row in cluster.run("nodes")], [[]] * 3)

        b.overrides = {}
        cluster.configure(b.config, b)
        self.assertEqual(cluster.run("reload")[:2], [
            {"node": "a", "changed": ["[fetch] max_interval"],
             "needs_restart": ["[fetch] memory_budget"]},
            {"node": "b", "changed": [], "needs_restart": []}])
        self.assertEqual(cluster.run("nodes")[0]["differing_settings"],
                         ['[fetch] max_interval = "1h"'])

    def test_sighup_reopens_the_request_log_and_the_metrics_count_the_same(self):
        web = self.make_publisher(1)
        feed = web.add_feed(web.origins[0] + "/feed?token=7")
        broken = web.origins[0] + "/broken"
        web.resources[broken] = publisher.Response(410)
        cluster = self.make_cluster("a")
        cluster.sections["log"] = {"requests": "requests.jsonl"}
        cluster.start()
        [node] = cluster.nodes
        self.subscribe(feed.url)
        log, rotated = self.folder / "requests.jsonl", self.folder / "requests.1"
        log.rename(rotated)
        node.signal(signal.SIGHUP)
        wait_for("a poll in the new log", lambda: log.exists() and '"poll"' in log.read_text())
        line = json.loads(rotated.read_text().splitlines()[1])
        self.assertEqual((line["purpose"], line["url"], line["status"], line["error"]),
                         ("first_add", web.origins[0] + "/feed", 200, None))

        self.import_feeds([broken])
        wait_for("the 410", lambda: cluster.run("feeds", "--status", "gone"))
        cluster.run("consumers", "seek", "app", "1h")
        with direct.open(f"http://{node.api}/metrics", timeout=PATIENCE) as response:
            metrics = response.read().decode()
        for sample in ('feeds_by_status{node="a",status="active"} 1',
                       'feeds_by_status{node="a",status="gone"} 1',
                       'errors_by_code_total{node="a",code="http_error"} 1',
                       'consumer_lag_events{node="a",consumer="app"} 2'):
            self.assertIn(f"\nserenebot_{sample}\n", metrics)
