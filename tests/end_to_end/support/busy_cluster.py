"""A cluster at work on a small web that keeps posting, for tests to disturb."""
import collections
import itertools
import threading
import time

from support import publisher
from support.process import wait_for
from support.scenario import Scenario

HOSTS = 12
CRAWL_DELAY = 0.5


class BusyCluster(Scenario):
    """Each host has a feed, an icon, a robots.txt, and an article of the next host's feed."""

    def get_busy(self):
        web = self.make_publisher(HOSTS, delay=0.15)
        self.feeds = [web.add_feed(origin + "/feed") for origin in web.origins]
        for feed, origin, neighbour in zip(self.feeds, web.origins, web.origins[-1:] + web.origins):
            web.resources[origin + "/robots.txt"] = publisher.robots(
                f"User-agent: *\nCrawl-delay: {CRAWL_DELAY}\n")
            web.resources[origin + "/favicon.ico"] = publisher.icon()
            web.resources[neighbour + "/article"] = publisher.page(neighbour + "/image.png")
            feed.post(article=neighbour + "/article")
        self.import_feeds([feed.url for feed in self.feeds])
        self.follow_events()
        wait_for("the images and icons",
                 lambda: len(self.delivered("image")) >= HOSTS <= len(self.delivered("icon")))
        self.keep_posting()
        self.wait_for_a_round()
        self.wait_for_a_round()

    def keep_posting(self):
        self.quiet = threading.Event()

        def post():
            for feed in itertools.cycle(self.feeds):
                if self.quiet.wait(0.5):
                    return
                feed.post()

        threading.Thread(target=post, daemon=True).start()
        self.addCleanup(self.quiet.set)

    def wait_for_a_round(self):
        return self.wait_for_polls(self.feeds, since=time.time())

    def busiest_node(self):
        sources = collections.Counter(poll["from"] for poll in self.wait_for_a_round())
        return max(self.cluster.nodes, key=lambda node: sources[node.egress])

    def subscribe_to_one_more(self, *options):
        origin = self.publisher.origins[len(self.feeds) % HOSTS]
        feed = self.publisher.add_feed(f"{origin}/feed{len(self.feeds)}")
        self.subscribe(feed.url, *options)
        self.feeds.append(feed)

    def wait_for_takeover(self, lost, since):
        """Gives the seconds until each feed had been polled by another node."""
        def delays():
            first = {row["url"]: row["at"] - since
                     for row in reversed(self.publisher.requests(since=since))
                     if row["from"] != lost.egress}
            return all(feed.url in first for feed in self.feeds) and first

        first = wait_for("the others to poll every feed", delays, every=0.3)
        return max(first[feed.url] for feed in self.feeds)

    def assert_nothing_lost_or_fetched_again(self):
        self.quiet.set()
        self.wait_for_a_round()
        self.wait_for_entries(self.feeds)
        urls = [feed.url for feed in self.feeds]
        self.assertCountEqual([row["url"] for row in self.cluster.run("feeds")], urls)
        unconditional = [row["url"] for row in self.publisher.requests()
                         if "if-none-match" not in row["headers"]]
        self.assertEqual([url for url, count in collections.Counter(unconditional).items()
                          if count > 1], [])
        self.audit()
