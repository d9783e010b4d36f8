"""The Grafana dashboard, held to promtool and to the metrics of a real node."""
import collections
import json
import re
import subprocess
import tempfile
import unittest

from harness import ROOT, Bot, eventually, site

DASHBOARD = json.loads((ROOT / "packaging/grafana.json").read_text())
VARIABLES = {each["name"]: each for each in DASHBOARD["templating"]["list"]}
TARGETS = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
GROUPING = r"\b(?:by|without|on|ignoring) \(([^)]*)\)"


def expanded(expression):
    """As Grafana sends it when all nodes are chosen."""
    return expression.replace("$node", VARIABLES["node"]["allValue"]).replace(
        "$__rate_interval", "1m")


def selectors_in(expression):
    """Each metric, with the labels that it is selected by."""
    bare = re.sub(rf'{GROUPING}|"[^"]*"|\[.*?\]|\b(?:or|and|unless)\b', "", expression)
    return [(name, set(re.findall(r"\w+", labels))) for name, labels
            in re.findall(r"\b([a-z_]\w*)\b(?!\s*\()(?:{(.*?)})?", bare)]


class Dashboard(unittest.TestCase):
    def labels_by_metric(self):
        """Those of a node that has a consumer and a failed poll."""
        origin = self.enterContext(site())
        bot = self.enterContext(Bot()).start()
        (bot.folder / "feeds.txt").write_text(f"{origin}/feed.xml\n{origin}/status/404/feed.xml\n")
        bot.cluster.run("import", bot.folder / "feeds.txt")
        bot.request("GET", "/v1/events", consumer="app")

        def scrape():
            text = bot.request("GET", "/metrics").body.decode()
            return re.search(r"^serenebot_errors_total{.*} [1-9]", text, re.MULTILINE) and text

        labels = collections.defaultdict(set, up={"job"})  # Prometheus adds this one.
        for name, pairs in re.findall(r"^(\w+){(.*)}", eventually(scrape), re.MULTILINE):
            labels[name].update(re.findall(r'(\w+)="', pairs))
        return dict(labels)

    def test_a_node_has_every_metric_and_label_that_it_names(self):
        served = self.labels_by_metric()
        metric, label = re.fullmatch(r"label_values\((\w+), (\w+)\)",
                                     VARIABLES["node"]["query"]).groups()
        self.assertIn(label, served[metric])
        for target in TARGETS:
            with self.subTest(target["expr"]):
                grouped = set(re.findall(r"\w+", " ".join(re.findall(GROUPING, target["expr"]))))
                in_legend = set(re.findall(r"{{\s*(\w+)\s*}}", target.get("legendFormat", "")))
                selectors = selectors_in(target["expr"])
                self.assertTrue(selectors)
                for metric, labels in selectors:
                    self.assertIn(metric, list(served))
                    self.assertLessEqual(labels | grouped | in_legend, served[metric])

    def test_promtool_accepts_every_expression(self):
        rules = [{"record": f"target_{index}", "expr": expanded(target["expr"])}
                 for index, target in enumerate(TARGETS)]
        self.assertNotIn("$", json.dumps(rules), "a variable is not defined")
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"groups": [{"name": "dashboard", "rules": rules}]}, file)
            file.flush()
            done = subprocess.run(["promtool", "check", "rules", file.name], text=True,
                                  capture_output=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_every_panel_follows_the_data_source_and_every_chart_the_node(self):
        self.assertEqual(VARIABLES["datasource"]["type"], "datasource")
        for user in [VARIABLES["node"], *DASHBOARD["panels"]]:
            self.assertEqual(user["datasource"], {"type": "prometheus", "uid": "${datasource}"})
        for chart in (panel for panel in DASHBOARD["panels"] if panel["type"] == "timeseries"):
            for target in chart["targets"]:
                self.assertEqual(target["expr"].count('node=~"$node"'),
                                 len(selectors_in(target["expr"])), chart["title"])


if __name__ == "__main__":
    unittest.main()
