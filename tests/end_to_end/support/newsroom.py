"""A cluster on feeds that list only their latest post, so that what it loses cannot come again."""
import collections
import itertools
import time

from support import publisher
from support.etcd import direct
from support.process import PATIENCE, wait_for
from support.scenario import Scenario

HOSTS = 20


class Ticker:
    """A feed of one entry."""

    def __init__(self, url):
        self.url = url
        self.numbers = itertools.count()
        self.post()

    def post(self):
        self.id = self.title = f"post-{next(self.numbers)}"

    def answer(self, headers):
        etag = {"ETag": f'"{self.id} {self.title}"'}
        if headers.get("if-none-match") == etag["ETag"]:
            return publisher.Response(304, headers=etag)
        item = publisher.rss_item({"id": self.id, "title": self.title,
                                   "link": f"{self.url}/{self.id}", "has_image": True})
        return publisher.Response(
            200, f"<rss><channel><title>Ticker</title>{item}</channel></rss>".encode(), etag)


def metrics_of(node):
    with direct.open(f"http://{node.api}/metrics", timeout=PATIENCE) as response:
        return response.read().decode()


class Newsroom(Scenario):
    def make_newsroom(self, names="abc", **cluster_settings):
        web = self.make_publisher(HOSTS)
        self.make_cluster(names).sections["cluster"].update(cluster_settings)
        self.feeds = [Ticker(origin + "/feed") for origin in web.origins]
        web.resources.update({feed.url: feed for feed in self.feeds})
        self.news = set()  # the feed and id of each post since the feeds were first polled
        return self.cluster

    def open_newsroom(self):
        self.cluster.start()
        self.import_feeds([feed.url for feed in self.feeds])
        wait_for("the first entries", lambda: len(self.logged()) == HOSTS, every=0.5)

    def logged(self, *options):
        """The entry events that can be read, in a list for each feed and id."""
        events = collections.defaultdict(list)
        for event in self.cluster.attempt("events", *options).rows:
            if event.get("type") == "entry":
                events[event["feed_url"], event["entry"]["id"]].append(event)
        return events

    def missing_news(self, *options):
        return self.news - {name for name, events in self.logged(*options).items()
                            if not all(event["backfill"] for event in events)}

    def post(self, feeds=None, *options):
        """Returns once the bot has shown a new post of each feed."""
        for feed in feeds or self.feeds:
            feed.post()
        posts = {(feed.url, feed.id) for feed in feeds or self.feeds}
        wait_for("the posts", lambda: posts <= self.logged(*options).keys(), every=0.5)
        self.news |= posts

    def feeds_of(self, node):
        urls = {row["url"] for row in self.cluster.run("feeds") if row["node"] == node.name}
        return [feed for feed in self.feeds if feed.url in urls]

    def wait_for_a_round(self):
        return self.wait_for_polls(self.feeds, since=time.time())

    def assert_nothing_is_lost(self):
        self.cluster.wait_until_settled()
        self.cluster.run("wait")
        self.assertEqual(self.missing_news(), set())
        self.assertCountEqual([row["url"] for row in self.cluster.run("feeds")],
                              [feed.url for feed in self.feeds])
        wait_for("no loss to be reported", lambda: not self.cluster.run("losses"), patience=20)
