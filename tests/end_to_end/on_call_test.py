"""Scoped tokens, reloading, the request log and the metrics, with real processes."""
import contextlib
import http.client
import json
import signal

from support import publisher
from support.etcd import direct
from support.process import PATIENCE, wait_for
from support.scenario import Scenario


def status_with(token, node, request, body=None):
    with contextlib.closing(http.client.HTTPConnection(node.api, timeout=PATIENCE)) as connection:
        connection.request(*request.split(), body and json.dumps(body),
                           {"Authorization": f"Bearer {token}"})
        return connection.getresponse().status


class Tokens(Scenario):
    def add(self, name, scope):
        return self.cluster.run("tokens", "add", name, "--scope", scope)[0]["token"]

    def test_a_token_keeps_to_its_scope_and_outlasts_a_restart(self):
        feed = self.make_publisher(1).add_feed(self.publisher.origins[0] + "/feed")
        cluster = self.make_cluster("a")
        cluster.start()
        tokens = [self.add(scope + "-token", scope) for scope in ("read", "app", "admin")]
        [node] = cluster.nodes
        node.kill()
        stored = b"".join(file.read_bytes() for file in node.data.rglob("*") if file.is_file())
        self.assertIn(b"admin-token", stored)
        self.assertNotIn(tokens[2].encode(), stored)
        cluster.start()
        for request, body, statuses in [
                ("GET /v1/events", None, [200, 200, 200]),
                ("GET /v1/events?consumer=app", None, [403, 200, 200]),
                ("POST /v1/feeds", {"url": feed.url}, [403, 200, 200]),
                ("POST /v1/pause", {"host": "a.test"}, [403, 403, 200]),
                ("GET /v1/tokens", None, [403, 403, 200])]:
            self.assertEqual([status_with(token, node, request, body) for token in tokens],
                             statuses, request)
        self.assertIn('api_change token="admin-token" command="pause" status=200 host="a.test"',
                      node.log())

    def test_a_token_holds_and_ends_on_every_node_at_once_and_serves_without_etcd(self):
        cluster = self.make_cluster("abc")
        cluster.start()

        def statuses(token):
            return [status_with(token, node, "GET /v1") for node in cluster.nodes]

        old, new = self.add("old", "app"), self.add("new", "app")
        self.assertEqual(statuses(old) + statuses(new), [200] * 6)
        cluster.run("tokens", "remove", "old")
        self.assertEqual(statuses(old) + statuses(new), [401] * 3 + [200] * 3)
        cluster.etcd.close()
        wait_for("the nodes to miss etcd", lambda: not any(node.ready() for node in cluster.nodes))
        self.assertEqual(statuses(old) + statuses(new), [401] * 3 + [200] * 3)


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
