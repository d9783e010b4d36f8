"""Tokens keep to their scopes, last as subscriptions do, and never work again once revoked."""
import contextlib
import http.client
import json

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

    def replace_one(self, before_revoking):
        """Gives the revoked token and its replacement."""
        old = self.add("old", "admin")
        before_revoking()
        new = self.add("new", "admin")
        self.cluster.run("tokens", "remove", "old")
        return old, new

    def assert_only_the_new_works(self, old, new):
        for node in self.cluster.nodes:
            def both_are_judged():
                statuses = [status_with(token, node, "GET /v1") for token in (old, new)]
                self.assertNotEqual(statuses[0], 200)
                return 503 not in statuses and statuses

            self.assertEqual(wait_for("an answer", both_are_judged), [401, 200])
        self.assertEqual([row["name"] for row in self.cluster.run("tokens")], ["new"])

    def test_a_restored_backup_brings_back_no_revoked_token(self):
        cluster = self.make_cluster("a")
        cluster.start()
        tokens = self.replace_one(lambda: cluster.run("backup", self.folder / "backup"))
        cluster.nodes[0].stop()
        cluster.nodes[0].data = self.folder / "backup/a"
        cluster.start()
        self.assert_only_the_new_works(*tokens)

    def test_a_restored_etcd_brings_back_no_revoked_token_even_to_a_node_that_was_away(self):
        cluster = self.make_cluster("abc")
        cluster.start()

        def save_and_stop_one():
            cluster.etcd.control("snapshot", "save", self.folder / "snapshot")
            cluster.nodes[2].stop()

        tokens = self.replace_one(save_and_stop_one)
        cluster.etcd.restore(self.folder / "snapshot")
        cluster.nodes[2].start()
        wait_for("it to be ready", cluster.nodes[2].ready)
        self.assert_only_the_new_works(*tokens)

    def test_tokens_outlast_growth_into_a_cluster_and_then_the_loss_of_etcd_or_of_the_nodes(self):
        cluster = self.make_cluster("a")
        cluster.start()
        tokens = self.replace_one(lambda: None)

        def stop_and_forget():
            for node in cluster.nodes:
                node.kill()
            for file in cluster.secrets.glob("*.tokens"):
                file.unlink()

        stop_and_forget()
        cluster.add_etcd()
        cluster.add_node("b")
        cluster.add_node("c")
        cluster.start(cluster.nodes[:1])
        cluster.start()
        self.assert_only_the_new_works(*tokens)

        stop_and_forget()
        cluster.etcd.wipe()
        cluster.start()
        self.assert_only_the_new_works(*tokens)

        stop_and_forget()
        cluster.sections["cluster"]["give_up_after"] = "1s"
        for node in cluster.nodes:
            node.wipe()
        cluster.start()
        self.assert_only_the_new_works(*tokens)
