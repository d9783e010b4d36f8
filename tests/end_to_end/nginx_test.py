"""P3, P13: what the access log of a real web server shows."""
import os

from support.nginx import start_nginx
from support.process import wait_for
from support.publisher import Feed
from support.scenario import Scenario

CRAWL_DELAY = 1
SERVER = """
  server {{
    listen {listen};
    ssl_certificate site.pem;
    ssl_certificate_key site.key;
    root site;
  }}
"""


class Nginx(Scenario):
    def serve(self, endpoint, options):
        site = self.folder / "site"
        site.mkdir()
        (site / "robots.txt").write_text(f"User-agent: *\nCrawl-delay: {CRAWL_DELAY}\n")
        feed = Feed("http://site.test/feed.xml")
        feed.post()
        # The padding takes many frames and records, each larger than the bot's buffer.
        padding = b"<!--" + os.urandom(1_000_000).hex().encode() + b"-->"
        (site / "feed.xml").write_bytes(feed.answer({}).body.replace(b"<item", padding + b"<item"))
        start_nginx(self, endpoint, SERVER.format(listen=f"{endpoint} {options}"))

    def access_log(self):
        """(start, end, source, path, status)"""
        lines = (self.folder / "access.log").read_text().splitlines()
        return [(float(end) - float(took), float(end), source, path, int(status))
                for end, took, source, path, status in map(str.split, lines)]

    def poll_for_a_while(self, scheme, options):
        endpoint = self.loopback.endpoint()
        self.serve(endpoint, options)
        cluster = self.make_cluster("a")
        cluster.sections["fetch"].update(min_interval="100ms", max_interval="100ms",
                                         ca_file="site.pem")
        cluster.init()
        (self.folder / "feeds.txt").write_text(f"{scheme}://{endpoint}/feed.xml\n")
        run = self.spawn("run", [os.environ["SERENEBOT"], "--config", cluster.config, "run",
                                 self.folder / "feeds.txt"])
        wait_for("ten 304s", lambda: sum(row[4] == 304 for row in self.access_log()) >= 10)
        self.assertEqual(run.stop(), 0)
        self.assertEqual(run.log().count("Entry 1"), 1)

        log = self.access_log()
        answers = [(path, status) for *_, path, status in log if "icon" not in path]
        self.assertEqual(answers[:2], [("/robots.txt", 200), ("/feed.xml", 200)])
        self.assertEqual(set(answers[2:]), {("/feed.xml", 304)})
        self.assertEqual({row[2] for row in log}, {cluster.nodes[0].egress})
        pauses = [later[0] - earlier[1] for earlier, later in zip(log, log[1:])]
        self.measured("pauses", f"{min(pauses):.3f} to {max(pauses):.3f} s")
        self.assertGreaterEqual(min(pauses), CRAWL_DELAY - 0.005)  # nginx rounds its times

    def test_one_robots_txt_one_200_then_304s_at_the_crawl_delay_over_http(self):
        self.poll_for_a_while("http", "")

    def test_the_same_over_https(self):
        self.poll_for_a_while("https", "ssl http2")
